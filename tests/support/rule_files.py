from pathlib import Path

from incubator import Rule


def parsed(text):
    """The rule of a file with this text, which is left in the current folder as Mine.rule."""
    Path("Mine.rule").write_text(text)
    return Rule.parse("Mine.rule")
