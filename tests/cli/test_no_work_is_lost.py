import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import incubator
from incubator import advance, named
from incubator.interrupts import Interrupted
from incubator.shell.progress import Bar
from tests.support.peers import INCUBATE, needs_unix, spawn


def command_to_go_on(message):
    program, *arguments = shlex.split(message.partition("to go on, run: ")[2].splitlines()[0])
    assert program == "incubate"
    return arguments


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


def test_a_result_too_large_for_its_format_is_saved(incubate):
    result = incubate("-p r-pentomino -n 200000 -o out.cells")
    assert (result.status, "2^30 cells" in result.err) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["out.gen200000.rle"]
    assert incubator.read("out.gen200000.rle") == advance(named("r-pentomino"), 200_000)
    assert incubate("", *command_to_go_on(result.err)).status == 0


def test_going_on_finishes_a_series_in_step(incubate, monkeypatch):
    def interrupt_after_one_step(bar, done):
        monkeypatch.setattr(Bar, "show", lambda *_: None)
        raise Interrupted(signal.SIGINT)

    monkeypatch.setattr(Bar, "show", interrupt_after_one_step)
    monkeypatch.setattr("incubator.engines.tiles.engine.WORK_PER_STEP", 10**5)
    result = incubate("-p acorn -n 1000 --every 250 -o g{gen}.rle")
    words = command_to_go_on(result.err)
    first, second = words[: words.index("|")], words[words.index("|") + 2 :]
    assert (result.status, incubate("", *second, stdin=incubate("", *first).out).status) == (130, 0)
    assert {path.stem for path in Path().glob("g????.rle")} == {
        f"g{n:04}" for n in range(0, 1001, 250)
    }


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
