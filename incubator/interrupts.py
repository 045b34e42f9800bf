"""Ctrl-C and SIGTERM as one exception, which can be deferred until a block of code has ended."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = signal.SIGINT, signal.SIGTERM
_deferred: list[int] | None = None


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def install() -> None:
    """Only a program's main function calls this. Without it, nothing is deferred."""
    for number in _SIGNALS:
        signal.signal(number, _handle)


def ignore() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _handle(number: int, _frame: object) -> None:
    if _deferred is None:
        raise Interrupted(number)
    _deferred.append(number)


@contextmanager
def deferred() -> Iterator[None]:
    """Let the block finish, and then raise any interruption that came."""
    global _deferred
    if _deferred is not None or threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived: list[int] = []
    _deferred = arrived
    try:
        yield
    finally:
        _deferred = None
    if arrived:
        raise Interrupted(arrived[0])
