"""Workers that differ, or that go, and the manual's recipe for a cluster."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from incubator.jobs.workers import Workers
from tests.support.peers import INCUBATE, needs_unix


@pytest.fixture
def cluster_of_threads():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        yield cluster
        cluster.scheduler_comm.timeout = 1  # Closing waits so long for a scheduler that has gone.


def test_a_worker_with_another_version_is_refused(incubate, cluster_of_threads, monkeypatch):
    def digest():
        return "ours" if threading.current_thread() is threading.main_thread() else "theirs"

    monkeypatch.setattr("incubator.jobs.workers.release", digest)
    result = incubate(f"sweep -S 8 -n 2 --scheduler {cluster_of_threads.scheduler_address}")
    assert (result.status, result.out, "theirs, and this is" in result.err) == (1, "", True)


def test_a_sweep_with_chance_is_the_same_on_a_cluster(incubate, cluster_of_threads):
    job = "sweep -R Glauber(2:3:1) -R Async(Life,0.7) --trials 2 -S 8 -W -n 9 --seed 1"
    there = incubate(f"{job} --scheduler {cluster_of_threads.scheduler_address}")
    assert (there.status, there.out) == (0, incubate(job).out)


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


# The recipe, with its own commands, but on loopback and on a free port.

MANUAL = Path(__file__).parents[2] / "docs" / "cluster.md"
SWEEP = "sweep -S 8 -n 2 --seed 1 -q"


def recipe(pattern):
    return re.search(pattern, MANUAL.read_text("utf-8"))[1]


def settings_in(home):
    """Make the recipe's certificate, and give Dask's settings."""
    script = recipe("(?s)```bash\n(.*?)```")
    env = os.environ | {"HOME": str(home)}
    subprocess.run(["bash", "-ec", script], env=env, check=True, capture_output=True)
    return home / recipe("DASK_CONFIG=~/(.*)")


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The scheduler's address, the settings, and each address that the cluster listens on."""
    pytest.importorskip("distributed")
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    home = tmp_path_factory.mktemp("home")
    settings, processes = settings_in(home), []

    def start(command):
        env = os.environ | {"HOME": str(home), "DASK_CONFIG": str(settings)}
        words = [sys.executable, "-m", *command.split()]
        process = stack.enter_context(psutil.Popen(words, cwd=home, env=env))
        stack.callback(process.terminate)
        processes.append(process)

    def awaited(find):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and all(each.poll() is None for each in processes):
            with suppress(FileNotFoundError, ValueError):
                return find()
            time.sleep(0.05)
        pytest.fail("the cluster did not start")

    def listening():
        family = [each for parent in processes for each in (parent, *parent.children())]
        sockets = [each for process in family for each in process.net_connections()]
        # A port each for the scheduler, the nanny and the worker, and two web servers.
        first, second, third, fourth, fifth, *others = (
            each.laddr for each in sockets if each.status == psutil.CONN_LISTEN
        )
        return first, second, third, fourth, fifth, *others

    with ExitStack() as stack:
        start(recipe(r"\$ +(dask scheduler.*)") + " --host 127.0.0.1 --port 0 --scheduler-file at")
        address = awaited(lambda: json.loads((home / "at").read_text())["address"])
        worker = recipe(r"\$ +(dask worker.*)").replace("auto", "1")
        start(worker.replace("tls://first:8786", address) + " --host 127.0.0.1")
        yield address, settings, awaited(listening)


def configured(settings):
    import dask

    ours = dask.config.merge(dask.config.config, dask.config.collect([settings], env={}))
    return dask.config.set({"distributed.comm": ours["distributed"]["comm"]})


@needs_unix
@pytest.mark.xdist_group("guarded")
@pytest.mark.filterwarnings("ignore:the cluster has no workers yet")
def test_the_recipe_runs_a_job_for_the_holder_of_its_key(incubate, guarded):
    address, settings, _ = guarded
    with configured(settings):
        result = incubate(f"{SWEEP} --scheduler {address}")
    assert (result.status, result.out) == (0, incubate(SWEEP).out)


@needs_unix
@pytest.mark.xdist_group("guarded")
def test_the_recipe_refuses_any_other_client(incubate, guarded, tmp_path, monkeypatch):
    address, settings, _ = guarded
    monkeypatch.setattr("incubator.jobs.workers._SECONDS_TO_CONNECT", 0.5)

    def refusal(address):
        result = incubate(f"{SWEEP} --scheduler {address}")
        assert (result.status, result.out, result.err.count("\n")) == (1, "", 1), result.err
        return result.err

    assert "needs certificates" in refusal(address)
    assert "no Dask scheduler answers" in refusal(address.replace("tls", "tcp"))
    with configured(settings_in(tmp_path)):
        assert "with our certificate" in refusal(address)
        assert "allows only tls://" in refusal(address.replace("tls", "tcp"))
        shutil.copy(settings.with_name("key.pem"), tmp_path / "cluster")
        assert "cannot be read" in refusal(address)


@needs_unix
@pytest.mark.xdist_group("guarded")
def test_each_port_of_the_recipe_needs_the_key_or_serves_nothing(guarded):
    _, settings, ports = guarded
    assert {port.ip for port in ports} == {"127.0.0.1"}

    def greeting(port, has_key):
        context = ssl.create_default_context(cafile=settings.with_name("cert.pem"))
        context.check_hostname = False
        if has_key:
            context.load_cert_chain(*map(settings.with_name, ["cert.pem", "key.pem"]))
        with (
            socket.create_connection(port, 10) as plain,
            suppress(ssl.SSLError, ConnectionError),
            context.wrap_socket(plain) as encrypted,
        ):
            return encrypted.recv(1)
        return b""

    def page(port):
        with socket.create_connection(port, 10) as plain, suppress(ConnectionError):
            plain.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            return plain.recv(12)
        return b""

    others = [port for port in ports if page(port) != b"HTTP/1.1 404"]
    answers = [(bool(greeting(port, True)), greeting(port, False)) for port in others]
    assert answers == [(True, b"")] * 3
