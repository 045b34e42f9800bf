"""The options of `incubate-view`."""

import os
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from incubator.cells import NO_CELLS
from incubator.cli import options, values
from incubator.cli.options import OUTPUT, PICTURE, flag
from incubator.cli.start import STANDARD_STREAM, Input, Setting, note_b0
from incubator.cli.start_options import Start, takes_start
from incubator.errors import ArgumentError, IncubatorError
from incubator.formats.draft import Style
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.topology import Topology
from incubator.viewer.documents import Documents
from incubator.viewer.state import State

EPILOG = """[bold]Examples[/bold]
incubate-view -p gosper-glider-gun
incubate-view -R Painter -W -o drawing.rle
incubate -p acorn -n 5000 | incubate-view -i -

Press H in the window for its keys.
"""
_BLANK_GRID = Topology("bordered", 80, 60)


@takes_start
def command(
    start: Start,
    output: Annotated[
        str | None,
        flag(OUTPUT, "-o --output-file", "What W writes. Default: NAME.genG.rle.", "FILE"),
    ] = None,
    both: Annotated[str | None, flag(OUTPUT, "-f --file", "Both -i and -o.", "FILE")] = None,
    screenshot: Annotated[
        Path | None, flag(OUTPUT, "--screenshot", "Save the first frame, and exit.", "FILE")
    ] = None,
    cell_size: options.CellSize = None,
    border: options.Border = None,
    no_border: Annotated[bool, flag(PICTURE, "-n --no-border", "The same as -b 0.")] = False,
    update_rate: options.UpdateRate = None,
    theme: options.ThemeName = None,
    colours: options.Colours = None,
) -> None:
    """Look at a pattern, run it and draw on it. With none, start on a blank 80x60 grid."""
    look = values.look(cell_size, 0 if no_border else border, theme, colours, update_rate)
    # The file of -f need not exist yet. Then this is a new drawing.
    in_place = both is not None and (both == STANDARD_STREAM or os.path.lexists(both))
    if both is not None:
        with_file, output = start.in_place(both, output), both
        start = with_file if in_place else start
    setting = start.setting
    if screenshot and screenshot.suffix.lower() not in (".png", ".jpg", ".jpeg", ".bmp"):
        raise ArgumentError("--screenshot: the name must end in .png, .jpg or .bmp")
    if not find_spec("pygame"):
        raise IncubatorError("the viewer needs pygame-ce; install it with: pip install pygame-ce")

    item = (
        start.only_input() if start.names_a_pattern else Input("untitled", lambda: _blank(setting))
    )
    pattern = item.load()
    note_b0(pattern)
    documents = Documents(item, setting, output, in_place, Style(look=look))

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from incubator.viewer import window

    window.start_display(needs_screen=screenshot is None)
    state = State(pattern, documents, look, window.canvas_size(pattern, look))
    with closing(window.Window(state)) as opened:
        if screenshot:
            opened.screenshot(screenshot)
        else:
            opened.run()


def _blank(setting: Setting) -> Pattern:
    grid = setting.request.resolve(
        setting.grid or _BLANK_GRID, (_BLANK_GRID.width, _BLANK_GRID.height)
    )
    return Pattern(NO_CELLS, setting.rule or Rule.parse(LIFE), grid)
