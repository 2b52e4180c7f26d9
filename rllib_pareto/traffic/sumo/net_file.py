"""The parts of a `.net.xml` that vehicles use."""

from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network.geometry import Polyline
from rllib_pareto.traffic.sumo.inputs import parse, roots, seconds_of
from rllib_pareto.traffic.sumo.programs import Stage

_USUAL_WIDTH = 3.2


class SumoLane(NamedTuple):
    id: str
    edge: str
    length: float
    speed_limit: float
    width: float
    line: Polyline
    takes_cars: bool


class Edge(NamedTuple):
    start: str
    end: str
    lanes: list[SumoLane]  # from the left, as in CityFlow


class Connection(NamedTuple):
    lane: SumoLane
    end_lane: SumoLane
    via: list[SumoLane]  # the lanes inside the junction
    direction: str
    light: str | None
    signal: int  # its place among the light's letters


class NetFile(NamedTuple):
    edges: dict[str, Edge]
    junctions: dict[str, Polyline]  # the centre, and then the outline
    connections: list[Connection]
    programs: dict[str, list[Stage]]  # the one that each light starts with


def _line(shape: str) -> Polyline:
    points = (complex(*map(float, point.split(",")[:2])) for point in shape.split())
    return [point for point, _ in groupby(points)]


def _lane(element: Element, edge: str) -> SumoLane:
    allowed, barred = element.get("allow", "all").split(), element.get("disallow", "").split()
    takes_cars = bool({"all", "passenger"} & set(allowed)) and not {"all", "passenger"} & set(barred)
    length, speed = float(element.attrib["length"]), float(element.attrib["speed"])
    width, line = float(element.get("width", _USUAL_WIDTH)), _line(element.attrib["shape"])
    # Lengths and speeds are divided by, and a closed lane has a speed of 0.
    return SumoLane(
        element.attrib["id"],
        edge,
        max(length, 0.1),
        max(speed, 0.1),
        width,
        line * (2 if len(line) < 2 else 1),
        takes_cars,
    )


def _programs(files: list[Element]) -> dict[str, list[Stage]]:
    """SUMO starts with the last program that it has loaded, unless a schedule of programs names another."""
    loaded: dict[str, dict[str | None, list[Stage]]] = {}
    for logic in (logic for root in files for logic in root.iter("tlLogic")):
        phases = [
            Stage(seconds_of(each.attrib["duration"]), each.attrib["state"]) for each in logic.iter("phase")
        ]
        if phases:  # without them, it only changes the offset of an earlier program
            loaded.setdefault(logic.attrib["id"], {})[logic.get("programID")] = phases
    schedules = {each.get("id"): each.get("startProg") for root in files for each in root.iter("WAUT")}
    scheduled = {
        each.get("junctionID"): schedules.get(each.get("wautID"), "")
        for root in files
        for each in root.iter("wautJunction")
    }
    return {name: own.get(scheduled.get(name, ""), [*own.values()][-1]) for name, own in loaded.items()}


def _connections(
    root: Element, edges: dict[str, Edge], lanes: dict[tuple[str, str], SumoLane]
) -> list[Connection]:
    """Those between two edges. The file's other connections chain the lanes inside a junction."""
    by_id, found, onward = {lane.id: lane for lane in lanes.values()}, [], {}
    for each in root.iterfind("connection"):
        lane, end_lane = (lanes.get((each.attrib[key], each.attrib[f"{key}Lane"])) for key in ("from", "to"))
        if lane and end_lane and end_lane.edge in edges:
            if lane.edge in edges:
                found.append((lane, end_lane, each))
            else:
                onward[lane.id] = each.get("via")
    connections = []
    for lane, end_lane, each in found:
        via, inner = [], each.get("via")
        while inner in by_id:
            via.append(by_id[inner])
            inner = onward.pop(inner, None)
        signal = int(each.get("linkIndex", -1))
        light = each.get("tl") if signal >= 0 else None
        connections.append(Connection(lane, end_lane, via, each.get("dir", "s"), light, signal))
    return connections


def _read(root: Element, additional: list[Element]) -> NetFile:
    edges: dict[str, Edge] = {}
    lanes: dict[tuple[str, str], SumoLane] = {}  # by edge and index
    for edge in root.iterfind("edge"):
        name, function = edge.attrib["id"], edge.get("function", "normal")
        own = {
            each.attrib["index"]: _lane(each, name)
            for each in edge.iterfind("lane")
            if each.get("allow") != "pedestrian"
        }
        lanes |= {(name, index): lane for index, lane in own.items()}
        if own and function in ("normal", "connector"):
            edges[name] = Edge(edge.attrib["from"], edge.attrib["to"], [*own.values()][::-1])
    junctions = {
        each.attrib["id"]: [
            complex(float(each.attrib["x"]), float(each.attrib["y"])),
            *_line(each.get("shape", "")),
        ]
        for each in root.iterfind("junction")
    }
    return NetFile(edges, junctions, _connections(root, edges, lanes), _programs([root, *additional]))


def read_net(net: Document, additional: Document) -> NetFile:
    root = parse(*net)
    if root.tag != "net":
        raise ValueError(f"{net.name} is not a SUMO network: it starts with <{root.tag}>, not <net>")
    others = list(roots(additional))
    try:
        return _read(root, others)
    except KeyError as error:
        raise ValueError(
            f"{net.name}: an element lacks the attribute {error}. Rebuild it with netconvert."
        ) from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{net.name}: {error}") from None
