"""A child is whole, whatever another thread was doing when its parent forked."""

import os
import subprocess
import sys

import pytest

from tests.support.peers import needs_unix

pytestmark = needs_unix

PRELUDE = """
import os, signal, sys, threading, time, traceback
import incubator

signal.alarm(100)
reached = threading.Event()

def pause():
    reached.set()
    time.sleep(0.3)

def fork_during(work, then):
    threading.Thread(target=work).start()
    assert reached.wait(30)
    reached.clear()
    if not os.fork():
        signal.alarm(30)
        try:
            print(then(), flush=True)
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    assert os.wait()[1] == 0, "the child hung"
"""


def printed_by(script, folder):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + script]
    env = os.environ | {"INCUBATOR_CACHE": str(folder)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize("start", ["", "import logging"])
def test_while_a_thread_compiles(tmp_path, start):
    """First numba is yet to be imported, then our locks are held, and then only numba's are.

    `logging` has a hook of its own for forks, and numba uses it.
    """
    script = """
from incubator.native import compile_listeners, driver
compile_listeners.append(pause)
with incubator.memory_limit(2**30):
    fork_during(lambda: driver(lambda n: n + 1)(1), lambda: driver(lambda n: n + 2)(1))
compile_listeners.clear()

import llvmlite.binding, numba
from numba.extending import overload

def slow(n): ...
overload(slow)(lambda n: pause() or (lambda n: n))
fork_during(lambda: numba.njit(lambda n: slow(n))(1), lambda: driver(lambda n: n + 3)(1))

reached.clear()
llvmlite.binding.ffi.register_lock_callback(lambda: once and once.pop()(), lambda: None)
once = [pause]
fork_during(llvmlite.binding.get_process_triple, lambda: driver(lambda n: n + 4)(1))
"""
    assert printed_by(start + script, tmp_path) == ["3", "4", "5"]


def test_while_a_thread_imports_or_computes_a_property(tmp_path):
    script = """
class SlowFinder:
    def find_spec(name, *_):
        if name in ("incubator.rules.rule", "numpy.random.mtrand"):
            pause()

sys.meta_path.insert(0, SlowFinder)
fork_during(lambda: incubator.Rule, lambda: incubator.Rule.parse("Life"))
soup = lambda: incubator.soup(1, 4).population
fork_during(soup, soup)

from functools import cached_property

class Ours:
    __module__ = "incubator.rules"
    value = cached_property(lambda self: pause() or 7)

incubator.rules.Ours = Ours
fork_during(lambda: Ours().value, lambda: Ours().value)
"""
    assert printed_by(script, tmp_path) == ["B3/S23", "16", "7"]


def test_a_child_is_not_left_inside_a_job(tmp_path):
    script = """
from incubator import interrupts, memory

def exempt():
    with memory.memory_limit(2**30), memory.uncounted():
        pause()

def limited():
    with memory.memory_limit(2**26):
        held = b"x" * 2**25
        return memory.is_affordable(3 * 2**24)

def interrupted():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        return "stopped"

fork_during(exempt, limited)
with interrupts.polled():
    fork_during(pause, interrupted)
"""
    assert printed_by(script, tmp_path) == ["False", "stopped"]


def test_a_files_lock_stays_with_the_parent(tmp_path):
    """One child leaves the block, and another outlives a parent that dies inside it."""
    script = """
from pathlib import Path
from incubator.storage.atomic import owning

def is_free():
    try:
        with owning(Path("census").resolve()):
            return True
    except BlockingIOError:
        return False

with owning(Path("census").resolve()):
    if not os.fork():
        sys.exit()
    os.wait()
    print(is_free(), flush=True)
    parent = os.getpid()
    if not os.fork():
        while os.getppid() == parent:
            time.sleep(0.01)
        print(is_free(), flush=True)
    os._exit(0)
"""
    assert printed_by(script, tmp_path) == ["False", "True"]
