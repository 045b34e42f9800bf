"""Running tasks on local threads or on a Dask cluster, with the same results in the same order.

Only a few tasks are in flight, so memory stays flat. Each result is handed over exactly once: Dask
runs a lost task again, and nothing is merged on a worker.
"""

import logging
import pickle
import platform
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import copy_context
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar

from incubator import arguments
from incubator.errors import ArgumentError, EngineError, IncubatorError, excerpt, warn
from incubator.jobs.checkpoint import release
from incubator.memory import uncounted
from incubator.simulation import checked_threads

Task = TypeVar("Task")
Result = TypeVar("Result")
_IN_FLIGHT_PER_THREAD = 3
_SECONDS_TO_CONNECT = 3
_RECIPE = "docs/cluster.md shows how to start one"
_ATTEMPTS = 25  # Dask gives each four workers. A task that outlives them all is what kills them.


class Pool(NamedTuple):
    """`threads` is asked again and again, since a cluster may grow.

    `lost` is what a result raises when Dask has given its task up, after losing several workers.
    """

    submit: Callable[..., "Future[Any]"]
    threads: Callable[[], int]
    lost: tuple[type[Exception], ...] = ()

    def results(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        flying: deque[tuple[Task, Future[Result]]] = deque()
        for task in tasks:
            flying.append((task, self.submit(work, task)))
            most = _IN_FLIGHT_PER_THREAD * self.threads()
            while flying and (len(flying) >= most or flying[0][1].done()):
                yield self._result(work, *flying.popleft())
        while flying:
            yield self._result(work, *flying.popleft())

    def _result(
        self, work: Callable[[Task], Result], task: Task, future: "Future[Result]"
    ) -> Result:
        for _ in range(_ATTEMPTS - 1):
            with suppress(*self.lost):
                return future.result()
            future = self.submit(work, task)
        return future.result()


class Workers:
    """So many local threads, or the cluster of a Dask scheduler."""

    def __init__(self, threads: int | None, scheduler: str | None) -> None:
        if threads is not None and scheduler is not None:
            raise ArgumentError(
                "give `threads` or `scheduler`, not both: a cluster has its own threads"
            )
        self._threads = checked_threads(threads)
        self._scheduler = None if scheduler is None else arguments.text("scheduler", scheduler)

    def started(self) -> AbstractContextManager[Pool]:
        return _local(self._threads) if self._scheduler is None else _cluster(self._scheduler)


def checked_progress(progress: Callable[[int], object] | None) -> Callable[[int], object]:
    return (lambda _: None) if progress is None else arguments.function("progress", progress)


@contextmanager
def _local(threads: int) -> Iterator[Pool]:
    executor: Executor = ThreadPoolExecutor(threads)

    def submit(work: Callable[[Task], Result], task: Task) -> "Future[Result]":
        context = copy_context()  # It has the memory limit.
        return executor.submit(lambda: context.run(work, task))

    try:
        yield Pool(submit, lambda: threads)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    if not find_spec("distributed"):
        raise IncubatorError("`scheduler` needs Dask: pip install 'dask[distributed]'")
    with uncounted():
        import cloudpickle
        import distributed

    # We report failures in our own words. Dask gives some inner loggers levels of their own.
    for name in ("asyncio", "distributed", "distributed.client", "tornado", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    client = _connect(address)

    def threads() -> int:
        return max(1, sum(client.nthreads().values()))

    def submit(work: Callable[[Task], Result], task: Task) -> Any:
        return client.submit(_on_a_worker, release(), cloudpickle.dumps((work, task)), pure=False)

    try:
        if not client.nthreads():
            warn("the cluster has no workers yet, so the job waits for one")
        yield Pool(submit, threads, (distributed.KilledWorker,))
    except BrokenPipeError:  # That is our own stdout.
        raise
    except distributed.KilledWorker:
        raise EngineError(
            "one task has ended worker after worker; they may need more memory"
        ) from None
    except CancelledError:  # Its message is a task's key.
        raise EngineError(
            f"the cluster failed: its scheduler at {excerpt(address)} has gone or was restarted"
        ) from None
    except (OSError, ImportError, AttributeError, RuntimeError) as error:
        cause = excerpt(str(error).strip().partition("\n")[0] or type(error).__name__, 200)
        raise EngineError(
            f"the cluster failed: {cause}; its scheduler must stay up, and it and all its "
            "workers need this version of Incubator"
        ) from None
    finally:
        client.close(timeout=_SECONDS_TO_CONNECT)


def _on_a_worker(version: str, call: bytes) -> Any:
    """The task is still pickled, since another version might misread it."""
    if version != release():
        raise EngineError(
            f"the worker on {platform.node()} has Incubator {release()}, and this is {version}; "
            "install the same on every machine, and restart the workers"
        )
    work, task = pickle.loads(call)
    return work(task)


def _connect(address: str) -> Any:
    """On a thread, since Dask's own timeout misses a port that is open but silent."""
    import distributed

    is_encrypted = address.startswith("tls:")
    try:
        security = distributed.Security()
        certificates = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise EngineError(
            f"the certificates in Dask's configuration cannot be read: {error}; {_RECIPE}"
        ) from None
    if is_encrypted and not certificates:
        raise EngineError(
            f"a tls:// scheduler needs certificates in Dask's configuration; {_RECIPE}"
        )
    clients = []

    def connect() -> None:
        with suppress(OSError, RuntimeError, TypeError, ValueError):
            options = {"timeout": _SECONDS_TO_CONNECT, "set_as_default": False}
            clients.append(distributed.Client(address, **options))

    attempt = threading.Thread(target=connect, daemon=True)
    attempt.start()
    attempt.join(2 * _SECONDS_TO_CONNECT)
    if not clients:
        how = " with our certificate" if is_encrypted else ""
        if security.require_encryption and not is_encrypted:
            how = ", since Dask's configuration allows only tls://"
        raise EngineError(f"no Dask scheduler answers at {excerpt(address)}{how}; {_RECIPE}")
    return clients[0]
