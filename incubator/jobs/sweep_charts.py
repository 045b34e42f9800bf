"""A sweep's chart: lines or bars for a few rules, a family against its parameter, a map of a whole
range, or else a histogram.
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Protocol

import numpy as np

from incubator.analysis.trials import Result
from incubator.errors import ArgumentError, printable
from incubator.jobs.rule_lists import Entry
from incubator.jobs.sweeps import Part, Sweep
from incubator.render import plots
from incubator.rules.chance_notation import Parameter, parameter_of
from incubator.rules.parser import split_suffix
from incubator.rules.ranges import RuleRange

_MOST_MAP_BITS = 10  # More births or survivals than this would not each get a pixel.
_BINS, _MOST_COLUMNS = 50, 200
_LONGEST_ENDS = 40  # The letters of a range's two rules that fit on one line of a title.
_STATES = slice(3, -1)  # The states' densities in a result, which ends with the population.


class Chart(Protocol):
    def add(self, part: Part) -> None: ...
    def draw(self, path: Path) -> None: ...


def chart_for(job: Sweep, log: str) -> Chart:
    """`log` has the letters of the axes that are logarithmic."""
    if parameter := _parameter_of(job):
        return _Family(job, log, parameter)
    if len(job.rules) <= plots.MOST_IN_A_LEGEND:
        return _Lines(job, log)
    rules = job.rules.range if job.rules.is_a_whole_range else None
    if rules and max(rules.survival_bits, rules.bits - rules.survival_bits) <= _MOST_MAP_BITS:
        _require_linear(log)
        return _Map(job, rules)
    if len(set(job.densities)) > 1:
        _require_linear(log)
    return _Histogram(job, log)


def _parameter_of(job: Sweep) -> Parameter | None:
    """A rule with chance is always among the examples, so those can stand for the whole list."""
    entries = job.rules.examples
    is_listed = len(job.rules) <= len(entries) and not job.rules.between
    return parameter_of([*map(_text_of, entries)]) if is_listed and len(job.spaces) == 1 else None


def _text_of(entry: Entry) -> str:
    return split_suffix(entry.typed)[0].strip()


def _require_linear(log: str) -> None:
    if log:
        raise ArgumentError("`log`: so many rules are drawn as a map, which has no such axes")


def _final_density(job: Sweep) -> str:
    if all(space.grid.is_finite for space in job.spaces.values()):
        return f"Density at generation {job.generations:,}"
    return f"Population at generation {job.generations:,} / soup's area"


def _finals(job: Sweep, part: Part) -> list[float]:
    """Each run's population over its soup's area, which on a finite grid is its density."""
    areas = {suffix: space.width * space.height for suffix, space in job.spaces.items()}
    return [result[-1] / areas[run.entry.suffix] for run, result in zip(*part, strict=True)]


def _by_state(entry: Entry, result: Result, total: float) -> list[tuple[int, float]]:
    """Each state with its final density, if the sweep has those, or else 0 with the `total`."""
    densities = [each for each in result[_STATES][: entry.rule.states - 1] if each is not None]
    return [*enumerate(densities, 1)] or [(0, total)]


def _means(label: str, runs_by_x: dict[float, list[float]]) -> plots.Line:
    x, runs = zip(*sorted(runs_by_x.items()), strict=True)
    return plots.Line(label, x, [*map(fmean, runs)], ([*map(min, runs)], [*map(max, runs)]))


class _Lines:
    """Final against starting density, with each rule as the user spelled it."""

    def __init__(self, job: Sweep, log: str) -> None:
        self._job, self._log = job, log
        # By a line's rule and state, or 0 for all states, and then by the starting density.
        self._finals: dict[tuple[str, int], dict[float, list[float]]]
        self._finals = defaultdict(lambda: defaultdict(list))

    def add(self, part: Part) -> None:
        for (entry, density, _), result, total in zip(*part, _finals(self._job, part), strict=True):
            for state, final in _by_state(entry, result, total):
                self._finals[printable(entry.typed.strip()), state][density].append(final)

    def draw(self, path: Path) -> None:
        rules, lines = [*dict.fromkeys(rule for rule, _ in self._finals)], []
        for (rule, state), by_density in self._finals.items():
            lines.append(_means(plots.label(rule if len(rules) > 1 else None, state), by_density))
        subject = rules[0] if len(rules) == 1 else f"{len(rules)} rules"
        title = f"{subject}: the mean and range of the trials"
        if (
            len(starts := set(self._job.densities)) == 1
            and 1 < len(lines) <= plots.MOST_IN_A_LEGEND
        ):
            title += f", from a density of {starts.pop():g}"
            plots.draw_bars(path, title, _final_density(self._job), lines, self._log)
        else:
            plots.draw(path, title, "Starting density", _final_density(self._job), lines, self._log)


class _Family:
    """Final density against the number in which the rules differ, for each starting density.

    The Ising model is drawn as its magnetisation, beside the exact result for an infinite grid.
    """

    def __init__(self, job: Sweep, log: str, parameter: Parameter) -> None:
        self._job, self._log, self._parameter = job, log, parameter
        self._is_magnet = parameter.family == "Glauber(T)"
        # By a line's starting density and state, or 0 for all states, and then by the parameter.
        self._finals: dict[tuple[float, int], dict[float, list[float]]]
        self._finals = defaultdict(lambda: defaultdict(list))

    def add(self, part: Part) -> None:
        for (entry, density, _), result, total in zip(*part, _finals(self._job, part), strict=True):
            value = self._parameter.values[_text_of(entry)]
            finals = (
                [(0, abs(2 * total - 1))] if self._is_magnet else _by_state(entry, result, total)
            )
            for state, final in finals:
                self._finals[density, state][value].append(final)

    def draw(self, path: Path) -> None:
        job, (meaning, family, values), measure = (
            self._job,
            self._parameter,
            _final_density(self._job),
        )
        lines = [
            _means(plots.label(f"From a density of {density:g}", state), finals)
            for (density, state), finals in self._finals.items()
        ]
        if self._is_magnet:
            measure = f"Magnetisation at generation {job.generations:,}"
            lines.append(_onsagers_curve(min(values.values()), max(values.values())))
        grid = next(iter(job.spaces.values())).grid
        title = f"{printable(family)}{grid}: the mean and range of the trials"
        plots.draw(path, title, meaning, measure, lines, self._log)


def _onsagers_curve(coldest: float, hottest: float) -> plots.Line:
    """It falls so steeply that the critical temperature must be one of its points."""
    critical = np.clip(2 / np.arcsinh(1), coldest, hottest)
    temperatures = np.union1d(np.linspace(coldest, hottest, 1000), [critical])
    with np.errstate(divide="ignore", over="ignore"):
        eighth_powers = (1 - np.sinh(2 / temperatures) ** -4).round(12).clip(min=0)
    return plots.Line("Onsager", temperatures.tolist(), (eighth_powers ** (1 / 8)).tolist())


class _Map:
    """Each rule's mean final density, by its births and its survivals."""

    def __init__(self, job: Sweep, rules: RuleRange) -> None:
        self._job, self._rules = job, rules
        self._sums, self._done = np.zeros(rules.size), 0

    def add(self, part: Part) -> None:
        numbers = (self._done + np.arange(len(part.results))) // self._job.per_rule
        np.add.at(self._sums, numbers, _finals(self._job, part))
        self._done += len(numbers)

    def draw(self, path: Path) -> None:
        job, rules, shift = self._job, self._rules, self._rules.survival_bits
        least, most = (str(rules.rule(number)) for number in (0, rules.size - 1))
        space = " " if len(least + most) < _LONGEST_ENDS else "\n"
        title = f"{rules.size:,} rules, from {least}{space}to {most}"
        survivals = plots.Axis("Survivals", lambda column: rules.half(column, is_survival=True))
        births = plots.Axis("Births", lambda row: rules.half(row << shift, is_survival=False))
        means = self._sums.reshape(-1, 1 << shift) / job.per_rule
        scale = _final_density(job) + f", the mean of {job.per_rule:,} runs" * (job.per_rule > 1)
        plots.draw_map(path, title, survivals, births, means, scale)


class _Histogram:
    """How many runs end at each density, for each starting density. The last bin has all over 1."""

    def __init__(self, job: Sweep, log: str) -> None:
        self._job, self._log, self._densities = job, log, np.unique(job.densities)
        self._counts = np.zeros((_BINS, min(len(self._densities), _MOST_COLUMNS)))

    def add(self, part: Part) -> None:
        finals = np.array(_finals(self._job, part))
        ranks = np.searchsorted(self._densities, [run.density for run in part.runs])
        columns = ranks * self._counts.shape[1] // len(self._densities)
        np.add.at(self._counts, (np.minimum(finals * _BINS, _BINS - 1).astype(int), columns), 1)

    def draw(self, path: Path) -> None:
        final, densities, counts = _final_density(self._job), self._densities, self._counts
        title = f"{len(self._job.rules):,} rules"
        if not all(space.grid.is_finite for space in self._job.spaces.values()):
            final += ", with all over 1 in the last bin"
        if len(densities) == 1:
            title += f", from a density of {densities[0]:g}"
            plots.draw_histogram(path, title, final, "Runs", counts[:, 0], self._log)
            return
        firsts = densities[-(-np.arange(counts.shape[1]) * len(densities) // counts.shape[1])]
        x = plots.Axis("Starting density", lambda column: f"{firsts[column]:g}")
        y = plots.Axis(final, lambda row: f"{row / _BINS:g}")
        plots.draw_map(path, title, x, y, counts / counts.sum(axis=0), "Share of the runs")
