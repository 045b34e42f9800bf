"""Real processes on Windows, with its shell, pipes and quotes. `.ci/emulate` runs these."""

import subprocess
import sys
from pathlib import Path

import pytest

import incubator
from tests.support.peers import INCUBATE

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="this is about Windows")


def cmd(line):
    line = line.replace("incubate ", f"{subprocess.list2cmdline(INCUBATE)} ")
    return subprocess.run(line, shell=True, capture_output=True, text=True, input="", timeout=300)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_wildcards():
    for name in ("acorn", "glider"):
        incubator.write(incubator.named(name), f"{name}.rle")
    assert cmd("incubate *.rle -n 100 -o {name}.mc").returncode == 0
    assert incubator.read("acorn.mc") == incubator.advance(incubator.named("acorn"), 100)
    assert Path("glider.mc").exists()


def test_a_pipeline():
    expected = incubator.dumps(incubator.advance(incubator.named("acorn"), 1000))
    assert cmd("incubate -p acorn -n 500 | incubate -n 500").stdout == expected


def test_a_closed_pipe():
    command = [*INCUBATE, "-q", "-p", "acorn", "-n", "1e9", "--every", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_same_command_goes_on():
    Path("my runs").mkdir()
    job = '-p cell -R B1/S1 -n 1000 --every 500 --stats s.csv -o "my runs\\a & b.rle"'
    assert cmd(f"incubate {job} --max-memory 1500K").returncode == 1
    assert "going on from generation" in cmd(f"incubate {job}").stderr
    expected = incubator.advance(incubator.named("cell"), 1000, rule="B1/S1")
    assert incubator.read("my runs/a & b.rle") == expected
    assert len(Path("s.csv").read_text().splitlines()) == 4
