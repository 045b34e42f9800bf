"""However often a job is stopped, the commands that it prints give what an unbroken run gives."""

import errno
import itertools
import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import incubator
from incubator import interrupts
from incubator.interrupts import Interrupted
from incubator.jobs.reporter import Reporter
from incubator.render import plots
from incubator.shell.console import Bar
from incubator.simulation import Simulation
from tests.support.peers import command_to_go_on

SOUP = "--random 0.4 --seed 1 -S 20 -W"
JOBS = [
    "-p acorn -n 3000 -o out.rle --stats s.csv --every 70",
    "-p acorn -n 30000 -o out.cells --bare --stats s.jsonl.gz --by-state",
    "-p acorn -n 300 --every 25 -o g{gen}.rle",
    "-p acorn -n 300 --every 25 --stats s.csv",
    "-p acorn -n 300 --every 25 --stats - -o out.mc",
    "-p acorn -n 300 --every 25 --plot p.svg --to plain -o out",
    "-p glider -n 30 --every 4 -o {name}.gif --theme dark -c 3",
    "-p r-pentomino --until-stable --every 25 --stats s.csv -o out.rle",
    "-p cell -R Rule30 --spacetime -n 12 -o out.rle --stats s.csv",
    "-p cell -R Rule1 --spacetime -n 12 -o out.png",
    "-p cell -R Rule90:T11,1 --spacetime -n 12 -o out.cells",
    f"{SOUP} -R /2/3 -n 40 --every 9 -o out.npy --stats s.csv --by-state",
    "-f in1.rle -n 3000",
    "in1.rle in2.rle -n 100 --every 30 -o {name}.rle --stats s.csv",
    "in?.rle -n 20 --every 7 -o {name}.gif --shift -3,4",
    "both.rle --many --until-stable -n 600 --every 50 --stats s.csv",
    "worlds.npy -W -n 30 --every 20 -o out.npy --stats s.csv",
    "worlds.npy -W -n 30 -o out.npy",
]


def prepare(folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    patterns = [incubator.named("acorn"), incubator.named("diehard")]
    for name, pattern in zip(["in1.rle", "in2.rle"], patterns, strict=True):
        incubator.write(pattern, name)
    incubator.write(patterns, "both.rle")
    np.save("worlds.npy", np.random.default_rng(1).integers(0, 2, (3, 9, 9)))


def results():
    return {path.name: path.read_bytes() for path in Path().iterdir() if ".gen" not in path.name}


@pytest.fixture
def stop_often(monkeypatch):
    """Make steps short, and let Ctrl-C come after 3 of them, then after 4 more, and so on."""
    ends = itertools.chain.from_iterable([False] * n + [True] for n in itertools.count(2))
    step = Simulation.step_toward

    def show(_bar, _done):
        if next(ends):
            raise Interrupted(signal.SIGINT)

    def begin():
        monkeypatch.setattr(Bar, "show", show)
        monkeypatch.setattr(
            Simulation, "step_toward", lambda s, to: step(s, min(to, s.generation + 17))
        )

    return begin


@pytest.mark.parametrize("job", JOBS)
def test_going_on_gives_the_same_files(incubate, tmp_path, monkeypatch, stop_often, job):
    if "--plot" in job:
        pytest.importorskip("matplotlib")
    prepare(tmp_path / "unbroken", monkeypatch)
    expected = incubate(job).out, results()

    prepare(tmp_path / "broken", monkeypatch)
    monkeypatch.setattr("incubator.jobs.arrays._CELLS_PER_THREAD", 0)  # A world at a time.
    stop_often()
    runs = [incubate("", *(words := [*job.split(), "--threads", 1]))]
    while runs[-1].status == 130:
        if "to go on" in runs[-1].err:  # Or else it had made no progress.
            words = command_to_go_on(runs[-1].err)
        runs.append(incubate("", *words))
    assert (any("to go on" in run.err for run in runs), runs[-1].status) == (True, 0)
    assert ("".join(run.out for run in runs), results()) == expected
    assert not [*Path().glob("*.resume")]


def test_another_run_leaves_the_rows_of_a_stopped_one(incubate, stop_often, monkeypatch):
    stop_often()
    first = incubate("-p acorn -n 900 --stats s.csv --every 90 -o a.rle")
    rows = Path("s.partial.csv").read_text()
    assert "s.partial-2.csv" in incubate("-p glider -n 900 --stats s.csv --every 90 -o b.rle").err
    assert Path("s.partial.csv").read_text() == rows

    Path("s.partial.csv").write_text(rows[:20])
    result = incubate("", *command_to_go_on(first.err))
    assert (result.status, "it lacks rows" in result.err) == (1, True)
    words = [word for word in command_to_go_on(first.err) if word not in ("--stats", "s.csv")]
    monkeypatch.setattr(Bar, "show", lambda *_: None)
    assert incubate("", *words).status == 0
    assert incubator.read("a.rle") == incubator.advance(incubator.named("acorn"), 900)


def ctrl_c():
    """As a signal does, but with no pause after the one before."""
    interrupts._handle(signal.SIGINT, None)


def test_a_signal_waits_for_a_chart_that_has_all_its_points(incubate, monkeypatch):
    pytest.importorskip("matplotlib")
    incubate("-p acorn -n 30 -o a.rle --plot unbroken.svg")
    draw = plots.draw
    monkeypatch.setattr(plots, "draw", lambda *chart: (ctrl_c(), draw(*chart)))
    with pytest.raises(Interrupted):
        incubate("-p acorn -n 30 -o a.rle --plot p.svg")
    assert Path("p.svg").read_bytes() == Path("unbroken.svg").read_bytes()


@pytest.mark.parametrize("stop", [1, 2])
@pytest.mark.parametrize(
    "job",
    [
        "-p acorn -n 20 --every 10 --stats s.csv",
        "in1.rle in2.rle -n 10 --every 10 --stats s.csv",
        "in1.rle in2.rle -n 10 --every 10 --stats - -o {name}.mc",
    ],
)
def test_a_file_on_stdout_gets_each_piece_once(incubate, tmp_path, monkeypatch, job, stop):
    prepare(tmp_path / "job", monkeypatch)
    expected, write, writes = incubate(job).out, Reporter.write, itertools.count()

    def write_and_stop(reporter, chunks):
        write(reporter, chunks)
        if next(writes) == stop:
            ctrl_c()

    monkeypatch.setattr(Reporter, "write", write_and_stop)
    with Path("out").open("a") as file, redirect_stdout(file):
        stopped = incubate(job)
        assert stopped.status == 130
        if "to go on" in stopped.err:
            assert incubate("", *command_to_go_on(stopped.err)).status == 0
    assert Path("out").read_text() == expected


@pytest.mark.parametrize("text", ["", "[]", '{"checkpoint": 2}', '{"checkpoint": 1, "done": "x"}'])
def test_a_checkpoint_that_is_not_one(incubate, text):
    Path("x.resume").write_text(text)
    result = incubate("-p glider --resume x.resume")
    assert (result.status, "not the .resume file" in result.err) == (1, True)


def test_a_long_run_to_stdout_is_saved_and_a_short_one_is_not(incubate, stop_often, monkeypatch):
    stop_often()
    assert (incubate("-p acorn -n 3000").status, [*Path().iterdir()]) == (130, [])
    monkeypatch.setattr("incubator.jobs.run.perf_counter", itertools.count(step=60).__next__)
    stopped = incubate("-p acorn -n 3000 --to plain")
    monkeypatch.setattr(Bar, "show", lambda *_: None)
    assert (
        incubate("", *command_to_go_on(stopped.err)).out
        == incubate("-p acorn -n 3000 --to plain").out
    )


def test_on_windows_the_command_has_double_quotes(incubate, stop_often, monkeypatch):
    stop_often()
    monkeypatch.setattr("incubator.cli.resume.sys", SimpleNamespace(platform="win32"))
    message = incubate("-p acorn -n 3000 -o", "it's a&b.rle").err
    assert message.endswith("""-i "it's a&b.gen51.rle" --stop-at 3000 -o "it's a&b.rle"\n""")


def test_on_windows_a_closed_pipe_is_no_error(incubate, monkeypatch):
    def closed(_chunks):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys.stdout.buffer, "writelines", closed, raising=False)
    assert incubate("-p glider").status == (sys.platform != "win32")
    monkeypatch.setattr("incubator.storage.files.sys", SimpleNamespace(platform="win32"))
    assert incubate("-p glider") == (0, "", "")


def test_wildcards_need_no_shell(incubate):
    for name in ("b[1].rle", "a[1].rle", "c.cells"):
        Path(name).write_text("3o!")
    names = [row.split(",")[0] for row in incubate("*[1].rle -i ?.cells --stats -").out.split()]
    assert names == ["name", "c", "a[1]", "b[1]"]
    assert incubate("check *.rle").err.count("no errors") == 2
    assert "*.mc: cannot read it" in incubate("*.mc").err


def test_a_table_named_json_is_warned_of(incubate):
    assert ".jsonl" in incubate("-p glider --stats s.json").err
    assert Path("s.json").read_text().startswith("generation,")


def test_a_long_search_with_no_file_is_saved(incubate, monkeypatch, capsys):
    def interrupt(_bar, _done):
        raise Interrupted(signal.SIGINT)

    job = "search --soups 200 --seed spring --threads 1"
    with monkeypatch.context() as patch:
        patch.setattr(Bar, "show", interrupt)
        patch.setattr("incubator.cli.search.working_seconds", itertools.count(step=60).__next__)
        with pytest.raises(Interrupted):
            incubate(job)
    assert "goes on with -o census.partial.json" in capsys.readouterr().err
    assert incubate(f"{job} -o census.partial.json").out == incubate(job).out
