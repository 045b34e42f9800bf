"""One law: a job that is stopped anywhere, by anything, and run again gives an unbroken job's bytes
and leaves nothing else behind."""

import errno
import itertools
import os
import shutil
import signal
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import incubator
from incubator import interrupts
from incubator.jobs.reporter import Reporter
from incubator.jobs.runner import Runner
from incubator.simulation import Stepper
from tests.support.peers import needs_unix

SOUP = "--random 0.4 --seed 1 -S 20 -W"
SWEEP = "sweep -R Life -R /2/3 --densities 0.3,0.5 --trials 2 -S 8 -W -n 9 --seed 1"
JOBS = [
    "-p acorn -n 2100 -o out.rle --stats s.csv --every 700",
    "-p acorn -n 50 -o out.cells --bare --stats s.jsonl.gz --by-state",
    "-p acorn -n 50 --every 20 -o g{gen}.rle --stats s.json",
    "-p acorn -n 50 --every 25 --plot p.svg --log y --to plain -o o",
    "-p glider -n 10 --every 4 -o {name}.gif --theme dark -c 3",
    "-p critters-glider --shift 2,0 -n 7 --every 3 -o g{gen}.cells --stats s.csv",
    "-p r-pentomino -n 200 --every 100 -o core.gif --view core",
    "-p lwss --every 30 -o loop.gif --view follow --label",
    "in2.rle --until-stable --every 50 --stats s.csv -o out.mc",
    "in2.rle --until-stable --every 50 -o g{gen}.rle",
    "-p cell -R Rule30 --spacetime -n 4 -o out.rle --stats s.csv",
    "-p cell -R Rule1 --spacetime -n 4 -o out.png",
    f"{SOUP} -R /2/3 -n 30 --every 9 -o out.npy --stats s.csv --by-state",
    f"{SOUP} -n 50 -o {'é' * 124}.rle",
    "-f in1.rle -n 50 --engine tiles --stats s.csv --every 25",
    "-f worlds.npy -W -n 30",
    "-p acorn -R Noisy(Life,0.1):T20,20 --seed 1 -n 30 --every 20 -o out.rle --stats s.csv",
    "in1.rle bad.rle in2.rle -n 40 --every 30 -o out/{name}.rle --stats s.csv",
    "a/x.rle in1.rle b/x.rle -n 2100 -o out/{name}.rle",
    "in?.rle -n 9 --every 7 -o {name}.gif --shift -3,4",
    "both.rle --many --until-stable -n 140 --every 70 --stats s.csv -o {name}.mc",
    "worlds.npy -W -n 30 --every 20 -o out.npy --stats s.csv",
    "worlds.npy -W -n 30 --every 20 -o out.npy",
    "analyze b/x.rle bad.rle in1.rle -n 140 -o a.csv",
    "analyze in2.rle a/x.rle -n 9 --rule-range B3/S23 B36/S238 -o a.jsonl",
    "objects b/x.rle bad.rle a/x.rle -o o.csv",
    "search --soups 7 --seed spring -o census.json",
    f"{SWEEP} -o t.csv --by-state",
    f"{SWEEP} -o t.jsonl.gz --plot p.svg",
]
every_job = pytest.mark.parametrize("job", JOBS, ids=lambda job: job[:70])


def contents(folder=Path()):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def has_checkpoint(names):
    return any(name.endswith(".checkpoint") for name in names)


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Go to a new folder that holds the inputs."""
    inputs = tmp_path / "inputs"
    for name in ("a", "b", "out"):
        (inputs / name).mkdir(parents=True)
    names = {"in1": "acorn", "in2": "diehard", "a/x": "glider", "b/x": "block"}
    for name, pattern in names.items():
        incubator.write(incubator.named(pattern), inputs / f"{name}.rle")
    incubator.write(map(incubator.named, ["acorn", "diehard"]), inputs / "both.rle")
    (inputs / "bad.rle").write_text("x = 1, y = 1\no?!")
    np.save(inputs / "worlds.npy", np.random.default_rng(1).integers(0, 2, (3, 9, 9)))
    folders = (tmp_path / f"try{number}" for number in itertools.count())
    return lambda: monkeypatch.chdir(shutil.copytree(inputs, next(folders)))


@pytest.fixture
def run(incubate, enter, monkeypatch):
    """A command whose steps are short, so that it has many at which to stop."""
    step = Stepper.step_toward

    def short_step(stepper, last):
        return step(stepper, min(last, stepper.generation + max(17, last // 4)))

    monkeypatch.setattr(Stepper, "step_toward", short_step)
    monkeypatch.setattr("incubator.simulation._ROWS_AT_A_TIME", 18)
    monkeypatch.setattr("incubator.jobs.run_job._SECONDS_PER_STEP", 0)
    monkeypatch.setattr("incubator.jobs.bulk._CELLS_PER_THREAD", 0)
    monkeypatch.setattr("incubator.jobs.analyze_job._PROBED_AT_A_TIME", 2)
    monkeypatch.setattr("incubator.analysis.tally._LARGEST_BATCH", 3)
    monkeypatch.setattr("incubator.render.plots.draw", _draw_as_text)
    enter()

    def run(job):
        if "--plot" in job and not find_spec("matplotlib"):
            pytest.skip("matplotlib is not installed")
        return incubate(job) if job.startswith("objects") else incubate(job, "--threads", 1)

    return run


def _draw_as_text(path, *chart):
    """All that would be drawn. matplotlib would take most of these tests' time."""
    incubator.storage.files.save(path, [repr(chart).encode()])


@pytest.fixture
def saving_always(monkeypatch):
    for name in ("SECONDS_WORTH_SAVING", "SECONDS_BETWEEN_SAVES", "_SECONDS_BETWEEN_CENSUSES"):
        monkeypatch.setattr(f"incubator.jobs.runner.{name}", 0)
    monkeypatch.setattr("incubator.jobs.runner.SHARE_FOR_SAVING", np.inf)
    monkeypatch.setattr("incubator.jobs.tables._SECONDS_TO_WAIT", 0)


@pytest.fixture
def stopped(run, monkeypatch):
    """Run a command, and press Ctrl-C after so many steps."""

    def stopped(job, steps=2):
        between_steps, counter = Runner.between_steps, itertools.count()

        def press(runner):
            if next(counter) == steps:
                interrupts.request(signal.SIGINT)
            between_steps(runner)

        with monkeypatch.context() as patch:
            patch.setattr(Runner, "between_steps", press)
            return run(job)

    return stopped


@every_job
def test_stopped_by_signals(run, enter, stopped, job):
    expected = run(job).status, contents()
    enter()
    outcomes = [stopped(job, 1)]
    while outcomes[-1].status == 130:  # Each process gets further, if it had to start again.
        outcomes.append(stopped(job, len(outcomes) ** 2 // 2 + 1))
    assert any("the same command goes on" in each.err for each in outcomes)
    assert any("going on from" in each.err for each in outcomes)
    assert (outcomes[-1].status, contents()) == expected


@every_job
def test_killed_at_each_change_to_the_folder(run, saving_always, tmp_path, monkeypatch, job):
    """A copy of the folder is what a kill at that moment would leave."""
    copies, last = [], [None]
    if JOBS.index(job) % 2:  # As on macOS and NFS.
        monkeypatch.setattr("incubator.storage.atomic._nameless_file", lambda _: None)

    def copying(function):
        def call(*arguments, **keywords):
            if last != [now := {name: hash(data) for name, data in contents().items()}]:
                last[0] = now
                copies.append(contents())
            return function(*arguments, **keywords)

        return call

    before = contents()
    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(os, name, copying(getattr(os, name)))
        status, expected = run(job).status, contents()

    if job.startswith("-f"):  # Once the checkpoint has gone, the job has ended.
        own = job.split()[1]
        copies = [c for c in copies if c[own] == before[own] or has_checkpoint(c)]
    assert any(map(has_checkpoint, copies)) or "search" in job
    chosen = copies[: -8 : len(copies) // 9 + 1] + copies[-8:]
    for number, copy in enumerate(chosen):
        (folder := tmp_path / f"killed{number}" / "out").mkdir(parents=True)
        monkeypatch.chdir(folder.parent)
        for name, data in copy.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(data)
        assert (run(job).status, contents()) == (status, expected), sorted(copy)


@every_job
def test_a_disk_that_fills(run, enter, saving_always, tmp_path, monkeypatch, job):
    status, expected = run(job).status, contents()
    for room in (0, 2, 5, 11):
        enter()
        writes = itertools.count()

        def fsync(_descriptor, writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            full = run(job)
        if "error: " in full.err and "no space" in full.err:
            assert (full.status, run(job).status) == (1, status)
        else:
            assert room
        assert contents() == expected


@needs_unix
@pytest.mark.parametrize("size", [3000, 20_000])
def test_a_table_that_is_cut_in_the_middle_of_a_row(run, enter, saving_always, monkeypatch, size):
    import resource

    job = "-p acorn -n 2000 --stats s.csv -o out.rle"
    expected = run(job).status, contents()
    enter()
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        full = run(job)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (full.status, Path("s.partial.csv").stat().st_size) == (1, size)
    assert (Path("out.rle").exists(), Path("s.csv").exists()) == (True, False)
    again = run(job)
    assert (again.status, contents()) == expected
    assert "going on from generation" in again.err


@every_job
def test_a_signal_during_each_write(run, enter, monkeypatch, job):
    expected, fsync = (run(job).status, contents()), os.fsync
    for write in range(3):
        enter()
        writes = itertools.count()

        def press(descriptor, writes=writes, write=write):
            if next(writes) == write:
                interrupts.request(signal.SIGTERM)
            fsync(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", press)
            status = run(job).status
        assert status == 143 or write
        assert (run(job).status if status == 143 else status, contents()) == expected


JOB = "in1.rle -n 4000 --every 1000 --stats s.csv -o out.rle"


def test_what_a_stop_leaves(stopped):
    before, message = contents(), stopped(JOB).err
    (checkpoint,) = Path().glob("out.rle.*.checkpoint")
    (state,) = Path().glob("out.gen*.rle")
    assert contents().keys() - before == {checkpoint.name, state.name, "s.partial.csv"}
    saved = incubator.read(state)
    assert saved == incubator.advance(incubator.named("acorn"), saved.generation)
    assert Path("s.partial.csv").read_text().startswith("generation,population")
    assert f"saved generation {saved.generation} in {state}" in message


def test_work_that_was_done_is_not_done_again(run, stopped, calls_to):
    job = "in1.rle in2.rle a/x.rle -n 10 -o out/{name}.rle"
    stopped(job, 2)
    Path("out/in1.rle").unlink()
    runs = calls_to("incubator.jobs.run_job.short_run")
    assert run(job).status == 0
    assert [start.comments[0] for start, *_ in runs] == ["#N Acorn", "#N Glider"]


@pytest.mark.parametrize("damage", ["remove", "change"])
@pytest.mark.parametrize(
    ("job", "name"),
    [
        (JOB, "out.gen*.rle"),
        (JOB, "s.partial.csv"),
        ("in1.rle -n 50 --every 10 -o g{gen}.rle", "g10.rle"),
        ("worlds.npy -W -n 30 -o out.npy", "out.partial.npy"),
        (f"{SWEEP} -o t.csv", "t.partial.csv"),
    ],
)
def test_what_is_missing_or_changed_is_done_again(run, enter, stopped, job, name, damage):
    expected = run(job).status, contents()
    enter()
    stopped(job, 3 if "in1" in job else 1)
    (path,) = Path().glob(name)
    changed = path.read_bytes()[:-3] + b"\1\1\1"
    path.unlink() if damage == "remove" else path.write_bytes(changed)
    if damage == "change" and "{gen}" not in job:  # It is no longer the job's to delete.
        expected[1][path.name] = changed
    assert (run(job).status, contents()) == expected


def write_rule(notation):
    Path("Mine.rule").write_text(incubator.Rule.parse(notation).export())


@pytest.mark.parametrize(
    ("change", "other"),
    [
        (lambda _: shutil.copy("a/x.rle", "in1.rle"), ""),
        (lambda _: shutil.copy("a/x.rle", "b/x.rle"), ""),
        (lambda _: write_rule("HighLife"), ""),
        (lambda patch: patch.setattr("incubator.jobs.checkpoint.release", lambda: "9.9"), ""),
        (lambda _: None, "--shift 1,0"),
        (lambda _: None, "--bare"),
    ],
)
def test_another_job_starts_afresh_and_leaves_the_checkpoint(
    run, enter, stopped, monkeypatch, change, other
):
    def prepare():
        enter()
        write_rule("Life")
        Path("in1.rle").write_text(Path("in1.rle").read_text().replace("B3/S23", "Mine"))

    job = f"{JOB} --add b/x.rle"
    prepare()
    before = contents()
    stopped(job)
    left = {name: data for name, data in contents().items() if name not in before}
    change(monkeypatch)
    result, found = run(f"{job} {other}"), contents()
    prepare()
    change(monkeypatch)
    assert (result, found) == (run(f"{job} {other}"), contents() | left)


def test_an_option_that_cannot_change_the_result_is_the_same_job(incubate, stopped):
    stopped(JOB)
    Path("in1.rle").touch()
    same = incubate(f"./{JOB} -n 4e3 --engine hashlife --threads 2 --max-memory 1G")
    assert "going on from generation" in same.err
    assert not [*Path().glob("*.checkpoint")]


def test_jobs_that_differ_only_in_their_input_each_go_on(run, stopped):
    first = Path("in1.rle").read_bytes()
    stopped(JOB)
    Path("in1.rle").write_text("3o!")
    stopped(JOB)
    assert Path("s.partial-2.csv").exists()
    for data in (first, b"3o!"):
        Path("in1.rle").write_bytes(data)
        assert "going on from generation" in run(JOB).err
    assert not [*Path().glob("*.checkpoint"), *Path().glob("s.partial*")]


def test_an_input_that_changes_during_the_run_leaves_no_checkpoint(stopped, monkeypatch):
    monkeypatch.setattr(
        "incubator.shell.console.Bar.show", lambda *_: shutil.copy("in2.rle", "in1.rle")
    )
    message = stopped(JOB).err
    assert ("saved generation" in message, "goes on" in message) == (True, False)
    assert not [*Path().glob("*.checkpoint")]


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-1], lambda d: d.replace(b"0", b"1")]
)
def test_a_damaged_checkpoint_is_not_trusted(run, enter, stopped, damage):
    run(JOB)
    expected = contents()
    enter()
    stopped(JOB)
    (checkpoint,) = Path().glob("*.checkpoint")
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    again = run(JOB)
    assert (again.status, "damaged" in again.err, "going on" in again.err) == (0, True, False)
    assert (contents().items() >= expected.items(), checkpoint.exists()) == (True, False)


@pytest.mark.parametrize(
    ("job", "seed_in"),
    [
        ("--random 0.4 -S 20 -W -n 50 -o o", lambda text: text.split("--seed ")[1].split()[0]),
        (SWEEP.replace("--seed 1", "-o o"), lambda text: text.split()[1].split(",")[2]),
    ],
)
def test_a_seed_that_was_drawn_is_kept(run, stopped, job, seed_in):
    stopped(job)
    (part,) = [*Path().glob("o.gen*"), *Path().glob("o.partial")]
    seed = seed_in(part.read_text())
    run(job)
    broken = Path("o").read_bytes()
    run(f"{job} --seed {seed}")
    assert Path("o").read_bytes() == broken


@pytest.mark.parametrize("output", ["{name}.mc", "{name}-later.rle", "all.npy"])
def test_a_wildcard_that_now_matches_what_the_job_wrote(run, enter, stopped, output):
    job = f"in*.rle -S 99 -n 60 -o {output}"
    expected = run(job).status, contents()
    enter()
    assert "saved generation" in stopped(job, 8).err
    assert (run(job).status, contents()) == expected


def test_a_pattern_that_failed_is_tried_again_if_no_sink_has_passed_it(run, stopped):
    job = "in1.rle in2.rle -S 99 -n 60 -o {name}/x.rle"
    Path("in2").mkdir()
    assert "the folder in1 does not exist" in stopped(job, 4).err
    assert "the folder in1 does not exist" in stopped(f"{job} --stats s.csv", 4).err
    Path("in1").mkdir()
    late = run(f"{job} --stats s.csv")
    assert (late.status, "before the job was stopped" in late.err) == (1, True)
    assert (run(job).status, Path("in1/x.rle").exists()) == (0, True)


def test_a_batch_goes_on_after_a_pattern_that_was_too_large_to_read(run, stopped):
    incubator.write(incubator.soup(0.5, 2000, seed=1), "big.rle")
    job = "big.rle in1.rle -n 60 --engine hashlife -o out/{name}.rle --max-memory 6M"
    assert "reading big.rle needs" in stopped(job, 4).err
    again = run(job)
    assert (again.status, "going on from generation" in again.err) == (1, True)


def test_a_signal_after_the_last_write_does_not_cost_the_result(run, monkeypatch):
    job, replace = "--random 0.5 -n 9 -o o.rle", os.replace
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", lambda *names: replace(*names) or interrupts.request(15))
        assert run(job).status == 143
    result = Path("o.rle").read_text()
    assert (run(job).status, Path("o.rle").read_text(), has_checkpoint(contents())) == (
        0,
        result,
        False,
    )


@needs_unix
def test_a_pattern_is_not_replaced_if_its_table_fails(run, monkeypatch):
    before = contents()
    assert run("-f in1.rle -n 4 --stats /dev/full").status == 1
    assert contents()["in1.rle"] == before["in1.rle"]

    def closed(*_):
        raise BrokenPipeError

    names = contents().keys()
    monkeypatch.setattr(Reporter, "write", closed)
    assert run("-f in1.rle -n 4 --stats -") == (0, "", "")
    assert (incubator.read("in1.rle").generation, contents().keys()) == (4, names)


def test_a_job_that_had_finished_starts_afresh(run):
    assert (run("-f in1.rle -n 7"), run("-f in1.rle -n 7")) == ((0, "", ""),) * 2
    assert incubator.read("in1.rle").generation == 14


def test_files_that_only_have_the_same_names_are_left(run, stopped):
    Path("t.partial.csv").write_text("mine")
    assert "t.partial-2.csv" in stopped(f"{SWEEP} -o t.csv").err
    assert run(f"{SWEEP} -o t.csv").status == 0
    assert [path.read_text() for path in Path().glob("t.partial*")] == ["mine"]


@pytest.mark.parametrize("sweep", [SWEEP, SWEEP.replace("-W", "-t infinite --by-state")])
def test_a_sweep_may_gain_a_chart_when_it_goes_on(run, stopped, sweep):
    run(f"{sweep} -o whole.csv --plot whole.svg")
    stopped(f"{sweep} -o t.csv")
    assert "going on from row" in run(f"{sweep} -o t.csv --plot p.svg").err
    assert Path("p.svg").read_bytes() == Path("whole.svg").read_bytes()


def test_a_job_with_a_stream_saves_its_state_and_no_checkpoint(stopped, monkeypatch):
    before = contents()
    assert (stopped("in1.rle -n 3000").status, contents()) == (130, before)
    assert "saved generation" in stopped("in1.rle -n 3000 --every 1000 --stats - -o o.rle").err
    monkeypatch.setattr("incubator.jobs.runner.SECONDS_WORTH_SAVING", 0)
    assert "goes on" not in stopped("in1.rle -n 3000").err
    assert [name.split(".gen")[0] for name in sorted(contents().keys() - before)] == ["in1", "o"]


def test_a_long_search_with_no_file_is_saved(run, stopped, monkeypatch):
    job = "search --soups 20 --seed spring"
    monkeypatch.setattr("incubator.jobs.runner.SECONDS_WORTH_SAVING", 0)
    assert "goes on with -o census.partial.json" in stopped(job).err
    assert run(f"{job} -o census.partial.json").out == run(job).out


def test_a_file_on_stdout_gets_only_whole_patterns(run, monkeypatch):
    job, write = "in1.rle -n 20 --every 10", Reporter.write
    first = run(job).out.partition("!\n")[0] + "!\n"

    def press_and_write(reporter, chunks):
        interrupts.request(signal.SIGINT)
        write(reporter, chunks)

    monkeypatch.setattr(Reporter, "write", press_and_write)
    with Path("log").open("a") as file, redirect_stdout(file):
        assert run(job).status == 130
    assert Path("log").read_text() == first


def test_the_library_raises_keyboard_interrupt_and_keeps_the_census(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        path = tmp_path / "c.json"
        incubator.search(10**6, path=path, progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert ([*tmp_path.iterdir()], '"soups": 64' in path.read_text()) == ([path], True)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (JOB, "-p glider -o out.rle", 1),
        (JOB, "-p glider --stats s.csv", 1),
        (JOB, "-p glider -o link.rle", 1),
        (JOB, "-p glider -o other.rle", 0),
        (f"{SWEEP} -o t.csv", f"{SWEEP} -n 3 -o t.csv", 1),
        ("search --soups 5 -o c.json", "search --soups 5 -o c.json", 1),
        ("in1.rle -n 50 -S 20 -o out/{name}.rle", "in1.rle -o out/{name}.rle", 1),
        ("in1.rle -n 50 -S 20 -o out/{name}.rle", "in2.rle -n 50 -S 20 -o out/{name}.rle", 0),
        (f"in1.rle -n 50 -S 20 -o {os.devnull}", f"in2.rle -o {os.devnull}", 0),
    ],
)
@needs_unix
def test_one_job_owns_a_file(run, monkeypatch, first, second, status):
    Path("link.rle").symlink_to("out.rle")
    outcomes = []

    def meanwhile(*_):
        monkeypatch.setattr("incubator.shell.console.Bar.show", lambda *_: None)
        outcomes.append(run(second))

    monkeypatch.setattr("incubator.shell.console.Bar.show", meanwhile)
    assert run(first).status == 0
    assert (outcomes[0].status, "another job" in outcomes[0].err) == (status, bool(status))
    assert run(second.replace("--soups 5", "--soups 6")).status == 0


def test_one_search_of_the_library_owns_its_census(tmp_path):
    def meanwhile(_):
        incubator.search(1, path=tmp_path / "c.json")

    with pytest.raises(incubator.FileError, match="another job"):
        incubator.search(1, path=tmp_path / "c.json", progress=meanwhile)
