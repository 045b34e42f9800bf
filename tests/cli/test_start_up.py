"""What a plain run loads. Each module adds about half a millisecond to every start."""

import subprocess
import sys

import pytest

from incubator import named, write
from tests.support.peers import needs_unix, spawn

# By package. Import any other module where it is used, unless every run needs it.
ALLOWED = {
    "": "arguments errors forks geometry interrupts limits memory pattern soups topology",
    "cells": "blocks cell_set span_list spans",
    "cli": "dispatch run",
    "engines": "column engine short_run thread_pool tile_table tiles",
    "formats": "comments parsed plaintext registry rle runs shipped style",
    "jobs": (
        "checkpoint input_job outputs reporter run_job run_settings runner setup sources streams "
        "writing"
    ),
    "kernels": "",
    "native": "cache driver primitives processor",
    "render": "look",
    "rules": "birth_survival catalogue cursor hensel neighbourhood parser period rule table_rule",
    "shell": "console invocation options start values",
    "simulation": "chooser stats",
    "storage": "atomic files source",
}


def imported_by(*arguments):
    command = [sys.executable, "-v", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("'")[1] for line in lines if line.startswith("import '")}


@pytest.mark.parametrize("job", ["-p glider -n 100", "-i in.rle -o out.rle -n 100"])
def test_a_plain_run_imports_only_what_it_needs(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(named("glider"), "in.rle")
    # Compiling imports far more. Under Generations, NumPy cannot stand in for the short run.
    for rule in ("B3/S23/C3", "B3/S23"):
        assert spawn(*job.split(), "-R", rule).returncode == 0

    imported = imported_by("-m", "incubator", *job.split())
    ours = {name for name in imported if name.startswith("incubator.")}
    allowed = {
        ".".join(filter(None, ["incubator", package, module]))
        for package, modules in ALLOWED.items()
        for module in ["", *modules.split()]
    }
    assert "incubator.engines.short_run" in ours
    assert ours - allowed == set()
    others = {name.split(".")[0] for name in imported - imported_by("-c", "import numpy, typer")}
    assert others - sys.stdlib_module_names <= {"incubator", "llvmlite", "numpy", "typer"}


@needs_unix
def test_calls_take_no_new_memory_at_any_depth():
    """At the edge of one of CPython's blocks of frames, each call would cost a page fault."""
    program = """
from resource import RUSAGE_SELF, getrusage
from incubator import __main__
from incubator.cli import dispatch

def call_at_each_depth(depth):
    for _ in range(1000 if depth else 0):
        call_at_each_depth(0)
    if depth:
        call_at_each_depth(depth - 1)

def count_faults(arguments):
    before = getrusage(RUSAGE_SELF).ru_minflt
    call_at_each_depth(500)
    print(getrusage(RUSAGE_SELF).ru_minflt - before)
    return 0

dispatch.execute = count_faults
__main__.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert int(done.stdout) < 500
