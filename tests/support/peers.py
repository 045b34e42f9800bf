"""Golly and the corpus of real files, where they are installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import incubator

GOLLY = Path("/usr/share/golly")
CORPUS = Path(os.environ.get("INCUBATOR_CORPUS", "no corpus"))
INCUBATE = [sys.executable, "-m", "incubator"]

needs_bgolly = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")
needs_golly_files = pytest.mark.skipif(
    not (GOLLY.is_dir() and shutil.which("bgolly")), reason="Golly's files are not installed"
)
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="INCUBATOR_CORPUS is not set")
needs_unix = pytest.mark.skipif(os.name != "posix", reason="this is about Unix")


def bgolly(
    path, generations, folder, algorithm="QuickLife", rules=GOLLY / "Rules", extension="rle"
):
    """bgolly's result, by default as RLE, which has no position."""
    result = folder / f"bgolly.{extension}"
    result.unlink(missing_ok=True)
    options = ["-q", "-q", "-a", algorithm, "-s", f"{rules}/", "-m", str(generations), "-o", result]
    subprocess.run(["bgolly", *options, path], check=True, capture_output=True, timeout=60)
    return result.read_text()


def algorithm_for(rule, rules=GOLLY / "Rules"):
    if (rules / f"{rule}.rule").exists():
        return "RuleLoader"
    if str(rule) in ("JvN29", "Nobili32", "Hutton32"):
        return "JvN"
    return "Larger than Life" if "," in str(rule) else ("QuickLife", "Generations")[rule.states > 2]


def normalized(pattern):
    """From a pattern, or from RLE under any rule."""
    if isinstance(pattern, str):
        body = "".join(line for line in pattern.splitlines() if not line.startswith(("#", "x ")))
        pattern = incubator.loads(f"x = 0, y = 0, rule = //256\n{body}")
    return pattern.normalized()


def shape(pattern):
    """The cells with their box moved to the origin."""
    return normalized(pattern).cells().tolist()


def spawn(*arguments, env=None, **options):
    """Run `incubate` as a real process."""
    options = {"capture_output": True, "timeout": 120, "input": ""} | options
    command = [*INCUBATE, *map(str, arguments)]
    return subprocess.run(command, text=True, env=os.environ | (env or {}), check=False, **options)
