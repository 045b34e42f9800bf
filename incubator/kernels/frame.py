"""The part of a kernel that is the same for every rule: its arguments, and its loop over rows."""

from typing import Any

from llvmlite import ir

from incubator.native import machine

WORD, NODE = ir.IntType(64), ir.IntType(32)


class Frame:
    """`emit` adds to the body of the loop, and `setup` to what runs once before it."""

    def __init__(self, plane_stride: int) -> None:
        self._plane_stride = plane_stride
        self._module = ir.Module()
        arguments = [WORD.as_pointer(), WORD.as_pointer(), WORD, NODE.as_pointer()]
        kernel = ir.Function(self._module, ir.FunctionType(ir.VoidType(), arguments), machine.ENTRY)
        kernel.attributes.add("nounwind")
        self._source, self._target, self._rows, self.lookup = kernel.args
        self.setup = ir.IRBuilder(kernel.append_basic_block("setup"))
        self.emit = ir.IRBuilder(kernel.append_basic_block("loop"))
        self._row = self.emit.phi(WORD)

    def load(self, kind: Any, plane: int, dy: int) -> Any:
        return self.emit.load(self._address(self._source, kind, plane, dy), align=8)

    def store(self, value: Any, plane: int) -> None:
        self.emit.store(value, self._address(self._target, value.type, plane, 0), align=8)

    def finish(self, rows_at_a_time: int) -> str:
        """Close the loop, and give the kernel's IR."""
        emit, loop = self.emit, self._row.parent
        self.setup.branch(loop)
        next_row = emit.add(self._row, WORD(rows_at_a_time))
        self._row.add_incoming(WORD(0), self.setup.block)
        self._row.add_incoming(next_row, emit.block)
        done = emit.append_basic_block("done")
        emit.cbranch(emit.icmp_signed("<", next_row, self._rows), loop, done)
        ir.IRBuilder(done).ret_void()
        return str(self._module)

    def _address(self, column: Any, kind: Any, plane: int, dy: int) -> Any:
        index = self.emit.add(self._row, WORD(plane * self._plane_stride + dy))
        return self.emit.bitcast(self.emit.gep(column, [index]), kind.as_pointer())
