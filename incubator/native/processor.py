"""The processor at hand: what to compile for, and loading object code into this process.

LLVM describes the processor, assembles IR and can load any code. Importing it takes longer than a
small job, so on x86-64 Linux the loader at the end of this file takes its place.
"""

import ctypes
import errno
import mmap
import os
import platform
import struct
import sys
import threading
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from incubator import forks
from incubator.errors import EngineError
from incubator.memory import uncounted

ENTRY = "incubator_entry"
"""The one symbol that each piece of object code exports."""

OTHER_TYPES, FAILED = -(2**63), -(2**63) + 1
"""What a driver's entry returns for arguments that it was not made for, and for a bad index."""


class Target(NamedTuple):
    """A processor in LLVM's terms. `lanes` is the number of 64-bit words in a vector."""

    triple: str
    cpu: str
    features: str
    simd: str
    lanes: int

    @property
    def has_ternary_gates(self) -> bool:
        return self.simd == "avx512"


class _Extension(NamedTuple):
    feature: str
    lanes: int
    plainest_cpu: str
    others: frozenset[str] = frozenset()  # What else LLVM may use on that processor.

    def missing_from(self, features: set[str]) -> list[str]:
        return sorted({self.feature, *self.others} - features - {""})


_X86_64_V2 = frozenset({"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"})
_X86_64_V3 = _X86_64_V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_X86_64_V4 = _X86_64_V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512vl"}
_IN_LLVM = {  # The features that Linux has other names for.
    "abm": "lzcnt",
    "bmi1": "bmi",
    "lahf_lm": "sahf",
    "pni": "sse3",
    "sse4_1": "sse4.1",
    "sse4_2": "sse4.2",
}
_CPU_INFO = Path("/proc/cpuinfo")

_EXTENSIONS = {  # Widest first.
    "avx512": _Extension("avx512f", 8, "x86-64-v4", _X86_64_V4),
    "avx2": _Extension("avx2", 4, "x86-64-v3", _X86_64_V3),
    "sse2": _Extension("sse2", 2, "x86-64"),
    "neon": _Extension("neon", 2, "generic"),
    "none": _Extension("", 1, "generic"),
}
WIDEST_LANES = max(extension.lanes for extension in _EXTENSIONS.values())

llvm_lock = threading.RLock()
"""Held while our LLVM objects are in use, since they are not made for threads."""

_loaded: list[Any] = []  # Code lives only as long as the LLVM engine that holds it.


@cache
def llvm() -> Any:
    """llvmlite's binding, imported on first use so that `--help` does not wait for it."""
    with uncounted():
        from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


@cache
def target() -> Target:
    """This processor, or a plainer one if `INCUBATOR_SIMD` names a narrower vector extension."""
    triple = llvm().get_process_triple()
    try:
        features = llvm().get_host_cpu_features()
    except RuntimeError:  # LLVM cannot list them on some systems.
        features = llvm().FeatureMap()
    present = {name for name, on in features.items() if on} | {""}
    if triple.startswith(("aarch64", "arm64")):
        present.add("neon")

    simd = os.environ.get("INCUBATOR_SIMD", "").lower()
    if not simd:
        widest = next(name for name, each in _EXTENSIONS.items() if each.feature in present)
        cpu = llvm().get_host_cpu_name()
        return Target(triple, cpu, features.flatten(), widest, _EXTENSIONS[widest].lanes)
    available = [name for name, each in _EXTENSIONS.items() if not each.missing_from(present)]
    if simd not in available:
        missing = _EXTENSIONS[simd].missing_from(present) if simd in _EXTENSIONS else []
        needs = f", which needs {', '.join(missing)}" if missing else ""
        raise EngineError(
            f"INCUBATOR_SIMD is {simd!r}{needs}; this processor has {', '.join(available)}"
        )
    return Target(triple, _EXTENSIONS[simd].plainest_cpu, "", simd, _EXTENSIONS[simd].lanes)


@cache
def identity() -> object:
    """What object code depends on besides its source. Each numba release has its own llvmlite.

    Linux describes the processor far sooner than LLVM can be loaded to do it.
    """
    import llvmlite

    described = []
    with suppress(OSError), _CPU_INFO.open() as lines:
        first_core = takewhile(str.strip, lines)
        described = [line for line in first_core if line.startswith(("model", "flags"))]
    words = [word for line in described if line.startswith("flags") for word in line.split()]
    flags = {_IN_LLVM.get(word, word) for word in words}
    simd = os.environ.get("INCUBATOR_SIMD", "").lower()
    processor: object
    if not flags:
        processor = target()
    elif simd in _EXTENSIONS and not _EXTENSIONS[simd].missing_from(flags):
        processor = simd  # The same code suits any processor that has this.
    else:
        processor = described, simd
    # Under an emulator, Linux describes the host's processor.
    architecture = sys.platform, platform.machine(), sys.maxsize
    return llvmlite.__version__, architecture, processor


def target_machine(processor: Target) -> Any:
    family = llvm().Target.from_triple(processor.triple)
    # These are the relocation models that numba's own JIT uses.
    reloc = {"x86": "static", "ppc": "pic"}.get(family.name[:3], "default")
    return family.create_target_machine(
        processor.cpu, processor.features, opt=3, reloc=reloc, codemodel="jitdefault", jit=True
    )


def assemble(ir_text: str) -> bytes:
    """Object code for this processor, from IR that needs no optimising."""
    with forks.postponed(), llvm_lock:
        module = llvm().parse_assembly(ir_text)
        module.triple = target().triple
        return bytes(target_machine(target()).emit_object(module))


def load(code: bytes) -> int:
    """Link object code into this process for good, and give the address of its entry."""
    return load_elf(code, ENTRY) or load_with_llvm(code)


def require_executable_memory() -> None:
    """LLVM ignores the system's refusal when it loads code, and calling that code would crash."""
    try:
        with uncounted():
            llvm().check_jit_execution()
    except OSError as refusal:
        if refusal.errno == errno.ENOMEM:
            raise MemoryError from None
        raise EngineError(
            "this system denies executable memory, which Incubator needs for the code that it "
            "compiles; allow it, as with MemoryDenyWriteExecute=no in systemd or execmem in SELinux"
        ) from None


def load_with_llvm(code: bytes) -> int:
    require_executable_memory()
    with uncounted(), llvm_lock:
        engine = llvm().create_mcjit_compiler(llvm().parse_assembly(""), target_machine(target()))
        engine.add_object_file(llvm().ObjectFileRef.from_data(code))
        engine.finalize_object()
        _loaded.append(engine)
        address: int = engine.get_function_address(ENTRY)
    if not address:
        raise EngineError("compiled code cannot be loaded on this system")
    return address


# Loading object code on x86-64 Linux without LLVM, whose import takes longer than a small job.
#
# The code that we make needs little: its sections are laid end to end, and each relocation is a
# 64-bit address, of a section or of a C function such as memset. Anything else is left to LLVM.

_IDENTITY = b"\x7fELF\x02\x01"  # 64 bits, little-endian.
_X86_64, _ABSOLUTE_64 = 62, 1
_PROGRAM, _SYMBOLS, _RELOCATIONS = 1, 2, 4  # Kinds of section.
_WRITTEN, _LOADED = 1, 2  # A section's flags.
_UNDEFINED = 0

_mapped: list[mmap.mmap] = []  # Code lives only as long as its memory.


class _ElfSection(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int  # The section that holds its symbols, or their names.
    target: int  # The section that its relocations apply to.
    alignment: int


def load_elf(code: bytes, entry: str) -> int | None:
    """The address of `entry` in a runnable copy of the code, if this loader can make one."""
    if sys.platform != "linux" or not code.startswith(_IDENTITY) or code[18] != _X86_64:
        return None
    table, count = struct.unpack_from("<40xQ12xH", code)
    headers = struct.iter_unpack("<4xIQ8xQQIIQ8x", code[table : table + 64 * count])
    sections = [_ElfSection(*header) for header in headers]

    def contents(section: _ElfSection) -> bytes:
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
        return None  # The other loader says why.
    _mapped.append(memory)
    return found
