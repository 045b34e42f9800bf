"""Stops that need a real process, and failures of one output among several."""

import errno
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import incubator
from incubator import advance, named
from incubator.jobs.reporter import Reporter
from incubator.shell.console import Bar
from incubator.storage import files
from tests.support.peers import INCUBATE, needs_unix, spawn

BUSY = shlex.split("-q --random 0.4 --seed 1 -S 300 -W -R B34/S34 --engine dense")
ENDLESS = [*BUSY, "-n", "1e15"]
# The real program, but that it saves soon and takes a step each 20 ms until it is stopped.
SLOWED = """
import time
from incubator.__main__ import main
from incubator.jobs import runner
from incubator.shell.console import Bar
runner.SECONDS_WORTH_SAVING = 0.1
Bar.show = lambda *_: time.sleep(0.02)
main()
"""


def wait_for(folder, name, process):
    while not [*folder.glob(name)]:
        assert process.poll() is None
        time.sleep(0.01)


@needs_unix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU", "SIGKILL"])
def test_a_process_dies_of_its_signal_and_the_same_command_goes_on(tmp_path, name):
    job = [*BUSY[1:], "-n", "1e5", "--every", "50", "--stats", "s.csv", "-o", "my out.rle"]
    (tmp_path / "my out.rle").write_text("old")
    with subprocess.Popen([sys.executable, "-c", SLOWED, *job], cwd=tmp_path) as process:
        wait_for(tmp_path, "my out.gen*.rle", process)
        refused = spawn(*job, cwd=tmp_path)
        process.send_signal(getattr(signal, name))
    assert (refused.returncode, "another job" in refused.stderr) == (1, True)
    assert process.returncode == -getattr(signal, name)
    assert (tmp_path / "my out.rle").read_text() == "old"

    again = spawn(*job, cwd=tmp_path)
    assert (again.returncode, "going on from generation" in again.stderr) == (0, True)
    simulation = incubator.Simulation(incubator.soup(0.4, 300, seed=1, rule="B34/S34:T300,300"))
    rows = "".join(f"{','.join(map(str, row))}\n" for row in simulation.stats(10**5, 50).tolist())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "my out.rle": incubator.dumps(simulation.pattern()),
        "s.csv": f"generation,population,x,y,width,height\n{rows}",
    }


@needs_unix
def test_ctrl_c_stops_a_shell_loop(tmp_path):
    job = shlex.join([*INCUBATE, *ENDLESS, "--every", "601", "--stats", "s.csv"])
    loop = ["bash", "-c", f"for n in 1 2; do {job} -o $n.rle; done"]
    with subprocess.Popen(loop, cwd=tmp_path, start_new_session=True) as shell:
        wait_for(tmp_path, "s.partial.csv", shell)
        os.killpg(shell.pid, signal.SIGINT)
        try:
            assert shell.wait(30) == -signal.SIGINT
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGKILL)


@needs_unix
def test_a_signal_ends_a_wait_for_input(tmp_path):
    command = [*INCUBATE, "--many", "-o", "{name}.rle"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path) as process:
        process.stdin.write(b"x = 1, y = 1\no!\n")
        process.stdin.flush()
        wait_for(tmp_path, "stdin.rle", process)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


@needs_unix
def test_a_signal_ends_a_wait_for_a_pipes_reader(tmp_path):
    os.mkfifo(tmp_path / "g1.rle")
    command = [*INCUBATE, "-p", "glider", "-n", "2", "-o", "g{gen}.rle"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_for(tmp_path, "g0.rle", process)
        time.sleep(0.2)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


def test_a_run_that_outgrows_its_memory_is_saved_and_can_go_on(incubate):
    Path("s.csv").write_text("old")
    job = "-p cell -R B1/S1 -n 1000 -o out.rle --stats s.csv --every 500"
    result = incubate(f"{job} --max-memory 1500K")
    assert (result.status, "the limit is 1.465 MiB" in result.err) == (1, True)
    assert (Path("out.rle").exists(), Path("s.csv").read_text()) == (False, "old")
    assert Path("s.partial.csv").read_text().startswith("generation,")
    assert "going on from generation" in incubate(job).err
    assert incubator.read("out.rle") == advance(named("cell"), 1000, rule="B1/S1")
    assert (
        Path("s.csv").read_text() == incubate("-p cell -R B1/S1 -n 1000 --stats - --every 500").out
    )


def test_a_result_too_large_for_its_format_is_saved(incubate):
    result = incubate("-p r-pentomino -n 200000 -o out.cells")
    assert (result.status, "2^30 cells" in result.err) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["out.gen200000.rle"]
    assert incubator.read("out.gen200000.rle") == advance(named("r-pentomino"), 200_000)


@needs_unix
def test_a_closed_terminal_saves_the_state(tmp_path):
    import pty

    ours, theirs = pty.openpty()
    command = [*INCUBATE, *ENDLESS[1:], "-o", "out.rle"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stderr=theirs, cwd=tmp_path, env=env) as process:
        os.close(theirs)
        while b"generations" not in os.read(ours, 2**16):  # Until the progress bar shows.
            pass
        os.close(ours)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == -signal.SIGHUP
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".checkpoint", ".rle"]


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
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["s.partial.csv"]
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
    monkeypatch.setattr(Bar, "show", lambda *_: shutil.rmtree("out", ignore_errors=True))
    result = incubate("-p acorn -n 5000 -o out/a.rle")
    assert (result.status, "saved generation 5000 in a.gen5000.rle" in result.err) == (1, True)
    assert incubator.read("a.gen5000.rle") == advance(named("acorn"), 5000)


def test_saving_overwrites_nothing(incubate):
    Path("out.gen200000.rle").write_text("mine")
    assert "out.gen200000-2.rle" in incubate("-p r-pentomino -n 200000 -o out.cells").err
    assert Path("out.gen200000.rle").read_text() == "mine"


def test_a_pattern_of_a_batch_that_outgrows_its_memory_is_saved(incubate):
    for name, text in {"grows": "x = 1, y = 1, rule = B1/S1\no!", "stays": "3o!"}.items():
        Path(f"{name}.txt").write_text(text)
    assert incubate("grows.txt stays.txt -n 1000 -o {name}.rle --max-memory 1500K").status == 1
    (saved,) = map(incubator.read, Path().glob("grows.gen*.rle"))
    assert saved == advance(incubator.read("grows.txt"), saved.generation)
    assert incubator.read("stays.rle").generation == 1000


def test_on_windows_a_closed_pipe_is_no_error(incubate, monkeypatch):
    def closed(_chunks):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys.stdout.buffer, "writelines", closed, raising=False)
    assert incubate("-p glider").status == (sys.platform != "win32")
    monkeypatch.setattr("incubator.storage.files.sys", SimpleNamespace(platform="win32"))
    assert incubate("-p glider") == (0, "", "")
