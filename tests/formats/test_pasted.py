"""What a forum or a chat adds around a pattern changes nothing."""

from pathlib import Path

import pytest

from incubator import FormatError, IncubatorWarning, Rule, dumps, loads, named
from tests.formats.test_older_formats import GLIDERS
from tests.rules.test_rule_files import FALLING

TEXTS = {
    **GLIDERS,
    "placed": "#CXRLE Pos=-3,2 Gen=5\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!\n",
    "old rule": "#r 23/36\nx = 3, y = 3\nbo$2bo$3o\n!\n",
    "rows": ".O.\n..O\n\nOOO\n",
    "small rows": "oo\no.\n",
    "board": "0,1,0\n0,0,1\n1,1,1\n",
    "carried": f"x = 1, y = 1, rule = {FALLING.split()[1]}\nA!\n{FALLING.strip()}\n",
}
WRAPPINGS = {
    "tags": lambda text: f"[code]\n{text}[/code]\n",
    "tight tags": lambda text: f"[CODE]{text.rstrip()}[/CODE]",
    "fence": lambda text: f"```\n{text}```\n",
    "named fence": lambda text: f"```text\n{text}```\n",
    "tight fence": lambda text: f"```{text.rstrip()}```\n",
    "backticks": lambda text: f"`{text.rstrip()}`\n",
    "script first": lambda text: f"[[ ZOOM 8 ]]\n{text}",
    "script inside": lambda text: text.replace("\n", "\n[[ ZOOM 8 ]]\n [[ GPS 5 ]]\n", 1),
    "script last": lambda text: f'[code]{text}[[ LABEL 0 0 4 "x = 1, y = 1" ]][/code]\n',
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_every_format_however_it_is_wrapped(wrapping):
    for name, text in TEXTS.items():
        assert loads(WRAPPINGS[wrapping](text)) == loads(text), name


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_stream_of_several_and_a_rule_file(incubate, wrapping):
    wrap, texts = WRAPPINGS[wrapping], [TEXTS["placed"], TEXTS["old rule"]]
    pasted = "\n".join(map(wrap, texts))
    assert incubate("--many -n 3", stdin=pasted) == incubate("--many -n 3", stdin="".join(texts))
    Path("Clean.rule").write_text(FALLING)
    Path("Pasted.rule").write_text(wrap(FALLING.lstrip()))
    assert Rule.parse("Pasted.rule") == Rule.parse("Clean.rule")


def test_a_tag_after_prose_starts_a_line():
    assert str(loads("Look: [code]x = 1, y = 1, rule = B36/S23\no![/code]").rule) == "B36/S23"


def test_comments_keep_their_tags_and_scripts():
    remarks = "#C use [code]...[/code]", "#C see `this`", "#C [[ ZOOM 8 ]]"
    pattern = loads("\n".join([*remarks, dumps(named("glider"), bare=True)]))
    assert pattern.comments == remarks


@pytest.mark.parametrize("script", ["[[ PASTE 2o! 5 5 ]]", "#C [[ ZOOM 2\n#C PASTE 2o! 5 5 ]]"])
def test_pasted_cells_are_missing(script):
    with pytest.warns(IncubatorWarning, match="PASTE, so its cells are missing"):
        assert loads(f"x = 1, y = 1\no!\n{script}\n").population == 1


def test_an_error_names_the_line_as_pasted():
    with pytest.raises(FormatError, match="4:2: unexpected"):
        loads("[code]\nx = 1, y = 1\n[[ ZOOM 8 ]]\no?!\n[/code]")
