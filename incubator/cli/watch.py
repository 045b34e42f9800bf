"""`incubate watch`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated

from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segments
from rich.text import Text

from incubator.cli import console, options, values
from incubator.cli.options import PICTURE, RUN, flag
from incubator.cli.start import note_b0
from incubator.cli.start_options import Start, takes_start
from incubator.engines import Run
from incubator.errors import ArgumentError
from incubator.pattern import Pattern, flashes, frame
from incubator.render.look import Look, palette
from incubator.render.pixels import draw
from incubator.render.terminal import HalfBlocks
from incubator.render.view import View

EPILOG = """[bold]Examples[/bold]
incubate watch -p gosper-glider-gun
incubate watch --random 0.4 -R 'Star Wars' -W -r 10
"""
_MOST_FRAMES_A_SECOND = 30


@takes_start
def command(
    start: Start,
    generations: Annotated[
        str | None, flag(RUN, "-n --generations", "Stop after this many.", "N")
    ] = None,
    update_rate: options.UpdateRate = None,
    delay: Annotated[
        float | None,
        flag(PICTURE, "--delay", "In place of -r: time between generations.", "MS", min=0),
    ] = None,
    theme: options.ThemeName = None,
    colours: options.Colours = None,
) -> None:
    """Animate a pattern in the terminal, until it stops changing or you press Ctrl-C."""
    if delay is not None:
        if update_rate is not None:
            raise ArgumentError("give -r or --delay, not both")
        update_rate = 1000 / max(delay, 0.001)
    look = values.look(None, 0, theme, colours, update_rate)
    more = None if generations is None else values.count("-n", generations)
    item = start.only_input()
    pattern = item.load()
    note_b0(pattern)
    _animate(_Screen(item.name, pattern, look), pattern, more, look.update_rate)


class _Screen:
    """Keeps its view for as long as the pattern stays inside it."""

    def __init__(self, name: str, start: Pattern, look: Look) -> None:
        self.console = Console(highlight=False)
        self._name = console.plain(name)
        themed = bool(look.theme or look.colours or start.rule.colours)
        look = look if themed else look._replace(theme="dark")
        self._blocks = HalfBlocks(palette(start.rule, look), themed)
        self._view = View.of(start, 0)

    @contextmanager
    def showing(self) -> Iterator[Callable[[Group], None]]:
        """On a terminal each frame replaces the last. Anywhere else, it follows it."""
        if self.console.is_terminal:
            with Live(console=self.console, auto_refresh=False) as live:
                yield partial(live.update, refresh=True)
        else:
            yield self._print

    def _print(self, picture: Group) -> None:
        with self.console.capture() as captured:
            self.console.print(picture)
        console.write(captured.get())

    def frame(self, pattern: Pattern, remark: str = "") -> Group:
        width, height = self.console.width, 2 * max(1, self.console.height - 2)
        box, view = frame(pattern), self._view
        if (view.width, view.height) != (width, height) or (box.width and not view.shows(box)):
            view = self._view = replace(view, width=width, height=height).fitted(box, 1)
        if pattern.topology.is_finite:  # Show the grid and a thin edge, and no more.
            extent = view.extent(box)
            size = min(extent.width + 2, width), min(extent.height + 3 & ~1, height)
            view = replace(view, width=size[0], height=size[1]).centred(box)
        facts = [f"generation {pattern.generation:,}", f"population {pattern.population:,}", remark]
        facts += [
            f"1:{view.shrink}" * (view.shrink > 1),
            self._name,
            pattern.rule.name or str(pattern.rule),
        ]
        status = Text("   ".join(filter(None, facts)), "bold", no_wrap=True, overflow="ellipsis")
        return Group(Segments(self._blocks.segments(draw(pattern, view))), status)


def _animate(screen: _Screen, pattern: Pattern, more: int | None, rate: float) -> None:
    run = Run(pattern)
    last = None if more is None else pattern.generation + more
    # Where the background flashes, the same list of cells is not the same picture.
    unchanged, needed = 0, 2 if flashes(pattern) else 1
    due = drawn = time.monotonic()
    with screen.showing() as show:
        show(screen.frame(pattern))
        while run.generation != last and unchanged < needed:
            due = max(due + 1 / rate, time.monotonic() - 0.1)
            time.sleep(max(0, due - time.monotonic()))
            while run.generation == pattern.generation:
                run.step_toward(run.generation + 1)
            before, pattern = pattern, run.pattern()
            unchanged = unchanged + 1 if pattern.packed == before.packed else 0
            is_last = run.generation == last or unchanged >= needed
            is_due = time.monotonic() > drawn + 1 / _MOST_FRAMES_A_SECOND
            if is_last or is_due or rate <= _MOST_FRAMES_A_SECOND:
                show(screen.frame(pattern, "nothing changes" * (unchanged >= needed)))
                drawn = time.monotonic()
