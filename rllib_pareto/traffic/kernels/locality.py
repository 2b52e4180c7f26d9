"""Keeping large networks fast once their cars no longer fit in the processor's cache.

Cars are visited lane by lane, so that tracks are read in order and each leader has just been seen. The cars'
own records are then scattered, so each is fetched a few turns early.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from rllib_pareto.traffic.kernels.compiler import inlined
from rllib_pareto.traffic.kernels.records import Record, World

REORDER_STEPS = 32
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
def running_car(world: World, slot: int) -> int:
    """`world.running[slot]`, in a loop over the slots."""
    if slot + _LOOKAHEAD < world.status[0].running:
        _prefetch(world.cars[world.running[slot + _LOOKAHEAD]])
    return world.running[slot]


@inlined
def _list_cars(world: World, track: Record, slot: int) -> int:
    index = track.head
    while index >= 0:
        world.running[slot] = index
        index, slot = world.cars[index].behind, slot + 1
    return slot


@inlined
def order_by_lane(world: World) -> None:
    slot = 0
    for index in range(len(world.tracks) - len(world.lane_links)):
        lane = world.tracks[index]
        for link in range(lane.first_link, lane.end_link if lane.on_links else 0):
            slot = _list_cars(world, world.tracks[world.lane_links[link]], slot)
        slot = _list_cars(world, lane, slot)
