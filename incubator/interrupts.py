"""The signals that ask a process to stop, and the moments at which they take effect.

A signal makes a request, which becomes `Interrupted` in the main thread. In a library call that
happens at once, as in any Python code. A job runs inside `polled`, where the request waits until
the runner calls `poll` between two steps, so that whatever the job then saves is whole.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import copy_context
from typing import NoReturn, TypeVar

from incubator import forks

Result = TypeVar("Result")

# Ctrl-C; kill; a closed terminal; a limit on CPU time; the warnings that batch schedulers send
# before they end a job; and Ctrl-Break on Windows. No system has them all.
_NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU", "SIGUSR1", "SIGUSR2", "SIGBREAK"
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_POLL_SECONDS = 0.05
_ECHO_SECONDS = 1  # A closed terminal and its shell each send a signal, and so does `timeout`.
_AT_ONCE, _WHEN_POLLED, _AFTERWARDS = range(3)

_timing = _AT_ONCE  # When a request takes effect.
_request = 0  # The number of the signal that is waiting, if any.
_deaf_until = 0.0


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def request(number: int, _frame: object = None) -> None:
    """Ask the process to stop, as this signal does."""
    global _request
    _request = _request or number
    if _timing == _AT_ONCE:
        poll()


def poll() -> None:
    """Raise `Interrupted` if a request is waiting, unless this block is `deferred`."""
    global _request
    if _request and _timing != _AFTERWARDS and _is_main_thread():
        number, _request = _request, 0
        raise Interrupted(number)


def dismiss() -> None:
    """Drop any request, and its echoes, for a job that has finished and must not be run again."""
    global _request, _deaf_until
    if _is_main_thread():
        _request, _deaf_until = 0, time.monotonic() + _ECHO_SECONDS


def polled() -> AbstractContextManager[None]:
    """In this block a request waits for `poll`, or for the end."""
    return _Timed(_WHEN_POLLED)


def deferred() -> AbstractContextManager[None]:
    """In this block a request waits for the end, whatever the block calls."""
    return _Timed(_AFTERWARDS)


def allowed() -> AbstractContextManager[None]:
    """A request takes effect at once in this block, which may wait long and changes no sink."""
    return _Timed(_AT_ONCE)


def interruptible(values: Iterable[Result]) -> Iterator[Result]:
    """The same values. The wait for each is `allowed`, and what is done with it is not."""
    iterator = iter(values)
    while True:
        with allowed():
            try:
                value = next(iterator)
            except StopIteration:
                return
        yield value


class _Timed:
    """A block with its own timing. It is a class since a batch enters several for each pattern."""

    def __init__(self, timing: int) -> None:
        self._timing, self._before = timing, _timing
        self._applies = _timing != _AFTERWARDS and _is_main_thread()
        self._takes_over = False  # From Python's own handler, which a library call still has.

    def __enter__(self) -> None:
        global _timing
        if not self._applies:
            return
        if self._timing == _AT_ONCE:
            poll()
        _timing = self._timing
        if (
            self._before == _AT_ONCE
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        ):
            self._takes_over = True
            signal.signal(signal.SIGINT, request)

    def __exit__(self, failure: object, *_: object) -> None:
        global _timing, _request
        if not self._applies:
            return
        if self._takes_over:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        _timing = self._before
        if _timing == _AT_ONCE:
            if failure:  # That stops the caller in place of any request.
                _request = 0
            poll()


@forks.in_child
def _forget_the_job() -> None:
    """No runner polls for a child, and its parent's request is not its own."""
    global _timing, _request
    _timing, _request = _AT_ONCE, 0


def _is_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def awaited(work: Callable[[], Result]) -> Result:
    """Do work that cannot be interrupted, such as LLVM's, so that the wait for it can be.

    It runs on a thread of its own, which goes on after an interruption.
    """
    results: list[Result] = []
    failures: list[BaseException] = []
    is_done = threading.Event()

    def attempt() -> None:
        try:
            with forks.postponed():
                results.append(work())
        except BaseException as failure:
            failures.append(failure)
        is_done.set()

    threading.Thread(target=copy_context().run, args=[attempt]).start()
    while not is_done.wait(_POLL_SECONDS):  # On Windows a signal does not end a wait.
        poll()
    if failures:
        raise failures[0]
    return results[0]


# The rest is for a program's main function.


def install() -> None:
    """Make each signal a request. What `nohup` ignores stays ignored."""
    for number in _SIGNALS:
        if number in (signal.SIGINT, signal.SIGTERM) or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _request_once)


def _request_once(number: int, _frame: object) -> None:
    """A signal straight after another would break into the code that handles the first."""
    global _deaf_until
    if (now := time.monotonic()) >= _deaf_until:
        _deaf_until = now + _ECHO_SECONDS
        request(number)


def ignore() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def exit_status(interruption: KeyboardInterrupt) -> int:
    """As Unix shells report a signal."""
    return 128 + (interruption.number if isinstance(interruption, Interrupted) else signal.SIGINT)


def end_process(status: int) -> NoReturn:
    """Exit, or die of the signal that the status names, since only that stops a shell's loop."""
    if status > 128 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # SIGXCPU would leave a core dump.
        signal.signal(status - 128, signal.SIG_DFL)
        signal.raise_signal(status - 128)
    os._exit(status)  # Every file is closed, and taking the interpreter apart only costs time.
