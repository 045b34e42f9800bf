"""Where `watch` shows its frames and gets its keys. A terminal is left as it was found."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from functools import partial
from io import StringIO
from typing import TypeAlias

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from incubator.native import compile_listeners
from incubator.shell import console

# Keys as they are pressed, unechoed. They come from stdout's terminal, as stdin may be a pipe.

ReadKeys: TypeAlias = Callable[[float], list[str]]
"""It waits for a key, but no longer than this many seconds."""

ESCAPE, UP, DOWN, RIGHT = "\x1b", "\x1b[A", "\x1b[B", "\x1b[C"
CTRL_BACKSLASH = "\x1c"


def no_keys(seconds: float) -> list[str]:
    time.sleep(seconds)
    return []


if sys.platform == "win32":
    import msvcrt

    _ARROWS, _POLL_SECONDS = {"H": UP, "P": DOWN, "M": RIGHT}, 0.01

    @contextmanager
    def reading_keys() -> Iterator[ReadKeys]:
        yield _read if sys.stdout.isatty() else no_keys

    def _read(seconds: float) -> list[str]:
        if not msvcrt.kbhit():
            return no_keys(min(seconds, _POLL_SECONDS))
        key = msvcrt.getwch()
        return [_ARROWS.get(msvcrt.getwch(), "") if key in "\0\xe0" else key]

else:
    import select
    import termios
    import tty

    @contextmanager
    def reading_keys() -> Iterator[ReadKeys]:
        if not sys.stdout.isatty() or _is_in_the_background():
            yield no_keys
            return
        terminal = sys.stdout.fileno()
        settings = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)
            _make_quit_a_key(terminal)
            yield partial(_read, terminal)
        finally:
            with suppress(termios.error):  # The terminal has been closed.
                termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)

    def _make_quit_a_key(terminal: int) -> None:
        """As a signal, Ctrl-\\ would end the process with the terminal still taken over."""
        settings = termios.tcgetattr(terminal)
        settings[-1][termios.VQUIT] = os.fpathconf(terminal, "PC_VDISABLE")
        termios.tcsetattr(terminal, termios.TCSANOW, settings)

    def _is_in_the_background() -> bool:
        """As under `timeout`. Such a process is stopped if it changes the terminal's settings."""
        try:
            return os.tcgetpgrp(sys.stdout.fileno()) != os.getpgrp()
        except OSError:  # It is not the terminal that controls this process.
            return False

    def _read(terminal: int, seconds: float) -> list[str]:
        if not select.select([terminal], [], [], seconds)[0]:
            return []
        try:
            typed = os.read(terminal, 1024).decode(errors="replace")
        except OSError:  # It is open only for writing, as after `> /dev/tty`.
            return no_keys(seconds)
        return re.findall(r"(?s)\x1b[\[O][0-9;]*.|\x1b?.", typed.replace("\x1bO", "\x1b["))


_KEYS = "Space pause   Enter step   + faster   - slower   q quit"
_CLEAR_LINE = "\r\x1b[K"


class Terminal:
    """Frames replace each other on the alternate screen. To a pipe or a file, they are printed."""

    def __init__(self) -> None:
        self.console = Console(highlight=False)
        self.is_live = self.console.is_terminal and not self.console.is_dumb_terminal
        self._read_keys: ReadKeys = no_keys
        self._stop_signal = 0
        self._live = Live(
            console=self.console, auto_refresh=False, screen=True, redirect_stderr=False
        )
        self._changes = ExitStack()

    @contextmanager
    def brief_compile_note(self) -> Iterator[None]:
        """In place of the usual note, a word that the next text overwrites."""
        usual = compile_listeners[:]
        if self.is_live:
            compile_listeners[:] = [lambda: self._replace_line("compiling...")]
        try:
            yield
        finally:
            compile_listeners[:] = usual
            if self.is_live:
                self._replace_line("")

    def _replace_line(self, text: str) -> None:
        print(_CLEAR_LINE + text, end="\r", file=self.console.file, flush=True)

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        with self._changes:
            if self.is_live:
                self._take_over()
            yield

    def _take_over(self) -> None:
        enter, on_exit = self._changes.enter_context, self._changes.callback
        warnings = StringIO()  # They wait for the usual screen, where they can stay.
        on_exit(lambda: [*map(console.urgent, warnings.getvalue().splitlines())])
        enter(redirect_stderr(warnings))
        self._read_keys = enter(reading_keys())
        self._replace_line("")
        enter(self._live)
        if sys.platform != "win32":
            on_exit(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, self._note_stop))

    def _note_stop(self, number: int, _frame: object) -> None:
        self._stop_signal = number  # It may come in the middle of a frame.

    def keys(self, seconds: float) -> list[str]:
        """Wait up to this long for keys. Ctrl-Z gives the terminal back until the job resumes."""
        if self._stop_signal:
            self._changes.close()
            signal.raise_signal(self._stop_signal)
            self._stop_signal = 0
            self._take_over()
            self._live.refresh()
        return self._read_keys(seconds)

    def show(self, frame: Group, rate: float) -> None:
        if not self.is_live:
            self._print(frame)
            return
        keys = "" if self._read_keys is no_keys else f"{round(rate, 2):,.10g} a second   {_KEYS}"
        self._live.update(Group(frame, Text(keys, "dim", no_wrap=True)), refresh=True)

    def _print(self, frame: Group) -> None:
        with self.console.capture() as captured:
            self.console.print(frame)
        console.write(captured.get())
