"""The three streams of traffic: one to train on, one to pick policies by, and one to score them."""

from typing import Any

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.backends import require_runnable
from rllib_pareto.traffic.demand import Demand
from rllib_pareto.traffic.scenario import Scenario, as_list
from rllib_pareto.traffic.settings import Settings

STREAMS = ("training", "validation", "evaluation")


class Streams:
    """Reads and checks the flows of every stream. Flows with the same content share an entry of `demands`."""

    def __init__(self, scenario: Scenario, settings: Settings, episode_steps: int) -> None:
        self._scenario, self._settings, self._episode_steps = scenario, settings, episode_steps
        self.demands: list[Demand] = []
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

    def _add(self, demand: Demand) -> int:
        content = demand.document.content
        if content not in self._by_content:
            require_runnable(self._settings.engine, self._scenario, demand, self._episode_steps)
            self._by_content[content] = len(self.demands)
            self.demands.append(demand)
        return self._by_content[content]

    def flows(self, stream: str) -> list[int]:
        """The stream's flows, as positions in `demands`."""
        if stream not in STREAMS:
            raise unknown_name("stream", stream, STREAMS)
        return self._flows[stream]

    def is_random(self, stream: str) -> bool:
        """Whether the seed changes what happens within a flow."""
        has_choice = any(self.demands[flow].has_lane_choice for flow in self.flows(stream))
        return has_choice or self._scenario.lane_change

    def digests(self, stream: str) -> list[str]:
        for flow in set(self.flows(stream)) - self._digests.keys():
            self._digests[flow] = self.demands[flow].digest(self._scenario.interval, self._episode_steps)
        return [self._digests[flow] for flow in self.flows(stream)]
