"""Each line of commands.txt gives the status, stdout and files that it gave when released."""

import pytest

from tests.released import compare
from tests.released.results import LINES, last_command, recorded, result_of


def comparison_for(words):
    if words[0] == "analyze" and "--json" in words:
        return compare.same_json_lines
    if words[0] == "search" and "--show" not in words:
        return compare.same_start
    return compare.same_table if words[0] == "sweep" else compare.same_text


def test_no_recorded_line_has_been_dropped():
    assert list(recorded()["commands"]) == LINES


@pytest.mark.parametrize("line", LINES)
def test_command(line, incubate, tmp_path):
    if "--plot" in line:
        pytest.importorskip("matplotlib")

    def run(words, stdin):
        status, out, err = incubate("", *words, stdin=stdin)
        assert err or not status, "a failure must say why"
        return status, out

    new, old = result_of(line, tmp_path, run), recorded()["commands"][line]
    assert new["statuses"] == old["statuses"]
    same = comparison_for(last_command(line)) if old["out"] else compare.same_text
    same(new["out"], old["out"])
    assert list(new["files"]) == list(old["files"])
    for name, facts in old["files"].items():
        if name.endswith(".json"):
            compare.same_census(new["files"][name], facts)
        elif line.startswith("sweep") and name.endswith((".csv", ".jsonl")):
            compare.same_table(new["files"][name], facts)
        else:
            assert new["files"][name] == facts
