"""What some of the files in files/ were made from. No reader has a part in these values."""

GLIDER = [[1, 0, 1], [2, 1, 1], [0, 2, 1], [1, 2, 1], [2, 2, 1]]
VAST = 10**12  # The generation of Gosper's gun in vast.mc.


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
