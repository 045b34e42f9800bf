"""A pattern as a frame of half blocks in the terminal, with a status line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segments
from rich.text import Text

from incubator.cli.half_blocks import HalfBlocks
from incubator.errors import printable
from incubator.pattern import Pattern, frame
from incubator.render.look import Look, palette
from incubator.render.pixels import draw
from incubator.render.view import View
from incubator.shell import console


class Screen:
    """Keeps its view for as long as the pattern stays inside it."""

    def __init__(self, name: str, start: Pattern, look: Look) -> None:
        self.console = Console(highlight=False)
        self._name = printable(name)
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
