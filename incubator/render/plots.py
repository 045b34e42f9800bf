"""Line charts with labelled axes, as PNG or SVG. They need the extra `plots`."""

from collections.abc import Sequence
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from incubator.errors import ArgumentError, IncubatorError, excerpt
from incubator.storage import files

_FORMATS = ("png", "svg")
_MOST_IN_A_LEGEND = 24
_DASHES = ("solid", "dashed", "dotted")
_COLOURS = 10  # In matplotlib's cycle.


class Line(NamedTuple):
    """With `spread`, the lowest and highest values at each x, it is drawn as means in a band."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    spread: tuple[Sequence[float], Sequence[float]] | None = None


def label(name: str | None, state: int) -> str:
    """For the line of one state, or of all states if that is 0."""
    return ", ".join(filter(None, [name, f"state {state}" if state else None]))


def require_drawable(path: Path) -> None:
    """Raise now what drawing would raise after the run."""
    if path.suffix.lower()[1:] not in _FORMATS:
        raise ArgumentError(f"`plot`: the name must end in .png or .svg, not {excerpt(path.name)}")
    if not find_spec("matplotlib"):
        raise IncubatorError("`plot` needs matplotlib; install it with: pip install matplotlib")
    files.require_writable(path)


def draw(path: Path, title: str, x_label: str, y_label: str, lines: Sequence[Line]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    picture = BytesIO()
    with rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
        axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
        drawn = []
        for index, line in enumerate(lines):
            marker = "o" if line.spread or len(line.x) == 1 else ""
            dashes = _DASHES[index // _COLOURS % len(_DASHES)]
            drawn += axes.plot(line.x, line.y, marker=marker, markersize=3, linestyle=dashes)
            if line.spread:
                axes.fill_between(line.x, *line.spread, color=drawn[-1].get_color(), alpha=0.2)
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        if 1 < len(lines) <= _MOST_IN_A_LEGEND:
            labels = [line.label[:40] for line in lines]
            figure.legend(drawn, labels, loc="outside right upper", fontsize="small")
        figure.savefig(picture, format=path.suffix.lower()[1:])
    files.save(path, [picture.getvalue()])
