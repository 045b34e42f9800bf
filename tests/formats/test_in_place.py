"""No result replaces a file that holds more than the result would."""

import gzip
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

RLE = b"x = 3, y = 1\n3o!\n"
TIMELINE = b"[M2]\n#FRAMES 2 0 2^0\n**$\n4 1 0 0 0\n#FRAME 0 2\n4 0 1 0 0\n#FRAME 1 3\n"


def arrays(*shapes):
    file = BytesIO()
    for shape in shapes:
        np.save(file, np.ones(shape, np.uint8))
    return file.getvalue()


REMARKS = [
    ("a.lif", b"#Life 1.05\n#D mine\n#P 0 0\n***\n", "", "comments"),
    ("a.csv", b"# mine\n1,1,1\n", "", "comments"),
    ("a.rle", RLE + b"[[ ZOOM 4 ]]\n", "", "LifeViewer script"),
    ("a.rle", b"#C caf\xe9\n" + RLE, "", "not UTF-8"),
    ("a.rle", b"x = 3, y = 1, zoom = 4\n3o!", "", "'zoom' in its header"),
    ("a.rle", b"#CXRLE Pos=0,0 Step=2\n" + RLE, "", "#CXRLE"),
]
OTHERS = [
    ("a.mc", TIMELINE, "", "timeline"),
    ("a.mc.gz", gzip.compress(TIMELINE, mtime=0), "", "timeline"),
    ("a.npy", arrays((3, 3), (3, 3)), "-W", "after its array"),
    ("a.npy", arrays((2, 3, 3), (3, 3)), "-W", "after its array"),
    ("a.cells", b"O.X\n", "", "which cells are O"),
    ("a.mcl", b"#MCell 4\n#SPEED 5\n#L 3A\n", "--to rle", "MCell settings"),
    ("a.mcl", b"#MCell 4\n#L 3C\n", "--to rle", "colours"),
    ("a.rle", b"x = 3, y = 1, rule = LifeHistory\nABC!", "-R Life", "states above 1"),
    ("a.rle", RLE, "--to board", "rule, grid and position"),
]


@pytest.mark.parametrize(("name", "data", "options", "what"), REMARKS + OTHERS)
def test_a_loss_is_refused(incubate, name, data, options, what):
    Path(name).write_bytes(data)
    for way in (f"-f {name}", f"{name} -o {name}"):
        result = incubate(f"{way} -n 1 {options}")
        assert (result.status, Path(name).read_bytes()) == (1, data)
        assert what in result.err.splitlines()[-1]
    assert incubate(f"{name} -n 1 {options} -o other-{name}").status == 0
    is_asked_for = (name, data, options, what) in REMARKS
    assert incubate(f"-f {name} -n 1 --bare {options}").status == (0 if is_asked_for else 1)


def test_a_zipped_file_and_a_pasted_one_lose_nothing(incubate):
    Path("a.rle.gz").write_bytes(gzip.compress(b"[code]#C mine\n" + RLE + b"[/code]"))
    assert incubate("-f a.rle.gz -n 1").status == 0
    assert b"Gen=1\n#C mine\n" in gzip.decompress(Path("a.rle.gz").read_bytes())
