"""`incubate watch`."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.console import Console, Group
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from incubator.cli.terminal import CTRL_BACKSLASH, DOWN, ESCAPE, RIGHT, UP, Terminal
from incubator.errors import ArgumentError, printable
from incubator.geometry import Box
from incubator.jobs.setup import note_b0
from incubator.jobs.writing import with_core_finder
from incubator.pattern import Pattern, frame, rule_period
from incubator.render.framing import blank_view, subjects
from incubator.render.look import FOLLOW, Look, palette
from incubator.render.pixels import Pixels, View, draw
from incubator.shell import options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import PICTURE, RUN, flag, takes_groups
from incubator.shell.start import Start
from incubator.simulation import Stepper
from incubator.simulation.repeats import cycle_between
from incubator.simulation.spacetime import GrowingDiagram, as_diagram, present_row

# Pixels as half blocks, two to a character, for Rich.


class HalfBlocks:
    """Unless `themed`, states 0 and 1 are the terminal's own background and text colours."""

    def __init__(self, colours: NDArray[np.uint8], themed: bool) -> None:
        self._themed = themed
        self._colours = [Color.from_rgb(*colour) for colour in colours.tolist()]
        self._background = self._colours[0] if themed else None
        self._pieces: dict[tuple[int, int], tuple[str, Style]] = {}

    def segments(self, pixels: Pixels) -> Iterator[Segment]:
        for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
            for pair, run in groupby(zip(upper, lower, strict=True)):
                if pair not in self._pieces:
                    self._pieces[pair] = self._piece(*pair)
                character, style = self._pieces[pair]
                yield Segment(character * len(list(run)), style)
            yield Segment.line()

    def _piece(self, upper: int, lower: int) -> tuple[str, Style]:
        if upper == lower or not (upper and lower):
            character = " ▄▀█"[2 * bool(upper) + bool(lower)]
            ink, paper = upper or lower, self._background
        elif lower == 1:  # A terminal's own text colour cannot be a background.
            character, ink, paper = "▄", lower, self._colours[upper]
        else:
            character, ink, paper = "▀", upper, self._colours[lower]
        return character, Style(
            color=None if ink == 1 and not self._themed else self._colours[ink], bgcolor=paper
        )


# A pattern as a frame of half blocks in the terminal, with a status line.

_GENERATIONS_PER_CORE = 32


class Screen:
    """Keeps its view for as long as the pattern stays inside it. A diagram scrolls instead."""

    def __init__(
        self, console: Console, name: str, start: Pattern, look: Look, is_diagram: bool
    ) -> None:
        self._console, self._start, self._is_diagram = console, start, is_diagram
        self._name = printable(name)
        themed = bool(look.theme or look.colours or start.rule.colours)
        look = look if themed else look._replace(theme="dark")
        self._blocks = HalfBlocks(palette(start.rule, look), themed)
        self._view, self._wanted = blank_view(start, look), look.view
        self._box, self._core_due = Box(), start.generation

    @property
    def size(self) -> tuple[int, int]:
        """In pixels, with two lines left for text."""
        return self._console.width, 2 * max(1, self._console.height - 2)

    def frame(self, pattern: Pattern, remark: str = "") -> Group:
        view = self._scrolled(pattern) if self._is_diagram else self._fitted(pattern)
        now = present_row(pattern) if self._is_diagram else pattern
        facts = [f"generation {pattern.generation:,}", f"population {now.population:,}", remark]
        facts += [
            f"1:{view.shrink}" * (view.shrink > 1),
            f"seed {pattern.seed}" * (pattern.seed is not None),
            self._name,
            pattern.rule.name or str(pattern.rule),
        ]
        status = Text("   ".join(filter(None, facts)), "bold", no_wrap=True, overflow="ellipsis")
        return Group(Segments(self._blocks.segments(draw(pattern, view))), status)

    def _fitted(self, pattern: Pattern) -> View:
        (width, height), box, view = self.size, self._subject(pattern), self._view
        if self._wanted == FOLLOW and box.width:
            view = self._view = view.centred(box)
        fitted = replace(view, width=width, height=height).fitted(box, 1)
        has_shed_ships = callable(self._wanted) and fitted.shrink < view.shrink
        is_resized = (view.width, view.height) != (width, height)
        if is_resized or (box.width and (has_shed_ships or not view.shows(box))):
            view = self._view = fitted
        is_whole_grid = pattern.topology.is_finite and not self._wanted
        if is_whole_grid or isinstance(self._wanted, Box):  # Show that, and no more.
            extent, edges = view.extent(box), 2 * is_whole_grid
            size = min(extent.width + edges, width), min(extent.height + edges + 1 & ~1, height)
            view = replace(view, width=size[0], height=size[1]).centred(box)
        return view

    def _subject(self, pattern: Pattern) -> Box:
        """A core takes longer to find than a frame may, so it is kept for some generations."""
        if not callable(self._wanted) or pattern.generation >= self._core_due:
            [self._box] = subjects([pattern], self._wanted)
            self._core_due = pattern.generation + _GENERATIONS_PER_CORE
        return self._box

    def _scrolled(self, diagram: Pattern) -> View:
        width, height = self.size
        view = replace(self._view, width=width, height=height).centred(frame(self._start))
        return replace(view, top=max(self._start.generation, diagram.generation + 1 - height))


# The loop of `watch`: stepping on time, and what each key does.

_MOST_FRAMES_A_SECOND = 30
_SLOWEST_RATE, _FASTEST_RATE = 0.1, 1e6  # That the keys lead to.
_MOST_LAG_SECONDS = 0.1  # Time that is lost beyond this is not made up.
_RESIZE_CHECK_SECONDS = 0.2
_DIAGRAM_ROWS = 256  # Enough for a terminal of 130 lines.


class Playback:
    def __init__(self, start: Pattern, is_diagram: bool, more: int | None, rate: float) -> None:
        self._stepper = GrowingDiagram(start, _DIAGRAM_ROWS) if is_diagram else Stepper(start)
        self._pattern, self._rate, self._is_diagram = start, rate, is_diagram
        self._last = None if more is None else start.generation + more
        self._is_paused = self._has_quit = False
        self._unchanged = 0  # For how many generations the picture has been the same.
        self._due = time.monotonic()

    def play(self, screen: Screen, terminal: Terminal) -> None:
        """A run that ends by itself leaves its last frame on the terminal."""
        with terminal.taken_over():
            self._loop(screen, terminal)
        if terminal.is_live and not self._has_quit:
            terminal.console.print(screen.frame(self._pattern, self._remark))

    def _loop(self, screen: Screen, terminal: Terminal) -> None:
        shown, shown_at = None, 0.0
        while not self._has_quit:
            showing = self._pattern.generation, self._remark, self._rate, screen.size
            may_skip = self._rate > _MOST_FRAMES_A_SECOND and not (self._is_over or self._is_paused)
            is_early = time.monotonic() < shown_at + 1 / _MOST_FRAMES_A_SECOND
            if showing != shown and not (may_skip and is_early):
                terminal.show(screen.frame(self._pattern, self._remark), self._rate)
                shown, shown_at = showing, time.monotonic()
            if self._is_over:
                return
            for key in terminal.keys(min(self._seconds_to_wait(), _RESIZE_CHECK_SECONDS)):
                self._press(key)
            if not (self._seconds_to_wait() or self._has_quit):
                self._due = max(self._due + 1 / self._rate, time.monotonic() - _MOST_LAG_SECONDS)
                self._step()

    def _seconds_to_wait(self) -> float:
        if self._is_paused:
            return _RESIZE_CHECK_SECONDS
        return max(0, self._due + 1 / self._rate - time.monotonic())

    def _press(self, key: str) -> None:
        if key in ("q", "Q", ESCAPE, CTRL_BACKSLASH):
            self._has_quit = True
        elif key == " ":
            self._is_paused, self._due = not self._is_paused, time.monotonic()
        elif key in ("\n", "\r", RIGHT) and not self._is_over:
            self._is_paused = True
            self._step()
        elif key in ("+", "=", UP) and self._rate < _FASTEST_RATE:
            self._rate *= 2
        elif key in ("-", DOWN) and self._rate > _SLOWEST_RATE:
            self._rate /= 2

    def _step(self) -> None:
        before = self._pattern
        while self._stepper.generation == before.generation:
            self._stepper.step_toward(before.generation + 1)
        self._pattern = self._stepper.pattern()
        scrolled = before.packed.moved(0, 1) if self._is_diagram else before.packed
        is_unchanged = self._pattern.packed == scrolled
        if is_unchanged and before.rule.chances:  # The next draws might change it.
            is_unchanged = not self._is_diagram and bool(cycle_between(before, self._pattern))
        self._unchanged = self._unchanged + 1 if is_unchanged else 0

    @property
    def _is_still(self) -> bool:
        # Under a rule that changes with time, one step with no change proves nothing.
        return self._unchanged >= rule_period(self._pattern).t

    @property
    def _is_over(self) -> bool:
        return self._is_still or self._pattern.generation == self._last

    @property
    def _remark(self) -> str:
        return "nothing changes" if self._is_still else "paused" * self._is_paused


EPILOG = """[bold]Examples[/bold]
incubate watch -p gosper-glider-gun
incubate watch -p lwss --view follow
incubate watch --random 0.4 -R 'Star Wars' -W -r 10
incubate watch -p cell -R Rule30 --spacetime

Space pauses, Enter steps, + and - change the speed, and q quits.
"""


@takes_groups
def command(
    start: Start,
    generations: Annotated[
        str | None, flag(RUN, "-n --generations", "Stop after this many.", "N")
    ] = None,
    spacetime: options.GrowingSpacetime = False,
    update_rate: options.UpdateRate = None,
    delay: Annotated[
        float | None,
        flag(PICTURE, "--delay", "In place of -r: time between generations.", "MS", min=0, max=1e6),
    ] = None,
    theme: options.ThemeName = None,
    colours: options.Colours = None,
    view: options.ViewWanted = None,
) -> None:
    """Animate a pattern in the terminal. It ends when nothing changes, or you press q."""
    if delay is not None:
        if update_rate is not None:
            raise ArgumentError("give -r or --delay, not both")
        update_rate = 1000 / max(delay, 0.001)
    if view is not None and spacetime:
        raise ArgumentError("a growing diagram scrolls by itself, so it takes no `view`")
    look = with_core_finder(Look.checked(None, 0, theme, colours, update_rate, values.view(view)))
    more = values.optional_count("-n", generations)
    terminal = Terminal()
    with terminal.brief_compile_note():
        item = start.only_input(start.setup(), one_row=spacetime)
        pattern = as_diagram(item.load()) if spacetime else item.load()
        if not spacetime:
            note_b0(pattern.rule, pattern.topology, TERMINAL)
        screen = Screen(terminal.console, item.name, pattern, look, spacetime)
        Playback(pattern, spacetime, more, look.update_rate).play(screen, terminal)
