"""The options of `incubate-view`."""

import os
import re
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from incubator.errors import ArgumentError, IncubatorError
from incubator.formats.style import Style
from incubator.jobs.setup import note_b0
from incubator.jobs.sources import Input
from incubator.jobs.streams import STANDARD_STREAM
from incubator.shell import options
from incubator.shell.console import TERMINAL
from incubator.shell.options import OUTPUT, PICTURE, Picture, flag, takes_groups
from incubator.shell.start import Start
from incubator.topology import PLANE, Topology
from incubator.viewer.scene import Document, Scene
from incubator.viewer.state import State

EPILOG = """[bold]Examples[/bold]
incubate-view -p gosper-glider-gun
incubate-view -R Painter -W -o drawing.rle
incubate-view -p cell -R Rule30 --spacetime
incubate -p acorn -n 5000 | incubate-view -i -

Press H in the window for its keys.
"""
_BLANK_GRID = Topology("bordered", 80, 60)


@takes_groups
def command(
    *,
    start: Start,
    spacetime: options.GrowingSpacetime = False,
    output: Annotated[
        str | None,
        flag(OUTPUT, "-o --output-file", "What W writes. Default: NAME.genG.rle.", "FILE"),
    ] = None,
    both: options.InputAndOutput = None,
    screenshot: Annotated[
        Path | None, flag(OUTPUT, "--screenshot", "Save the first frame, and exit.", "FILE")
    ] = None,
    picture: Picture,
    no_border: Annotated[bool, flag(PICTURE, "-n --no-border", "The same as -b 0.")] = False,
) -> None:
    """Look at a pattern, run it and draw on it. With none, start on a blank 80x60 grid."""
    for word in start.files or ():
        if no_border and re.fullmatch("[0-9][0-9,_.e^]*", word) and not os.path.lexists(word):
            raise ArgumentError(
                "here -n means --no-border, and takes no number; to start at a later generation, "
                f"use `incubate -n {word} ... | incubate-view -i -`"
            )
    look = (picture._replace(border=0) if no_border else picture).look
    if look.view and spacetime:
        raise ArgumentError("a growing diagram scrolls by itself, so it takes no `view`")
    # The file of -f need not exist yet. Then this is a new drawing.
    in_place = both is not None and (both == STANDARD_STREAM or os.path.lexists(both))
    if both is not None:
        with_file, output = start.in_place(both, output), both
        start = with_file if in_place else start
    setup = start.setup()
    if screenshot and screenshot.suffix.lower() not in (".png", ".jpg", ".jpeg", ".bmp"):
        raise ArgumentError("--screenshot: the name must end in .png, .jpg or .bmp")
    if not find_spec("pygame"):
        raise IncubatorError("the viewer needs pygame-ce; install it with: pip install pygame-ce")

    is_blank = not start.names_a_pattern
    if is_blank:
        grid = PLANE if spacetime and not any(setup.request) else _BLANK_GRID
        item = Input("untitled", partial(setup.blank, grid))
    else:
        item = start.only_input(setup, one_row=spacetime)
    document = Document(
        item, setup, Style(look=look._replace(view=None)), output, both is not None, is_blank
    )
    document.check_output()
    scene = Scene(item.load(), document)
    if spacetime:
        scene = scene.with_diagram()
        scene = scene if scene.population or not is_blank else scene.painted([(0, 0)], 1, False)
    else:
        note_b0(scene.pattern.rule, scene.pattern.topology, TERMINAL)

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from incubator.viewer import window

    window.start_display(needs_screen=screenshot is None)
    state = State(scene, look, window.board_size(scene.pattern, look))
    with closing(window.Window(state)) as opened:
        if screenshot:
            opened.screenshot(screenshot)
        else:
            opened.run()
