"""Ctrl-C and SIGTERM as one exception, which never arrives in the middle of a step."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = signal.SIGINT, signal.SIGTERM
_held: list[int] | None = None


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.status = 128 + number


def install() -> None:
    for number in _SIGNALS:
        signal.signal(number, _handle)


def ignore() -> None:
    """For when the work is done, and all that is left is to exit."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _handle(number: int, _frame: object) -> None:
    if _held is None:
        raise Interrupted(number)
    _held.append(number)


@contextmanager
def held_back() -> Iterator[None]:
    """Let the block finish, and only then raise any interruption that came."""
    global _held
    arrived: list[int] = []
    _held = arrived
    try:
        yield
    finally:
        _held = None
    if arrived:
        raise Interrupted(arrived[0])
