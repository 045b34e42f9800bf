"""Our names, and what a run pays for the names and notations that it does not use."""

import csv
import subprocess
import sys

import pytest

from incubator import Rule, RuleError
from incubator.rules import catalogue
from incubator.viewer.picker import Picker, rules
from tests.support.peers import CORPUS, needs_corpus


def test_every_name_leads_to_its_own_rule():
    names = []
    for entry in catalogue.entries():
        rule = Rule.parse(entry.notation)
        assert entry.notation in (rule.spelling, rule.name)
        for name in (entry.name, *entry.aliases):
            assert (Rule.parse(name), Rule.parse(name).name) == (rule, entry.name)
            names.append(catalogue.plain_name(name))
    assert len(names) == len(set(names)) > 290


def test_the_classics_are_a_family_of_their_own():
    first, *_, last = classics = catalogue.classics()
    assert (first.name, last.name) == ("Life", "WalledCities")
    assert classics == [each for each in catalogue.entries() if each.family == first.family]


@needs_corpus
def test_the_names_that_other_programs_use():
    with (CORPUS.parent / "names.tsv").open() as table:
        rows = [*csv.DictReader(table, delimiter="\t")]
    assert len(rows) > 150
    for row in rows:
        assert Rule.parse(row["name"]) == Rule.parse(row["rule"]), row


@pytest.mark.parametrize(("typed", "meant"), [("Fadres", "Faders"), ("leap-lif", "LeapLife")])
def test_a_near_miss_gets_a_suggestion(typed, meant):
    with pytest.raises(RuleError, match=f"did you mean {meant}"):
        Rule.parse(typed)


def test_the_list_is_grouped_by_family(incubate):
    groups = [group.splitlines() for group in incubate("rules").out.split("\n\n")]
    [generations] = [lines for lines in groups if lines[0].startswith("Generations")]
    assert ["Faders", "2/2/25"] in [line.split() for line in generations]
    assert max(len(line) for lines in groups for line in lines) <= 110


@pytest.mark.parametrize(
    ("typed", "first", "other"),
    [
        ("faders", "Faders", "Faders"),
        ("larger than", "Balloons", "Bosco"),
        ("b36/s2", "b36/s2", "HighLife"),
    ],
)
def test_the_viewers_list_is_searched_by_name_family_and_notation(typed, first, other):
    names = [row.name for row in Picker("", rules(), print, text=typed).rows]
    assert names[0] == first
    assert other in names
    assert "Seeds" not in names


@pytest.mark.parametrize("rule", ["B3/S23", "Life"])
def test_a_plain_run_touches_no_other_notation(rule):
    program = f"""
import re, sys
from incubator.cli.dispatch import execute
execute(["-p", "glider", "-R", {rule!r}, "-n", "0", "-q"])
from incubator.rules.parser import _NOTATIONS
compiled = {{pattern for _, pattern, _ in re._cache}}
print([name for name, (_, start) in _NOTATIONS.items()
       if start in compiled or f"incubator.rules.{{name}}" in sys.modules])
"""
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert result.stdout.splitlines()[-1] == "['birth_survival']"
