"""All agents of an env following one preference."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from rllib_pareto.core.model import Arrays, Model, ModelSpec
from rllib_pareto.core.preferences import Preference
from rllib_pareto.core.spaces import first_action
from rllib_pareto.pareto.names import unknown_name

Snapshot = dict[str, Arrays]  # the state of each module's model at one moment


def build_models(specs: Mapping[str, ModelSpec], snapshot: Snapshot) -> dict[str, Model]:
    models = {module_id: spec.build() for module_id, spec in specs.items()}
    for module_id, model in models.items():
        model.set_state(snapshot[module_id])
    return models


def group_by_module(agents: Iterable[Hashable], module_of: Mapping[Hashable, str]) -> dict[str, list[int]]:
    """The positions of each module's agents. A lone module takes any agent, so it runs on other networks."""
    module_ids = list(dict.fromkeys(module_of.values()))
    groups: dict[str, list[int]] = {}
    for position, agent in enumerate(agents):
        if len(module_ids) > 1 and agent not in module_of:
            raise unknown_name("agent", agent, module_of)
        groups.setdefault(module_of.get(agent, module_ids[0]), []).append(position)
    return groups


class JointPolicy:
    """An actor for each module. `agents` may repeat, to act in several copies of the env at once."""

    def __init__(
        self,
        models: Mapping[str, Model],
        module_of: Mapping[Hashable, str],
        agents: Sequence[Hashable],
        preference: Preference,
    ) -> None:
        self.agents = list(agents)
        groups = group_by_module(agents, module_of)
        self.members = list(groups.values())
        self.actors = [
            models[name].actor_class(models[name], preference, len(each)) for name, each in groups.items()
        ]

    @functools.cached_property
    def first_actions(self) -> list[int]:
        """What to add to each agent's action to get the env's."""
        firsts = [0] * len(self.agents)
        for actor, members in zip(self.actors, self.members, strict=True):
            for position in members:
                firsts[position] = first_action(actor.model.action_space)
        return firsts

    def reset(self) -> None:
        for actor in self.actors:
            actor.reset()

    def take_over(self, other: "JointPolicy") -> None:
        for actor, previous in zip(self.actors, other.actors, strict=True):
            actor.take_over(previous)

    def act(self, observations: Sequence[Any], absent: Sequence[bool] | None = None) -> list[Any]:
        """An action for each agent, and 0 for those marked absent. Discrete actions count from 0."""
        if absent is None and len(self.actors) == 1:
            return self.actors[0].act(self.members[0], observations)
        actions = [0] * len(self.agents)
        for actor, members in zip(self.actors, self.members, strict=True):
            slots = [slot for slot, i in enumerate(members) if not (absent and absent[i])]
            if slots:
                chosen = actor.act(slots, [observations[members[slot]] for slot in slots])
                for slot, action in zip(slots, chosen, strict=True):
                    actions[members[slot]] = action
        return actions
