"""Fresh traffic: a new draw for every episode, made from arrays so that it costs next to nothing."""

from typing import Protocol

import numpy as np

from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.resampling import resampled_times
from rllib_pareto.traffic.scenario.generator import BUS, Grid, arrival_times, bus_times


class Source(Protocol):
    def draw(self, random: np.random.Generator) -> TravelDemand: ...


class Resampled:
    """A flow's vehicles with new arrival times."""

    def __init__(self, demand: TravelDemand, seconds: int) -> None:
        self._demand, self._seconds, self._trips = demand, seconds, demand.trips(1.0, seconds)

    def draw(self, random: np.random.Generator) -> TravelDemand:
        times = resampled_times(self._trips["step"], random, self._seconds)
        return self._demand.redrawn(self._trips["flow"], times)


class Regenerated:
    """New arrivals at a grid's rates. Each takes one of its own flow's routes from the same road."""

    def __init__(self, demand: TravelDemand, grid: Grid) -> None:
        self._demand, self._grid = demand, grid
        by_road: dict[str, list[int]] = {}
        self._bus_lines: dict[tuple[str, ...], int] = {}
        for index, flow in enumerate(demand.flows):
            if flow.vehicle.vehicle_class == BUS:
                self._bus_lines[flow.route] = index
            else:
                by_road.setdefault(flow.route[0], []).append(index)
        self._entries = [
            (heading, np.array(by_road[road])) for road, heading in grid.entries() if road in by_road
        ]

    def draw(self, random: np.random.Generator) -> TravelDemand:
        flows, times = [np.zeros(0, int)], [np.zeros(0, int)]
        for heading, choices in self._entries:
            times.append(arrival_times(self._grid, heading, random))
            flows.append(random.choice(choices, len(times[-1])))
        for line in self._bus_lines.values():
            times.append(bus_times(self._grid, random))
            flows.append(np.full(len(times[-1]), line))
        return self._demand.redrawn(np.concatenate(flows), np.concatenate(times))
