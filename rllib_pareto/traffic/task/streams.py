"""The three streams of traffic: one to train on, one to pick policies by, and one to score them."""

import math
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.engines.choice import choose_engine
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.scenario import FLOW_KEYS
from rllib_pareto.traffic.scenario.base import Scenario, as_list
from rllib_pareto.traffic.scenario.fresh import Regenerated, Source
from rllib_pareto.traffic.task.protocols import PROTOCOLS
from rllib_pareto.traffic.task.settings import Settings

STREAMS = ("training", "validation", "evaluation")
SEEDS = 2**31


class Traffic(NamedTuple):
    """That of one episode."""

    flow: int
    draw: tuple[str, int] | None  # the stream and the seed, if it is drawn afresh from the flow


def episode_seed(stream: str, seed: int) -> np.random.SeedSequence:
    """Equal seeds of two streams give unrelated numbers, and none gives those of a `resample` seed."""
    return np.random.SeedSequence(seed % 2**64, spawn_key=(STREAMS.index(stream),))


class Streams:
    """Reads and checks the flows of every stream. Flows with the same content share a number."""

    def __init__(self, scenario: Scenario, settings: Settings, episode_steps: int) -> None:
        self._scenario, self._settings, self._episode_steps = scenario, settings, episode_steps
        self._engine = choose_engine(settings.engine, scenario)
        self.demands: list[TravelDemand] = []
        self._by_content: dict[bytes, int] = {}
        self._digests: dict[int, str] = {}
        self._sources: dict[int, Source] = {}
        given = {stream: getattr(settings, key) for stream, key in zip(STREAMS, FLOW_KEYS, strict=True)}
        training = self._read(settings.flows or None)
        self._flows = {"training": training}
        self._flows |= {
            stream: self._read(given[stream]) if given[stream] else training for stream in STREAMS[1:]
        }
        protocol = PROTOCOLS[settings.protocol]
        self.fresh = {stream for stream in STREAMS if protocol.has_fresh_traffic and not given[stream]}
        self._redrawn = set() if protocol.keeps_departures and scenario.is_sumo else self.fresh

    def _read(self, flows: Any) -> list[int]:
        seconds = self._settings.episode_seconds
        return [self._add(self._scenario.demand(flow, seconds)) for flow in as_list(flows)]

    def _add(self, demand: TravelDemand) -> int:
        content = demand.document.content
        if content not in self._by_content:
            self._engine.require_runnable(self._scenario, demand, self._episode_steps)
            self._by_content[content] = len(self.demands)
            self.demands.append(demand)
        return self._by_content[content]

    def flows(self, stream: str) -> list[int]:
        """The flows that the stream runs or draws from, by number."""
        if stream not in STREAMS:
            raise unknown_name("stream", stream, STREAMS)
        return self._flows[stream]

    def traffic(self, stream: str, seed: int) -> Traffic:
        flows = self.flows(stream)
        return Traffic(flows[seed % len(flows)], (stream, seed) if stream in self._redrawn else None)

    def engine_seed(self, stream: str, seed: int) -> int:
        if not self.is_random(stream):
            # The seed then only breaks exact ties. Fixing it makes such episodes repeat.
            return self._scenario.seed
        if stream in self.fresh - self._redrawn:
            # The seed is all that tells these streams apart. Evaluation keeps the one that was given.
            seed += STREAMS[::-1].index(stream) * (SEEDS // len(STREAMS))
        return seed % SEEDS

    def open(self, traffic: Traffic) -> Simulation:
        demand = self.demands[traffic.flow]
        if traffic.draw:
            demand = self._source(traffic.flow).draw(np.random.default_rng(episode_seed(*traffic.draw)))
        return self._engine(self._scenario, demand, self._episode_steps)

    def _source(self, flow: int) -> Source:
        if flow not in self._sources:
            demand, grid = self.demands[flow], None if self._settings.flows else self._scenario.grid
            seconds = math.ceil(self._settings.episode_seconds)
            self._sources[flow] = (
                Regenerated(demand, grid) if grid else self._scenario.resampler(demand, seconds)
            )
        return self._sources[flow]

    def is_random(self, stream: str) -> bool:
        """Whether the seed changes the traffic that comes of a flow."""
        has_choice = any(self.demands[flow].has_lane_choice for flow in self.flows(stream))
        return has_choice or self._scenario.has_random_drivers or stream in self.fresh

    def digests(self, stream: str) -> list[str] | None:
        flows = self.flows(stream)
        if stream in self.fresh:
            return None
        for flow in set(flows) - self._digests.keys():
            self._digests[flow] = self.demands[flow].digest(self._scenario.interval, self._episode_steps)
        return [self._digests[flow] for flow in flows]
