"""Workers that differ, or that go."""

import subprocess
import threading
import time
from pathlib import Path

import pytest

from incubator.jobs.workers import Workers
from tests.support.peers import INCUBATE


@pytest.fixture
def cluster_of_threads():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        yield cluster


def test_a_worker_with_another_version_is_refused(incubate, cluster_of_threads, monkeypatch):
    def digest():
        return "ours" if threading.current_thread() is threading.main_thread() else "theirs"

    monkeypatch.setattr("incubator.jobs.workers.release", digest)
    result = incubate(f"sweep -S 8 -n 2 --scheduler {cluster_of_threads.scheduler_address}")
    assert (result.status, result.out, "theirs, and this is" in result.err) == (1, "", True)


def end_this_worker(task):
    """The scheduler sees the worker die, as long as the task has lives left in its file."""
    from distributed import get_worker

    if lives := Path(task).read_text():
        Path(task).write_text(lives[1:])
        get_worker().batched_stream.abort()
        time.sleep(0.2)
    return "done"


def test_a_task_outlives_more_workers_than_dask_allows(cluster_of_threads, tmp_path):
    (lives := tmp_path / "lives").write_text("12345")
    cluster_of_threads.scale(6)
    cluster_of_threads.wait_for_workers(6)
    with Workers(None, cluster_of_threads.scheduler_address).started() as pool:
        assert [*pool.results(end_this_worker, [lives])] == ["done"]
    assert not lives.read_text()


def test_a_scheduler_that_goes_is_one_line_of_error(cluster_of_threads):
    scheduler = cluster_of_threads.scheduler
    cluster_of_threads.scale(0)
    command = [*INCUBATE, "sweep", "--seed", "1", "-q", "--scheduler", scheduler.address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None and not scheduler.tasks:
            time.sleep(0.01)
        cluster_of_threads.sync(scheduler.close)
        error = job.communicate(timeout=60)[1]
    assert (job.returncode, error.count("\n"), "scheduler" in error) == (1, 1, True), error
