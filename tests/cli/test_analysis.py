import csv
import json
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from PIL import Image

import incubator
from tests.support.peers import INCUBATE, needs_unix

SEARCH = "search --seed spring --soups"
SWEEP = "sweep -R Life -R /2/3 --densities 0.1:0.3:0.1 --trials 2 -S 24 -W -n 700 --seed 1"


def test_until_stable_stops_at_the_first_settled_generation(incubate):
    exact = incubate("-p r-pentomino -n 1103")
    for engine in ("auto", "tiles", "hashlife"):
        assert incubate("-p r-pentomino --until-stable --engine", engine) == exact
    rows = incubate("-p r-pentomino --until-stable --stats -").out.splitlines()
    assert (len(rows), rows[-1].split(",")[:2]) == (1105, ["1103", "116"])
    assert rows[-1].endswith("501,525")


def test_a_settled_pattern_too_large_for_its_format_is_kept(incubate):
    Path("far.rle").write_text("x = 0, y = 0\n2o$o99999$99999b2o$99999b2o!")
    status, _, err = incubate("far.rle --until-stable -o out.cells")
    assert (status, "saved generation 1 in out.gen1.rle" in err) == (1, True)
    assert incubator.read("out.gen1.rle").population == 8


def test_reaching_the_limit_has_a_status_of_its_own(incubate):
    status, out, err = incubate("-p gosper-glider-gun --until-stable -n 500")
    assert (status, out) == (3, incubate("-p gosper-glider-gun -n 500").out)
    assert err == "warning: gosper-glider-gun was not seen to settle within 500 generations\n"


def test_analyze_gives_an_object_a_line_and_outlives_a_bad_file(incubate):
    Path("a.rle").write_text("bo$2bo$3o!")
    status, out, err = incubate("analyze missing.rle a.rle --json")
    assert (status, "missing.rle" in err) == (1, True)
    assert json.loads(out) == {
        "name": "a", "rule": "B3/S23", "kind": "spaceship", "period": 4, "displacement": [1, 1],
        "speed": "c/4 diagonal", "apgcode": "xq4_153", "lifespan": 0, "final_population": 5,
        "census": {"xq4_153": 1}, "population_range": [5, 5], "box": [3, 3], "heat": 4,
        "volatility": None, "strict_volatility": None, "temperature": None, "mod": 2,
        "rule_range": ["B3/S23", "B3678/S0235678"], "growth": None,
        "isotropic_range": ["B3aijn/S2ae3jnr", "B2ikn34-r5-n678/S0234-k5678"],
        "path": "a.rle", "reason": None, "error": None,
    }  # fmt: skip
    assert "xq4_6frc (LWSS)" in incubate("analyze -p XQ4_6FRC").out
    assert ["8", "xs4_33", "block"] in map(
        str.split, incubate("analyze -p r-pentomino").out.split("\n")
    )


def test_analyze_says_why_it_has_no_answer(incubate, monkeypatch):
    assert "depend on the grid's edges" in incubate("analyze -p r-pentomino -S 64").err
    monkeypatch.setattr("incubator.analysis.settling._WINDOW_BUDGET", 2**16)
    _, out, err = incubate("analyze --random 0.2 --seed 1 -R Seeds --json")
    assert (json.loads(out)["kind"], "too large to tell" in err) == ("unknown", True)


def test_plots_have_labelled_axes_and_plain_names(incubate):
    Path("$a^$.rle").write_text("b2o$2o$bo!")
    assert incubate("$a^$.rle -n 1e12 -o end.mc --every 1e11 --plot p.svg").status == 0
    assert all(text in Path("p.svg").read_text() for text in ("Generation", "Population", "$a^$"))
    assert incubate(f"{SWEEP} --plot s.png").status == 0
    assert Image.open("s.png").size == (960, 540)
    assert incubate("-p glider --plot p.pdf").status == 2
    assert incubate("-p glider -o p.png --plot p.png").status == 2


def test_a_missing_extra_is_named(incubate, monkeypatch):
    for module in ("render.plots", "jobs.workers"):
        monkeypatch.setattr(f"incubator.{module}.find_spec", lambda _: None)
    for words, extra in (
        ("-p glider --plot p.png", "matplotlib"),
        ("sweep --scheduler a:1", "Dask"),
    ):
        status, out, err = incubate(words)
        assert (status, out, extra in err) == (1, "", True)


def test_a_search_goes_on_from_its_file_and_traces_its_objects(incubate):
    whole = incubate(f"{SEARCH} 300 -o whole.json --threads 1")
    assert "soups a second" in whole.err
    incubate(f"{SEARCH} 70 -o parts.json --threads 2")
    assert incubate("search --soups 300 -o parts.json --threads 2").out == whole.out
    assert Path("parts.json").read_bytes() == Path("whole.json").read_bytes()

    saved = json.loads(Path("whole.json").read_text())
    keys = "version rule symmetry seed soups census samples unsettled records records_from digest"
    assert [*saved] == [*keys.split(), "gliders", "target", "within"]
    rarest = whole.out.splitlines()[1].split()[-1]
    assert saved["census"][rarest] == min(saved["census"].values())
    soup = incubate("search --seed spring --show", saved["samples"][rarest][0]).out
    assert rarest in json.loads(incubate("analyze --json", stdin=soup).out)["census"]


def test_a_soup_that_version_1_could_not_count_may_still_be_unsettled(incubate):
    Path("c.json").write_text(
        '{"version": 1, "rule": "B2/S", "symmetry": "C1", "seed": "s", "soups": 9, '
        '"census": {"xs4_33": 70}, "samples": {"xs4_33": [2]}, "unsettled": [4]}'
    )
    status, out, err = incubate("search --soups 9 -R Seeds -o c.json")
    assert (status, out.split("\n")[1].split()) == (0, ["70", "2", "xs4_33"])
    assert err.endswith("not counted: 4\n")


@pytest.mark.parametrize(
    ("change", "cause"),
    [("--seed other", "seed"), ("-R HighLife", "rule"), ("--symmetry C2_4", "symmetry"),
     ("--soups 3", "already holds 9")],
)  # fmt: skip
def test_another_search_is_refused(incubate, change, cause):
    incubate(f"{SEARCH} 9 -o c.json")
    before = Path("c.json").read_bytes()
    status, _, err = incubate(f"{SEARCH} 9 -o c.json {change}")
    assert (status, cause in err, Path("c.json").read_bytes()) == (1, True, before)


@pytest.mark.parametrize("text", ["", "3o!", "[]", '{"version": 2}', '{"version": 1}', "[" * 10**5])
def test_a_file_that_is_no_census_is_left_alone(incubate, text):
    Path("c.json").write_text(text)
    status, _, err = incubate(f"{SEARCH} 9 -o c.json")
    assert (status, "census file" in err, Path("c.json").read_text()) == (1, True, text)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("search -R B03/S23", "has B0"),
        ("search -R Wireworld", "another kind"),
        ("search -R Rule30", "not isotropic"),
        ("search -R B3/S23:T9", "no grid"),
        ("search --symmetry C3", "D8_4"),
        ("search --show 1", "--seed"),
        ("sweep --densities 0.5:0.1:0.1", "--densities"),
        ("sweep --densities nan", "--densities"),
        ("sweep --densities 0:1:0", "--densities"),
        ("sweep --threads 2 --scheduler a:1", "not both"),
    ],
)
def test_wrong_command_lines(incubate, words, cause):
    status, out, err = incubate(words)
    assert (status, out, cause in err) == (2, "", True)


def test_an_exploding_rule_is_reported(incubate):
    assert "nearly all soups explode" in incubate(f"{SEARCH} 40 -R Seeds").err


@needs_unix
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_killed_search_ends_as_an_unbroken_one(incubate, number):
    with subprocess.Popen([*INCUBATE, *f"{SEARCH} 1e9 -q -o broken.json".split()]) as process:
        while not Path("broken.json").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode in (-2, -9)
    total = json.loads(Path("broken.json").read_text())["soups"] + 100
    for name in ("broken.json", "whole.json"):
        incubate(f"{SEARCH} {total} -o", name)
    assert Path("broken.json").read_bytes() == Path("whole.json").read_bytes()


def test_each_row_of_a_sweep_can_be_run_alone(incubate):
    rows = [*csv.DictReader(incubate(SWEEP).out.splitlines())]
    assert [row["density"] for row in rows] == ["0.1", "0.1", "0.2", "0.2", "0.3", "0.3"] * 2
    for row in rows:
        start = "--random {density} --seed {seed} -R {rule} -S 24 -W -n {generations}".format(**row)
        assert incubator.loads(incubate(start).out).population / 24**2 == float(
            row["final_density"]
        )
        lifespan = json.loads(incubate(f"analyze --json {start}").out)["lifespan"]
        assert row["settled_at"] == ("" if lifespan is None else str(lifespan))


def test_a_list_of_rules(incubate):
    Path("rules.txt").write_bytes(
        b'\xef\xbb\xbf# Two\r\n Day & Night # of them\r\n\r\n"B2/S:T8,8"\r\n'
    )
    rows = csv.DictReader(incubate("sweep --rules rules.txt -n 5").out.splitlines())
    assert [row["rule"] for row in rows] == ["B3678/S34678", "B2/S:T8,8"]
    Path("rules.txt").write_text("Life\nLfie\n")
    status, out, err = incubate("sweep --rules rules.txt")
    assert (status, out, err.startswith("error: rules.txt:2:1")) == (1, "", True)


@pytest.mark.parametrize("is_open", [False, True])
def test_an_unreachable_scheduler_is_an_error(incubate, monkeypatch, is_open):
    pytest.importorskip("distributed")
    with socket.socket() as ours:  # Bound, so that nothing else can be there.
        ours.bind(("127.0.0.1", 0))
        if is_open:
            ours.listen()
        monkeypatch.setattr("incubator.jobs.workers._SECONDS_TO_CONNECT", 0.5)
        status, out, err = incubate(
            f"{SEARCH} 9 --scheduler tcp://127.0.0.1:{ours.getsockname()[1]}"
        )
    assert (status, out, err.startswith("error: no Dask scheduler")) == (1, "", True)


@needs_unix
def test_a_cluster_gives_the_same_results_even_if_a_worker_is_killed(incubate):
    distributed = pytest.importorskip("distributed")
    incubate(f"{SEARCH} 6000 -o local.json")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        place = f"--scheduler {cluster.scheduler_address}"
        assert incubate(f"{SWEEP} {place}").out == incubate(SWEEP).out
        victim, soups_when_killed = cluster.workers[0].process.process, []

        def kill_midway():
            while not Path("cluster.json").exists():
                time.sleep(0.005)
            os.kill(victim.pid, signal.SIGKILL)
            soups_when_killed.append(json.loads(Path("cluster.json").read_text())["soups"])

        threading.Thread(target=kill_midway, daemon=True).start()
        assert incubate(f"{SEARCH} 6000 -o cluster.json {place}").status == 0
        assert soups_when_killed[0] < 6000
        assert not victim.is_alive()
    assert Path("cluster.json").read_bytes() == Path("local.json").read_bytes()
