"""How SUMO's lanes and signals correspond to a network's tracks."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.engines.sumo.mirroring import PLACE
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.sumo.net_file import Connection, SumoLane
from rllib_pareto.traffic.sumo.network import SumoNetwork
from rllib_pareto.traffic.sumo.programs import Program


class Light(NamedTuple):
    number: int  # in the network
    program: Program
    links: list[list[int]]  # the tracks of each signal; a crossing has none


class Wiring(NamedTuple):
    lane_ids: list[str]  # SUMO's, those inside the junctions too
    places: np.ndarray  # a PLACE for each
    entries: dict[tuple[str, ...], int]  # by the first roads of a route: the lane where its vehicles wait
    lights: list[Light]


def wire(
    network: RoadNetwork,
    lanes: Sequence[SumoLane],
    connections: Sequence[Connection],
    programs: dict[int, Program],
) -> Wiring:
    """`lanes` and `connections` are in the order of the network's tracks, and `programs` by its lights."""
    lane_ids, places = [], []
    for track, parts in enumerate([*([lane] for lane in lanes), *(each.via for each in connections)]):
        start = 0.0
        for part in parts:
            scale = network.tracks["length"][track] / sum(each.length for each in parts)
            lane_ids.append(part.id)
            places.append((start, scale, track))
            start += scale * part.length
    # Lanes are counted from the left, so the rightmost that cars may use comes last and stays.
    order = sorted(range(len(lanes)), key=lambda lane: lanes[lane].takes_cars)
    entries: dict[tuple[str, ...], int] = {(lanes[lane].edge,): lane for lane in order}
    starts = network.tracks["lane"][network.lane_count :].tolist()
    for lane, each in sorted(
        zip(starts, connections, strict=True), key=lambda pair: (pair[1].lane.takes_cars, pair[0])
    ):
        entries[each.lane.edge, each.end_lane.edge] = lane
    links = defaultdict(list)
    for track, each in enumerate(connections, len(lanes)):
        links[each.light, each.signal].append(track)
    lights = [
        Light(number, program, [links[program.name, signal] for signal in range(len(program.for_vehicles))])
        for number, program in programs.items()
    ]
    return Wiring(lane_ids, np.array(places, PLACE), entries, lights)


@lru_cache(maxsize=4)
def own_wiring(network: SumoNetwork) -> Wiring:
    programs = {network.light_index[name]: program for name, program in network.programs.items()}
    return wire(network, network.sumo_lanes, network.connections, programs)
