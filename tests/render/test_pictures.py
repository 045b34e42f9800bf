from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import incubator
from incubator import Pattern, advance, named
from incubator.geometry import Box
from incubator.render.look import GAP, OUTSIDE
from incubator.render.pixels import View, draw
from tests.support import oracle
from tests.support.strategies import seeds

BLACK, WHITE = [0, 0, 0], [255, 255, 255]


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
        ("-p block", 101),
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
        ("--to png --every 2", 2, "cannot share a stream"),
    ],
)
def test_refusals(incubate, options, status, words):
    result = incubate(f"-p glider {options}")
    assert (result.status, words in result.err, list(Path().iterdir())) == (status, True, [])


def test_the_library_writes_pictures(tmp_path):
    incubator.write(named("pulsar"), tmp_path / "p.png")
    assert (tmp_path / "p.png").read_bytes() == named("pulsar")._repr_png_()


@pytest.mark.usefixtures("each_way_to_compile")
@settings(max_examples=60)
@given(
    st.sampled_from(["Star Wars", "Painter"]),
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
    for (y, x), shown in np.ndenumerate(draw(pattern, view)):
        cell = view.cell_at(x, y)
        assert shown == OUTSIDE if cell is None else shown in (GAP, states.get(cell, 0))
        if cell:
            assert np.hypot(*np.subtract(view.middle_of(*cell), (x + 0.5, y + 0.5))) <= 0.75 * pitch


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
