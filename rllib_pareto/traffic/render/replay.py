"""CityFlow's replay files, which its web viewer plays."""

import json
from itertools import chain
from pathlib import Path
from typing import Any

from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.files.formats import Boundary, Intersection, Road
from rllib_pareto.traffic.network import geometry
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.render import drawing


def _node(network: RoadNetwork, node: Boundary) -> dict[str, Any]:
    width = {"width": node.width} if isinstance(node, Intersection) else {}
    outline = list(chain(*drawing.pairs(drawing.outline(network, node))))
    return {
        "id": node.id,
        "point": [node.point.x, node.point.y],
        "virtual": node.virtual,
        **width,
        "outline": outline,
    }


def _edge(road: Road) -> dict[str, Any]:
    return {
        "id": road.id,
        "from": road.start_intersection,
        "to": road.end_intersection,
        "points": drawing.pairs(geometry.polyline(road.points)),
        "nLane": len(road.lanes),
        "laneWidths": [lane.width for lane in road.lanes],
    }


def write_roadnet_log(network: RoadNetwork, path: Path) -> None:
    nodes = [_node(network, node) for node in network.nodes.values()]
    path.write_text(
        json.dumps({"static": {"nodes": nodes, "edges": list(map(_edge, network.roads.values()))}})
    )


def _vehicle_records(simulation: Simulation, frame: drawing.Frame) -> str:
    rows = zip(
        frame.poses.round(6).tolist(),
        simulation.vehicle_ids(frame.vehicles),
        frame.sizes.tolist(),
        strict=True,
    )
    return "".join(
        f"{x} {y} {heading} {name} 0 {length} {width}," for (x, y, heading), name, (length, width) in rows
    )


def _light_records(network: RoadNetwork, frame: drawing.Frame) -> str:
    letters, records = ["g" if green else "r" for green in frame.green.tolist()], []
    for name, lanes in network.road_lanes.items():
        if (node := network.roads[name].end_intersection) in network.light_index:
            has_no_signal = not network.is_signalised(node)
            records.append(f"{name} {' '.join('i' if has_no_signal else letters[lane] for lane in lanes)},")
    return "".join(records)


class ReplayWriter:
    """The replay text, a line a step. The file is opened for each line, so it is always complete."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        path.write_text("")

    def __call__(self, simulation: Simulation) -> None:
        frame = drawing.frame(simulation)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"{_vehicle_records(simulation, frame)};{_light_records(simulation.network, frame)}\n")
