import os
import signal
import subprocess

import pytest

from tests.support.peers import INCUBATE, needs_unix


@pytest.fixture(autouse=True)
def small_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    monkeypatch.setenv("LINES", "12")


def test_half_blocks_and_the_status_line(incubate):
    *picture, status = incubate("watch -p glider -n 4 --delay 0").out.splitlines()[-11:]
    assert [line.strip() for line in picture if line.strip()] == ["▀▄", "▀▀▀"]
    assert status.split()[:4] == ["generation", "4", "population", "5"]


def test_it_stops_when_nothing_changes(incubate):
    assert (
        "generation 131   population 0   nothing changes" in incubate("watch -p diehard -r 1e6").out
    )


def test_a_large_pattern_is_shrunk_to_fit(incubate):
    lines = incubate("watch --random 0.5 -S 500 -n 0").out.splitlines()
    assert (len(lines), max(map(len, lines)) <= 70, "1:2" in lines[-1]) == (11, True, True)


@needs_unix
def test_ctrl_c_gives_the_cursor_back():
    ours, theirs = os.openpty()
    command = [*INCUBATE, "watch", "-p", "wireworld-clock"]
    env = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    with subprocess.Popen(command, stdout=theirs, env=env) as process:
        os.close(theirs)
        shown = b""
        while b"generation 3" not in shown:
            shown += os.read(ours, 65536)
        process.send_signal(signal.SIGINT)
        while b"\x1b[?25h" not in shown:  # Reading fails if the process ends without this.
            shown += os.read(ours, 65536)
        assert process.wait(60) == 130
    os.close(ours)
    assert b"\x1b[38;" in shown
