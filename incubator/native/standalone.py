"""A driver as object code that runs without numba.

Left to itself, numba optimises every helper and makes machine code of it, then does so again in
each caller. Here it only writes IR, and LLVM optimises the whole once, in a third of the time.
This takes numba's internal interface, so the caller must be ready for it to fail.
"""

import inspect
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from incubator.native import machine
from incubator.native.intrinsics import unpacker
from incubator.native.linking import indexing_from_the_start, linked


def object_code(function: FunctionType, arguments: tuple[Any, ...]) -> bytes:
    """A driver for arguments like these. Its entry follows numba's calling convention."""
    body, unpack = _callable(function), unpacker(_type_of(arguments))

    def enter(block: Any) -> Any:
        return types.int64(body(*unpack(block)))

    with indexing_from_the_start(), machine.llvm_lock:
        entry = _translated(enter, (types.CPointer(types.int64),))
        entry.library.finalize()
        module = machine.llvm().parse_assembly(entry.library.get_llvm_str())
        target_machine = machine.target_machine(machine.target())
        _optimise(module, entry.fndesc.llvm_func_name, target_machine)
        for symbol in _symbols(module):
            if symbol.is_declaration and not symbol.name.startswith("llvm."):
                raise ImportError(f"{function.__name__} needs {symbol.name} from numba")
        return bytes(target_machine.emit_object(module))


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    """A numba library that links IR and does nothing else."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _translated(function: FunctionType, argument_types: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    # With no reference counts and no check for division by zero, nothing calls numba's runtime.
    flags.nrt, flags.error_model = False, "numpy"
    library = _Unoptimised(cpu_target.target_context.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context,
        cpu_target.target_context,
        linked(function, _callable),
        argument_types,
        return_type=None,
        flags=flags,
        locals={},
        library=library,
    )


@cache
def _callable(function: FunctionType) -> Any:
    """What stands for `function` in its callers: a plain call to its IR."""

    def typed(_typing: Any, *arguments: Any) -> Any:
        widened = (types.int64 if isinstance(a, types.Integer) else a for a in arguments)
        callee = _translated(function, tuple(map(types.unliteral, widened)))

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, values)

        return callee.signature, emit

    names = ["_typing", *inspect.signature(function).parameters]
    parameters = [
        inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names
    ]
    typed.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return intrinsic(typed)


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(field) for field in value], type(value))
    return types.none if value is None else types.int64


def _symbols(module: Any) -> list[Any]:
    return [*module.functions, *module.global_variables]


def _optimise(module: Any, entry: str, target_machine: Any) -> None:
    """Make all but the entry private, so that LLVM can inline it and drop what is unused."""
    for symbol in _symbols(module):
        if symbol.name == entry:
            symbol.name = machine.ENTRY
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    tuning = machine.llvm().create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = machine.llvm().create_pass_builder(target_machine, tuning)
    passes.getModulePassManager().run(module, passes)
