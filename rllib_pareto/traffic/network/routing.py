"""From a flow's list of roads to the lanes and links that its vehicles drive on."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import Protocol

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.network.records import DEAD_END, NONE
from rllib_pareto.traffic.network.roads import Link, RoadNetwork


@dataclass(slots=True)
class _Reached:
    cost: float
    road: str

    def __lt__(self, other: "_Reached") -> bool:
        return self.cost < other.cost  # ties are left to the heap, as in CityFlow


class NoRouteError(ValueError):
    """The roads exist, but no vehicle can drive the route. CityFlow leaves such a flow out."""


class Routes(Protocol):
    """What a demand asks of a router."""

    def roads(self, route: tuple[str, ...]) -> list[str]: ...

    def paths(self, roads: list[str]) -> list[list[int]]: ...


class Router:
    def __init__(self, network: RoadNetwork) -> None:
        self._network = network
        self._links: dict[tuple[int, str], list[Link]] = defaultdict(list)
        reached = defaultdict(set)
        for link in chain(*network.links):
            end_road = network.lane_roads[link.end_lane].id
            self._links[link.lane, end_road].append(link)
            reached[network.lane_roads[link.lane].id].add(end_road)
        self._successors = {
            name: [other for other in network.nodes[road.end_intersection].roads if other in reached[name]]
            for name, road in network.roads.items()
        }
        lengths = network.tracks["length"]
        self._costs = {
            name: float(lengths[lanes.start : lanes.stop].cumsum()[-1]) / len(lanes)
            for name, lanes in network.road_lanes.items()
        }
        self._gaps: dict[tuple[str, str], list[str]] = {}
        self._hops: dict[tuple[int, str, str | None], tuple[int, ...]] = {}
        self._searches: dict[str, tuple[list[_Reached], dict[str, str]]] = {}
        self._searched = 0

    def roads(self, route: tuple[str, ...]) -> list[str]:
        """The route without repeats, and with its gaps filled by shortest paths."""
        for road in route:
            if road not in self._successors:
                raise ValueError(f"unknown road {road!r}")
        anchors = [road for road, _ in groupby(route)]
        if not anchors:
            raise ValueError("a route needs at least two roads, but it has none")
        if len(anchors) == 1:
            raise NoRouteError(f"its only road is {anchors[0]!r}")
        roads = anchors[:1]
        for gap in pairwise(anchors):
            roads += self._gaps.get(gap) or self._fill(*gap)
            if len(roads) > limits.ROUTE_ROADS:
                break
        limits.require_at_most(len(roads), limits.ROUTE_ROADS, "roads in the route")
        return roads

    def _fill(self, start: str, target: str) -> list[str]:
        is_next = target in self._successors[start]
        filled = self._gaps[start, target] = [target] if is_next else self._shortest_path(start, target)
        return filled

    def _shortest_path(self, start: str, target: str) -> list[str]:
        """Dijkstra's search, resumed where the last one from `start` stopped. The result leaves out `start`.

        A road costs the same from wherever it is entered, so the first way found to it is the shortest.
        """
        heap, before = self._searches.setdefault(start, ([_Reached(0.0, start)], {start: start}))
        self._searched -= len(before)
        while heap and target not in before:
            nearest = heapq.heappop(heap)
            for road in self._successors[nearest.road]:
                if road not in before:
                    before[road] = nearest.road
                    heapq.heappush(heap, _Reached(nearest.cost + self._costs[road], road))
        self._searched += len(before)
        limits.require_at_most(self._searched, limits.ROUTE_SEARCH_ROADS, "roads searched for gaps in routes")
        if target not in before:
            raise NoRouteError(f"no way leads from road {start!r} to road {target!r}")
        path = [target]
        while before[path[-1]] != start:
            path.append(before[path[-1]])
        return path[::-1]

    def paths(self, roads: list[str]) -> list[list[int]]:
        """One run of tracks for each lane on which a vehicle may start."""
        first_lanes = [lane for lane in self._network.road_lanes[roads[0]] if (lane, roads[1]) in self._links]
        return [self._path(lane, roads) for lane in first_lanes]

    def _path(self, lane: int, roads: list[str]) -> list[int]:
        path, hops = [lane], self._hops
        for road, after in zip(roads[1:], [*roads[2:], None], strict=True):
            hop = hops.get((path[-1], road, after)) or self._find_hop(path[-1], road, after)
            path += hop
            if hop[0] == DEAD_END:
                return path
        return [*path, NONE]

    def _find_hop(self, lane: int, road: str, after: str | None) -> tuple[int, ...]:
        """The link to `road` that shifts the fewest lanes and leads on to `after`, and its end lane."""
        lanes = self._network.road_lanes
        straight_ahead = lanes[road].start + lane - lanes[self._network.lane_roads[lane].id].start
        links = self._links.get((lane, road), [])
        usable = [link for link in links if after is None or (link.end_lane, after) in self._links]
        link = min(usable, key=lambda link: abs(link.end_lane - straight_ahead), default=None)
        hop = self._hops[lane, road, after] = (DEAD_END,) if link is None else (link.track, link.end_lane)
        return hop
