"""The table of docs/performance.md, which compares jobs with their best peers, and its chart."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import Row

DOCS = Path(__file__).resolve().parent.parent / "docs"
_HEADING = "| Job | Incubator | Peer | Its time | Times as fast |\n|---|---|---|---|---|\n"

# For each suite, how a row's work starts, and the job's name in the table.
JOBS = {
    "peers": {
        "4096² soup": "A 4096² soup for 1,000 generations, file to file",
        "1024² torus": "A 1024² torus for 10,000, file to file",
        "Breeder": "A breeder for 10,000, without HashLife",
        "16 streams": "16 glider guns for 24,000, without HashLife",
        "Turing machine to 2^30": "A Turing machine to 2^30, on HashLife",
        "Metacatacryst": "Metacatacryst to 2^30, on HashLife",
        "Real files": "Nearly 1,200 real files for 1,000 generations, file to file",
        "A glider": "One glider for 100, file to file",
    },
    "hashlife": {
        "Gemini to 2^10": "Gemini to 2^10, file to file",
        "0hd Demonoid": "The 0hd Demonoid to 2^20, file to file",
    },
    "auto": {"A gun to 1,000,000 with": "`--every 1000 --stats` for a gun to 10^6"},
    "families": {
        "tlife (isotropic), 500": "An isotropic soup (tlife)",
        "Star Wars": "A Generations soup (Star Wars)",
        "Codd": "A rule table's soup (Codd)",
    },
    "golly-rules": {
        "`R5,C0,M1,S30": "A Larger than Life soup of range 5",
        "`R5,C0,M1,S26": "A Larger than Life soup, circular",
        "LifeHistory": "A LifeHistory soup",
        "small-JvN": "A JvN29 replicator, on HashLife",
        "Hutton-replicator": "A Hutton32 replicator, on HashLife",
        "Flow6's replicator, HashLife": "A machine in a huge rule table (Flow6), on HashLife",
    },
    "small-jobs": {
        "`advance(glider": "`advance(glider, 4)`",
        "An eater": "One trial of a catalyst search",
        "`--stats`": "`--stats` for 300,000 generations of the acorn",
        "`--many": "`--many` on 10,000 small soups, file to file",
    },
    "many-worlds": {
        "50,000 tori of 32², 5": "`advance_batch` of 50,000 small tori for 5",
        "GKL": "GKL on 100,000 rings of 149",
    },
    "chance": {
        "Async": "Asynchronous Life on a 1024² torus",
        "Glauber": "The Ising model on a 1024² torus",
    },
    "analysis": {"`search` of": "`search` of 50,000 soups, whole process"},
}


def update(suite: str, rows: list[Row]) -> None:
    """Replace this suite's lines of the table, and draw the chart from all of them."""
    page = DOCS / "performance.md"
    before, after = page.read_text().split(_HEADING)
    table, after = re.match(r"(?s)((?:\|[^\n]*\n)*)(.*)", after).groups()
    lines = {cells[0]: cells for line in table.splitlines() if (cells := line[2:-2].split(" | "))}
    for start, job in JOBS[suite].items():
        if not (row := next((row for row in rows if row.work.startswith(start)), None)):
            continue  # Its peer is not installed, so its line stays as it is.
        peer, ratio = row.bar
        lines[job] = [job, row.ours, peer, row.other.removeprefix(f"{peer} "), _rounded(ratio)]
    ordered = [lines[job] for jobs in JOBS.values() for job in jobs.values() if job in lines]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in ordered)
    page.write_text(before + _HEADING + table + after)
    _draw(ordered)


def _rounded(ratio: float) -> str:
    """To two figures, which is as many as the noise allows."""
    rounded = float(f"{ratio:.2g}")
    return f"{rounded:.1f}" if 1 <= rounded < 10 else f"{rounded:g}"


def _draw(lines: list[list[str]]) -> None:
    """A bar starts at 1, so a job at which the peer is faster points left."""
    figure = Figure(figsize=(9, 0.27 * len(lines) + 0.9), dpi=110, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Times as fast as the peer")
    ranked = sorted(lines, key=lambda cells: float(cells[-1]))
    peers = [re.search("bgolly|lifelib|apgsearch|NumPy", cells[2])[0] for cells in ranked]
    for peer in sorted(set(peers), key=peers.count, reverse=True):
        places = [place for place, each in enumerate(peers) if each == peer]
        ratios = [ranked[place][-1] for place in places]
        lengths = [float(ratio) - 1 for ratio in ratios]
        bars = axes.barh(places, lengths, left=1, label=f"against {peer}", alpha=0.85)
        axes.bar_label(bars, [f"{ratio}×" for ratio in ratios], padding=4)
    axes.set_yticks(range(len(ranked)), [cells[0].replace("`", "") for cells in ranked])
    axes.set_xlim(min(float(ranked[0][-1]) / 7, 0.5), 4 * float(ranked[-1][-1]))
    axes.set_ylim(-0.7, len(ranked) - 0.3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.legend(loc="lower right")
    figure.savefig(DOCS / "speed.png")
