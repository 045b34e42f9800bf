"""Margolus rules, rules in turn and triangles: their notations, files, algebra and analysis."""

import re
from dataclasses import replace

import numpy as np
import pytest

from incubator import (
    EngineError,
    FormatError,
    GridError,
    IncubatorWarning,
    Pattern,
    Rule,
    RuleError,
    advance,
    advance_batch,
    analyze,
    dumps,
    loads,
    named,
    soup,
)
from incubator.geometry import TRANSFORMS
from tests.support import oracle

BILLIARDS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
IN_TURN, TRIANGLES = "B3/S23|B36/S125", "B456/S34L"
RULES = BILLIARDS, CRITTERS, IN_TURN, TRIANGLES


def start_under(rule, generation=0, dx=0, dy=0):
    start = Pattern.from_array(oracle.random_grid(3, 9, 8, 0.5), rule)
    return replace(start, generation=generation).shift(dx, dy)


def every_phase(rule):
    return [start_under(rule, n & 1, n >> 1 & 1, n >> 2) for n in range(8)]


def form(pattern):
    return (pattern.cells()[:, :2] - pattern.bounds[:2]).tolist()


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("ms,d0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15", BILLIARDS),
        ("Life | b36s125", IN_TURN),
        ("Life|B3/S23", "B3/S23"),
        ("34/456l", TRIANGLES),
        ("s34ZXb654L", "B456/S34xzL"),
        ("B34/S34LV/10", "B34/S34/10LV"),
        ("B34/S34/C10L", "B34/S34/10L"),
    ],
)
def test_spellings(text, spelling):
    assert str(Rule.parse(text)) == spelling
    assert Rule.parse(text) == Rule.parse(spelling)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("M0,8,4", "16 numbers in all, not 3, at the end"),
        (BILLIARDS.replace("15", "16"), "from 0 to 15 at character 37, '16'"),
        (BILLIARDS + ",1", "at character 39, ','"),
        ("B4/S3LE", "from 0 to 3 at character 2, '4'"),
        ("B3/S23LX", "at character 8, 'X'"),
        ("B3/S23|", "at character 7, '|'"),
        ("B3/S23|B3/S2|B2/S", "at character 13, '|'"),
        ("Life|B39/S2", "'B39/S2': expected a neighbour count from 0 to 8 at character 3"),
        ("Life|Mine", "one of our names, not 'Mine'"),
        ("Life|Seds", "not 'Seds'; did you mean Seeds"),
        ("Life|/2/3", "B3/S23 has 2 states, and /2/3 has 3"),
        ("Life|B03/S2", "B03/S2 brings empty space to life"),
        (f"Life|{BILLIARDS}", "different families"),
        ("Life|B2/S34H", "different families or neighbourhoods"),
        ("Life|WireWorld", "WireWorld is not a birth/survival"),
        ("R2,C0,S6,B7|R3,C0,S6,B7", "has range 2"),
    ],
)
def test_errors_point_at_the_place(text, message):
    with pytest.raises(RuleError, match=re.escape(message)):
        Rule.parse(text)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (f"{BILLIARDS}:T21,20", "odd width, 21"),
        (f"{BILLIARDS}:T20+1,20", "odd shift"),
        (f"{TRIANGLES}:T0,21", "odd height, 21"),
        (f"{TRIANGLES}:K20,20", "joins of a klein grid"),
    ],
)
def test_a_grid_must_fit_the_rule(rule, message):
    with pytest.raises(GridError, match=message):
        advance(named("glider"), 1, rule=rule)


def test_what_cannot_run_says_why():
    with pytest.raises(EngineError, match="these can: dense, tiles, hashlife"):
        advance(start_under(IN_TURN), 1, topology=":T20,20", engine="cuda")
    with pytest.raises(EngineError, match="give it a width and a height"):
        advance(start_under(BILLIARDS.replace("M0", "M3")), 1)


@pytest.mark.parametrize(
    ("first", "second", "grid"),
    [
        ("B3/S23", "B36/S125", ":K14*,11"),
        ("B3/S23", "B36/S125", ":S13"),
        ("R2,C0,S5-9,B6-8", "R2,C0,S3-5,B4,NN", ""),
    ],
)
def test_two_rules_in_turn_are_one_and_then_the_other(first, second, grid):
    now = start = advance(start_under(f"{first}|{second}", 1), 0, topology=grid or None)
    for rule in (second, first) * 4:
        now = advance(now, 1, rule=rule)
    assert now.population
    assert advance(start, 8).packed == now.packed


@pytest.mark.parametrize("grid", [":T0,14", ":T16+2,12", ":P15,0"])
@pytest.mark.parametrize("rule", [BILLIARDS, TRIANGLES])
def test_steps_add_up_on_tubes_and_shifted_tori(rule, grid):
    now = start = advance(start_under(rule, 1, 1), 0, topology=grid)
    for _ in range(40):
        now = advance(now, 1)
    assert advance(start, 40) == now


def test_a_large_active_pattern_on_the_plane_keeps_its_phase(calls_to):
    placed = calls_to("incubator.engines.padded.PaddedDense._place")
    for rule in (BILLIARDS, "B146/S34xL"):
        placed.clear()
        start = soup(0.5, 2050, 2070, seed=1, rule=rule).shift(1, 3)
        assert advance(start, 201) == advance(start, 201, engine="tiles")
        assert placed


@pytest.mark.parametrize("format", ["rle", "plain", "mc"])
@pytest.mark.parametrize("grid", [None, ":T10,10", ":P11,13"])
@pytest.mark.parametrize("rule", RULES)
def test_a_file_keeps_the_phase(rule, grid, format):
    for start in every_phase(rule):
        start = advance(start, 2, topology=grid)
        assert loads(dumps(start, format)) == start


@pytest.mark.parametrize("rule", [BILLIARDS, TRIANGLES])
def test_rle_starts_at_a_block_so_it_needs_no_position(rule):
    for start in every_phase(rule):
        without_position = dumps(start).split("\n", 1)[1]
        assert form(advance(loads(without_position), 7)) == form(advance(start, 7))


@pytest.mark.parametrize(
    ("start", "format", "lost"),
    [((IN_TURN, 1), "rle", "generation is odd"), ((BILLIARDS, 0, 1), "mc", "position is odd")],
)
def test_a_bare_file_warns_of_a_lost_phase(start, format, lost):
    with pytest.warns(IncubatorWarning, match=lost):
        dumps(start_under(*start), format, bare=True)


@pytest.mark.parametrize("grid", [":T10,10", ":P11,13", ":T10,0"])
@pytest.mark.parametrize("rule", ["Life", BILLIARDS])
def test_a_bare_macrocell_file_stays_on_its_grid(rule, grid):
    for dx in (0, 1):
        start = advance(start_under(rule, dx=dx), 0, topology=grid)
        assert loads(dumps(start, "mc", bare=True)) == start


@pytest.mark.parametrize("rule", ["B03/S12LI", "B013/S23", CRITTERS])
def test_a_normalized_shape_runs_as_before(rule):
    for start in every_phase(rule):
        assert form(advance(start.normalized(), 5)) == form(advance(start, 5))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("-n 0", None),
        ("-n 1", "they are at generation 0, and it is at 1"),
        ("-S 32", None),
        ("-S 30", "lie otherwise on its grid"),
    ],
)
def test_cells_that_are_added_out_of_phase_get_a_warning(incubate, options, reason):
    incubate(f"-p billiard-gate {options} -o gate.rle")
    incubate("-p cell -R BBM --shift 10,10 -o ball.rle")
    status, _, err = incubate("gate.rle --add ball.rle")
    assert status == 0 and (reason in err if reason else not err)


@pytest.mark.parametrize("shape", [(4, 4), (3, 4, 4)])
def test_an_array_does_not_drop_an_odd_generation_unsaid(incubate, shape):
    np.save("in.npy", np.ones(shape, np.uint8))
    for options in ("-R BBM -n 2", "-R Life -n 1", "-R BBM -n 1 --every 1"):
        assert not incubate(f"in.npy -W {options} -o out.npy").err
    status, _, err = incubate("in.npy -W -R BBM -n 1 -o out.npy")
    assert status == 0 and err.count("the generation is odd") == 1
    status, _, err = incubate("-f in.npy -W -R BBM -n 1")
    assert status == 1 and err.count("the generation is odd") == 1


@pytest.mark.parametrize("height", [2, 6, 10, 22])
def test_a_batch_with_several_bit_planes_wraps_at_any_height(height):
    rule, worlds = "34/2/3|23/3/3", np.random.default_rng(1).integers(0, 3, (70, height, 8))
    alone = [advance(Pattern.from_array(each, rule, "torus"), 3).to_array() for each in worlds]
    for count in (1, 70):
        assert np.array_equal(advance_batch(worlds[:count], 3, rule=rule), alone[:count])


@pytest.mark.parametrize("grid", [":T40,42", ":P41,43", ":T42,42"])
@pytest.mark.parametrize("rule", [BILLIARDS, TRIANGLES])
def test_a_pattern_runs_alike_wherever_it_is_put(rule, grid):
    for start in every_phase(rule):
        expected, placed = form(advance(start, 5)), advance(start, 0, topology=grid)
        for same in (
            placed,
            start.normalized(),
            placed.normalized(),
            advance(placed, 0, topology="infinite"),
            loads(dumps(start), rule=rule + grid),
            loads(dumps(placed), rule=rule + ":T0,0"),
        ):
            assert form(advance(same, 5)) == expected


@pytest.mark.parametrize("grid", [None, ":T14,12", ":P14,12", ":P13,11"])
@pytest.mark.parametrize("rule", [BILLIARDS, TRIANGLES])
def test_a_transform_commutes_with_a_symmetric_rule_or_is_refused(rule, grid):
    refused = set()
    for start in every_phase(rule):
        start = advance(start, 0, topology=grid)
        for name in TRANSFORMS:
            try:
                image = start.transform(name)
            except GridError:
                refused.add(name)
            else:
                assert advance(image, 9) == advance(start, 9).transform(name)
    allowed = {
        (BILLIARDS, ":P13,11"): {"identity", "swap_xy"},
        (TRIANGLES, None): {"identity", "flip", "flip_x", "flip_y"},
        (TRIANGLES, ":T14,12"): {"identity", "flip", "flip_x", "flip_y"},
        (TRIANGLES, ":P14,12"): {"identity", "flip_y"},
        (TRIANGLES, ":P13,11"): {"identity", "flip_x"},
    }
    assert {*TRANSFORMS} - refused == allowed.get((rule, grid), {*TRANSFORMS})


def test_a_pattern_that_fills_its_grid_wraps_to_keep_its_phase():
    start = Pattern.from_cells([(1, 0), (4, 3)], BILLIARDS)
    assert np.argwhere(advance(start, 0, topology=":T4,4").to_array()).tolist() == [[0, 3], [3, 2]]
    with pytest.raises(GridError, match="use a larger grid"):
        advance(start, 0, topology=":P4,4")


def test_mcell_files():
    text = "#MCell 4.00\n#GAME Margolus\n#RULE MS,D0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15\n"
    ball = loads(text + "#BOARD 20x20\n#WRAP 1\n#L A\n")
    assert advance(ball, 3).cells().tolist() == [[3, 3, 1]]
    with pytest.raises(FormatError, match="locks its block"):
        loads(text + "#L AC\n")


def test_a_strobing_table_is_literal_on_a_grid():
    start = loads(f"#CXRLE Pos=0,0 Gen=1\nx = 1, y = 1, rule = {CRITTERS}:T8,8\no!")
    assert advance(start, 1).population == 63


def test_periods_and_displacements_are_whole_periods_of_the_rule():
    ball = analyze(Pattern.from_cells([(0, 0)], BILLIARDS))
    assert (ball.kind, ball.period, ball.displacement) == ("spaceship", 2, (2, 2))
    block = analyze(named("block"), rule=IN_TURN.replace("S125", "S23"))
    assert (block.kind, block.period) == ("still_life", 2)
    assert analyze(named("block"), rule="B3/S23|B3/S").kind == "dies"


@pytest.mark.parametrize("rule", RULES)
def test_what_analysis_finds_is_true(rule):
    repeating = 0
    for seed in range(12):
        start = replace(soup(0.6, 7, seed=seed, rule=rule), generation=seed & 1).shift(seed >> 1, 0)
        start = advance(start, 0, topology=":T8,8") if seed % 3 == 0 else start
        found = analyze(start, 300)
        if found.period and found.final_population:
            settled = advance(start, found.lifespan)
            later = advance(settled, 50 * found.period)
            assert later.population == settled.population == found.final_population
            assert found.period % Rule.parse(rule).period.t == 0
            assert not start.topology.has_edges or later.packed == settled.packed
            repeating += 1
    assert repeating


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (BILLIARDS, "6 -> 9, 8 -> 1, 9 -> 6. It is reversible. It conserves"),
        (IN_TURN, "From an odd one: A cell is born with 3 or 6"),
        ("B2/S13/4LE", "the 3 that share an edge with it. It is born with 2"),
    ],
)
def test_rules_explains_each(incubate, rule, words):
    assert words in " ".join(incubate("rules", rule).out.split())


def test_a_stream_of_small_patterns_keeps_each_phase(incubate):
    starts = every_phase(BILLIARDS) * 3
    result = incubate("--many -n 5", stdin="".join(map(dumps, starts)))
    assert result.out == "".join(dumps(advance(start, 5)) for start in starts)


def test_an_array_on_a_larger_grid_starts_at_a_block():
    placed = Pattern.from_array(np.ones((1, 1), int), BILLIARDS, ":T6,6")
    assert np.argwhere(advance(placed, 1).to_array()).tolist() == [[3, 3]]
