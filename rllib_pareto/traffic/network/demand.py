"""A checked flow file, laid out as the arrays that the kernels read."""

import copy
import hashlib
from array import array

import msgspec
import numpy as np
from msgspec.structs import astuple

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.compiler import kernel
from rllib_pareto.traffic.files.documents import Document, located
from rllib_pareto.traffic.files.formats import Flow, Vehicle, read_flows
from rllib_pareto.traffic.network import records
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.network.routing import NoRouteError, Router, Routes


@kernel
def list_trips(flows: np.ndarray, interval: float, trips: np.ndarray, limit: int) -> int:
    """Count the vehicles that the flows spawn, stopping past `limit`, and list those that fit in `trips`."""
    count = 0
    for index in range(len(flows)):
        flow, first = flows[index], count
        credit = flow.interval
        for step in range(flow.first_step, flow.end_step):
            while credit >= flow.interval:
                if count < len(trips):
                    trips[count].step, trips[count].flow, trips[count].number = step, index, count - first
                credit -= flow.interval
                count += 1
                if count > limit:
                    return count
            credit += interval
    return count


class TravelDemand:
    def __init__(self, document: Document, network: RoadNetwork, router: Routes | None = None) -> None:
        self.document, self.name = document, document.name
        self.flows = read_flows(document)
        self.roads: dict[tuple[str, ...], list[str]] = {}  # each route with its gaps filled
        self.dead_ends: dict[tuple[str, ...], list[int]] = {}  # the lanes where a route's vehicles get stuck
        self.unroutable: dict[int, str] = {}  # the flows that are left out, and why
        router = router or Router(network)
        paths, starts = array("i"), array("i")
        route_starts: dict[tuple[str, ...], tuple[int, int, int, int]] = {}
        for index, flow in enumerate(self.flows):
            if flow.route in route_starts:
                continue
            with located(f"{self.name}: flow {index}"):
                try:
                    self.roads[flow.route] = router.roads(flow.route)
                except NoRouteError as error:
                    self.unroutable[index] = str(error)
                    continue
                choices = router.paths(self.roads[flow.route])
                limits.require_at_most(len(paths), limits.PATH_TRACKS, "lanes and links along the routes")
            first_road = network.road_lanes[flow.route[0]].start
            route_starts[flow.route] = (len(starts), len(choices), first_road, len(self.roads[flow.route]))
            for path in choices:
                starts.append(len(paths))
                paths.extend(path)
                if path[-1] == records.DEAD_END:
                    self.dead_ends.setdefault(flow.route, []).append(path[-2])
        self.paths, self.starts = np.array(paths, np.int32), np.array(starts, np.int32)
        self.entry_lanes = np.unique(self.paths[self.starts])
        kinds: dict[Vehicle, int] = {}
        rows = [
            (
                flow.interval,
                0,
                0,
                kinds.setdefault(flow.vehicle, len(kinds)),
                *route_starts.get(flow.route, (0, 0, 0, 0)),
            )
            for flow in self.flows
        ]
        self.vehicles, self._table = list(kinds), np.array(rows, records.FLOW)  # a vehicle for each kind
        self.classes = {vehicle.vehicle_class for vehicle in kinds}
        self._start_times = np.array([flow.start_time for flow in self.flows], float)
        self._end_times = np.array([_end_time(flow) for flow in self.flows], float)
        self.has_lane_choice = bool((self._table["start_count"] > 1).any())
        self.is_redrawn = False

    def redrawn(self, flows: np.ndarray, seconds: np.ndarray) -> "TravelDemand":
        """One vehicle of each of these flows, at these times. It shares the routes, so it is quick to make.

        Only `trips` knows the new times: `document` and the entries of `flows` are those drawn from.
        """
        order = np.lexsort((flows, seconds))
        drawn, flows = copy.copy(self), flows[order]
        drawn.name, drawn.is_redrawn, drawn.unroutable = f"fresh traffic from {self.name}", True, {}
        drawn.flows, drawn._table = [self.flows[flow] for flow in flows.tolist()], self._table[flows]
        drawn._table["interval"] = np.finfo(float).max
        drawn._start_times = drawn._end_times = seconds[order].astype(float)
        return drawn

    def roads_driven(self, trips: np.ndarray) -> int:
        """The roads on the routes of these trips, added up."""
        count = int(self._table["road_count"][trips["flow"]].sum(dtype=np.int64))
        limits.require_at_most(
            count, limits.ROADS_DRIVEN, f"{self.name}: roads on the routes of all vehicles"
        )
        return count

    def kinds(self, interval: float) -> np.ndarray:
        return np.array([_kind(vehicle, interval) for vehicle in self.vehicles], records.KIND)

    def describe_unroutable(self) -> str:
        index, reason = next(iter(self.unroutable.items()))
        return (
            f"{self.name}: no vehicle can drive the route of {len(self.unroutable)} of the {len(self.flows)} "
            f"flows, so they are left out, as in CityFlow. The first is flow {index}: {reason}."
        )

    def digest(self, interval: float, steps: int) -> str:
        """Of the time, the vehicle and the route of each trip, however the file spells them."""
        trips = self.trips(interval, steps)
        entries = [msgspec.json.encode((flow.vehicle, self.roads.get(flow.route))) for flow in self.flows]
        hashes = np.array([hashlib.sha256(entry).digest() for entry in entries], "S32")
        return hashlib.sha256(trips["step"].tobytes() + hashes[trips["flow"]].tobytes()).hexdigest()

    def _timed_flows(self, interval: float, steps: int) -> np.ndarray:
        """The flows, with the steps in which each is active."""
        # Flows keep time by repeated addition, which rounds differently from step * interval.
        clock = np.concatenate([[0.0], np.full(steps - 1, interval).cumsum()])
        flows = self._table.copy()
        flows["first_step"] = np.searchsorted(clock, self._start_times)
        flows["end_step"] = np.searchsorted(clock, self._end_times, side="right")
        if self.is_redrawn:  # a time between two steps must not lose its vehicle
            flows["end_step"] = np.minimum(flows["first_step"] + 1, steps)
        return flows

    def false_starts(self, interval: float, steps: int) -> np.ndarray:
        """The one vehicle of each unroutable flow that CityFlow creates before giving up, in order."""
        flows = self._timed_flows(interval, steps)
        starting = np.flatnonzero((flows["start_count"] == 0) & (flows["first_step"] < flows["end_step"]))
        starts = np.zeros(len(starting), records.FALSE_START)
        starts["step"], starts["flow"] = flows["first_step"][starting], starting
        return starts[np.argsort(starts["step"], kind="stable")]

    def trips(self, interval: float, steps: int) -> np.ndarray:
        """Every vehicle that is spawned in the first `steps` steps, in order."""
        place = f"{self.name}, run for {steps * interval:g} s"
        limits.require_at_most(steps, limits.STEPS, f"{place}: steps")
        flows = self._timed_flows(interval, steps)
        flows["end_step"][flows["start_count"] == 0] = 0
        active_steps = np.maximum(flows["end_step"] - flows["first_step"], 0).sum(dtype=np.int64)
        limits.require_at_most(active_steps, limits.FLOW_STEPS, f"{place}: flows times steps")
        count = list_trips(flows, interval, np.zeros(0, records.TRIP), limits.VEHICLES)
        limits.require_at_most(count, limits.VEHICLES, f"{place}: vehicles")
        trips = np.zeros(count, records.TRIP)
        list_trips(flows, interval, trips, limits.VEHICLES)
        trips = trips[np.argsort(trips["step"], kind="stable")]
        for field in ("kind", "first_start", "start_count"):
            trips[field] = flows[field][trips["flow"]]
        trips["lane_order"] = np.lexsort((flows["first_road"][trips["flow"]], trips["step"]))
        return trips


def _end_time(flow: Flow) -> float:
    return np.inf if flow.end_time == -1 else flow.end_time


def _kind(vehicle: Vehicle, interval: float) -> tuple[float, ...]:
    top = vehicle.max_speed
    horizon = top * top / (2 * vehicle.usual_neg_acc) + 2 * top * interval
    stopping = (0.5 / vehicle.max_neg_acc, 0.5 / vehicle.usual_neg_acc)
    return (*astuple(vehicle)[:-1], horizon, *stopping, records.NONE)
