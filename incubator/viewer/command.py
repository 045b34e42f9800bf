"""The options of `incubate-view`."""

import os
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from incubator.cells import NO_CELLS
from incubator.cli import options, values
from incubator.cli.options import OUTPUT, PICTURE, flag
from incubator.cli.start import STANDARD_STREAM, Input, Setting, inputs, note_b0, only_input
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


def command(
    files: options.Files = None,
    input_files: options.InputFiles = None,
    many: options.Many = False,
    pattern: options.PatternName = None,
    density: options.Density = None,
    seed: options.Seed = None,
    input_format: options.InputFormat = None,
    rule: options.RuleText = None,
    width: options.Width = None,
    height: options.Height = None,
    square_size: options.SquareSize = None,
    topology: options.TopologyName = None,
    wrap: options.Wrap = False,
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
    paths = [*(input_files or []), *(files or [])]
    setting = Setting.of(rule, topology, wrap, width, height, square_size, paths)
    in_place = False
    if both is not None:
        if paths or output is not None:
            raise ArgumentError("-f names both the input and the output, so it takes no others")
        in_place = both == STANDARD_STREAM or os.path.lexists(both)  # Else it is a new drawing.
        paths, output = [both] * in_place, both
    if not find_spec("pygame"):
        raise IncubatorError("the viewer needs pygame-ce; install it with: pip install pygame-ce")

    if paths or pattern is not None or density is not None:
        items = inputs(setting, paths, pattern, density, seed, input_format, many)
        item = only_input(items, "the viewer")
    else:
        item = Input("untitled", lambda: _blank(setting))
    start = item.load()
    note_b0(start)
    documents = Documents(item, setting, output, in_place, Style(look=look))

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from incubator.viewer import window

    window.start_display(needs_screen=screenshot is None)
    state = State(start, documents, look, window.canvas_size(start, look))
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
