import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import incubator
from incubator import advance, named
from incubator.jobs.reporter import Reporter
from incubator.shell.console import Bar
from incubator.storage import files
from tests.support.peers import INCUBATE, command_to_go_on, needs_unix, spawn

ENDLESS = shlex.split("--random 0.4 --seed 1 -S 300 -W -R B34/S34 --engine dense -n 1e15")


@needs_unix
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_saves_the_state_reached(tmp_path, number, status):
    output = tmp_path / "my out.rle"
    output.write_text("old")
    start = ["--random", "0.4", "--seed", "1", "-S", "300", "-W", "-R", "B34/S34", "--every", "601"]
    command = [
        *INCUBATE,
        *start,
        "-q",
        "-n",
        "1e15",
        "--engine",
        "dense",
        "-o",
        output,
        "--stats",
        "-",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert [process.stdout.readline() for _ in range(3)][-1].startswith("601,")
        process.send_signal(number)
        _, message = process.communicate(timeout=60)
    assert (process.returncode, output.read_text()) == (status, "old")

    (saved,) = tmp_path.glob("my out.gen*.rle")
    last = str(incubator.read(saved).generation + 100)
    arguments = [last if word == str(10**15) else word for word in command_to_go_on(message)]
    assert spawn(*arguments).returncode == 0
    assert output.read_text() == spawn(*start[:-2], "-n", last).stdout


def test_a_run_that_outgrows_its_memory_is_saved_and_can_go_on(incubate):
    Path("s.csv").write_text("old")
    result = incubate(
        "-p cell -R B1/S1 -n 1000 -o out.rle --max-memory 1500K --stats s.csv --every 500"
    )
    assert (result.status, "the limit is 1.465 MiB" in result.err) == (1, True)
    assert (Path("out.rle").exists(), Path("s.csv").read_text()) == (False, "old")
    assert Path("s.partial.csv").read_text().startswith("generation,")
    assert incubate("", *command_to_go_on(result.err)).status == 0
    assert incubator.read("out.rle") == advance(named("cell"), 1000, rule="B1/S1")
    assert (
        Path("s.csv").read_text() == incubate("-p cell -R B1/S1 -n 1000 --stats - --every 500").out
    )


def test_a_result_too_large_for_its_format_is_saved(incubate):
    result = incubate("-p r-pentomino -n 200000 -o out.cells")
    assert (result.status, "2^30 cells" in result.err) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["out.gen200000.rle"]
    assert incubate("", *command_to_go_on(result.err)).status == 0
    assert incubator.read("out.rle") == advance(named("r-pentomino"), 200_000)


@needs_unix
def test_a_closed_terminal_saves_the_state_and_the_command(tmp_path):
    import pty

    ours, theirs = pty.openpty()
    command = [*INCUBATE, *ENDLESS, "-o", "out.rle"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stderr=theirs, cwd=tmp_path, env=env) as process:
        os.close(theirs)
        while b"generations" not in os.read(ours, 2**16):  # Until the progress bar shows.
            pass
        os.close(ours)
        process.send_signal(signal.SIGHUP)
    (saved,) = tmp_path.glob("out.gen*.rle")
    assert process.returncode == 129
    assert saved.name in command_to_go_on(saved.with_suffix(".txt").read_text())


@needs_unix
def test_nohup_is_obeyed_and_a_kill_leaves_only_the_rows(tmp_path):
    command = ["nohup", *INCUBATE, *ENDLESS, "--every", "601", "--stats", "s.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        for _ in range(2):
            while not process.stdout.readline().startswith(b"#CXRLE"):
                pass
        process.send_signal(signal.SIGHUP)
        assert len(process.stdout.read(2**19)) == 2**19  # Far more than a pipe holds.
        process.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["s.partial.csv"]
    assert "\n601," in (tmp_path / "s.partial.csv").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_kill_while_writing_leaves_no_scratch_file(tmp_path):
    (tmp_path / "out.rle").write_text("old")

    def chunks():
        yield b"new"
        assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

    files.save(tmp_path / "out.rle", chunks())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_elsewhere_an_abandoned_scratch_file_is_removed_later(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    abandoned, in_use = (tmp_path / f".incubator-{digit * 16}.tmp" for digit in "01")
    abandoned.touch()
    in_use.touch()
    os.utime(abandoned, (0, 0))
    files.save(tmp_path / "out.rle", [b"new"])
    assert set(tmp_path.iterdir()) == {in_use, tmp_path / "out.rle"}


@needs_unix
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_an_output_that_fails_does_not_cost_the_others(incubate):
    result = incubate("-p acorn -n 2000 --stats /dev/full -o ok.rle")
    assert (result.status, "/dev/full: cannot write it" in result.err) == (1, True)
    assert incubator.read("ok.rle") == advance(named("acorn"), 2000)
    assert incubate("-p acorn -n 2000 --stats s.csv -o /dev/full").status == 1
    assert Path("s.csv").read_text() == incubate("-p acorn -n 2000 --stats -").out


def test_a_closed_pipe_for_the_table_does_not_cost_the_result(incubate, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.setattr(Reporter, "write", closed)
    assert incubate("-p acorn -n 2000 --stats - -o ok.rle").status == 0
    assert incubator.read("ok.rle") == advance(named("acorn"), 2000)


def test_a_result_whose_folder_has_gone_is_saved_in_this_one(incubate, monkeypatch):
    Path("out").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(Bar, "close", lambda _: Path("out").rmdir())
        result = incubate("-p acorn -n 5000 -o out/a.rle")
    Path("out").mkdir()
    assert (result.status, incubate("", *command_to_go_on(result.err)).status) == (1, 0)
    assert incubator.read("out/a.rle") == advance(named("acorn"), 5000)


def test_saving_overwrites_nothing(incubate):
    Path("out.gen200000.rle").write_text("mine")
    assert "out.gen200000-2.rle" in incubate("-p r-pentomino -n 200000 -o out.cells").err
    assert Path("out.gen200000.rle").read_text() == "mine"


def test_going_on_remembers_a_rule_file(incubate):
    Path("rules").mkdir()
    Path("rules/Mine.rule").write_text(incubator.Rule.parse("B1/S1").export())
    Path("rules/cell.rle").write_text("o!")
    result = incubate("rules/cell.rle -R Mine -n 1000 -o out.rle --max-memory 1500K")
    assert incubate("", *command_to_go_on(result.err)).status == 0
