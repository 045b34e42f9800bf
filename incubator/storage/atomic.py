"""One writer for a file at a time, and writes that a reader or a crash sees whole or not at all.

A file is replaced by renaming a scratch file over it. So its lock cannot be on the file itself, and
is on an empty one beside it. The system releases a lock when its process dies, however that
happens, and the next owner removes whatever the last one left.
"""

import errno
import os
import stat
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, TypeAlias

from incubator import forks

Inspector: TypeAlias = Callable[[BinaryIO], None]
"""It is shown a whole scratch file from its start, and may raise to keep the old file."""

_LONGEST_NAME = 255  # In bytes, on every common file system.
_LOCK, _OWN_SCRATCH, _SCRATCH = ".incubator-lock", ".incubator-tmp", ".incubator-{}.tmp"
_ABANDONED_SECONDS = 3600  # A scratch file is written without a pause.
_OPEN_FILES = Path("/proc/self/fd")

_owners: dict[Path, int] = {}  # The thread that owns each file, by the name of its scratch file.
_locks: dict[Path, int] = {}  # The descriptor of each lock that this process holds.


def named(folder: Path, stem: str, ending: str) -> Path:
    """A stem that is too long is cut, and gets a checksum so that it stays distinct."""
    data, room = os.fsencode(stem), _LONGEST_NAME - len(os.fsencode(ending))
    if len(data) > room:
        stem = f"{data[: room - 9].decode(errors='ignore')}~{zlib.crc32(data):08x}"
    return folder / (stem + ending)


def _hidden(path: Path, ending: str) -> Path:
    return named(path.parent, f".{path.name}", ending)


def may_be_owned(path: Path) -> bool:
    return os.path.lexists(_hidden(path, _LOCK))


@contextmanager
def owning(path: Path) -> Iterator[None]:
    """Be the only writer of the file at this real path. `BlockingIOError` means that another is."""
    lock, scratch = _hidden(path, _LOCK), _hidden(path, _OWN_SCRATCH)
    process = os.getpid()
    with forks.postponed():
        _locks[lock] = _locked(lock)
    try:
        _owners[scratch] = threading.get_ident()
        scratch.unlink(missing_ok=True)
        yield
    finally:
        if os.getpid() == process:
            with forks.postponed():
                del _owners[scratch]
                _unlock(lock, _locks.pop(lock))


@forks.in_child
def _disown() -> None:
    """A child's copy of a descriptor would keep the lock after its owner had died."""
    _owners.clear()
    while _locks:
        os.close(_locks.popitem()[1])


if sys.platform == "win32":
    import msvcrt

    def _locked(lock: Path) -> int:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            os.close(descriptor)
            raise BlockingIOError from None
        return descriptor

    def _unlock(lock: Path, descriptor: int) -> None:
        os.close(descriptor)
        with suppress(OSError):  # The next owner has it open.
            lock.unlink()

else:
    import fcntl

    def _locked(lock: Path) -> int:
        while True:
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:  # Some clusters' file systems have no locks.
                if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                    os.close(descriptor)
                    raise
            with suppress(FileNotFoundError):  # The last owner may have just removed it.
                if os.path.samestat(os.fstat(descriptor), lock.stat()):
                    return descriptor
            os.close(descriptor)

    def _unlock(lock: Path, descriptor: int) -> None:
        with suppress(OSError):  # Its folder has gone.
            lock.unlink()
        os.close(descriptor)


@contextmanager
def replacing(path: Path, inspect: Inspector | None = None) -> Iterator[BinaryIO]:
    """Open a scratch file beside `path`, which takes its place if the block ends well."""
    nameless = _nameless_file(path.parent)
    scratch = _own_scratch(path.parent)
    if not scratch:
        scratch = path.with_name(_SCRATCH.format(os.urandom(8).hex()))
        if not nameless:
            _remove_abandoned(path.parent)
    try:
        with nameless or scratch.open("x+b") as file:
            place = _OPEN_FILES / str(file.fileno()) if nameless else scratch
            with suppress(OSError):  # The file is new, or its file system has no modes.
                place.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
            if inspect:
                file.seek(0)
                inspect(file)
            if nameless:  # Python follows the link only when it is given some folder.
                os.link(place, scratch, src_dir_fd=file.fileno())
        _put_in_place(scratch, path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def _put_in_place(scratch: Path, path: Path) -> None:
    """Some files can be written but not replaced: a mount point, as from `docker -v`; another
    user's in /tmp; and on Windows, one that another program has open.

    Such a file is overwritten. Until that is done, the new content has an ordinary name beside it.
    """
    try:
        scratch.replace(path)
        return
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.EXDEV, errno.EPERM, errno.EACCES):
            raise
    import shutil

    with path.open("r+b") as old:
        whole = scratch.rename(named(path.parent, path.stem, f".{os.getpid()}{path.suffix[:20]}"))
        try:
            with whole.open("rb") as new:
                shutil.copyfileobj(new, old)
            old.truncate()
            old.flush()
            os.fsync(old.fileno())
        except OSError as error:
            raise OSError(error.errno, f"{error.strerror}; the result is in {whole}") from error
    whole.unlink()


def _own_scratch(folder: Path) -> Path | None:
    """A free name that belongs to a file which this thread owns, so the next owner clears it."""
    for name, thread in reversed([*_owners.items()]):
        if (thread, name.parent) == (threading.get_ident(), folder) and not os.path.lexists(name):
            return name
    return None


def _nameless_file(folder: Path) -> BinaryIO | None:
    """One that vanishes if the process is killed. Most of Linux's file systems have those."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return None


@cache
def _remove_abandoned(folder: Path) -> None:
    for scratch in folder.glob(_SCRATCH.format("[0-9a-f]" * 16)):
        with suppress(OSError):
            if scratch.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                scratch.unlink()
