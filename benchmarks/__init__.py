"""Incubator against its peers, in one run, with results checked equal: `python -m benchmarks`."""
