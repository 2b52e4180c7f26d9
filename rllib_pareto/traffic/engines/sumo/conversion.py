"""A CityFlow scenario in SUMO's formats, so that the same task can be tried with SUMO's drivers.

SUMO refuses many characters in its ids, so roads and intersections go by their numbers there.
"""

import subprocess
import tempfile
from collections import defaultdict
from functools import lru_cache
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from rllib_pareto.traffic.engines.sumo.wiring import Wiring, wire
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.roads import Link, RoadNetwork
from rllib_pareto.traffic.sumo.inputs import NO_FILES, SumoInputs
from rllib_pareto.traffic.sumo.net_file import read_net
from rllib_pareto.traffic.sumo.process import package_folder
from rllib_pareto.traffic.sumo.programs import Program, Stage

_SUMO_CLASSES = ("bus", "coach", "truck", "trailer", "delivery", "taxi", "motorcycle")  # for their emissions


def _add(parent: Element, tag: str, attributes: dict[str, object]) -> Element:
    return SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})


def _edge_ids(network: RoadNetwork) -> dict[str, str]:
    return {name: f"road{index}" for index, name in enumerate(network.roads)}


def _lane_keys(network: RoadNetwork) -> list[tuple[str, int]]:
    """Each lane's edge and index in SUMO, which counts from the right."""
    edges = _edge_ids(network)
    return [(edges[name], lanes[-1] - lane) for name, lanes in network.road_lanes.items() for lane in lanes]


def _program(network: RoadNetwork, light: int) -> Program:
    """A signal for each link. It yields while a link of its own rank or above crosses or joins it."""
    links, rivals = network.links[light], defaultdict(set)
    for link in links:
        first, end = network.tracks[["first_conflict", "end_conflict"]][link.track].item()
        crossing = set(network.conflicts["other_link"][first:end].tolist())
        for other in links:
            meets = other.track in crossing or other.end_lane == link.end_lane
            if (
                meets
                and other.movement != link.movement
                and other.lane != link.lane
                and other.rank >= link.rank
            ):
                rivals[link].add(other.movement)

    def letter(link: Link, served: list[int]) -> str:
        return "r" if link.movement not in served else "G" if rivals[link].isdisjoint(served) else "g"

    phases = [
        Stage(max(phase.time, 1), "".join(letter(link, phase.available_road_links) for link in links))
        for phase in network.intersections[light].traffic_light.lightphases
    ]
    return Program(f"light{light}", phases, [True] * len(links))


def _plain_files(network: RoadNetwork, programs: dict[int, Program]) -> dict[str, Element]:
    """netconvert's inputs, by its options."""
    nodes, edges, connections, logics = map(Element, ("nodes", "edges", "connections", "tlLogics"))
    numbers, lanes = {name: index for index, name in enumerate(network.nodes)}, _lane_keys(network)
    for name, node in network.nodes.items():
        program = programs.get(network.light_index.get(name, -1))
        control = {"type": "traffic_light", "tl": program.name} if program else {"type": "priority"}
        _add(nodes, "node", {"id": numbers[name], "x": node.point.x, "y": node.point.y, **control})
    leading_on = {network.lane_roads[link.lane].id for link in chain(*network.links)}
    for name, edge_id in _edge_ids(network).items():
        road, own = network.roads[name], network.road_lanes[name]
        ends = {"from": numbers[road.start_intersection], "to": numbers[road.end_intersection]}
        shape = " ".join(f"{point.x},{point.y}" for point in road.points)
        length = network.tracks["length"][own].mean()
        edge = _add(
            edges, "edge", {"id": edge_id, **ends, "numLanes": len(own), "shape": shape, "length": length}
        )
        for lane in own:
            _add(edge, "lane", {"index": lanes[lane][1], "speed": network.tracks["speed_limit"][lane]})
        if name not in leading_on:
            _add(connections, "connection", {"from": edge_id})  # or netconvert would guess some
    for light, program in programs.items():
        logic = _add(logics, "tlLogic", {"id": program.name, "type": "static", "programID": 0, "offset": 0})
        for phase in program.phases:
            _add(logic, "phase", {"duration": phase.seconds, "state": phase.letters})
        for signal, link in enumerate(network.links[light]):
            way = dict(
                zip(
                    ("from", "fromLane", "to", "toLane"), lanes[link.lane] + lanes[link.end_lane], strict=True
                )
            )
            _add(connections, "connection", {**way, "length": max(network.tracks["length"][link.track], 0.1)})
            _add(logics, "connection", {**way, "tl": program.name, "linkIndex": signal})
    return {
        "node-files": nodes,
        "edge-files": edges,
        "connection-files": connections,
        "tllogic-files": logics,
    }


def _netconvert(name: str, files: dict[str, Element]) -> Document:
    with tempfile.TemporaryDirectory() as folder:
        for option, root in files.items():
            Path(folder, option).write_bytes(ElementTree.tostring(root))
        command = [
            str(package_folder("sumo") / "bin" / "netconvert"),
            *(f"--{each}={each}" for each in files),
        ]
        command += ["--output-file=net", "--xml-validation=never", "--no-warnings", "--no-turnarounds"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            raise ValueError(f'SUMO cannot build {name}. Use engine="builtin". {result.stderr.strip()[:500]}')
        return Document(name, Path(folder, "net").read_bytes())


@lru_cache(maxsize=4)
def converted_network(network: RoadNetwork) -> tuple[Document, Wiring]:
    programs = {light: _program(network, light) for light, links in enumerate(network.links) if links}
    document = _netconvert(network.name, _plain_files(network, programs))
    net = read_net(document, NO_FILES)
    lanes = [net.edges[edge].lanes[-1 - index] for edge, index in _lane_keys(network)]
    built = {(each.lane.id, each.end_lane.id): each for each in net.connections}
    connections = [built[lanes[link.lane].id, lanes[link.end_lane].id] for link in chain(*network.links)]
    return document, wire(network, lanes, connections, programs)


def _routes(
    network: RoadNetwork, demand: TravelDemand, trips: np.ndarray, interval: float, seed: int
) -> Element:
    """A vehicle's type is the number of its kind. Drivers keep the flow's limits, and do not dawdle."""
    root, edges, lanes = Element("routes"), _edge_ids(network), _lane_keys(network)
    for kind, each in enumerate(demand.vehicles):
        size = {"length": each.length, "width": max(each.width, 0.1), "minGap": each.min_gap}
        motion = {"maxSpeed": each.max_speed, "accel": each.max_pos_acc, "decel": each.max_neg_acc}
        driver = {"tau": max(each.headway_time, interval), "sigma": 0, "speedDev": 0}
        sumo_class = each.vehicle_class if each.vehicle_class in _SUMO_CLASSES else "passenger"
        _add(root, "vType", {"id": kind, "vClass": sumo_class, **size, **motion, **driver})
    # As in CityFlow, the seed picks among the first lanes that lead on.
    choices = trips["first_start"] + np.random.default_rng(seed % 2**32).integers(trips["start_count"])
    first_lanes = demand.paths[demand.starts[choices]].tolist()
    for (step, flow, number, kind), lane in zip(
        trips[["step", "flow", "number", "kind"]].tolist(), first_lanes, strict=True
    ):
        start = {"depart": round(step * interval, 3), "departLane": lanes[lane][1]}
        start |= {"departPos": 0, "departSpeed": 0}
        vehicle = _add(root, "vehicle", {"id": f"flow_{flow}_{number}", "type": kind, **start})
        roads = demand.roads[demand.flows[flow].route]
        _add(vehicle, "route", {"edges": " ".join(edges[road] for road in roads)})
    return root


def converted_inputs(
    network: RoadNetwork, demand: TravelDemand, trips: np.ndarray, interval: float, seed: int
) -> SumoInputs:
    routes = Document(demand.name, ElementTree.tostring(_routes(network, demand, trips, interval, seed)))
    options = ("step-length", str(interval)), ("collision.action", "none")  # CityFlow has no collisions
    return SumoInputs(converted_network(network)[0], routes, NO_FILES, options)
