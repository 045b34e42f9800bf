"""The choices that a writer has."""

from typing import NamedTuple

from incubator import arguments
from incubator.errors import ArgumentError, excerpt
from incubator.render.look import Look


class Style(NamedTuple):
    bare: bool = False
    alive_char: str = "O"
    look: Look = Look()

    @classmethod
    def checked(cls, bare: bool, alive_char: str, look: Look) -> "Style":
        if arguments.text("alive_char", alive_char) not in ("O", "@", "*"):
            raise ArgumentError(f"`alive_char`: choose O, @ or *, not {excerpt(alive_char)}")
        return cls(arguments.flag("bare", bare), alive_char, look)
