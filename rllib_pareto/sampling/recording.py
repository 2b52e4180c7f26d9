"""Turning an episode that is played whole into fragments."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.joint_policy import group_by_module
from rllib_pareto.core.model import Model
from rllib_pareto.envs.adapters import Step


class Recorder:
    """Listens to one episode, and passes it on to another listener if there is one."""

    def __init__(
        self,
        models: Mapping[str, Model],
        module_of: Mapping[Hashable, str],
        agents: Sequence[Hashable],
        other: Any,
    ) -> None:
        self.models, self.members, self.other = models, group_by_module(agents, module_of), other
        self.steps: dict[str, list[tuple[Any, ...]]] = {name: [] for name in self.members}
        self.time, self.ended = 0, [False] * len(agents)

    def _rows(self, observations: Sequence[Any]) -> dict[int, np.ndarray]:
        return {
            agent: row
            for name, members in self.members.items()
            for agent, row in zip(
                members, self.models[name].flatten([observations[i] for i in members]), strict=True
            )
        }

    def on_reset(self, observations: Sequence[Any]) -> None:
        self.rows = self._rows(observations)
        if self.other:
            self.other.on_reset(observations)

    def on_step(self, actions: Sequence[Any], step: Step) -> None:
        rows = self._rows(step.observations)
        for name, members in self.members.items():
            for i in (i for i in members if not self.ended[i]):
                ends = bool(step.terminated[i]), bool(step.ended[i] and not step.terminated[i])
                self.steps[name].append(
                    (self.rows[i], actions[i], step.rewards[i], rows[i], *ends, self.time, i, 0.0)
                )
        self.rows, self.time, self.ended = rows, self.time + 1, list(step.ended)
        if self.other:
            self.other.on_step(actions, step)

    def fragments(self) -> dict[str, Fragment]:
        """The policy fills in their discounts."""
        return {
            name: Fragment._make([*map(_column, zip(*steps, strict=True)), {}])
            for name, steps in self.steps.items()
        }


def _column(values: Sequence[Any]) -> np.ndarray:
    """Actions of a Dict or Tuple space stay the objects that they are."""
    return np.fromiter(values, object) if isinstance(values[0], dict | tuple) else np.array(values)


def summed_rewards(fragment: Fragment, gamma: float) -> np.ndarray:
    """The undiscounted sum over all agents, except where a step's discount is below gamma.

    The later rewards of that agent then count less, by the same ratio.
    """
    total = np.zeros(fragment.rewards.shape[1])
    for stream in np.unique(fragment.streams):
        own = fragment.streams == stream
        kept = np.minimum(fragment.discounts[own] / gamma, 1.0)
        total += np.cumprod(np.r_[1.0, kept[:-1]]) @ fragment.rewards[own]
    return total
