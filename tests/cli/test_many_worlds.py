import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest

import incubator
from incubator import Pattern, advance_batch
from tests.support import oracle

WORLDS = np.random.default_rng(1).integers(0, 2, (5, 6, 7))
SURVEY = "sweep --rule-range B3/S B3678/S0235678 -S 8 -W -n 20 --threads 1"


def as_npy(array, **options):
    np.save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def column(text, name):
    return [row[name] for row in csv.DictReader(text.splitlines())]


@pytest.mark.parametrize("kind", ["?", ">i2", "f4"])
def test_an_array_is_a_pattern(incubate, kind):
    data, expected = as_npy(np.asfortranarray(WORLDS[0], kind)), Pattern.from_array(WORLDS[0])
    Path("misnamed.rle").write_bytes(gzip.compress(data))
    assert (
        incubator.read("misnamed.rle") == incubator.loads(incubate("", stdin=data).out) == expected
    )
    on_torus = incubator.loads(incubate("misnamed.rle -W").out)
    assert on_torus == Pattern.from_array(WORLDS[0], topology="torus")


@pytest.mark.parametrize("way", ["", "--many", "--engine dense"])
def test_a_batch_goes_from_array_to_array(incubate, way):
    np.save("in.npy", WORLDS)
    rule = oracle.life_like([3, 6], [2, 3])
    film = [[oracle.run(world, rule, oracle.klein, age) for age in (0, 2, 3)] for world in WORLDS]
    assert incubate(f"in.npy -t klein -R HighLife -n 3 --every 2 -o film.npy {way}") == (0, "", "")
    assert np.array_equal(np.load("film.npy"), film)
    assert incubate(f"-f in.npy -t klein -R HighLife -n 3 {way}") == (0, "", "")
    assert np.array_equal(np.load("in.npy"), np.array(film)[:, -1])


def test_a_batch_keeps_its_axis_however_few_it_has(incubate):
    for count in (0, 1):
        np.save("in.npy", WORLDS[:count])
        assert incubate("in.npy -W -n 2 --every 1 -o out.npy").status == 0
        assert np.load("out.npy").shape == (count, 3, 6, 7)
    assert incubate("--many -o out.npy", stdin="3o!").status == 0
    assert np.load("out.npy").tolist() == [[1, 1, 1]]


def test_a_batch_is_several_patterns(incubate):
    np.save("in.npy", WORLDS)
    assert [*incubator.read_many("in.npy")] == [*map(Pattern.from_array, WORLDS)]
    series = incubate("--many -W -n 1", stdin=as_npy(WORLDS)).out
    assert incubate("--many -n 1 -o out.npy", stdin=series).status == 0
    assert np.array_equal(np.load("out.npy"), advance_batch(WORLDS, 2))
    assert incubate("in.npy -o {name}.npy.gz").status == 0
    assert incubate("in-2.npy.gz in-3.npy.gz -w 7 -h 6 -o two.npy").status == 0
    assert np.array_equal(np.load("two.npy").sum(axis=(1, 2)), WORLDS[1:3].sum(axis=(1, 2)))


def test_a_batch_with_a_bad_world_leaves_the_output_alone(incubate):
    np.save("in.npy", WORLDS * np.array([1, 1, 2, 1, 1])[:, None, None])
    Path("out.npy").write_text("old")
    status, _, err = incubate("in.npy -W -n 1 -o out.npy")
    assert (status, Path("out.npy").read_text()) == (1, "old")
    assert err.startswith("error: in.npy[2]: a cell is in state 2")
    assert np.array_equal(np.load("out.partial.npy"), advance_batch(WORLDS[[0, 1, 3, 4]], 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_npy(np.array([{}]), allow_pickle=True), "pickled"),
        (as_npy(WORLDS)[:-1], "cut short"),
        (as_npy(WORLDS).replace(b"(5, 6, 7), }        ", b"(5, 6, 777777777), }"), "cut short"),
        (as_npy(WORLDS).replace(b"(5,", b"(-5,"), "header"),
        (as_npy(WORLDS).replace(b"'shape'", b"'shape "), "header"),
        (as_npy(WORLDS)[:9], "header"),
        (as_npy(WORLDS).replace(b"(5, 6, 7), }   ", b"(True, 6, 7), }"), "header"),
        (b"junk", "not a .npy file"),
        (as_npy(WORLDS / 2), "whole numbers"),
        (as_npy(-WORLDS), "from 0 to 255"),
        (as_npy(WORLDS[None]), "shape is (1, 5, 6, 7)"),
        (as_npy([["a"]]), "bools or integers"),
        (as_npy(WORLDS), "finite grids of one size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_array_gets_one_message(incubate, data, cause):
    Path("in.npy").write_bytes(data)
    status, _, err = incubate("in.npy -n 1 -o out.npy")
    assert (status, err.count("\n"), cause in err, Path("out.npy").exists()) == (1, 1, True, False)


def test_rules_come_from_options_a_file_and_a_range_in_that_order(incubate):
    Path("rules.txt").write_text("B2/S\nB2/S1,,\nb3s12\nB21/S\n")
    words = "-R Life --rules rules.txt --rule-range B3/S2:T8 B3/S23 -n 3"
    rules = ["B3/S23", "B2/S", "B2/S1", "B3/S12", "B12/S", "B3/S2:T8,8", "B3/S23:T8,8"]
    assert column(incubate(f"sweep {words}").out, "rule") == rules
    lines = incubate(f"analyze -p glider --json {words}").out.splitlines()
    assert [json.loads(line)["rule"] for line in lines] == rules
    assert sorted(column(incubate(f"sweep {words} --sample 7").out, "rule")) == sorted(rules)


def test_both_commands_draw_the_sample_of_the_library(incubate):
    words = "--rule-range B3a/S2a B34/S234 --sample 4 --seed 9 -n 9"
    rules = [*map(str, incubator.rule_range("B3a/S2a", "B34/S234", sample=4, seed=9))]
    assert column(incubate(f"sweep {words} -S 8 -W").out, "rule") == rules
    heading, *lines = map(str.split, incubate(f"analyze -p glider {words}").out.splitlines())
    assert (heading[0], heading[-1], [line[-1] for line in lines]) == ("Kind", "Rule", rules)


def test_a_sample_names_the_seed_that_it_drew(incubate):
    job = "analyze -p glider -n 9 --rule-range B3a/S2a B34/S234 --sample 4"
    drawn = incubate(job)
    assert incubate(job, "--seed", drawn.err.split("the seed is ")[1].split()[0]).out == drawn.out


def test_each_analysis_is_that_of_its_rule_alone(incubate):
    Path("rules.txt").write_text("HighLife\n/2/3\nLife\nB3/S12345:T9,9")
    start = "analyze --random 0.4 --seed 1 -S 9 -n 300 --json -q"
    alone = (incubate(f"{start} -R", rule).out for rule in Path("rules.txt").read_text().split())
    assert incubate(f"{start} --rules rules.txt") == (0, "".join(alone), "")
    assert (
        "explodes under 2 of 2 rules" in incubate("analyze -p glider --rule-range B12/S B123/S").err
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sweep --sample 3", "--sample goes with"),
        ("analyze -p glider --sample 3", "--sample goes with"),
        ("sweep --rule-range B/S B2a345678/S0123", "--sample draws"),
        ("sweep --rule-range HighLife Life", "--rule-range: the least rule"),
        ("sweep --rule-range Life Lfie", "--rule-range: unknown rule"),
        ("--many --until-stable --every 2 -o a.npy", "under --until-stable"),
        ("analyze --rules -", "only once"),
    ],
)
def test_wrong_command_lines(incubate, words, cause):
    status, out, err = incubate(words)
    assert (status, out, cause in err) == (2, "", True)


@pytest.mark.parametrize(
    ("words", "texts"),
    [
        ("sweep -R Rule30 -R highlife -S 8 -W -n 5", [">Rule30<", ">highlife<"]),
        (SURVEY, ["1,024 rules", ">Births<", ">B368<", ">S05<"]),
        (f"{SURVEY} --sample 30", ["30 rules, from a density of 0.5", ">Runs<"]),
        (f"{SURVEY} --sample 30 --densities 0.1:0.9:0.2", ["Share of the runs", ">0.7<"]),
    ],
)
def test_a_chart_suits_its_number_of_rules(incubate, words, texts):
    assert incubate(f"{words} --plot p.svg").status == 0
    assert [text for text in texts if text not in Path("p.svg").read_text()] == []


def test_a_hash_in_a_list_of_rules_may_be_a_neighbourhood(incubate):
    Path("rules.txt").write_text("R2,C0,M0,S2..3,B3..3,N# # The hash.\n")
    rows = incubate("sweep --rules rules.txt -S 16 -W -n 1 --seed 1").out.splitlines()
    assert rows[1].startswith('"R2,C0,M0,S2..3,B3..3,N#",')


def test_a_fault_of_every_world_is_not_listed_for_each(incubate):
    np.save("mask.npy", np.full((40, 4, 4), 255, np.uint8))
    status, _, err = incubate("mask.npy -W -n 1 -o later.npy")
    first, total = err.splitlines()
    assert status == 1 and "mask.npy[0]: a cell is in state 255" in first
    assert "in 40 worlds in all, a cell is in state 255" in total
