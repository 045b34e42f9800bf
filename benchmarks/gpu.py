"""Life on a vast torus, on the GPU, checked against the CPU: `python -m benchmarks.gpu`."""

import argparse
import statistics
import sys

import incubator
from benchmarks.harness import IS_TOY, seconds, sized
from incubator.engines.cuda import find_device
from incubator.limits import usable_memory
from incubator.memory import memory_limit
from incubator.simulation import Stepper

TARGET = 12e12  # Cell updates a second, on an H100 at the default size.
ROUNDS = sized(3, 1)


def measure(side: int, generations: int) -> float:
    """The median rate of the rounds. One more comes first, to compile and to load the grid."""
    print(f"{find_device().name}: Life on a {side}×{side} torus, from a 50% soup", flush=True)
    start = incubator.soup(0.5, side, seed=1, topology="torus")

    run = Stepper(start, engine="cuda")
    times = [seconds(lambda: run.step_to(run.generation + generations)) for _ in range(1 + ROUNDS)]
    print(f"Checking generation {run.generation:,} on the CPU", flush=True)
    if run.pattern() != incubator.advance(start, run.generation, engine="dense"):
        sys.exit("the result differs from the CPU's")
    return side * side * generations / statistics.median(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--side", type=int, default=sized(65536, 32), help="of the torus")
    parser.add_argument("--generations", type=int, default=sized(1024, 2), help="in each round")
    options = parser.parse_args()
    if min(options.side, options.generations) < 1:
        parser.error("--side and --generations must be at least 1")
    try:
        with memory_limit(usable_memory()):
            rate = measure(options.side, options.generations)
    except incubator.IncubatorError as error:
        sys.exit(f"error: {error}")
    verdict = "met" if rate > TARGET else "missed"
    print(f"{rate:.3g} cell updates a second, and equal to the CPU; target {TARGET:.3g}, {verdict}")
    return 0 if rate > TARGET or IS_TOY else 1


if __name__ == "__main__":
    sys.exit(main())
