"""Larger than Life, History, von Neumann's family and large rule tables, against bgolly."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from zipfile import ZipFile

import numpy as np

import incubator
from benchmarks.harness import (
    BGOLLYS,
    GOLLY,
    Row,
    bgolly_name,
    faster_stepping,
    medians,
    sized,
    under,
    within,
)
from incubator import Pattern, Rule, advance

TITLE = "The rest of Golly's rules, stepping time on one thread"

_WIDE_RULES = {
    "R2,C0,M0,S5..9,B6..8,NM": 50,
    "R5,C0,M1,S30..55,B30..45,NM": 20,
    "R10,C0,M1,S100..200,B100..170,NM": 12,
    "R5,C0,M1,S26..44,B26..35,NC": 80,
}
_LARGER = ["-a", "Larger than Life"]
_TABLES = ["-a", "RuleLoader", "-s", "./"]


def rows() -> Iterator[Row]:
    yield from wide_rules()
    yield from history()
    yield from von_neumann()
    yield from large_tables()
    yield from readiness()


def against_bgolly(work: str, start: Pattern, generations: int, options, least: float) -> Row:
    return faster_stepping(work, start, sized(generations, 3), options, least=least)


def wide_rules() -> Iterator[Row]:
    for rule, least in [*_WIDE_RULES.items()][sized(0, -1) :]:
        soup = incubator.soup(0.4, sized(1024, 48), seed=1, rule=rule, topology="torus")
        generations = 100 if rule.endswith("NC") else 500
        yield against_bgolly(f"`{rule}`, 1024² torus", soup, generations, _LARGER, least)
    bug = incubator.read(GOLLY / "Patterns/Larger-than-Life/SlowShip.rle")
    yield against_bgolly("One bug of range 10 on the plane", bug, 100_000, _LARGER, 1)

    # A cell that never survives, and is born at nearly any count, changes in every generation.
    reaches = sized((5, 50, 500), (5, 6))
    rules = (f"R{reach},C0,S,B0-{(2 * reach + 1) ** 2 - 2}" for reach in reaches)
    soups = [
        incubator.soup(0.5, sized(8192, 48), seed=1, rule=rule, topology="torus") for rule in rules
    ]
    runs = [incubator.Simulation(soup, threads=1) for soup in soups]
    for run in runs:
        run.step(2)
    least, *others = medians(*(lambda run=run: run.step(6) for run in runs))
    for reach, taken in zip(reaches[1:], others, strict=True):
        yield within(f"Moore at range {reach}, 8192² torus", taken, least, 2, "range 5")


def history() -> Iterator[Row]:
    soup = incubator.soup(0.5, sized(1024, 48), seed=1, rule="LifeHistory")
    as_table, built_in = ["-a", "RuleLoader", "-s", f"{GOLLY}/Rules/"], ["-a", "Super"]
    yield faster_stepping("LifeHistory, 1024² soup", soup, 100, as_table, built_in, least=10)
    if any(not bgolly_name(path).startswith("bgolly 3.") for path in BGOLLYS):
        as_super = advance(soup, 0, rule="LifeSuper")
        yield faster_stepping("LifeSuper, 1024² soup", as_super, 100, built_in, least=10)


def von_neumann() -> Iterator[Row]:
    replicators = {
        "small-JvN-self-replicator": 15,
        "N-compressed-replicator": 17,
        "Hutton-replicator": 14,
    }
    for name, power in sized(replicators, {"small-JvN-self-replicator": 1}).items():
        start = incubator.read(GOLLY / "Patterns/Self-Rep/JvN" / f"{name}.rle")
        work, options = f"{name} ({start.rule}), HashLife to 2^{power}", ["-a", "JvN", "-M", "4000"]
        yield faster_stepping(work, start, 2**power, options, least=1, engine="hashlife")


def large_table(lines: int) -> Rule:
    """Each line fixes the centre and two neighbours, which resists expansion."""
    random, states = np.random.default_rng(1), ",".join(map(str, range(20)))
    text = "@RULE Large\n@TABLE\nn_states:20\nneighborhood:Moore\nsymmetries:rotate8\n"
    text += "".join(f"var {letter}={{{states}}}\n" for letter in "abcdefgh")
    for _ in range(lines):
        words = [random.integers(1, 20), *"abcdefgh", random.integers(1, 20)]
        for place in random.choice(8, 2, replace=False):
            words[1 + place] = random.integers(1, 20)
        text += ",".join(map(str, words)) + "\n"
    Path("Large.rule").write_text(text)
    return Rule.parse("Large.rule")


def large_tables() -> Iterator[Row]:
    with ZipFile(GOLLY / "Patterns/Self-Rep/Flow6/Flow6.zip") as bundle:
        bundle.extractall()
    for name, rule in (
        ("Flow6", Rule.parse("Flow6")),
        ("1,000 random lines", large_table(sized(1000, 100))),
    ):
        soup = incubator.soup(0.9, sized(512, 16), seed=1, rule=rule)
        assert "@TABLE" in soup.rule.export()
        yield against_bgolly(
            f"A table with no small diagram ({name}), 512² soup", soup, 20, _TABLES, 2
        )
    machine = incubator.read("Flow6/ReplicatorV3/Replicator.mc", rule="Flow6")
    for work, real_generations, options, engine, least in (
        ("one generation at a time", 2**13, ["-i", "1"], "tiles", 2),
        ("HashLife to 2^17", 2**17, ["-M", "4000"], "hashlife", 1),
    ):
        job = f"Flow6's replicator, {work}", machine, sized(real_generations, 2)
        yield faster_stepping(*job, _TABLES + options, least=least, engine=engine)


def readiness() -> Iterator[Row]:
    """In a new process that has run Life, from a rule's text to its first generation."""
    script = (
        "import incubator, sys, time; cell = incubator.named('cell'); incubator.advance(cell, 1)\n"
        "began = time.perf_counter(); incubator.advance(cell, 1, rule=sys.argv[1])\n"
        "print(time.perf_counter() - began)"
    )
    rules = "B36/S23History", "LifeSuper", "LifeInvestigator", "Hutton32", "Flow6"
    for rule in sized(rules, rules[1:2]):
        command = [sys.executable, "-c", script, rule]
        _, *later = (float(subprocess.check_output(command)) for _ in range(sized(4, 2)))
        yield under(f"{rule} is ready, from its second use", median(later), 0.5)
