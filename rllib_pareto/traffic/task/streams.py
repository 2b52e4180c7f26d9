"""The three streams of traffic: one to train on, one to pick policies by, and one to score them."""

from typing import Any

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.engines.choice import choose_engine
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.scenario.loading import Scenario, as_list
from rllib_pareto.traffic.task.settings import Settings

STREAMS = ("training", "validation", "evaluation")


class Streams:
    """Reads and checks the flows of every stream. Flows with the same content share a number."""

    def __init__(self, scenario: Scenario, settings: Settings, episode_steps: int) -> None:
        self._scenario, self._settings, self._episode_steps = scenario, settings, episode_steps
        self._engine = choose_engine(settings.engine, scenario)
        self._demands: list[TravelDemand] = []
        self._by_content: dict[bytes, int] = {}
        self._digests: dict[int, str] = {}
        training = self._read(settings.flows or None)
        self._flows = {
            "training": training,
            "validation": self._read(settings.validation_flows) if settings.validation_flows else training,
            "evaluation": self._read(settings.evaluation_flows) if settings.evaluation_flows else training,
        }

    def _read(self, flows: Any) -> list[int]:
        seconds = self._settings.episode_seconds
        return [self._add(self._scenario.demand(flow, seconds)) for flow in as_list(flows)]

    def _add(self, demand: TravelDemand) -> int:
        content = demand.document.content
        if content not in self._by_content:
            self._engine.require_runnable(self._scenario, demand, self._episode_steps)
            self._by_content[content] = len(self._demands)
            self._demands.append(demand)
        return self._by_content[content]

    def flows(self, stream: str) -> list[int]:
        """The stream's flows, by number."""
        if stream not in STREAMS:
            raise unknown_name("stream", stream, STREAMS)
        return self._flows[stream]

    def open(self, flow: int) -> Simulation:
        return self._engine(self._scenario, self._demands[flow], self._episode_steps)

    def is_random(self, stream: str) -> bool:
        """Whether the seed changes what happens within a flow."""
        has_choice = any(self._demands[flow].has_lane_choice for flow in self.flows(stream))
        return has_choice or self._scenario.lane_change

    def digests(self, stream: str) -> list[str]:
        for flow in set(self.flows(stream)) - self._digests.keys():
            self._digests[flow] = self._demands[flow].digest(self._scenario.interval, self._episode_steps)
        return [self._digests[flow] for flow in self.flows(stream)]
