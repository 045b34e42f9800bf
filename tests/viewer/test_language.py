"""The catalogues are whole, up to date, and chosen as gettext chooses."""

import ast
import re
from pathlib import Path

import polib
import pytest

from incubator import Rule
from incubator.rules import description, history, models, von_neumann
from incubator.viewer import language
from incubator.viewer.language import _, number

CATALOGUES = sorted(language.FOLDER.glob("*/LC_MESSAGES/*.po"))


def messages():
    found = {each.summary for each in (*models.MODELS.values(), *history.FAMILIES.values())}
    found |= set(von_neumann.SUMMARIES.values())
    for path in (
        *language.FOLDER.parent.glob("*.py"),
        *Path(description.__file__).parent.glob("*.py"),
    ):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_marked = isinstance(node, ast.Call) and ast.unparse(node.func) in ("_", "later")
            if is_marked and isinstance(node.args[0], ast.Constant):
                found.add(node.args[0].value)
    return found


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.parts[-3])
def test_a_catalogue_has_just_the_messages_in_use_and_is_compiled(path):
    source = {entry.msgid: entry.msgstr for entry in polib.pofile(path).translated_entries()}
    assert set(source) == messages()
    for english, translated in source.items():
        assert set(re.findall("{.*?}", english)) == set(re.findall("{.*?}", translated))
    compiled = polib.mofile(str(path.with_suffix(".mo")))
    assert {entry.msgid: entry.msgstr for entry in compiled} == source, "run msgfmt"


@pytest.mark.parametrize(
    ("variables", "word"),
    [
        ({"LANG": "fr_FR.UTF-8"}, "Gomme"),
        ({"LANG": "en_CA.UTF-8", "LANGUAGE": "fr_CA:en"}, "Gomme"),
        ({"LANG": "fr_FR.UTF-8", "LC_ALL": "C"}, "Eraser"),
        ({"LANG": "de_DE.UTF-8"}, "Eraser"),
    ],
)
def test_the_language_follows_the_environment(speak, variables, word):
    speak(**variables)
    assert _("Eraser") == word


def test_numbers_and_rules_in_french(speak):
    assert (number(2**60), number(1024.5)) == ("1,152,921,504,606,846,976", "1,024.5")
    speak(LANG="fr_BE")
    assert number(1024.5) == "1\u00a0024,5"
    assert description.in_words(Rule.parse("HighLife"), _) == (
        "Une cellule naît avec 3 ou 6 de ses 8 voisines en vie, "
        "et une cellule vivante survit avec 2 ou 3."
    )


def test_the_command_line_stays_in_english(speak, incubate):
    speak(LANG="fr_FR.UTF-8")
    assert "A cell is born with 3" in incubate("rules Life").out
