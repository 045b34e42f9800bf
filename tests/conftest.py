import io
import os
import pkgutil
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from incubator.cli.dispatch import execute
from incubator.engines import short_run
from incubator.native.driver import example_arguments

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One for the run, which its workers share."""
    folder = tmp_path_factory.getbasetemp()
    shared = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "cache"
    shared.mkdir(exist_ok=True)
    os.environ.setdefault("INCUBATOR_CACHE", str(shared))


@pytest.fixture(scope="session", autouse=True)
def declared_types():
    """Every driver that a test calls must be one that `incubate compile` would have compiled."""
    module = sys.modules["incubator.native.driver"]
    load, types_of = module._load, module.types_of

    def checked_load(function, arguments):
        if str(function.__module__).startswith("incubator."):
            declared = [*map(types_of, example_arguments(function))]
            assert types_of(arguments) in declared, (
                f"{function.__module__}.{function.__name__} is annotated as {declared} but called "
                f"with {types_of(arguments)}; an array of two dimensions is Ints2D or Array2D[...]"
            )
        return load(function, arguments)

    module._load = checked_load


@pytest.fixture(scope="session", autouse=True)
def always_compiled():
    """So that the code under test does not depend on what the cache happens to hold."""
    short_run._cells_left = 0


@pytest.fixture(
    params=["object-code", pytest.param("checked", marks=pytest.mark.xdist_group("checked"))]
)
def each_way_to_compile(request, monkeypatch):
    """Run a test on the code that users get, and again with every array index checked.

    One worker runs all the checked tests, so that their code is compiled only once.
    """
    if request.param == "checked":
        monkeypatch.setattr(sys.modules["incubator.native.driver"], "_mode", "checked")


@pytest.fixture
def all_threads(monkeypatch):
    """Make even tiny jobs use every thread that they are allowed, in short steps."""
    monkeypatch.setattr("incubator.engines.thread_pool._LEAST_PER_PASS", 1)
    monkeypatch.setattr("incubator.engines.thread_pool._LEAST_PER_STEP", 1)
    monkeypatch.setattr("incubator.engines.dense._LEAST_WINDOW_ROWS", 32)
    # Its first step is on one thread, and would be the whole of a tiny job.
    monkeypatch.setattr("incubator.engines.tiles.WORK_PER_STEP", 10**5)


@pytest.fixture
def calls_to(monkeypatch):
    """List the calls to a function, so that a test can show that it reached its subject."""

    def watch(name):
        calls, function = [], pkgutil.resolve_name(name)

        def watched(*arguments, **keywords):
            calls.append(arguments)
            return function(*arguments, **keywords)

        monkeypatch.setattr(name, watched)
        return calls

    return watch


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def incubate(capsys, monkeypatch, tmp_path):
    """Run a command line inside this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("incubator.shell.console._note_compilation", lambda: None)

    def run(words, *more, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = execute([*words.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run
