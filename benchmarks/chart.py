"""The README's chart: how many times as fast as each peer, with a mark at each target."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import Row

PATH = Path(__file__).resolve().parent.parent / "docs" / "speed.png"


def draw(rows: list[Row], machine: str) -> None:
    figure = Figure(figsize=(8.5, 4.2), dpi=110, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel=f"Times as fast as the peer ({machine})")
    bars = {row.work.replace("`", ""): row.bar for row in rows if row.bar}
    for peer in dict.fromkeys(bar.peer for bar in bars.values()):
        ratios = {work: bar.ratio for work, bar in bars.items() if bar.peer == peer}
        drawn = axes.barh([*ratios], [*ratios.values()], label=f"against {peer}", alpha=0.75)
        axes.bar_label(drawn, fmt="%.1f×", padding=14)
    targets = [bar.target for bar in bars.values()]
    axes.plot(targets, [*bars], "k|", markersize=16, label="target")
    axes.set_xlim(0.5, 2.5 * max(bar.ratio for bar in bars.values()))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    figure.savefig(PATH)
