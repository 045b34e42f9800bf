"""What the files in files/ were made from. No reader has a part in these values."""

from typing import NamedTuple

GLIDER = [[1, 0, 1], [2, 1, 1], [0, 2, 1], [1, 2, 1], [2, 2, 1]]
NOTES = ("#N Sample", "#O Incubator", "#C A naïve comment, 1 × 2.")


class Sample(NamedTuple):
    """Cells, which are advanced to the generation and then written under each of the names."""

    names: str
    cells: list[list[int]]
    rule: str = "B3/S23"
    grid: str = ""
    generation: int = 0
    comments: tuple[str, ...] = ()


def glider_at(x, y):
    return [[x + dx, y + dy, state] for dx, dy, state in GLIDER]


SAMPLES = [
    Sample(
        "glider.rle glider.rle.gz glider.cells glider.mc glider.lif glider.tdsl",
        glider_at(-7, 3),
        generation=4,
        comments=NOTES,
    ),
    Sample("torus.rle torus.cells torus.mc", glider_at(0, 0), "B36/S23", ":T8,6", 5, NOTES),
    Sample("highlife.tdsl", glider_at(2, 2), "B36/S23"),
    Sample("bordered.cells.gz", glider_at(-2, -1), grid=":P7,5", generation=1),
    Sample("klein.rle", glider_at(1, 0), grid=":K8*+1,6", generation=7),
    Sample("tube.rle", glider_at(40, -1), grid=":T0,6", generation=9),
    Sample("shifted.rle", glider_at(0, 0), grid=":T8+3,6", generation=9),
    Sample("sphere.rle", glider_at(0, 0), grid=":S8", generation=2),
    Sample("projective.rle", glider_at(0, 0), grid=":C8,6", generation=2),
    Sample("b0.rle b0.cells b0.mc", GLIDER, "B03/S23", generation=3),
    Sample("b0-torus.rle", GLIDER, "B03/S23", ":T6,6", 3),
    Sample("hexagonal.rle", GLIDER, "B2/S34H", generation=3),
    Sample("isotropic.rle", GLIDER, "B2-a/S12", generation=3),
    Sample("elementary.rle", [[0, 0, 1]], "Rule90", generation=3),
    Sample("brain.rle brain.mc", glider_at(-3, -2), "/2/3", generation=2, comments=NOTES),
    Sample("states.rle states.mc", [[x, -x, x] for x in (1, 2, 24, 25, 49, 255)], "/2/256"),
    Sample("painter.rle", [[0, 0, 1], [1, 0, 2], [1, 1, 2]], "Painter", ":T8,8", 2),
    Sample("outbreak.rle outbreak.mc", GLIDER, "Epidemic", generation=3),
    Sample("far.rle far.mc.gz", [*GLIDER, [-9, -9, 1]], generation=2**58),
    Sample("empty.rle empty.cells empty.mc", [[0, 0, 1]], generation=1),
]

VAST = 10**12  # The generation of Gosper's gun in vast.mc.
STOPPED = "--random 0.5 --seed 1 -S 24 -W -R B34/S34"  # The run that left stopped.genG.rle.
# Each file's seed and soups, and the total that it goes on to.
CENSUSES = {"census.json": ("spring", 20, 40), "unsettled.json": ("winter508", 130, 150)}


def epidemic(cell, neighbours):
    """State 4 can be infected too, so no notation spells this, and files must name it."""
    if cell in (0, 4):
        return 1 if neighbours.count(1) >= 2 else 0
    return cell + 1


def values_of(pattern):
    """A pattern as JSON can hold it."""
    return {
        "cells": pattern.cells().tolist(),
        "rule": str(pattern.rule),
        "grid": str(pattern.topology),
        "generation": pattern.generation,
        "comments": list(pattern.comments),
    }
