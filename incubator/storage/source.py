"""Text to be read, with enough about its origin to name the place of an error."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from incubator.errors import FormatError, Place, warn

if TYPE_CHECKING:
    from numpy.typing import NDArray

BLANKS = r"[^\S\n]*+"
"""A regular expression for any white space within a line."""

ZIP_MAGIC, NUMPY_MAGIC = b"PK\x03\x04", b"\x93NUMPY"
_NOT_TEXT = {
    b"\xff\xfe": "UTF-16 text; save it as UTF-8",
    b"\xfe\xff": "UTF-16 text; save it as UTF-8",
    ZIP_MAGIC: "a zip archive, which is read only as a bundle of patterns",
    NUMPY_MAGIC: "a NumPy array, which is read only as a pattern",
    b"{\\rtf": "a rich text document; save it as plain text",
    **dict.fromkeys(
        (b"\x89PNG", b"GIF87a", b"GIF89a", b"\xff\xd8\xff"),
        "a picture, and pictures are written but not read; give a pattern file, such as .rle",
    ),
}
_WEB_PAGE = (
    r"(?i)\s*<(?:!doctype|html|head|body|\?xml|!--|meta|div|pre|(?:code|span|textarea|p|br)\b)"
)


def blanked(pattern: str, text: str) -> str:
    """The text with spaces in place of each match, so that the rest keeps its offsets."""
    return re.sub(pattern, lambda match: " " * len(match[0]), text)


class LeftOut(NamedTuple):
    """Something that a file has and its pattern lacks, so that no result may replace the file."""

    what: str
    is_remark: bool = False  # If so, `bare` asks for it to go, as for comments.


class Member(NamedTuple):
    """A file of a zip bundle: its name without any folder, and the bundle's rules by name."""

    name: str
    rules: tuple[tuple[str, "Source"], ...]


class Source(NamedTuple):
    """Text whose lines end in a line feed. It begins at `first_line` of the file or stream."""

    text: str
    name: str
    path: Path | None = None
    first_line: int = 1
    member: Member | None = None  # If it is in a zip bundle, which `path` then names.
    array: "NDArray[Any] | None" = None  # In place of any text, from a .npy file.
    batch: int = 0  # If that is one of a batch, how many it has.
    left_out: tuple[LeftOut, ...] = ()  # What its file has besides.

    @classmethod
    def decode(cls, data: bytes, name: str, path: Path | None = None) -> "Source":
        for start, what in _NOT_TEXT.items():
            if data.startswith(start):
                raise FormatError(f"this is {what}", Place(name))
        source = cls.of(data.removeprefix(BOM_UTF8).decode(errors="replace"), name, path)
        if "\ufffd" in source.text and source.text.count("\ufffd") > data.count("\ufffd".encode()):
            return source.leaving_out("its text that is not UTF-8", is_remark=True)
        return source

    @classmethod
    def of(cls, text: str, name: str, path: Path | None = None) -> "Source":
        if "\0" in text:
            raise FormatError("this is a binary file or UTF-16, not UTF-8 text", Place(name))
        if "<" in text and re.match(_WEB_PAGE, text):
            message = "this is a web page, not a pattern; download the raw file that it shows"
            raise FormatError(message, Place(name))
        # Byte-order marks survive in pasted and joined files, and DOS ends a file with Ctrl-Z.
        text = text.replace("\ufeff", "").rstrip("\x1a")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        source = cls(text, name, path)
        is_marked = "`" in text or ("[" in text and re.search(r"(?i)\[(?:\[|/?code)", text))
        return source._as_it_was_before_pasting() if is_marked else source

    def _as_it_was_before_pasting(self) -> "Source":
        from incubator.storage import pasted  # Most runs never need to import it.

        source = self._replace(text=pasted.unwrapped(self.text))
        if (offset := pasted.paste_offset(source.text)) is not None:
            source.warn(offset, "only LifeViewer obeys this PASTE, so its cells are missing")
        if (text := pasted.without_scripts(source.text)) == source.text:
            return source
        return source._replace(text=text).leaving_out("its LifeViewer script", is_remark=True)

    def leaving_out(self, what: str, is_remark: bool = False) -> "Source":
        return self._replace(left_out=(*self.left_out, LeftOut(what, is_remark)))

    @property
    def folder(self) -> Path | None:
        return self.path.parent if self.path else None

    def place(self, offset: int) -> Place:
        if self.array is not None:
            return Place(self.name)
        line = self.first_line + self.text.count("\n", 0, offset)
        return Place(self.name, line, offset - self.text.rfind("\n", 0, offset))

    def error(self, offset: int, message: str) -> FormatError:
        return FormatError(message, self.place(offset))

    def warn(self, offset: int, message: str) -> None:
        warn(message, self.place(offset))
