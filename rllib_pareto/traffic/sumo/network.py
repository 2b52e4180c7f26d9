"""A SUMO network as a `RoadNetwork`.

The junctions of one light become one intersection, which has the light's id. Every other junction has a
single phase that serves everything: SUMO gives way there by its own rules, or runs its own program.
"""

from collections import defaultdict
from itertools import chain

import numpy as np

from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network import geometry, records
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.sumo.net_file import Connection, Edge, NetFile, read_net
from rllib_pareto.traffic.sumo.programs import GO, Program, seconds_in

# The other directions go left or turn round.
_TYPES: dict[str, formats.Turn] = {"s": "go_straight", "r": "turn_right", "R": "turn_right"}
_SHORTEST_LINK = 0.1  # metres, for a network without lanes inside its junctions


def _points(line: geometry.Polyline) -> list[formats.Point]:
    return [formats.Point(point.real, point.imag) for point in line]


def _programs(net: NetFile, name: str) -> dict[str, Program]:
    """Those with a choice of greens."""
    signals = defaultdict(set)
    for each in net.connections:
        signals[each.light].add(each.signal)
    programs = []
    for light, phases in net.programs.items():
        sizes = {len(phase.letters) for phase in phases}
        if len(sizes) > 1 or min(sizes) <= max(signals[light], default=0):
            raise ValueError(
                f"{name}: every phase of the light {light!r} needs one letter for each of its signals"
            )
        programs.append(Program(light, phases, [index in signals[light] for index in range(min(sizes))]))
    return {program.name: program for program in programs if len(program.greens) > 1}


def _road(name: str, edge: Edge, node_of: dict[str, str]) -> formats.Road:
    """Its points follow its left edge."""
    line = np.array(edge.lanes[0].line)
    left_edge = line + 1j * np.exp(1j * np.angle(np.gradient(line))) * edge.lanes[0].width / 2
    lanes = [formats.RoadLane(lane.width, lane.speed_limit) for lane in edge.lanes]
    return formats.Road(name, node_of[edge.start], node_of[edge.end], _points(left_edge.tolist()), lanes)


def _serving_phases(connection: Connection, program: Program | None) -> tuple[int, ...]:
    if program is None:
        return (0,)
    phases = range(len(program.phases))
    if connection.light != program.name:
        return tuple(phases)
    letters = [phase.letters[connection.signal] for phase in program.phases]
    # A turn on red, `s`, counts as red where it also has a green.
    going = GO if any(letter in GO for letter in letters) else "s"
    return tuple(phase for phase in phases if letters[phase] in going)


class SumoNetwork(RoadNetwork):
    splits_roads = True

    def __init__(self, document: Document, additional: Document) -> None:
        self.net = read_net(document, additional)
        self.programs = _programs(self.net, document.name)
        self.sumo_lanes = [lane for edge in self.net.edges.values() for lane in edge.lanes]
        self.connections: list[Connection] = []  # one for each link, in order
        node_of, outlines = self._nodes()
        roads = [_road(name, edge, node_of) for name, edge in self.net.edges.items()]
        super().__init__(document, formats.Roadnet(self._intersections(roads, node_of), roads))
        self.outlines = outlines
        inner = [sum(lane.length for lane in each.via) or _SHORTEST_LINK for each in self.connections]
        self.tracks["length"] = [*(lane.length for lane in self.sumo_lanes), *inner]
        self.turnarounds = {
            self.lane_count + index for index, each in enumerate(self.connections) if each.direction in "tT"
        }
        for name, program in self.programs.items():
            seconds = {green: seconds_in(program.ending(green)) for green in program.greens}
            self.own_clearances[self.light_index[name]] = seconds

    def _nodes(self) -> tuple[dict[str, str], dict[str, geometry.Polyline]]:
        """Each junction's intersection, and each intersection's outline."""
        node_of: dict[str, str] = {}
        for each in self.net.connections:
            if each.light in self.programs:
                node_of.setdefault(self.net.edges[each.lane.edge].end, each.light)
        self.programs = {name: each for name, each in self.programs.items() if name in node_of.values()}
        outlines: dict[str, geometry.Polyline] = defaultdict(list)
        for junction, points in self.net.junctions.items():
            own_name = f"junction {junction}" if junction in self.programs else junction
            outlines[node_of.setdefault(junction, own_name)] += points
        return node_of, outlines

    def _intersections(self, roads: list[formats.Road], node_of: dict[str, str]) -> list[formats.Boundary]:
        touching: dict[str, dict[str, None]] = defaultdict(dict)
        for road in roads:
            touching[road.start_intersection][road.id] = touching[road.end_intersection][road.id] = None
        connections = defaultdict(list)
        for each in self.net.connections:
            connections[node_of[self.net.edges[each.lane.edge].end]].append(each)
        centres = {node: self.net.junctions[junction][0] for junction, node in node_of.items()}
        return [
            self._intersection(name, _points([centres[name]])[0], list(touching[name]), connections[name])
            for name in sorted(touching)
        ]

    def _intersection(
        self, name: str, centre: formats.Point, roads: list[str], connections: list[Connection]
    ) -> formats.Boundary:
        """A movement is the connections between two roads that are green together."""
        if not connections:
            return formats.Boundary(name, centre, roads, virtual=True)
        program, movements = self.programs.get(name), defaultdict(list)
        for each in connections:
            movements[each.lane.edge, each.end_lane.edge, _serving_phases(each, program)].append(each)
        self.connections += chain(*movements.values())
        links = [
            formats.RoadLink(
                _TYPES.get(own[0].direction, "turn_left"), start, end, [*map(self._lane_link, own)]
            )
            for (start, end, _), own in movements.items()
        ]
        phases = [
            formats.Phase(seconds, [index for index, key in enumerate(movements) if phase in key[2]])
            for phase, seconds in enumerate(
                [each.seconds for each in program.phases] if program else [3600.0]
            )
        ]
        return formats.Intersection(name, centre, roads, False, 0.0, links, formats.TrafficLight(phases))

    def _lane_link(self, connection: Connection) -> formats.LaneLink:
        start, end = connection.lane, connection.end_lane
        line = [*chain(*(lane.line for lane in connection.via))] or [start.line[-1], end.line[0]]
        first, second = (self.net.edges[lane.edge].lanes.index(lane) for lane in (start, end))
        return formats.LaneLink(first, second, _points(line))

    def _add_lanes(self, road: formats.Road) -> None:
        lanes = self.net.edges[road.id].lanes
        self.road_lanes[road.id] = range(len(self.lines), len(self.lines) + len(lanes))
        self.lane_roads += [road] * len(lanes)
        self.track_ids += [lane.id for lane in lanes]
        self.lines += [lane.line for lane in lanes]

    def _conflicts(self) -> np.ndarray:
        return np.zeros(0, records.CONFLICT)  # SUMO has its own
