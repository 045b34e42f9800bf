"""Ctrl-C and SIGTERM as one exception, which never arrives in the middle of a step."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_held: list[int] | None = None


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.status = 128 + number


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _handle)


def _handle(number: int, _frame: object) -> None:
    if _held is None:
        raise Interrupted(number)
    _held.append(number)


@contextmanager
def held_back() -> Iterator[None]:
    """Let the block finish, and only then raise any interruption that came."""
    global _held
    _held = arrived = []
    try:
        yield
    finally:
        _held = None
    if arrived:
        raise Interrupted(arrived[0])
