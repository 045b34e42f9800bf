"""The one file from which a job goes on, and the account of the files that it made on the way.

A checkpoint is named after an output and the job's settings, as in `big.rle.5c1e09a7.checkpoint`.
Its first line is a digest of the rest, which is JSON:

    job       a digest of the release, the settings, and the content of each file that the job reads
    parts     what the job and each of its sinks have saved, by name
    made      the files that the job will remove when it ends, each with its size and digest
    finished  for a job that replaces its own input, what `job` is once it has done so

A file is entered in `made` before it gets its name, so no kill leaves one that is not accounted
for. Paths count from the checkpoint's folder. Nothing is digested until a checkpoint is read or
written, so a short job pays for none of this.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import incubator
from incubator import interrupts
from incubator.errors import FileError, Place, warn
from incubator.storage import atomic, files

if TYPE_CHECKING:
    from hashlib import _Hash as Hash

_PIECE_BYTES = 2**20
_SURE_LETTERS = 50  # Of an output's name, which are in its checkpoint's however that is cut.
_LONGEST_GAP = 4  # Among the numbers of checkpoints whose jobs differ only in their inputs.


def new_hash(data: bytes = b"") -> "Hash":
    import hashlib  # A short job never needs it.

    return hashlib.sha256(data)


def digest_of(value: object) -> str:
    """For a value whose `repr` is the same in every run."""
    return new_hash(ascii(value).encode()).hexdigest()


@cache
def release() -> str:
    """The version, with a digest of the source, which may change while the number stays."""
    texts = (path.read_text("utf-8") for path in Path(incubator.__file__).parent.rglob("*.py"))
    return f"{incubator.__version__} ({new_hash(''.join(sorted(texts)).encode()).hexdigest()[:8]})"


def hash_of(file: IO[bytes], size: int | None = None) -> "Hash":
    """Of the rest of a file, or of its next `size` bytes."""
    running, left = new_hash(), 2**63 if size is None else size
    while piece := file.read(min(left, _PIECE_BYTES)):
        running.update(piece)
        left -= len(piece)
    return running


class Snapshot:
    """A file as it is now. Its content is digested only when that is needed."""

    def __init__(self, path: Path) -> None:
        self.path, self._status = path, _status(path)

    @cached_property
    def digest(self) -> str | None:
        """It is empty if the file cannot be read, and None if it has changed since."""
        digest = ""
        with suppress(OSError):
            if self.path.is_file():  # To open a pipe is to wait.
                with self.path.open("rb") as file:
                    digest = hash_of(file).hexdigest()
        return digest if _status(self.path) == self._status else None


def _status(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


class Made(NamedTuple):
    """A file that the job wrote. One that `grows` may have more after its first `size` bytes."""

    path: Path
    size: int
    digest: str
    grows: bool = False

    def is_intact(self) -> bool:
        with suppress(OSError), self.path.open("rb") as file:
            digest = hash_of(file, self.size).hexdigest()
            return digest == self.digest and (self.grows or not file.read(1))
        return False


def _paths_in(value: object) -> set[Path]:
    if isinstance(value, dict):
        value = [*value.values()]
    if isinstance(value, list) and not (value and isinstance(value[0], float)):  # A chart's points.
        return {path for each in value for path in _paths_in(each)}
    return {value} if isinstance(value, Path) else set()


class Checkpoint:
    """That of one job. With no `path` it is never written, and the files that it keeps stay."""

    def __init__(self, beside: Path | None, settings: object, reads: Sequence[Path]) -> None:
        self.path = None
        if beside:
            self._settings = ascii((incubator.__version__, settings))
            self._stem = f"{beside.name}.{zlib.crc32(self._settings.encode()):08x}"
            self._folder = Path(os.path.realpath(beside.parent))
            self._inputs = [*map(Snapshot, reads)]
            self.path = self._numbered(1)
        self.parts: dict[str, Any] = {}
        self.is_finished = self.exists = False
        self._made: list[Made] = []
        self._spent: set[Path] = set()  # Files that the next checkpoint will not need.

    def load(self, accepts: Callable[[dict[str, Any]], bool]) -> None:
        """Take up this job's checkpoint, if it has one whose `parts` it `accepts`."""
        free: list[Path] = []
        for path in map(self._numbered, count(1)) if self.path else ():
            if not (content := _read(path)):
                if os.path.lexists(path):
                    warn("this checkpoint is damaged, so the job starts afresh", Place(path.name))
                    with files.reporting("remove", path):
                        path.unlink()
                free.append(path)
                if len(free) > _LONGEST_GAP:
                    self.path = free[0]
                    return
            elif job := self._job_digest():
                self.is_finished = content["finished"] == job
                if self.is_finished or (content["job"] == job and accepts(content["parts"])):
                    self.path, self.exists, self.parts = path, True, content["parts"]
                    self._made = [Made(*each) for each in content["made"]]
                    self._remove({each.path for each in self._made} - _paths_in(self.parts))
                    return

    def may_be_in(self, path: Path) -> bool:
        """Whether a checkpoint of that name is from a job with these settings."""
        return bool(self.path) and path.name.startswith(self._numbered(1).stem)

    def keep(self, path: Path, chunks: Iterable[bytes], *, grows: bool = False) -> None:
        """Write a file that is needed only until the job ends."""

        def enter(file: IO[bytes]) -> None:
            digest = hash_of(file).hexdigest()
            self._made.append(Made(path, file.tell(), digest, grows))
            self._write()

        files.save(path, chunks, enter)

    def grew(self, path: Path, size: int, digest: str) -> None:
        """A kept file now starts with these bytes, which must outlast a loss of power."""
        with suppress(OSError), path.open("r+b") as file:
            os.fsync(file.fileno())
        self.give_away(path)
        self._made.append(Made(path, size, digest, grows=True))

    def holds(self, path: Path) -> bool:
        """Whether a file is still as this job kept it."""
        return any(each.is_intact() for each in reversed(self._made) if each.path == path)

    def retire(self, *paths: Path) -> None:
        """Remove files that were kept, but not before the next checkpoint has been saved."""
        self._spent.update(paths)

    def give_away(self, path: Path) -> None:
        """Leave a file that was kept to the user."""
        self._made = [each for each in self._made if each.path != path]

    def save(self, parts: dict[str, Any]) -> None:
        """With no parts there is no work to go on from, and so nothing to write."""
        if parts:
            self.parts = parts
            self._write()
        self._remove(self._spent)

    def replace_input(self, path: Path, chunks: Iterable[bytes]) -> None:
        """A job's last write. If it is killed after that, it must not take its result for input."""

        def announce(file: IO[bytes]) -> None:
            interrupts.poll()
            if self.exists:
                self._write(self._job_digest({files.identity(path): hash_of(file).hexdigest()}))

        if self.exists:
            self._job_digest()  # Of the input, while that is still there.
        files.save(path, chunks, announce)

    def abandon(self) -> None:
        """Remove the checkpoint alone, and write no more."""
        if self.path and self.exists:
            with files.reporting("remove", self.path):
                self.path.unlink(missing_ok=True)
        self.path, self.exists = None, False

    def remove(self) -> None:
        """With every file that it accounts for, unless that has been changed."""
        self._remove({each.path for each in self._made})
        self.abandon()

    def _remove(self, paths: set[Path]) -> None:
        for path in [*paths]:
            if self.holds(path):
                with files.reporting("remove", path):
                    path.unlink()
            self.give_away(path)
            self._spent.discard(path)

    def _numbered(self, number: int) -> Path:
        return atomic.named(self._folder, self._stem, f"-{number}" * (number > 1) + ".checkpoint")

    def _job_digest(self, replaced: dict[str, str] | None = None) -> str | None:
        """It is None if an input changed while the job ran, for then no command is this job."""
        digests = [each.digest for each in self._inputs]
        if None in digests:
            return None
        if replaced:
            pairs = zip(self._inputs, digests, strict=True)
            digests = [replaced.get(files.identity(each.path), own) for each, own in pairs]
        return digest_of((release(), self._settings, digests))

    def _write(self, finished: str | None = None) -> None:
        import json

        if self.path and not (job := self._job_digest()):
            warn("an input has changed since it was read, so this job keeps no checkpoint")
            self.abandon()
        if self.path:
            content = {"job": job, "parts": self.parts, "made": self._made, "finished": finished}
            data = json.dumps(content, default=self._encoded).encode()
            files.save(self.path, [new_hash(data).hexdigest().encode(), b"\n", data])
            self.exists = True

    def _encoded(self, path: Path) -> dict[str, str]:
        text = str(Path(os.path.realpath(path.parent), path.name))
        with suppress(ValueError):  # On Windows it may be on another drive.
            text = os.path.relpath(text, self._folder)
        return {"path": text}


def _read(path: Path) -> dict[str, Any] | None:
    """None if it is missing or damaged."""
    if not os.path.lexists(path):
        return None
    import json

    def decoded(value: dict[str, Any]) -> object:
        if value.keys() != {"path"}:
            return value
        found, here = Path(os.path.normpath(path.parent / value["path"])), Path.cwd()
        return found.relative_to(here) if found.is_relative_to(here) else found

    with files.reporting("read", path):
        seal, _, data = path.read_bytes().partition(b"\n")
    if seal != new_hash(data).hexdigest().encode():
        return None
    content: dict[str, Any] = json.loads(data, object_hook=decoded)
    return content


def written_by_stopped_jobs(beside: Path) -> Iterator[tuple[Path, set[str]]]:
    """Each checkpoint that is named after this output, and the identities of its job's files."""
    with suppress(OSError, FileError):
        for path in Path(os.path.realpath(beside.parent)).glob("*.checkpoint"):
            if path.name.startswith(beside.name[:_SURE_LETTERS]) and (content := _read(path)):
                yield path, {*map(files.identity, _paths_in(content))}
