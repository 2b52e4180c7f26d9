"""Keeping large networks fast once their cars no longer fit in the processor's cache.

The records of the running cars are scattered in memory, so each is fetched a few turns early.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from rllib_pareto.traffic.compiler import inlined
from rllib_pareto.traffic.engines.state import State

_LOOKAHEAD = 12
_CACHE_LINE = 64


@intrinsic
def _prefetch(typing_context: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        prototype = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], prototype)
        for_writing, keep_close, is_data = integer(1), integer(3), integer(1)
        for offset in (*range(0, record.size, _CACHE_LINE), record.size - 1):
            address = builder.gep(builder.bitcast(arguments[0], pointer), [integer(offset)])
            builder.call(hint, [address, for_writing, keep_close, is_data])
        return context.get_dummy_value()

    return numba.void(record), generate


@inlined
def running_car(state: State, slot: int) -> int:
    """`state.running[slot]`, in a loop over the slots."""
    if slot + _LOOKAHEAD < state.status[0].running:
        _prefetch(state.cars[state.running[slot + _LOOKAHEAD]])
    return state.running[slot]
