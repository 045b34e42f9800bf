"""Comparisons with the record that allow additions, but no change to what was there."""

import json


def same_text(new, old):
    assert new == old


def same_start(new, old):
    """There may be another table after it."""
    assert new == old or new.startswith(f"{old}\n")


def same_keys(new, old):
    """There may be more keys, but a value such as a census must be just as it was."""
    assert {key: new[key] for key in old if key in new} == old


def same_json_lines(new, old):
    for new_line, old_line in zip(new.splitlines(), old.splitlines(), strict=True):
        same_keys(json.loads(new_line), json.loads(old_line))


def same_census(new, old):
    assert new["version"] >= old["version"]
    same_keys(new, old | {"version": new["version"]})


def same_table(new, old):
    """There may be more columns, after the others."""
    if old.startswith("{"):
        same_json_lines(new, old)
        return
    for new_line, old_line in zip(new.splitlines(), old.splitlines(), strict=True):
        assert f"{new_line},".startswith(f"{old_line},")
