"""What only a real process, file system or terminal shows."""

import errno
import os
import shlex
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from incubator import Rule, advance, dumps, named, read
from tests.support.peers import INCUBATE, needs_unix, spawn

pytestmark = needs_unix
GLIDER = dumps(named("glider"))


def test_a_real_pipeline():
    first = subprocess.Popen([*INCUBATE, "-p", "acorn", "-n", "500"], stdout=subprocess.PIPE)
    second = spawn("-n", "500", stdin=first.stdout, input=None)
    assert (first.wait(), second.returncode) == (0, 0)
    assert second.stdout == dumps(advance(named("acorn"), 1000))


def test_a_closed_pipe_ends_the_run_quietly():
    command = [*INCUBATE, "-q", "-p", "glider", "-n", "1e12", "--every", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"#CXRLE")
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


def test_a_write_that_fails_leaves_the_old_file_whole(tmp_path):
    import resource

    def as_if_the_disk_were_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "out.rle").write_text(GLIDER)
    result = spawn(
        "-q",
        "--random",
        "0.5",
        "-o",
        tmp_path / "out.rle",
        preexec_fn=as_if_the_disk_were_full,
        env={"PYTHONDONTWRITEBYTECODE": "1"},  # Python would leave its own files cut short.
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot write it" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [GLIDER]


def test_a_link_is_written_through_and_modes_are_kept(incubate):
    Path("real.rle").write_text("old")
    Path("real.rle").chmod(0o640)
    Path("link.rle").symlink_to("real.rle")
    assert incubate("-p glider -o link.rle").status == 0
    assert Path("link.rle").is_symlink()
    assert (Path("real.rle").read_text(), stat.S_IMODE(Path("real.rle").stat().st_mode)) == (
        GLIDER,
        0o640,
    )


def test_a_named_pipe_is_written_through(incubate):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_text)
        assert incubate("-p glider -n 1 --every 1 -o pipe").status == 0
        assert received.result(60) == GLIDER + dumps(advance(named("glider"), 1))
    assert Path("pipe").is_fifo()


def test_stdout_named_as_a_device_is_not_replaced(tmp_path):
    (tmp_path / "log").write_text("before\n")
    with (tmp_path / "log").open("a") as log:
        spawn("-p", "glider", "-o", "/dev/stdout", stdout=log, capture_output=False)
    assert (tmp_path / "log").read_text() == "before\n" + GLIDER


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_device(incubate):
    result = incubate("-p glider -o /dev/full")
    assert (result.status, result.err) == (
        1,
        "error: /dev/full: cannot write it: no space left on device\n",
    )
    with Path("/dev/full").open("w") as full:
        result = spawn(
            "-q", "-p", "glider", stdout=full, stderr=subprocess.PIPE, capture_output=False
        )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


def test_a_long_run_shows_progress_on_a_terminal():
    ours, theirs = os.openpty()
    command = [*INCUBATE, "-p", "glider", "-n", "1e15", "--engine", "tiles"]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        signal.alarm(100)
        shown = b""
        while b"generations" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
        signal.alarm(0)
    os.close(ours)


def test_a_file_whose_rule_is_beside_it_can_be_run_in_place(incubate):
    Path("Majority.rule").write_text(Rule.parse("HighLife").export())
    Path("a.mc").write_text("[M2]\n#R Majority\n$$$$***$\n4 1 0 0 0\n")
    assert incubate("-f a.mc -n 1").status == 0
    assert read("a.mc").bounds[2:] == (1, 3)


def test_a_file_that_is_a_mount_point_is_overwritten(tmp_path):
    """As with `docker -v`. The mount is in a namespace of its own."""
    for name in ("outside.rle", "out.rle"):
        (tmp_path / name).write_text("old" * 1000)
    alone = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    mount = "mount --bind outside.rle out.rle"
    if not shutil.which("unshare") or subprocess.run([*alone, mount], cwd=tmp_path).returncode:
        pytest.skip("no mount can be made here")
    job = shlex.join([*INCUBATE, "-p", "glider", "-o", "out.rle"])
    subprocess.run([*alone, f"{mount} && {job}"], cwd=tmp_path, check=True)
    assert ((tmp_path / "outside.rle").read_text(), len([*tmp_path.iterdir()])) == (GLIDER, 2)


@pytest.mark.parametrize("may_write", [True, False])
def test_a_census_that_another_program_has_open_does_not_end_a_search(
    incubate, monkeypatch, may_write
):
    """As on Windows, where such a file cannot be replaced, and may not be writable either."""
    job, opened, replace = "search --seed spring --soups", Path.open, os.replace
    incubate(f"{job} 200 -o whole.json")
    incubate(f"{job} 1 -o c.json")

    def refuse(path):
        if Path(path).name == "c.json":
            raise PermissionError(errno.EACCES, "Access is denied")

    def open_unless_held(path, mode="r", **options):
        return (mode == "r+b" and not may_write and refuse(path)) or opened(path, mode, **options)

    monkeypatch.setattr(os, "replace", lambda old, new: refuse(new) or replace(old, new))
    monkeypatch.setattr(Path, "open", open_unless_held)
    assert incubate(f"{job} 200 -o c.json").status == (not may_write)
    kept = Path("c.json" if may_write else "census.partial.json")
    assert kept.read_text() == Path("whole.json").read_text()
