"""The patterns that come with the package."""

import re
from functools import cache
from pathlib import Path

from incubator.errors import ArgumentError, excerpt
from incubator.formats import registry
from incubator.formats.parsed import Parsed
from incubator.rules import Rule
from incubator.rules.catalogue import plain_name
from incubator.storage import files
from incubator.storage.source import Source

_PACKAGE = Path(__file__).parent.parent


@cache
def paths() -> tuple[Path, ...]:
    """In a wheel the folder is inside the package, and in a checkout it is beside it."""
    inside = _PACKAGE / "patterns"
    folder = inside if inside.is_dir() else _PACKAGE.parent / "patterns"
    return tuple(sorted(folder.glob("*.rle"), key=str))


def _is_a_code(text: str) -> bool:
    return "_" in text and bool(re.match(r"x[spq][0-9]+_|ov_[spq]", text.strip().lower()))


def is_name(text: str) -> bool:
    """Whether it is a shipped pattern's name or an apgcode."""
    return _is_a_code(text) or any(path.stem == text.lower() for path in paths())


def plain_form(name: str) -> str:
    """A shipped pattern's name or an apgcode, as we spell it."""
    return name.strip().lower() if _is_a_code(name) else path_of(name).stem


def parsed(name: str, rule: Rule | None = None) -> Parsed:
    """A shipped pattern, or an apgcode, whose dying cells take their states from `rule`."""
    if _is_a_code(name):
        from incubator.formats import apgcode  # Most runs never need to import it.

        code = plain_form(name)
        return Parsed(Source.of("", code), apgcode.decode(name, rule), comments=[f"#N {code}"])
    path = path_of(name)
    found = registry.RLE.read(files.read_source(path)._replace(name=path.stem))
    found.is_shipped = True
    return found


def path_of(name: str) -> Path:
    by_name = {plain_name(path.stem): path for path in paths()}
    if path := by_name.get(plain_name(name)):
        return path
    from difflib import get_close_matches

    close = [key for key in by_name if plain_name(name) in key][:3]
    close = close or get_close_matches(plain_name(name), by_name)
    names = " or ".join(by_name[key].stem for key in close)
    advice = f"did you mean {names}?" if names else "`incubate patterns` lists them"
    raise ArgumentError(f"no shipped pattern is called {excerpt(name)}; {advice}")
