"""Bytes in and out: size limits, gzip, zip, devices, and files that are never left half written."""

import errno
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from io import BufferedReader, BytesIO
from itertools import chain, count
from pathlib import Path
from typing import IO, cast

from incubator import interrupts
from incubator.errors import ArgumentError, FileError, FormatError, LimitError, Place, WriteError
from incubator.limits import MAX_INPUT_BYTES
from incubator.memory import in_units, require_memory
from incubator.storage import atomic
from incubator.storage.source import NUMPY_MAGIC, ZIP_MAGIC, Source

_GZIP_MAGIC = b"\x1f\x8b"
_PIECE_BYTES = 2**22
_ARRIVAL_BYTES = 2**16
_COPIES_OF_INPUT = 3  # A reader holds the text, and up to two working copies of it.
_PATTERN_ENDINGS = (".rle", ".mc", ".cells", ".rule", ".npy")
_RULE_ENDINGS = (".rule", ".table", ".tree", ".colors")
_OWN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


@contextmanager
def reporting(action: str, name: object) -> Iterator[None]:
    """Turn the system's refusal into ours. A closed pipe is left for the program to handle."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and (error.errno, name) == (errno.EINVAL, "stdout"):
            raise BrokenPipeError from error  # That is how Windows reports one.
        reason = error.strerror or str(error)
        reason = reason[:1].lower() + reason[1:]
        kind = WriteError if action == "write" else FileError
        raise kind(f"cannot {action} it: {reason}", Place(str(name))) from error


def read_source(path: Path) -> Source:
    return decoded(read_bytes(path), str(path), path)


def read_bytes(path: Path) -> bytes:
    with reporting("read", path), path.open("rb") as file:
        _require_room(size := os.fstat(file.fileno()).st_size, str(path), is_held=False)
        return _read_all(file, str(path), size)


def read_stream(stream: IO[bytes], name: str) -> bytes:
    with reporting("read", name):
        return _read_all(stream, name)


def sources_in(data: bytes, name: str, path: Path | None = None) -> list[Source]:
    """A file's text or array. For a zip bundle, those of its files that may be patterns."""
    if not data.startswith(ZIP_MAGIC):
        return [_text_or_array(_gunzipped(data, name), name, path)]
    from incubator.storage import bundles

    texts, size = {}, 0
    for inner, content in bundles.files_in(
        data, name, partial(_require_room, name=name, is_held=False)
    ):
        content = _gunzipped(content, f"{name}/{inner}")
        _require_room(size := size + len(content), name)
        is_meant = inner.lower().endswith(_PATTERN_ENDINGS)
        try:
            if is_meant or b"\0" not in content:
                texts[inner] = _text_or_array(content, f"{name}/{inner}", path)
        except FormatError:  # A document or a drawing spoils nothing.
            if is_meant:
                raise
    return bundles.with_their_rules(texts)


def _text_or_array(data: bytes, name: str, path: Path | None) -> Source:
    if not data.startswith(NUMPY_MAGIC):
        return Source.decode(data, name, path)
    from incubator.storage.arrays import source_of

    return source_of(data, name, path)


def read_as_it_comes(
    stream: BufferedReader, name: str, is_whole: Callable[[bytearray], bool]
) -> Iterator[list[Source]]:
    """A stream in parts, each given as soon as what has arrived ends at a whole pattern."""
    data, line = bytearray(), 1
    while True:
        with reporting("read", name):
            piece = stream.read1(_ARRIVAL_BYTES)
        data += piece
        _require_room(len(data), name)
        if line == 1 and data.startswith((ZIP_MAGIC, NUMPY_MAGIC, _GZIP_MAGIC)):  # It has no parts.
            _require_room(len(data := data + read_stream(stream, name)), name)
            yield sources_in(bytes(data), name)
            return
        if not piece or (b"=" in data[:_ARRIVAL_BYTES] and is_whole(data)):
            source = decoded(bytes(data), name)._replace(first_line=line)
            data, line = bytearray(), line + source.text.count("\n")
            yield [source]
        if not piece:
            return


def decoded(data: bytes, name: str, path: Path | None = None) -> Source:
    return Source.decode(_gunzipped(data, name), name, path)


def _gunzipped(data: bytes, name: str) -> bytes:
    if not data.startswith(_GZIP_MAGIC):
        return data
    import gzip

    try:
        return _read_all(cast(IO[bytes], gzip.GzipFile(fileobj=BytesIO(data))), name)
    except (OSError, EOFError, zlib.error) as error:
        raise FormatError(f"the gzip data is damaged: {error}", Place(name)) from error


def _read_all(stream: IO[bytes], name: str, expected: int = 0) -> bytes:
    """The `expected` bytes come as one piece, which joining then need not copy."""
    pieces, size = [], 0
    while piece := stream.read(max(expected - size, _PIECE_BYTES)):
        size += len(piece)
        _require_room(size, name)
        pieces.append(piece)
    return b"".join(pieces)


def _require_room(size: int, name: str, is_held: bool = True) -> None:
    if size > MAX_INPUT_BYTES:
        raise LimitError("input is limited to 1 GiB, once unzipped", Place(name))
    require_memory(size * _COPIES_OF_INPUT, f"reading {name}", held=size * is_held)


def is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, which is written through and never replaced."""
    mode = _mode(path)
    is_special = bool(mode) and not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return is_special or os.path.abspath(path).startswith(_OWN_STREAMS)  # noqa: PTH100


def _mode(path: Path) -> int:
    """That of whatever the path leads to, or 0 if that is nothing."""
    try:
        return path.stat().st_mode
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return 0
        with reporting("write", path):
            raise


def require_writable(path: Path) -> Path | None:
    """Raise now what writing would raise after the run. Give its real path, if no stream."""
    if is_stream(path):
        return None
    target, mode = Path(os.path.realpath(path)), _mode(path)
    if stat.S_ISDIR(mode):
        reason = "it is a folder"
    elif not (folder := target.parent).is_dir():
        reason = f"the folder {folder if path.is_symlink() else path.parent} does not exist"
    elif not os.access(folder, os.W_OK):
        reason = "its folder is read-only"
    elif mode and not os.access(target, os.W_OK):
        reason = "it is read-only"
    elif target.is_symlink():
        reason = "it is a link that leads back to itself"
    else:
        return target
    raise WriteError(f"cannot write it: {reason}", Place(str(path)))


def require_space(path: Path, size: int) -> None:
    """Raise now if a file of this size cannot fit on its disk."""
    import shutil

    with reporting("write", path):
        free = shutil.disk_usage(Path(os.path.realpath(path)).parent).free
    if size > free and path.suffix.lower() != ".gz":
        message = f"it would take {in_units(size)}, and its disk has {in_units(free)} free"
        raise FileError(message, Place(str(path)))


@contextmanager
def writing(path: Path, inspect: atomic.Inspector | None = None) -> Iterator[IO[bytes]]:
    """Open a file that appears, zipped if it is named `.gz`, only when the block ends well."""
    target = require_writable(path)
    with reporting("write", path), ExitStack() as stack:
        opened = atomic.replacing(target, inspect) if target else path.open("ab")
        file: IO[bytes] = stack.enter_context(opened)
        if path.suffix.lower() == ".gz":
            import gzip

            # With no name or time inside, the same pattern always gives the same bytes.
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        yield file


def identity(path: str | Path) -> str:
    """Text that is the same for every name of one file."""
    return os.path.normcase(os.path.realpath(path))


def reserved(reads: Iterable[Path], outputs: dict[str, Path | None]) -> dict[str, str]:
    """What each of a job's files holds, by its identity. `outputs` is by the option's name.

    Raise if an output would replace an input or another output.
    """
    holders = dict.fromkeys(map(identity, reads), "an input")
    for option, path in outputs.items():
        if path:
            if holder := holder_of(identity(path), holders):
                raise ArgumentError(f"`{option}` would overwrite {path}, which holds {holder}")
            holders[identity(path)] = f"the result of `{option}`"
    return holders


def holder_of(own: str, holders: dict[str, str]) -> str | None:
    """By a file's identity. A pattern may name any rule file, so each of those counts as read."""
    is_a_rule = own.lower().endswith(_RULE_ENDINGS) and os.path.lexists(own)
    return holders.get(own, "a rule" if is_a_rule else None)


def beside(path: Path, stem: str, middle: str, extension: str) -> Path:
    """A name in the folder of `path` that no file has, with -2, -3... after `middle` if need be."""
    numbers = chain([""], (f"-{number}" for number in count(2)))
    names = (atomic.named(path.parent, stem, middle + number + extension) for number in numbers)
    return next(name for name in names if not os.path.lexists(name))


def save(path: Path, chunks: Iterable[bytes], inspect: atomic.Inspector | None = None) -> None:
    waiting = interrupts.allowed if is_stream(path) else nullcontext  # A pipe may have no reader.
    with waiting(), writing(path, inspect) as file:
        for chunk in chunks:
            file.write(chunk)


@contextmanager
def owning(path: Path, target: Path | None) -> Iterator[None]:
    """Be the only job that writes a file, or raise at once. `require_writable` gives `target`."""
    with ExitStack() as stack:
        with reporting("write", path):
            try:
                if target:
                    stack.enter_context(atomic.owning(target))
            except BlockingIOError:
                raise FileError("another job is writing it", Place(str(path))) from None
        yield
