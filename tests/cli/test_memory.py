"""The memory limit holds for the process, and not only for each allocation."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import incubator
from incubator import LimitError, memory_limit
from incubator.jobs.workers import Workers
from incubator.memory import require_memory, uncounted
from tests.support.peers import needs_unix, spawn

MIB = 2**20
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")


def test_what_the_job_holds_counts_and_a_library_does_not():
    with memory_limit(100 * MIB):
        with uncounted():
            library = np.ones(60 * MIB, np.uint8)
        require_memory(60 * MIB, "one")
        one = np.ones(60 * MIB, np.uint8)
        require_memory(70 * MIB, "a larger one", held=one.nbytes)
        with pytest.raises(
            LimitError, match="another needs 60 MiB of memory beside what is in use"
        ):
            require_memory(library.nbytes, "another")


def test_the_limit_reaches_the_workers():
    with memory_limit(MIB), Workers(2, None).started() as pool, pytest.raises(LimitError):
        [*pool.results(lambda side: incubator.soup(0.5, side), [5000])]


@needs_linux
def test_an_allocation_that_was_not_foreseen_is_refused_and_the_run_is_saved(incubate, monkeypatch):
    def show(_bar, done):
        np.ones(200 * MIB * bool(done), np.uint8)

    monkeypatch.setattr("incubator.shell.console.Bar.show", show)
    job = "-p acorn -n 3000 --every 1000 --stats s.csv -o out.rle"
    result = incubate(f"{job} --max-memory 100M")
    assert (result.status, "the limit is 100 MiB; --max-memory" in result.err) == (1, True)
    assert [*Path().glob("out.gen*.rle")]
    assert (incubate(job).status, sorted(map(str, Path().iterdir()))) == (0, ["out.rle", "s.csv"])


@needs_linux
def test_a_small_limit_leaves_room_for_the_compiler_and_for_threads(tmp_path):
    job = "-p glider --to plain --max-memory 1M"
    result = spawn(*job.split(), env={"INCUBATOR_CACHE": str(tmp_path)})
    assert (result.returncode, "compiling" in result.stderr) == (0, True)
    sweep = "sweep -S 8 -n 2 --trials 200 -R /2/3 --max-memory 100M --threads 40"
    assert spawn(*sweep.split()).returncode == 0


@pytest.mark.parametrize("command", ["", "check"])
@pytest.mark.parametrize(
    ("start", "line", "end"),
    [
        ("", "#C\n", "x = 1, y = 1\no!"),
        ("x = 1, y = 1\no!\n", "a\n", ""),
        ("", "!\n", "O"),
        ("", "x = 1, y = 1\no!\n", ""),
    ],
)
def test_many_small_things_are_refused_before_they_are_made(incubate, command, start, line, end):
    Path("in").write_text(start + line * 20_000 + end)
    result = incubate(f"{command} in --max-memory 2M")
    assert (result.status, "the limit is 2 MiB" in result.err) == (1, True)


@needs_unix
@pytest.mark.parametrize(
    ("arguments", "text"), [([], "999999999999999o!"), (["--random", "0.5", "-S", "10000000"], "")]
)
def test_the_limit_follows_a_cap_on_the_process(arguments, text):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))

    result = spawn("-q", *arguments, input=text, preexec_fn=cap)
    assert result.returncode == 1
    assert re.fullmatch("error: .* the limit is 2 GiB\n", result.stderr)


def test_the_limits_follow_a_container(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("1000000\n")
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    monkeypatch.setattr("incubator.limits._CGROUPS", tmp_path)
    assert incubator.limits.usable_memory.__wrapped__() == 1_000_000
    assert incubator.limits.usable_cores.__wrapped__() == 1
