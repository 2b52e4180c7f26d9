"""SUMO's route files as a `TravelDemand`.

SUMO itself runs the files, and so draws the flows and routes the trips. The vehicles listed here are those
of one survey, from which plans are designed and checks are made.
"""

import copy
import hashlib
from collections import defaultdict
from contextlib import closing
from itertools import chain, pairwise
from typing import Self

import msgspec

from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.network.roads import Link
from rllib_pareto.traffic.sumo.inputs import SumoInputs
from rllib_pareto.traffic.sumo.network import SumoNetwork
from rllib_pareto.traffic.sumo.process import SumoProcess


class _LaneChangingRouter:
    """SUMO's routes have no gaps, and its vehicles reach any lane of a road."""

    def __init__(self, network: SumoNetwork) -> None:
        self._network = network
        found: dict[tuple[str, str], list[tuple[tuple[bool, bool], Link]]] = defaultdict(list)
        for node, links in zip(network.intersections, network.links, strict=True):
            served = set(chain(*(phase.available_road_links for phase in node.traffic_light.lightphases)))
            for link in links:
                lane, end_lane = network.sumo_lanes[link.lane], network.sumo_lanes[link.end_lane]
                found[lane.edge, end_lane.edge].append(((link.movement in served, lane.takes_cars), link))
        # Traffic is not planned onto a closed lane or a cycle lane, if there is another.
        self._links = {
            pair: [link for fit, link in links if fit == max(links)[0]] for pair, links in found.items()
        }

    def roads(self, route: tuple[str, ...]) -> list[str]:
        return list(route)

    def paths(self, roads: list[str]) -> list[list[int]]:
        """Together they use each movement's lanes about evenly."""
        hops = [self._links[pair] for pair in pairwise(roads) if pair in self._links]
        paths = []
        for choice in range(max(map(len, hops), default=1)):
            links = [hop[choice % len(hop)] for hop in hops]
            last = links[-1].end_lane if links else self._network.road_lanes[roads[0]][-1]
            paths.append([*chain(*((link.lane, link.track) for link in links)), last, NONE])
        return paths


class SumoDemand(TravelDemand):
    def __init__(self, inputs: SumoInputs, network: SumoNetwork, seconds: float) -> None:
        interval = inputs.option("step-length", 1.0)
        with closing(SumoProcess()) as process:
            types, trips = process.load("survey", inputs, {}, max(round(seconds / interval), 1))
        vehicles = {name: formats.Vehicle(*values) for name, values in types.items()}
        flows = [
            formats.Flow(vehicles[kind], route, 2.0, int(step * interval), int(step * interval))
            for step, kind, route in trips
        ]
        listed = Document(inputs.routes.name, msgspec.json.encode(flows))
        super().__init__(listed, network, _LaneChangingRouter(network))
        self.document = inputs.routes
        # Another seed may draw a type that the survey did not.
        self.vehicles = list(dict.fromkeys([*self.vehicles, *vehicles.values()]))
        self.kind_of = {name: self.vehicles.index(vehicle) for name, vehicle in vehicles.items()}

    def with_routes(self, routes: Document) -> Self:
        """For files that bring the same traffic at other times, and so need no survey of their own."""
        other = copy.copy(self)
        other.document, other.name = routes, routes.name
        return other

    def digest(self, interval: float, steps: int) -> str:
        return hashlib.sha256(self.document.content).hexdigest()
