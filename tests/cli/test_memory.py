"""The memory limit holds for the process, and not only for each allocation."""

import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import incubator
from incubator import LimitError, limits, memory_limit
from incubator.jobs.workers import Workers
from incubator.memory import confined, require_memory, uncounted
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
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
@pytest.mark.parametrize(
    ("arguments", "text"), [([], "999999999999999o!"), (["--random", "0.5", "-S", "10000000"], "")]
)
def test_the_limit_follows_a_cap_on_the_process(kind, arguments, text):
    import resource

    def cap():
        limit = getattr(resource, kind)
        resource.setrlimit(limit, (4 * 2**30, resource.getrlimit(limit)[1]))

    result = spawn("-q", *arguments, input=text, preexec_fn=cap)
    assert result.returncode == 1
    assert re.fullmatch("error: .* the limit is 2 GiB\n", result.stderr)


@needs_linux
@pytest.mark.parametrize(("room", "is_lower"), [(900 * MIB, True), (200 * MIB, False)])
def test_a_users_own_data_limit_is_never_raised_and_is_restored(room, is_lower):
    import resource

    def soft():
        return resource.getrlimit(resource.RLIMIT_DATA)[0]

    limits.usable_memory()  # It is remembered, and later tests must not get this limit.
    before = resource.getrlimit(resource.RLIMIT_DATA)
    own = psutil.Process().memory_info().data + room
    resource.setrlimit(resource.RLIMIT_DATA, (own, before[1]))
    try:
        with pytest.raises(LimitError) as refusal, confined(300 * MIB, 1):
            with uncounted():
                assert soft() == own
            assert soft() < own if is_lower else soft() == own
            np.ones(400 * MIB, np.uint8)
        assert (soft(), "raises it" in str(refusal.value)) == (own, is_lower)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


NO_LIMIT = 9223372036854771712
V1_MOUNTS = {"memory": "cgroup x rw,memory", "cpu,cpuacct": "cgroup x rw,cpu,cpuacct"}
V1_MOUNTS |= {"cpuset": "cgroup x rw,cpuset", "unified": "cgroup2 x rw"}
V2_MOUNTS = {"": "cgroup2 x rw,nsdelegate"}


def v1(memory, cpu, size=10**6, quota=250000):
    return {
        f"memory/{memory}/memory.limit_in_bytes": size,
        f"cpu,cpuacct/{cpu}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{cpu}/cpu.cfs_period_us": 100000,
    }


def v2(group, size=10**6, quota=250000):
    return {f"{group}/memory.max": size, f"{group}/cpu.max": f"{quota} 100000"}


LAYOUTS = {  # The process's groups, the mounts, the group at the top of those, and the files.
    "Slurm, hybrid": (
        "5:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/cpu_7/task\n3:cpuset:/other\n0::/ssh",
        V1_MOUNTS,
        "/",
        v1("slurm/job_7", "slurm/cpu_7")
        | v1("slurm/job_7/step_0", "slurm/cpu_7/task", NO_LIMIT, -1)
        | v1("other", "other", 5, 5),
    ),
    "Docker, v1": (
        "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n1:name=systemd:/docker/a",
        V1_MOUNTS,
        "/docker/a",
        v1("", "") | v1("docker/a", "docker/a", 5, 5),
    ),
    "a group inside Docker, v1": (
        "5:memory:/docker/a/inner\n4:cpu,cpuacct:/docker/a/inner",
        V1_MOUNTS,
        "/docker/a",
        v1("", "", 10**7, 800000) | v1("inner", "inner"),
    ),
    "a limit above the container, v1": (
        "5:memory:/pod/a\n4:cpu,cpuacct:/pod/a",
        V1_MOUNTS,
        "/pod/a",
        v1("", "", NO_LIMIT) | {"memory/memory.stat": "rss 5\nhierarchical_memory_limit 1000000"},
    ),
    "Docker, v2": ("0::/", V2_MOUNTS, "/", v2("")),
    "Slurm, v2": ("0::/job:/7/task", V2_MOUNTS, "/", v2("job:") | v2("job:/7/task", "max", "max")),
    "hybrid, with limits in v2": ("3:cpuset:/\n0::/job", V1_MOUNTS, "/", v2("unified/job")),
}


@needs_linux
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_limits_follow_control_groups(tmp_path, monkeypatch, layout):
    groups, mounts, root, files = LAYOUTS[layout]
    monkeypatch.setattr(limits, "_PROCESS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    assert limits.usable_cores.__wrapped__() == 64
    for name, content in files.items():
        (path := Path(f"{tmp_path}/c groups/{name}")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    (tmp_path / "cgroup").write_text(f"{groups}\n")
    lines = [
        f"30 20 0:25 {root} {tmp_path}/c\\040groups/{name} rw shared:9 - {system}\n".encode()
        for name, system in mounts.items()
    ]
    (tmp_path / "mountinfo").write_bytes(b"".join([b"2 1 8:1 / /\xe9 rw - ext4  rw\n", *lines]))
    assert (limits.usable_memory.__wrapped__(), limits.usable_cores.__wrapped__()) == (10**6, 3)
