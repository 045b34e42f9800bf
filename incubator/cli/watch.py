"""`incubate watch`."""

import time
from typing import Annotated

from incubator.cli.screen import Screen
from incubator.errors import ArgumentError
from incubator.jobs.setup import note_b0
from incubator.pattern import Pattern
from incubator.pattern.pattern import background_alternates
from incubator.render.look import Look
from incubator.shell import options, values
from incubator.shell.groups import takes_groups
from incubator.shell.options import PICTURE, RUN, flag
from incubator.shell.reporter import TERMINAL
from incubator.shell.start import Start
from incubator.simulation import Simulation

EPILOG = """[bold]Examples[/bold]
incubate watch -p gosper-glider-gun
incubate watch --random 0.4 -R 'Star Wars' -W -r 10
"""
_MOST_FRAMES_A_SECOND = 30


@takes_groups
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
    look = Look.checked(None, 0, theme, colours, update_rate)
    more = values.optional_count("-n", generations)
    item = start.only_input(start.setup())
    pattern = item.load()
    note_b0(pattern.rule, pattern.topology, TERMINAL)
    _animate(Screen(item.name, pattern, look), pattern, more, look.update_rate)


def _animate(screen: Screen, pattern: Pattern, more: int | None, rate: float) -> None:
    simulation = Simulation(pattern)
    last = None if more is None else pattern.generation + more
    # Where the background alternates, the same list of cells is not the same picture.
    unchanged, needed = 0, 2 if background_alternates(pattern) else 1
    due = drawn = time.monotonic()
    with screen.showing() as show:
        show(screen.frame(pattern))
        while simulation.generation != last and unchanged < needed:
            due = max(due + 1 / rate, time.monotonic() - 0.1)
            time.sleep(max(0, due - time.monotonic()))
            simulation.step()
            before, pattern = pattern, simulation.pattern()
            unchanged = unchanged + 1 if pattern.packed == before.packed else 0
            is_last = simulation.generation == last or unchanged >= needed
            is_due = time.monotonic() > drawn + 1 / _MOST_FRAMES_A_SECOND
            if is_last or is_due or rate <= _MOST_FRAMES_A_SECOND:
                show(screen.frame(pattern, "nothing changes" * (unchanged >= needed)))
                drawn = time.monotonic()
