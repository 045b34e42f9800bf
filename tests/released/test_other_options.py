"""Options whose results depend on chance, the machine or the environment, or go to stderr."""

import os
import re
import shutil

import pytest

from tests.released import compare
from tests.released.results import FILES, recorded
from tests.support.peers import spawn


def recorded_out(line):
    return recorded()["commands"][line]["out"]


def test_python_runs_the_package_as_the_command():
    done = spawn("-n", 4, input=recorded_out("-p glider"))
    assert (done.returncode, done.stdout) == (0, recorded_out("-p glider | - -n 4"))


@pytest.mark.parametrize(
    "command", ["", "run", "rules", "patterns", "check", "analyze", "search", "sweep", "watch"]
)
def test_help(incubate, command):
    status, out, _ = incubate(f"{command} --help")
    assert status == 0 and out


def test_bench_has_its_options(incubate):
    status, out, _ = incubate("bench --help")
    assert status == 0
    assert {"--json", "--threads"} <= set(re.findall(r"--\w+", re.sub("\x1b.*?m", "", out)))


def test_version(incubate):
    status, out, _ = incubate("--version")
    assert status == 0 and re.fullmatch(r"incubate \d\S+\n", out)


@pytest.mark.parametrize(("quiet", "verbose"), [("-q", "-v"), ("--quiet", "--verbose")])
def test_how_much_is_said(incubate, quiet, verbose):
    doubtful = "-p r-pentomino --until-stable -n 50"
    said = [len(incubate(f"{doubtful} {option}").err) for option in (quiet, "", verbose)]
    assert 0 == said[0] < said[1] < said[2]


def test_a_drawn_seed_is_recorded(incubate):
    soup = incubate("--random 0.5 -S 16").out
    seed = re.search(r"seed (\d+)", soup)[1]
    assert incubate(f"--random 0.5 -S 16 --seed {seed}").out == soup


def test_folders_of_rules(incubate, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    shutil.copy(FILES / "Epidemic.rule", "mine")
    line = "-p glider -n 3 -R Epidemic"
    assert incubate(line).status != 0
    monkeypatch.setenv("INCUBATOR_RULES", os.pathsep.join(["elsewhere", "mine"]))
    assert incubate(line)[:2] == (0, recorded_out(line))


def test_cuda_is_an_engine(incubate):
    assert incubate("-p glider -S 8 -W --engine cuda").status in (0, 1)  # 2 if it were unknown.


def test_a_cluster(incubate):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", **options
    ) as cluster:
        for line, same in (
            ("search --soups 20 --seed spring", compare.same_start),
            ("sweep --seed 1 -S 64", compare.same_table),
        ):
            outcome = incubate(line, "--scheduler", cluster.scheduler_address)
            assert outcome.status == 0
            same(outcome.out, recorded_out(line))
