"""Charts with labelled axes, as PNG or SVG. They need the extra `plots`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incubator.errors import ArgumentError, IncubatorError, excerpt
from incubator.memory import uncounted
from incubator.storage import files

_FORMATS = ("png", "svg")
MOST_IN_A_LEGEND = 24
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "", "axes.formatter.min_exponent": 5}
_MOST_TICKS = 16
_DASHES = ("solid", "dashed", "dotted")
_COLOURS = 10  # In matplotlib's cycle.


class Line(NamedTuple):
    """With `spread`, the lowest and highest values at each x, it is drawn as means in a band."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    spread: tuple[Sequence[float], Sequence[float]] | None = None


class Axis(NamedTuple):
    """A side of a map. `name` gives the text for one of its rows or columns."""

    label: str
    name: Callable[[int], str]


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


def draw(
    path: Path, title: str, x_label: str, y_label: str, lines: Sequence[Line], log: str = ""
) -> None:
    """`log` has the letters of the axes that are logarithmic."""
    with _axes(path, title, x_label, y_label, (8, 4.5)) as axes:
        drawn, shown = [], []
        for index, line in enumerate(lines):
            marker = "o" if line.spread or len(line.x) == 1 else ""
            dashes = _DASHES[index // _COLOURS % len(_DASHES)]
            x, y = np.array([line.x, line.y], float)
            y[("x" in log) & (x == 0) | ("y" in log) & (y == 0)] = np.nan  # A gap in the line.
            shown.append(np.isfinite(y))
            drawn += axes.plot(x, y, marker=marker, markersize=3, linestyle=dashes)
            if line.spread:
                axes.fill_between(line.x, *line.spread, color=drawn[-1].get_color(), alpha=0.2)
        _scale(axes, "x", log, shown)
        if not _scale(axes, "y", log, shown):
            axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        if 1 < len(lines) <= MOST_IN_A_LEGEND:
            labels = [_plain(line.label[:40]) for line in lines]
            axes.figure.legend(drawn, labels, loc="outside right upper", fontsize="small")


def draw_bars(path: Path, title: str, label: str, lines: Sequence[Line], log: str) -> None:
    """Lines of one point each, as a named bar for each."""
    with _axes(path, title, "", label, (8, 4.5)) as axes:
        places, names = range(len(lines)), [_plain(line.label[:40]) for line in lines]
        axes.bar(places, [line.y[0] for line in lines])
        for place, line in enumerate(lines):
            if line.spread:
                axes.vlines(place, *line.spread, color="black")
        axes.set_xticks(places, names, rotation=45, rotation_mode="anchor", ha="right")
        _scale(axes, "y", log, [line.y for line in lines])
        axes.grid(alpha=0.3, axis="y")


def draw_histogram(
    path: Path, title: str, x_label: str, y_label: str, counts: NDArray[Any], log: str
) -> None:
    """Of equal bins from 0 to 1."""
    with _axes(path, title, x_label, y_label, (8, 4.5)) as axes:
        axes.stairs(counts, edges := np.linspace(0, 1, len(counts) + 1), fill=True)
        _scale(axes, "x", log, [edges])
        _scale(axes, "y", log, [counts])
        axes.grid(alpha=0.3)


def _scale(axes: Any, axis: str, log: str, values: Sequence[ArrayLike]) -> bool:
    """Make an axis logarithmic if it is in `log`, and has more than zeros. Say whether it is."""
    if is_log := axis in log and any(np.any(each) for each in values):
        axes.set(**{f"{axis}scale": "log"})
    return is_log


def draw_map(path: Path, title: str, x: Axis, y: Axis, values: NDArray[Any], scale: str) -> None:
    """`values[y, x]` as colours, from the bottom left. `scale` says what they are."""
    with _axes(path, title, x.label, y.label, (8, 7)) as axes:
        image = axes.imshow(values, origin="lower", aspect="auto", vmin=0, cmap="viridis")
        axes.figure.colorbar(image, label=scale)
        for side, axis, length in ((axes.xaxis, x, values.shape[1]), (axes.yaxis, y, len(values))):
            places = range(0, length, -(-length // _MOST_TICKS))
            side.set_ticks(places, [_plain(axis.name(n)[:30]) for n in places], fontsize="small")
        axes.tick_params("x", labelrotation=90)


def _plain(text: str) -> str:
    """Text from a user stays text, where matplotlib would read mathematics between dollars."""
    return text.replace("$", r"\$")


@contextmanager
def _axes(
    path: Path, title: str, x_label: str, y_label: str, inches: tuple[float, float]
) -> Iterator[Any]:
    """The picture is saved when the block ends."""
    picture = BytesIO()
    with uncounted():
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context(_SETTINGS):
            figure = Figure(figsize=inches, dpi=120, layout="constrained")
            yield figure.add_subplot(title=_plain(title), xlabel=x_label, ylabel=y_label)
            # With no date and a fixed salt for its ids, the same chart is the same bytes.
            figure.savefig(picture, format=path.suffix.lower()[1:], metadata={"Date": None})
    files.save(path, [picture.getvalue()])
