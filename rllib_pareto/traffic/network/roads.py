"""A checked road network, laid out as the arrays that the kernels read."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, chain, combinations
from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.files.documents import Document, located
from rllib_pareto.traffic.files.formats import Intersection, LaneLink, Road, RoadLink, Roadnet, read_roadnet
from rllib_pareto.traffic.network import geometry, records
from rllib_pareto.traffic.network.crossings import find_crossings, shuffle_like_gcc

RANKS = {"go_straight": records.STRAIGHT, "turn_left": 2, "turn_right": 1}
TOP_SPEED = 100.0  # CityFlow's limit on every track


class Link(NamedTuple):
    track: int
    lane: int
    end_lane: int
    movement: int  # its position in the intersection's `roadLinks`
    rank: int


class RoadNetwork:
    """Tracks are numbered lanes first, then links, both in file order."""

    # Whether a street is cut into many roads between two lights, so that an approach is more than its last.
    splits_roads = False

    def __init__(self, document: Document, roadnet: Roadnet | None = None) -> None:
        self.document, self.name = document, document.name
        self.roadnet = roadnet or read_roadnet(document)
        # CityFlow's files say nothing of these three.
        self.own_clearances: dict[
            int, dict[int, float]
        ] = {}  # by light: its greens, and the seconds after each
        self.turnarounds: set[int] = set()  # the links that lead back the way a vehicle came
        self.outlines: dict[str, geometry.Polyline] = {}  # by intersection: the corners of its paved area
        self.roads = {road.id: road for road in self.roadnet.roads}
        self.nodes = {node.id: node for node in self.roadnet.intersections}
        self.intersections = [node for node in self.roadnet.intersections if isinstance(node, Intersection)]
        self.light_index = {node.id: index for index, node in enumerate(self.intersections)}
        self.road_lanes: dict[str, range] = {}
        self.lane_roads: list[Road] = []
        self.track_ids: list[str] = []
        self.lines: list[geometry.Polyline] = []
        self.links: list[list[Link]] = []  # per intersection
        self._lane_starts: list[geometry.Pose] = []
        self._lane_ends: list[geometry.Pose] = []
        with located(self.name):
            self._check_names_and_size()
            for road in self.roads.values():
                with located(f"road {road.id!r}"):
                    self._add_lanes(road)
            for node in self.intersections:
                with located(f"intersection {node.id!r}"):
                    self._add_links(node)
        self.lane_count = len(self.lane_roads)
        self.lane_ids = self.track_ids[: self.lane_count]
        self.conflicts = self._conflicts()
        self.tracks, self.lane_links = self._tracks()
        self.change_phases = [_change_phases(node) for node in self.intersections]
        self.lights, self.phases, self.phase_serves = self._lights()

    def _check_names_and_size(self) -> None:
        _require_unique("road", (road.id for road in self.roadnet.roads))
        _require_unique("intersection", (node.id for node in self.roadnet.intersections))
        limits.require_at_most(sum(len(road.lanes) for road in self.roadnet.roads), limits.LANES, "lanes")
        lane_points = sum(len(road.lanes) * len(road.points) for road in self.roadnet.roads)
        limits.require_at_most(lane_points, limits.LANE_POINTS, "points on lanes")
        segment_pairs = link_count = phase_flags = 0
        for node in self.nodes.values():
            if unknown := [road for road in node.roads if road not in self.roads]:
                raise ValueError(f"intersection {node.id!r} lists the unknown road {unknown[0]!r}")
        for node in self.intersections:
            links = [link for movement in node.road_links for link in movement.lane_links]
            limits.require_at_most(len(links), limits.LINKS_PER_INTERSECTION, f"lane links in {node.id!r}")
            segment_pairs += sum(len(link.points) or 11 for link in links) ** 2 // 2
            link_count += len(links)
            phase_count = len(node.traffic_light.lightphases)
            phase_flags += max(len(node.road_links), 1) * phase_count * (phase_count + 1) // 2
        limits.require_at_most(phase_flags, limits.PHASE_FLAGS, "pairs of phases times road links")
        limits.require_at_most(link_count, limits.LINKS, "lane links")
        limits.require_at_most(segment_pairs, limits.SEGMENT_PAIRS, "pairs of lane link segments")

    def _trim(self, node_id: str) -> float:
        if node_id not in self.nodes:
            raise ValueError(f"unknown intersection {node_id!r}")
        node = self.nodes[node_id]
        return node.width if isinstance(node, Intersection) else 0.0

    def _add_lanes(self, road: Road) -> None:
        line, widths = geometry.polyline(road.points), [lane.width for lane in road.lanes]
        at_start, at_end = self._trim(road.start_intersection), self._trim(road.end_intersection)
        self.road_lanes[road.id] = range(len(self.lines), len(self.lines) + len(widths))
        self.lane_roads += [road] * len(widths)
        self.track_ids += [f"{road.id}_{index}" for index in range(len(widths))]
        self.lines += geometry.lane_lines(geometry.trimmed(line, at_start, at_end), widths)
        for untrimmed in geometry.lane_lines(line, widths):
            self._lane_starts.append(geometry.pose_at(untrimmed, at_start))
            self._lane_ends.append(geometry.pose_at(untrimmed, geometry.length(untrimmed) - at_end))

    def _add_links(self, node: Intersection) -> None:
        self.links.append([])
        for index, movement in enumerate(node.road_links):
            with located(f"roadLinks[{index}]"):
                self._check_movement(node, movement)
                for link in movement.lane_links:
                    self._add_link(node, index, link)
        for index, phase in enumerate(node.traffic_light.lightphases):
            if (last := max(phase.available_road_links, default=-1)) >= len(node.road_links):
                raise ValueError(
                    f"phase {index} lists road link {last}, but there are {len(node.road_links)}"
                )

    def _check_movement(self, node: Intersection, movement: RoadLink) -> None:
        for road in (movement.start_road, movement.end_road):
            if road not in self.roads:
                raise ValueError(f"unknown road {road!r}")
            if road not in node.roads:
                raise ValueError(f"road {road!r} is missing from the intersection's `roads`")
        if self.roads[movement.start_road].end_intersection != node.id:
            raise ValueError(f"road {movement.start_road!r} does not end here")
        if self.roads[movement.end_road].start_intersection != node.id:
            raise ValueError(f"road {movement.end_road!r} does not start here")

    def _lane(self, road: str, index: int) -> int:
        if index >= len(self.road_lanes[road]):
            raise ValueError(f"road {road!r} has no lane {index}")
        return self.road_lanes[road][index]

    def _add_link(self, node: Intersection, index: int, link: LaneLink) -> None:
        movement = node.road_links[index]
        start = self._lane(movement.start_road, link.start_lane_index)
        end = self._lane(movement.end_road, link.end_lane_index)
        self.links[-1].append(Link(len(self.lines), start, end, index, RANKS[movement.type]))
        self.track_ids.append(f"{self.track_ids[start]}_TO_{self.track_ids[end]}")
        self.lines.append(
            geometry.polyline(link.points)
            or geometry.default_link(self._lane_ends[start], self._lane_starts[end], node.width)
        )

    def _conflicts(self) -> np.ndarray:
        found, total = [np.zeros(0, records.CONFLICT)], 0
        for links in filter(None, self.links):
            lines = [self.lines[link.track] for link in links]
            room = np.zeros(len(links) ** 2, records.CONFLICT)
            bounds = np.array([0, *accumulate(map(len, lines))])
            count = find_crossings(np.array(list(chain(*lines))), bounds, links[0].track, room)
            found.append(room[:count].copy())
            total += count
            limits.require_at_most(total, limits.CONFLICTS, f"{self.name}: conflict points")
        conflicts = np.concatenate(found, dtype=records.CONFLICT)
        order = np.argsort(conflicts["link"], kind="stable")
        is_cut = np.diff(conflicts["link"][order], prepend=-1, append=-1) != 0
        shuffle_like_gcc(np.ascontiguousarray(conflicts["position"]), order, is_cut)
        return conflicts[order[np.lexsort((conflicts["position"][order], conflicts["link"][order]))]]

    def _tracks(self) -> tuple[np.ndarray, np.ndarray]:
        tracks, numbers = np.zeros(len(self.lines), records.TRACK), np.arange(len(self.lines))
        lanes, links = tracks[: self.lane_count], tracks[self.lane_count :]
        tracks["length"] = [geometry.length(line) for line in self.lines]
        lanes["speed_limit"] = [
            min(lane.max_speed, TOP_SPEED) for road in self.roads.values() for lane in road.lanes
        ]
        links["speed_limit"] = TOP_SPEED
        lanes["lane"] = numbers[: self.lane_count]
        for field in ("lane", "end_lane", "movement", "rank"):
            links[field] = [getattr(link, field) for link in chain(*self.links)]
        tracks["first_conflict"], tracks["end_conflict"] = _runs(self.conflicts["link"], numbers)
        by_lane = np.argsort(links["lane"], kind="stable")
        tracks["first_link"], tracks["end_link"] = _runs(links["lane"][by_lane], numbers)
        return tracks, (by_lane + self.lane_count).astype(np.int32)

    def _lights(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each light has the phases that the file lists, and then its `change_phases`."""
        lights: list[tuple[float, ...]] = []
        phases: list[tuple[float, int]] = []
        serves: list[bool] = []
        for node, links, added in zip(self.intersections, self.links, self.change_phases, strict=True):
            listed = node.traffic_light.lightphases
            first_link = links[0].track if links else 0
            lights.append((0.0, 0, 0, len(phases), len(listed), first_link, first_link + len(links)))
            for time, served in [
                *((phase.time, set(phase.available_road_links)) for phase in listed),
                *((0.0, served) for served in added),
            ]:
                phases.append((time, len(serves)))
                serves += [movement in served for movement in range(len(node.road_links))]
        return np.array(lights, records.LIGHT), np.array(phases, records.PHASE), np.array(serves, np.int8)

    def is_signalised(self, node_id: str) -> bool:
        node = self.nodes[node_id]
        return isinstance(node, Intersection) and len(node.traffic_light.lightphases) > 1

    def require_fixed_plans(self) -> None:
        for node in self.intersections:
            if sum(phase.time for phase in node.traffic_light.lightphases) < 0.01:
                raise ValueError(
                    f"{self.name}: the phases of intersection {node.id!r} last no time. "
                    "Give them a `time`, or set rlTrafficLight to true."
                )


def _change_phases(node: Intersection) -> dict[frozenset[int], int]:
    """The phases that a light may need between two of its own, by the movements that they serve.

    The first is all red. The others keep what two of its phases have in common.
    """
    listed = [frozenset(phase.available_road_links) for phase in node.traffic_light.lightphases]
    distinct = dict.fromkeys(
        [frozenset[int](), *(first & second for first, second in combinations(listed, 2))]
    )
    return {served: len(listed) + index for index, served in enumerate(distinct)}


def _runs(sorted_keys: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.searchsorted(sorted_keys, keys), np.searchsorted(sorted_keys, keys, side="right")


def _require_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{count} {kind}s have the id {name!r}")
