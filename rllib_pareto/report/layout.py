"""The roads and junctions that the replays and timing diagrams are drawn on."""

import cmath
import math
from collections import Counter
from typing import Any

import msgspec

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.network.roads import Link, RoadNetwork

_COMPASS = ("E", "NE", "N", "NW", "W", "SW", "S", "SE")  # anticlockwise from +x
_TURNS = {"go_straight": "straight", "turn_left": "left", "turn_right": "right"}

Line = list[list[float]]


class Lane(msgspec.Struct):
    points: Line
    width: float
    signalised: bool


class Junction(msgspec.Struct):
    name: str
    centre: list[float]
    movements: list[str]


class Layout(msgspec.Struct):
    lanes: list[Lane]
    outlines: list[Line]
    junctions: list[Junction]  # those that a controller runs


def _movements(network: RoadNetwork, light: int) -> list[Link]:
    """One link for each movement, since all its links show the same colour. They go by road and lane."""
    links = {link.movement: link for link in network.links[light]}
    return sorted(links.values(), key=lambda link: link.lane)


def movement_tracks(task: SignalControl) -> list[int]:
    """A track for each movement of each junction, in the order of `Layout.junctions`."""
    return [link.track for junction in task.junctions for link in _movements(task.network, junction.light)]


def _movement_names(network: RoadNetwork, light: int) -> list[str]:
    """Such as "from N, left". The roads are named too where that fits several."""
    names, roads = [], []
    for link in _movements(network, light):
        movement = network.intersections[light].road_links[link.movement]
        *_, before, stop_line = network.lines[link.lane]
        side = round(cmath.phase(before - stop_line) / math.tau * len(_COMPASS)) % len(_COMPASS)
        names.append(f"from {_COMPASS[side]}, {_TURNS[movement.type]}")
        roads.append(f"{movement.start_road} to {movement.end_road}")
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}: {road}" for name, road in zip(names, roads, strict=True)]


def _rounded(line: Any) -> Line:
    return [[round(x, 1), round(y, 1)] for x, y in line]


def layout_of(task: SignalControl) -> Layout:
    geometry = task.geometry()
    nodes = geometry["intersections"]
    return Layout(
        [Lane(_rounded(lane["points"]), lane["width"], lane["signalised"]) for lane in geometry["lanes"]],
        [_rounded(node["outline"]) for node in nodes],
        [
            Junction(each.name, nodes[each.light]["point"], _movement_names(task.network, each.light))
            for each in task.junctions
        ],
    )
