"""All agents of an env following one plan."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.model import Arrays, ParetoModule
from rllib_pareto.pareto.names import unknown_name

Weights = dict[str, Arrays]


def build_modules(specs: Mapping[str, Any], weights: Weights) -> dict[str, ParetoModule]:
    modules = {module_id: spec.build() for module_id, spec in specs.items()}
    for module_id, module in modules.items():
        module.set_state(weights[module_id])
    return modules


class Crew:
    """A pilot per module. With a single module the agents can be any, so it also runs other networks."""

    def __init__(
        self,
        modules: Mapping[str, ParetoModule],
        module_of: Mapping[Hashable, str],
        agents: Sequence[Hashable],
        plan: np.ndarray,
    ) -> None:
        self.agents = list(agents)
        members: dict[str, list[int]] = {}
        for i, agent in enumerate(agents):
            if len(modules) > 1 and agent not in module_of:
                raise unknown_name("agent", agent, module_of)
            members.setdefault(module_of[agent] if len(modules) > 1 else next(iter(modules)), []).append(i)
        self.members = list(members.values())
        self.pilots = [
            modules[name].pilot_class(modules[name], plan, len(each)) for name, each in members.items()
        ]
        self.first_actions = [0] * len(agents)
        for name, each in members.items():
            for i in each:
                self.first_actions[i] = int(modules[name].action_space.start)

    def reset(self) -> None:
        for pilot in self.pilots:
            pilot.reset()

    def take_over(self, other: "Crew") -> None:
        for pilot, previous in zip(self.pilots, other.pilots, strict=True):
            pilot.take_over(previous)

    def act(self, observations: Sequence[Any], absent: Sequence[bool] | None = None) -> list[int]:
        """An action counted from 0 for each agent, and 0 for those marked absent."""
        if absent is None and len(self.pilots) == 1:
            return self.pilots[0].act(self.members[0], observations)
        actions = [0] * len(self.agents)
        for pilot, members in zip(self.pilots, self.members, strict=True):
            slots = [slot for slot, i in enumerate(members) if not (absent and absent[i])]
            if slots:
                chosen = pilot.act(slots, [observations[members[slot]] for slot in slots])
                for slot, action in zip(slots, chosen, strict=True):
                    actions[members[slot]] = action
        return actions
