"""Compiling takes time in proportion to the LLVM instructions made, and most only move values."""

from collections import Counter
from functools import reduce
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.datamodel import default_manager, models
from numba.core.lowering import Lower


class Lowering(Lower):
    """An argument that is never assigned to needs no slot, and no reference of its own.

    Numba would copy a tuple of arrays at each use, and count each array's references at each exit.
    """

    def pre_lower(self) -> None:
        super().pre_lower()
        assignments = [each for b in self.blocks.values() for each in b.find_insts(ir.Assign)]
        times = Counter(each.target.name for each in assignments)
        self._borrowed = {
            each.target.name: self.fnargs[each.value.index]
            for each in assignments
            if isinstance(each.value, ir.Arg)
            and not self.generator_info
            and times[each.target.name] == 1
            and self.typeof(each.target.name) == self.fndesc.argtypes[each.value.index]
        }

    def lower_inst(self, inst: Any) -> None:
        if not (isinstance(inst, ir.Assign) and inst.target.name in self._borrowed):
            super().lower_inst(inst)

    def loadvar(self, name: str) -> Any:
        return self._borrowed[name] if name in self._borrowed else super().loadvar(name)

    def delvar(self, name: str) -> None:
        if name not in self._borrowed:
            super().delvar(name)

    def lower_getitem(self, result: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        """An unchecked `array[i]` that gives an array, in a fifth of Numba's instructions."""
        kind, builder = self.typeof(value.name), self.builder
        is_view = isinstance(kind, types.Array) and isinstance(result, types.Array)
        plain = is_view and kind.layout == "C" and result == kind.copy(ndim=kind.ndim - 1)
        is_number = isinstance(self.typeof(index.name), types.Integer)
        if self.context.enable_boundscheck or not (plain and is_number):
            return super().lower_getitem(result, expr, value, index, signature)
        array, row = self.loadvar(value.name), self._cast_var(index, types.intp)
        meminfo, parent, _, itemsize, data = (builder.extract_value(array, i) for i in range(5))
        shape, strides = (
            [builder.extract_value(array, [field, axis]) for axis in range(kind.ndim)]
            for field in (5, 6)
        )
        if self.typeof(index.name).signed:
            row = builder.select(cgutils.is_neg_int(builder, row), builder.add(row, shape[0]), row)
        size = reduce(builder.mul, shape[1:])
        fields = meminfo, parent.type(None), size, itemsize
        view = cgutils.make_anonymous_struct(
            builder,
            [
                *fields,
                builder.gep(data, [builder.mul(row, size)]),
                *(cgutils.pack_array(builder, axes[1:]) for axes in (shape, strides)),
            ],
        )
        self.incref(result, view)
        return view


class _Received(llvm.LoadInstr):
    """A tuple that was passed by its address, where it stays unchanged during the call."""


def _address(builder: Any, value: Any) -> Any:
    """Of a tuple that was received, or that is a field of one. Otherwise None."""
    if isinstance(value, _Received):
        return value.operands[0]
    if isinstance(value, llvm.ExtractValue) and (outer := _address(builder, value.aggregate)):
        return cgutils.gep_inbounds(builder, outer, 0, *value.indices)
    return None


class _ByAddress:
    """Numba would pass each field of each array as an argument: over a hundred to a stage."""

    get_value_type: Any

    def get_argument_type(self) -> Any:
        return self.get_value_type().as_pointer()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return _address(builder, value) or cgutils.alloca_once_value(builder, value)

    def from_argument(self, builder: Any, address: Any) -> Any:
        received = _Received(builder.block, address)
        builder._insert(received)
        return received


def _pass_by_address(kind: type, usual: type) -> None:
    """Only this package's tuples, so that nobody else's compiled code changes."""
    ours = type(usual.__name__, (_ByAddress, usual), {})

    def model(manager: Any, named: Any) -> Any:
        is_ours = named.instance_class.__module__.startswith("isac_gym.")
        return (ours if is_ours else usual)(manager, named)

    default_manager.register(kind, model)


_pass_by_address(types.NamedTuple, models.TupleModel)
_pass_by_address(types.NamedUniTuple, models.UniTupleModel)
