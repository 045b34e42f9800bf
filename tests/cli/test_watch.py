import os
import re
import select
import signal
import subprocess
from contextlib import closing

import pytest

from incubator import Simulation, dumps, named, spacetime
from incubator.native import compile_listeners
from incubator.render.pixels import draw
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


def pixels(lines):
    return [[int(c in half) for c in line] for line in lines for half in ("▀█", "▄█")]


@pytest.mark.parametrize("rule", ["Rule30", "Rule45"])
@pytest.mark.parametrize("generations", [19, 300])
def test_a_spacetime_diagram_grows_down_and_scrolls(incubate, rule, generations):
    out = incubate(f"watch -p cell -R {rule} --spacetime -n {generations} --delay 0").out
    *picture, status = out.splitlines()[-11:]
    whole = spacetime(named("cell"), generations + 40, rule=rule)
    wanted = Simulation(whole, rule="Life").to_array((-35, generations - 19, 70, 20))
    assert pixels(picture) == wanted.tolist()
    assert status.startswith(f"generation {generations} ")


def test_a_spacetime_diagram_needs_one_row(incubate):
    assert "only along the row" in incubate("watch -p glider --spacetime").err
    assert incubate("watch --random 0.5 -R Rule110 --spacetime -n 2").status == 0


class OnATerminal:
    """`watch` in a process of its own, with its pattern on a pipe and its keys on a terminal."""

    def __init__(self, options):
        import termios

        self._ours, self._theirs = os.openpty()
        self.settings = lambda: termios.tcgetattr(self._theirs)
        self.found, self.text, self._seen = self.settings(), "", 0
        self.process = subprocess.Popen(
            [*INCUBATE, "watch", *options.split()],
            stdin=subprocess.PIPE,
            stdout=self._theirs,
            stderr=self._theirs,
            env={key: os.environ[key] for key in os.environ.keys() - {"NO_COLOR"}}
            | {"TERM": "xterm-256color"},
        )
        self.process.stdin.write(dumps(named("wireworld-clock")).encode())
        self.process.stdin.close()

    def expect(self, pattern, after=""):
        os.write(self._ours, after.encode())
        while not (match := re.compile(pattern).search(self.text, self._seen)):
            assert select.select([self._ours], [], [], 120)[0], self.text[-300:]
            self.text += os.read(self._ours, 65536).decode(errors="replace")
        self._seen = match.end()
        return match

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)


SCREEN_AND_CURSOR_BACK = r"\x1b\[\?25h\x1b\[\?1049l"


@needs_unix
def test_keys_pause_step_change_the_speed_and_quit():
    with closing(OnATerminal("")) as watch:
        watch.expect("generation 2 ")
        paused = int(watch.expect(r"generation (\d+) +population \d+ +paused", after=" ")[1])
        watch.expect(f"generation {paused + 1} .*paused", after="\n")
        watch.expect("50 a second", after="+")
        watch.expect(f"(?s)generation {paused + 1} .*12.5 a second", after="-\x1b[B")
        watch.expect(f"generation {paused + 3} ", after="# ")
        watch.expect(SCREEN_AND_CURSOR_BACK, after="q")
        assert (watch.process.wait(60), watch.settings()) == (0, watch.found)
        assert ("\x1b[38;" in watch.text, "#" in watch.text) == (True, False)


@needs_unix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_terminal_back(number):
    with closing(OnATerminal("")) as watch:
        watch.expect("generation 1 ")
        assert watch.settings() != watch.found
        watch.process.send_signal(number)
        watch.expect(SCREEN_AND_CURSOR_BACK)
        assert (watch.process.wait(60), watch.settings()) == (-number, watch.found)


@needs_unix
def test_the_terminals_quit_key_gives_it_back():
    with closing(OnATerminal("")) as watch:
        watch.expect("generation 1 ")
        watch.expect(SCREEN_AND_CURSOR_BACK, after="\x1c")
        assert (watch.process.wait(60), watch.settings()) == (0, watch.found)


def test_the_last_frame_stays_and_the_compile_note_does_not(incubate, monkeypatch):
    def compiling(*arguments):
        for listener in compile_listeners:
            listener()
        return draw(*arguments)

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("incubator.cli.watch.draw", compiling)
    monkeypatch.setattr("incubator.shell.console._note_compilation", pytest.fail)
    out = incubate("watch -p glider -n 2 --delay 0").out
    assert "generation 2 " in out.rpartition("\x1b[?1049l")[2]
    assert set(re.findall(r"(?s)compiling\.\.\.(.)", out)) == {"\r"}


@pytest.mark.parametrize(
    ("options", "is_shrunk"),
    [
        ("-p herschel", True),
        ("-p herschel --view core", False),
        ("busy.rle --view core", False),  # At first its core is too tall for the terminal.
        ("-p herschel --view 0,0,9,9", False),
    ],
)
def test_a_view_is_not_shrunk_by_escaping_gliders(incubate, options, is_shrunk):
    incubate("-p herschel -n 100 -o busy.rle")
    out = incubate(f"watch {options} -n 300 -r 1e6").out
    assert ("1:" in out.splitlines()[-1]) == is_shrunk


def test_following_keeps_a_ship_where_it_is(incubate):
    first, later = (incubate(f"watch -p lwss --view follow -n {n} -r 1e6").out for n in (0, 40))
    rows = len(first.splitlines())
    assert later.splitlines()[-rows:-1] == first.splitlines()[:-1]


def test_under_chance_it_stops_only_when_nothing_can_change(incubate):
    """The lone cell lasts for several generations before its update comes up."""
    status = incubate("watch -p cell -R Async(Life,0.05):T6,4 --seed 1 -r 1e6").out.splitlines()[-1]
    assert "generation 43   population 0   nothing changes" in status
