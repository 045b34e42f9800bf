"""`incubate-view --screenshot`, as a real process. Only the pattern's pixels are compared."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.released.results import FILES

pytestmark = pytest.mark.skipif(not find_spec("pygame"), reason="pygame is not installed")

GLIDER = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]])


def view(words, stdin=b""):
    script = shutil.which("incubate-view", path=Path(sys.executable).parent)
    command = [script, *words.split()]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=120, check=False)


@pytest.mark.parametrize(
    ("words", "name", "kind", "cell", "border"),
    [
        ("-p glider -R HighLife -w 9 -h 8 -W -c 10 -b 2 -r 5 -o a.rle", "s.png", "PNG", 10, 2),
        ("-i - -F rle -S 9 -t klein -c 6 -n --theme dark", "s.bmp", "BMP", 6, 0),
        ("--file glider.rle --cell-size 7 --no-border --update-rate 5", "s.png", "PNG", 7, 0),
    ],
)
def test_a_screenshot_shows_the_cells(words, name, kind, cell, border, tmp_path):
    shutil.copy(FILES / "glider.rle", tmp_path)
    stdin = (FILES / "glider.rle").read_bytes()
    done = view(f"{words} --colors navy,#ff00fe --screenshot {name}", stdin)
    assert (done.returncode, done.stdout) == (0, b"")
    assert {path.name for path in tmp_path.iterdir()} == {"glider.rle", name}
    with Image.open(name) as picture:
        assert picture.format == kind
        live = (np.array(picture.convert("RGB")) == (255, 0, 254)).all(axis=2)
    wanted = np.kron(GLIDER, np.pad(np.ones([cell - border] * 2), (0, border)))
    wanted = wanted[: 3 * cell - border, : 3 * cell - border]
    # The toolbar may show the same colour.
    windows = np.lib.stride_tricks.sliding_window_view(live, wanted.shape)
    tops = np.argwhere(windows[:, :, 0, cell] & windows[:, :, -1, 0])
    assert any((windows[y, x] == wanted).all() for y, x in tops)


def test_a_screenshot_needs_no_pattern():
    assert view("-f new.rle --border 1 --screenshot s.jpg").returncode == 0
    with Image.open("s.jpg") as picture:
        assert picture.format == "JPEG"
        assert picture.width >= 80 and picture.height >= 60
