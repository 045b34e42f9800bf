"""Other families of rules against bgolly, and other surfaces against the torus."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import incubator
from benchmarks.harness import (
    GOLLY,
    Row,
    faster_stepping,
    medians,
    sized,
    within,
)
from incubator.simulation import Stepper

TITLE = "Rule families, stepping time on a 1024² soup"
SIDE = sized(1024, 32)


def rows() -> Iterator[Row]:
    Path("Painter.rule").write_text(incubator.Rule.parse("Painter").export())
    os.environ["INCUBATOR_RULES"] = str(GOLLY / "Rules")
    tables = f"-a RuleLoader -s {GOLLY}/Rules/"
    for rule in ("tlife", "Just Friends"):
        for generations in (100, 500):  # By the second, little of either soup is still active.
            yield against_bgolly(rule, "isotropic", generations, "-a QuickLife", 3)
    yield against_bgolly("Star Wars", "Generations", 100, "-a Generations", 20)
    yield against_bgolly("Painter", "a model", 100, "-a RuleLoader -s ./", 20)
    yield against_bgolly("Codd", "a rule table", 100, tables, 1)
    yield against_bgolly("Tempesti", "a rule table", 100, tables, 1)

    soup = incubator.soup(0.5, SIDE, seed=1, topology="torus")
    surfaces = ("torus", "klein", "projective", "sphere")
    starts = [incubator.advance(soup, 0, topology=surface) for surface in surfaces]
    torus, *others = medians(*(partial(one_at_a_time, start) for start in starts), rounds=9)
    for surface, taken in zip(surfaces[1:], others, strict=True):
        yield within(f"Life on `{surface}`, 2,000 single generations", taken, torus, 1.3, "`torus`")


def against_bgolly(rule: str, family: str, generations: int, algorithm: str, least: float) -> Row:
    soup, generations = incubator.soup(0.5, SIDE, seed=1, rule=rule), sized(generations, 5)
    rounds = 21 if "QuickLife" in algorithm else 3  # Its times are short, and so noisy.
    work = f"{rule} ({family}), {generations} generations"
    return faster_stepping(
        work, soup, generations, algorithm.split(), least=least, threads=None, rounds=rounds
    )


def one_at_a_time(start: incubator.Pattern) -> None:
    run = Stepper(start, engine="dense", threads=1)
    for generation in range(1, 1 + sized(2000, 3)):
        run.step_toward(generation)
