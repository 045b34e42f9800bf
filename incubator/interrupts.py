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


def exit_status(interruption: KeyboardInterrupt) -> int:
    """As Unix shells report a signal."""
    return 128 + (interruption.number if isinstance(interruption, Interrupted) else signal.SIGINT)


def install() -> None:
    """Only a program's main function calls this."""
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
    has_pythons_handler = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    try:
        _deferred = arrived
        if has_pythons_handler:
            signal.signal(signal.SIGINT, _handle)
        yield
    finally:
        if has_pythons_handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        _deferred = None
    if arrived:
        raise Interrupted(arrived[0])
