"""Loading object code on x86-64 Linux without LLVM, whose import takes longer than a small job.

The code that we make needs little: its sections are laid end to end, and each relocation is a
64-bit address, of a section or of a C function such as memset. Anything else is left to LLVM.
"""

import ctypes
import mmap
import struct
import sys
from typing import NamedTuple

_IDENTITY = b"\x7fELF\x02\x01"  # 64 bits, little-endian.
_X86_64, _ABSOLUTE_64 = 62, 1
_PROGRAM, _SYMBOLS, _RELOCATIONS = 1, 2, 4  # Kinds of section.
_WRITTEN, _LOADED = 1, 2  # A section's flags.
_UNDEFINED = 0

_mapped: list[mmap.mmap] = []  # Code lives only as long as its memory.


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int  # The section that holds its symbols, or their names.
    target: int  # The section that its relocations apply to.
    alignment: int


def load(code: bytes, entry: str) -> int | None:
    """The address of `entry` in a runnable copy of the code, if this module can make one."""
    if sys.platform != "linux" or not code.startswith(_IDENTITY) or code[18] != _X86_64:
        return None
    table, count = struct.unpack_from("<40xQ12xH", code)
    headers = struct.iter_unpack("<4xIQ8xQQIIQ8x", code[table : table + 64 * count])
    sections = [_Section(*header) for header in headers]

    def contents(section: _Section) -> bytes:
        return code[section.offset : section.offset + section.size]

    image, starts = bytearray(), {}
    for number, section in enumerate(sections):
        if section.flags & _WRITTEN:
            return None
        if section.kind == _PROGRAM and section.flags & _LOADED:
            image += bytes(-len(image) % max(section.alignment, 1))
            starts[number] = len(image)
            image += contents(section)
    memory = mmap.mmap(-1, len(image), flags=mmap.MAP_PRIVATE)
    base, library = ctypes.addressof(ctypes.c_char.from_buffer(memory)), ctypes.CDLL(None)

    symbols = next(section for section in sections if section.kind == _SYMBOLS)
    names, addresses, found = contents(sections[symbols.link]), [], None
    for start, home, value in struct.iter_unpack("<I2xHQ8x", contents(symbols)):
        name = names[start : names.index(0, start)].decode()
        is_foreign = home == _UNDEFINED and name and hasattr(library, name)
        foreign = ctypes.cast(library[name], ctypes.c_void_p).value if is_foreign else None
        addresses.append(base + starts[home] + value if home in starts else foreign)
        found = addresses[-1] if name == entry else found

    for section in sections:
        if section.kind == _RELOCATIONS and section.target in starts:
            for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", contents(section)):
                if kind != _ABSOLUTE_64 or (address := addresses[symbol]) is None:
                    return None
                struct.pack_into("<Q", image, starts[section.target] + offset, address + addend)
    memory.write(image)
    place = ctypes.c_void_p(base), ctypes.c_size_t(len(image))
    if library.mprotect(*place, mmap.PROT_READ | mmap.PROT_EXEC):
        return None
    _mapped.append(memory)
    return found
