"""Visiting cars lane by lane, so that tracks are read in order and each leader has just been seen."""

from rllib_pareto.traffic.compiler import Record, inlined
from rllib_pareto.traffic.engines.world import World

REORDER_STEPS = 32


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
