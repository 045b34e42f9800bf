import re
from functools import reduce
from io import BytesIO
from itertools import product
from operator import or_
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageSequence

import incubator
from incubator import Pattern, advance, named
from incubator.geometry import Box
from incubator.render import plots
from incubator.render.look import GAP, OUTSIDE
from incubator.render.pixels import View, draw
from tests.support import oracle
from tests.support.strategies import seeds

BLACK, WHITE = [0, 0, 0], [255, 255, 255]
TRIANGULAR = "R1,C3,S3-4,B4-6,NL"


def pixels(file):
    with Image.open(file) as image:
        return np.array(image.convert("RGB"))


def frames(path):
    with Image.open(path) as image:
        return [np.array(each.convert("L")) < 128 for each in ImageSequence.Iterator(image)]


def test_the_pixels_of_a_png(incubate):
    assert incubate("-p glider -o g.png --cell-size 5 --border 2").status == 0
    cell = np.pad(np.ones((3, 3)), (0, 2))
    alive = named("glider").to_array()
    picture = pixels("g.png")
    assert np.array_equal((picture == BLACK).all(axis=2), np.kron(alive, cell))
    assert np.array_equal((picture == WHITE).all(axis=2), np.kron(1 - alive, cell))
    assert 128 < picture[4, 4, 0] < 255


@pytest.mark.parametrize(
    ("options", "colours"),
    [
        ("--colors navy,#ffd700", ["000080", "ffd700"]),
        ("--colors red", ["ffffff", "ff0000"]),
        ("--theme dark", ["101218", "f0f2f5"]),
        ("-R WireWorld", ["14141c", "4aa8ff"]),
        ("-R WireWorld --theme light", ["ffffff", "000000"]),
    ],
)
def test_colours(incubate, options, colours):
    incubate(f"-p glider -o g.png --cell-size 1 {options}")
    assert [bytes(pixel).hex() for pixel in pixels("g.png")[0, :2]] == colours


def test_painter_is_hexagons_in_its_own_colours(incubate):
    incubate(
        "-R Painter -o p.png --cell-size 40 --border 0", stdin="x = 2, y = 1, rule = Painter\nAB!"
    )
    picture = pixels("p.png")
    assert [bytes(picture[23, x]).hex() for x in (20, 60)] == ["1ca5b8", "ff404c"]
    widths = (picture == [0x1C, 0xA5, 0xB8]).all(axis=2).sum(axis=1)
    assert widths[0] < 6 < widths[6] < widths[23] == 40


@pytest.mark.parametrize("grid", ["", ":T6,4", ":P8,6", ":P7,5"])
@pytest.mark.parametrize("x", [0, 1])
def test_the_triangles_that_touch_in_a_picture_are_neighbours_in_the_rule(grid, x):
    seed = Pattern.from_cells([(x - 1, 0)], f"R1,C2,S,B1,NL{grid}")
    view = View.of(seed, 0, 200, 200).fitted(seed.bounds, 20)
    own = draw(seed, view) == 1
    assert own.sum() == pytest.approx(20 * 35, rel=0.03)
    rows, columns = np.nonzero(own)
    near = {
        view.cell_at(column + dx, row + dy)
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
        for dx, dy in product((-4, 0, 4), repeat=2)
    }
    born = {(x, y) for x, y, _ in advance(seed, 1).cells().tolist()}
    assert near - {(x - 1, 0)} == born and len(born) == 12


def test_rule_30(incubate):
    incubate("-p cell -R Rule30 --spacetime -n 3 -o r.png --cell-size 1")
    rows = ["".join(".O"[int(not pixel.any())] for pixel in row) for row in pixels("r.png")]
    assert rows == ["...O...", "..OOO..", ".OO..O.", "OO.OOOO"]


@pytest.mark.parametrize("far", [0, 500, 10**5, 2**60 - 2])
def test_any_size_gives_a_modest_picture_with_every_cell_showing(far):
    picture = pixels(BytesIO(Pattern.from_cells([(-far, -far), (far, far)])._repr_png_()))
    assert 100 <= max(picture.shape[:2]) <= 2048
    y, x = np.nonzero(picture[..., 0] < 160)
    assert x.min() + x.max() == pytest.approx(picture.shape[1], rel=0.02)
    assert y.min() + y.max() == pytest.approx(picture.shape[0], rel=0.02)


def test_a_gif_has_each_generation_in_one_view(incubate):
    assert incubate("-p glider -n 12 -o g.gif --cell-size 1 --update-rate 10").status == 0
    for generation, shown in enumerate(frames("g.gif")):
        assert np.array_equal(
            shown, advance(named("glider"), generation).packed.states(Box(0, 0, 6, 6))
        )
    with Image.open("g.gif") as image:
        assert (image.n_frames, image.info["duration"], image.info["loop"]) == (13, 100, 0)


def test_how_many_frames(incubate):
    for options, count in (
        ("-p block", 100),
        ("-p pulsar", 99),
        ("-p pulsar --every 2", 48),
        ("-p pentadecathlon -n 15", 15),
        ("-p pentadecathlon -n 16", 17),
        ("-p glider -S 30 -W", 120),
        ("-p acorn", 101),
        ("-p gosper-glider-gun", 90),
        ("-p simkin-glider-gun --every 10", 12),
        ("-p glider -n 10 --every 4", 4),
        ("-p cell -n 0", 1),
    ):
        assert incubate(f"{options} -o g.gif").status == 0
        assert len(frames("g.gif")) == count


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("-o g.gif -n 5000", 1, "5,001 frames; try --every 10"),
        ("-o g.png -S 100000 --cell-size 1 -n 1e15", 1, "2^30 pixels"),
        ("-o g.png --colors blurple", 2, "not a colour"),
        ("-o g.png -c 8 -b 8", 2, "less than --cell-size"),
        ("-o g.png --theme plaid", 2, "choose from"),
        ("-o g.gif --update-rate 0", 2, "--update-rate"),
        ("-o g.png --view 1,2,3", 2, "expected core, follow, or X,Y,W,H"),
        ("-o g.png --view 1,2,0,4", 2, "from 1 up"),
        ("-o g.png --view 0,0,1e6,1e6 -c 1 -n 1e15", 1, "2^30 pixels"),
        ("-o g.rle --view core", 2, "go with a picture"),
        ("--label", 2, "go with a picture"),
        ("--log y", 2, "--log goes with --plot"),
        ("--plot p.png --log z", 2, "choose from x, y, xy"),
        ("--to png --every 2", 2, "cannot share a stream"),
    ],
)
def test_refusals(incubate, options, status, words):
    result = incubate(f"-p glider {options}")
    assert (result.status, words in result.err, list(Path().iterdir())) == (status, True, [])


@pytest.mark.parametrize(
    "options",
    ["-p pulsar", "-p lwss --view follow", "-p glider -S 7 -W", "gun.rle --view -1,-1,44,26"],
)
def test_a_loop_has_no_jump(incubate, options):
    incubate("-p gosper-glider-gun -n 120 -o gun.rle")
    incubate(f"{options} -o loop.gif -c 2")
    loop = frames("loop.gif")
    incubate(f"{options} -o twice.gif -c 2 -n {2 * len(loop)}")
    assert np.array_equal(frames("twice.gif"), loop + loop)


def test_a_box_is_drawn_and_the_run_is_unchanged(incubate):
    assert incubate("-p r-pentomino -n 200 --every 100 --view -9,-4,20,7 -c 1 -o r.gif").status == 0
    run = incubator.Simulation(named("r-pentomino"))
    assert np.array_equal(frames("r.gif"), run.frames(200, 100, box=(-9, -4, 20, 7)))


@pytest.mark.parametrize("name", ["glider", "hwss", "r-pentomino", "diehard"])
def test_following_keeps_every_cell_in_the_middle(incubate, name):
    incubate(f"-p {name} -n 141 --view follow -c 1 -o f.gif")
    for age, shown in enumerate(frames("f.gif")):
        rows, columns = np.nonzero(shown)
        assert len(rows) == advance(named(name), age).population
        for places, side in zip((rows, columns), shown.shape, strict=True):
            assert not len(places) or abs(places.min() + places.max() + 1 - side) <= 3


def test_a_core_is_the_ash_without_its_gliders(tmp_path):
    ash = advance(named("r-pentomino"), 1103)
    still = [each.pattern for each in incubator.objects(ash) if each.kind != "spaceship"]
    incubator.write(ash, tmp_path / "core.png", view="core")
    incubator.write(reduce(or_, still), tmp_path / "still.png")
    assert np.array_equal(pixels(tmp_path / "core.png"), pixels(tmp_path / "still.png"))


def test_a_films_core_does_not_grow_as_its_ships_fly_on(incubate):
    sizes = set()
    for length in (300, 900):
        incubate(f"-p gosper-glider-gun -n {length} --every 7 --view core -c 1 -o gun.gif")
        sizes.add(frames("gun.gif")[0].shape)
    [(height, width)] = sizes
    assert width == 36 and 9 <= height < 20


def test_a_core_leaves_out_the_trails_of_history(incubate):
    for rule in ("Life", "LifeHistory"):
        incubate(f"-p r-pentomino -R {rule} -n 300 --view core -o {rule}.png")
    assert pixels("Life.png").shape == pixels("LifeHistory.png").shape


def test_a_core_keeps_a_ship_that_is_coming_or_alone(tmp_path):
    for pattern in (named("glider"), named("glider") | named("block").shift(40, 40)):
        incubator.write(pattern, tmp_path / "core.png", view="core")
        assert (tmp_path / "core.png").read_bytes() == pattern._repr_png_()


def test_a_label_is_below_the_cells_and_does_not_spoil_a_loop(incubate):
    incubate("-p pulsar -o plain.gif")
    incubate("-p pulsar -o labelled.gif --label")
    plain, labelled = np.array(frames("plain.gif")), np.array(frames("labelled.gif"))
    assert np.array_equal(labelled[:, : plain.shape[1]], plain)
    assert len({strip.tobytes() for strip in labelled[:, plain.shape[1] :]}) == 99


@pytest.mark.parametrize(
    "rule", ["Star Wars", "Painter", "Painter:T9,8", TRIANGULAR, f"{TRIANGULAR}:P11,8"]
)
def test_an_svg_has_the_cells_of_the_png(tmp_path, rule):
    pattern = Pattern.from_array(oracle.random_grid(1, 9, 7, 0.6, 3), rule)
    for name in ("p.png", "p.svg"):
        incubator.write(pattern, tmp_path / name, cell_size=30, border=0)
    expected, root = pixels(tmp_path / "p.png"), ElementTree.parse(tmp_path / "p.svg").getroot()
    drawn = Image.new("RGB", (int(root.get("width")), int(root.get("height"))), root[0].get("fill"))
    for path in root.findall(".//{*}path"):
        for outline in path.get("d").split("M")[1:]:
            steps = np.array(re.findall("-?[0-9]+", outline), int)
            if "h" in outline:
                steps = np.array([*steps[:3], 0, 0, *steps[3:], 0])
            corners = steps.reshape(-1, 2).cumsum(axis=0)
            ImageDraw.Draw(drawn).polygon(corners.ravel().tolist(), path.get("fill"))
    assert (np.array(drawn) == expected).all(axis=2).mean() > 0.95


def test_logarithmic_axes(incubate):
    charts = set()
    for log in ("", "--log x", "--log y", "--log xy"):
        assert incubate(f"-p diehard -n 140 --plot p.svg {log}").status == 0
        charts.add(Path("p.svg").read_text())
    assert len(charts) == 4 and not any(
        "mathdefault{" in re.sub("<!--.*-->", "", each) for each in charts
    )


@pytest.mark.parametrize("first", [0, 7])
def test_a_logarithmic_chart_of_a_long_run_shows_its_start(incubate, monkeypatch, first):
    drawn = []
    monkeypatch.setattr(plots, "draw", lambda *given: drawn.extend(given[4]))
    incubate(f"-p gosper-glider-gun -n {first} -o gun.rle")
    assert incubate("gun.rle -n 100001 --plot p.svg --log x -o out.mc").status == 0
    [(_, x, y, _)] = drawn
    ages = np.array(x, int) - first
    assert ages[:200].tolist() == [*range(200)] and ages[-1] == 100001 and len(ages) < 2000
    assert (np.diff(ages) > 0).all() and (np.diff(ages)[200:] < ages[201:] / 100).all()
    one_period = [advance(named("gosper-glider-gun"), age).population for age in range(30)]
    assert [*y] == [one_period[int(each) % 30] + each // 30 * 5 for each in x]


def test_a_sweep_of_one_density_has_a_named_bar_for_each_rule(incubate):
    assert incubate("sweep -R Life -R Seeds -S 8 -n 3 --trials 2 --plot s.svg --log y").status == 0
    chart = Path("s.svg").read_text()
    assert "Seeds" in chart and "from a density of 0.5" in chart and "Starting" not in chart
    status, out, err = incubate("sweep --rule-range B3/S B38/S01234 -S 8 --plot m.svg --log y")
    assert (status, out, "drawn as a map" in err) == (2, "", True)


def test_the_library_writes_pictures(tmp_path):
    incubator.write(named("pulsar"), tmp_path / "p.png")
    assert (tmp_path / "p.png").read_bytes() == named("pulsar")._repr_png_()


@pytest.mark.usefixtures("each_way_to_compile")
@settings(max_examples=90)
@given(
    st.sampled_from(["Star Wars", "Painter", TRIANGULAR]),
    st.sampled_from([None, "torus", "bordered"]),
    st.sampled_from([1, 2, 3, 7, 16]),
    st.integers(-60, 60),
    st.integers(-60, 60),
    seeds,
)
def test_each_pixel_shows_the_cell_that_a_click_there_picks(rule, surface, pitch, dx, dy, seed):
    pattern = Pattern.from_array(oracle.random_grid(seed, 9, 7, 0.8, 3), rule, surface)
    view = View.of(pattern, None, 40, 30).fitted(Box(), pitch).panned(dx, dy)
    states = {(x, y): state for x, y, state in pattern.cells().tolist()}
    reach = 1.4 if rule == TRIANGULAR else 0.75
    for (y, x), shown in np.ndenumerate(draw(pattern, view)):
        cell = view.cell_at(x, y)
        assert shown == OUTSIDE if cell is None else shown in (GAP, states.get(cell, 0))
        if cell:
            assert (
                np.hypot(*np.subtract(view.middle_of(*cell), (x + 0.5, y + 0.5))) <= reach * pitch
            )


@pytest.mark.usefixtures("each_way_to_compile")
@given(seeds, st.sampled_from([1, 2, 3, 55, 56, 57, 100]), st.integers(-3, 3), st.integers(-3, 3))
def test_counting_the_cells_of_blocks(seed, shrink, x, y):
    grid = oracle.random_grid(seed, 150, 120)
    padded = np.pad(grid, 8 * shrink)[(8 + y) * shrink :, (8 + x) * shrink :]
    expected = padded[: 4 * shrink, : 5 * shrink].reshape(4, shrink, 5, shrink).sum(axis=(1, 3))
    assert np.array_equal(
        Pattern.from_array(grid).packed.populations(Box(x, y, 5, 4), shrink), expected
    )


def test_a_gif_that_would_be_too_wide_is_refused_before_the_run(incubate):
    status, _, err = incubate("--random .5 -w 70000 -h 1 -c 1 -n 1 -o a.gif")
    assert status == 1 and "limited to 65,535 pixels" in err
    assert not [*Path().iterdir()]
