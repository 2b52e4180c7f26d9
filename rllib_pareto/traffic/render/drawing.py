"""Where things are on the map, for replays and animations."""

from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.files.formats import Boundary, Intersection
from rllib_pareto.traffic.network import geometry
from rllib_pareto.traffic.network.roads import RoadNetwork


class Frame(NamedTuple):
    """The running vehicles and the lights at one moment."""

    time: float
    vehicles: np.ndarray  # (n,): numbers that identify the vehicles throughout an episode
    poses: np.ndarray  # (n, 3): x and y of the front, and the heading in radians anticlockwise from +x
    sizes: np.ndarray  # (n, 2): length and width
    speeds: np.ndarray  # (n,)
    green: np.ndarray  # (lanes,): whether every link that leaves the lane is green


class _Ruler:
    """All tracks laid end to end, so that one search places every vehicle."""

    def __init__(self, network: RoadNetwork) -> None:
        self.points = np.array(list(chain(*network.lines)), complex)
        self.bounds = np.array([0, *accumulate(map(len, network.lines))])
        self.marks = np.concatenate([[0.0], np.abs(np.diff(self.points)).cumsum()])
        # A SUMO lane need not be as long as it is drawn.
        drawn, lengths = np.array(list(map(geometry.length, network.lines))), network.tracks["length"]
        self.stretch = np.divide(drawn, lengths, out=np.ones(len(drawn)), where=lengths > 0)

    def poses(self, tracks: np.ndarray, positions: np.ndarray) -> np.ndarray:
        first, last = self.bounds[tracks], self.bounds[tracks + 1] - 1
        along = self.marks[first] + positions * self.stretch[tracks]
        start = np.clip(np.searchsorted(self.marks, along) - 1, first, last - 1)
        heading = np.angle(self.points[start + 1] - self.points[start])
        front = self.points[start] + (along - self.marks[start]) * np.exp(1j * heading)
        return np.column_stack([front.real, front.imag, heading])


_ruler = lru_cache(maxsize=4)(_Ruler)


def frame(simulation: Simulation) -> Frame:
    vehicles = simulation.vehicles()
    poses = _ruler(simulation.network).poses(vehicles.tracks, vehicles.positions)
    return Frame(
        simulation.time, vehicles.numbers, poses, vehicles.sizes, vehicles.speeds, simulation.green_lanes()
    )


def pairs(line: geometry.Polyline) -> list[list[float]]:
    return [[point.real, point.imag] for point in line]


def outline(network: RoadNetwork, node: Boundary) -> geometry.Polyline:
    """The paved area of an intersection: a convex polygon around the mouths of its roads."""
    from scipy.spatial import ConvexHull  # slow to import, and only drawing needs it

    centre, width = complex(node.point.x, node.point.y), node.width if isinstance(node, Intersection) else 0.0
    corners = [centre, *network.outlines.get(node.id, ())]
    for road in (network.roads[name] for name in node.roads if node.id not in network.outlines):
        line, arrives = geometry.polyline(road.points), road.end_intersection == node.id
        direction = geometry.unit(line[-1] - line[-2] if arrives else line[1] - line[0])
        road_width = sum(lane.width for lane in road.lanes)
        for distance in (width, width + max(5, min(width, road_width) / 2)):
            left_edge = centre + direction * (-distance if arrives else distance)
            corners += [left_edge, left_edge + direction * -1j * road_width]
    if len(corners) < 3:
        return corners
    # Joggling the input lets the hull of a flat shape, such as a road of no width, exist.
    return [corners[index] for index in ConvexHull(pairs(corners), qhull_options="QJ").vertices]


def network_geometry(network: RoadNetwork) -> dict[str, Any]:
    """The map as plain lists. Lanes are in the order of `Frame.green`, and end at their stop lines."""
    widths = [lane.width for road in network.roads.values() for lane in road.lanes]
    lanes = [
        {
            "id": name,
            "points": pairs(line),
            "width": width,
            "signalised": network.is_signalised(road.end_intersection),
        }
        for name, line, width, road in zip(
            network.lane_ids, network.lines, widths, network.lane_roads, strict=False
        )
    ]
    intersections = [
        {"id": node.id, "point": [node.point.x, node.point.y], "outline": pairs(outline(network, node))}
        for node in network.intersections
    ]
    return {"lanes": lanes, "intersections": intersections}
