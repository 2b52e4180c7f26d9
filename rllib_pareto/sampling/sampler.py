"""The sampling loop: all agents of all env copies step together, with one explorer call per model."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.explorer import Choose
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.joint_policy import group_by_module
from rllib_pareto.core.model import Model
from rllib_pareto.core.process import GlobalGenerators, paused_collector
from rllib_pareto.core.seeds import env_seed
from rllib_pareto.envs.adapters import EnvAdapter, Step
from rllib_pareto.sampling.env_copy import EnvCopy, FinishedEpisode
from rllib_pareto.sampling.group import SlotGroup


class Sampler:
    """Its lists run over the slots: the agents of the first copy, then those of the second, and so on."""

    def __init__(
        self,
        envs: Sequence[EnvAdapter],
        listeners: Sequence[Any],
        models: Mapping[str, Model],
        choosers: Mapping[str, Choose],
        module_of: Mapping[Hashable, str],
        seed: np.random.SeedSequence,
        runner: int,
    ) -> None:
        agents = envs[0].agents
        self.copies = [
            EnvCopy(env, i * len(agents), env_seed(seed.spawn(1)[0]), listener)
            for i, (env, listener) in enumerate(zip(envs, listeners, strict=True))
        ]
        self.groups = {
            name: SlotGroup(models[name], choosers[name], members, seed.spawn(1)[0], runner)
            for name, members in group_by_module(agents * len(envs), module_of).items()
        }
        self.observations: Any = [None] * (len(agents) * len(envs))
        self.actions: list[Any] = [0] * len(self.observations)
        self.idle: set[int] = set()  # agents that have ended before their episode has
        self.has_started = False
        self._generators = GlobalGenerators()

    def sample(self, steps: int) -> dict[str, Fragment]:
        """Step every env copy `steps` times."""
        with self._generators, paused_collector():
            self._begin_fragment(steps)
            return self._collect(steps)

    def _begin_fragment(self, steps: int) -> None:
        for group in self.groups.values():
            group.explorer.begin_fragment(steps * len(group.slots))
            if self.has_started:  # new weights may have renumbered a table's states
                group.encoded = list(group.model.encode([self.observations[i] for i in group.members]))
        if not self.has_started:
            for copy in self.copies:
                self._start(copy, reseed=True)
            self.has_started = True

    def _collect(self, steps: int) -> dict[str, Fragment]:
        groups = list(self.groups.values())
        self._ending = self.copies
        step_envs = self.copies[0].step if len(self.copies) == 1 else self._step_all
        can_idle = len(self.copies[0].slots) > 1
        for _ in range(steps):
            actions = self.actions
            step = step_envs(actions)
            self.observations = step.observations
            if len(groups) == 1 and not self.idle:
                self.actions = groups[0].advance_all(actions, step)
            else:
                self.actions = list(actions)
                for group in groups:
                    group.advance_some(actions, step, self.idle, self.actions)
            if can_idle and any(step.ended):
                self.idle = {slot for slot, ended in enumerate(step.ended) if ended}
            if step.is_over:
                for copy in self._ending:
                    self._start(copy)
        fragments = {module_id: group.take_fragment() for module_id, group in self.groups.items()}
        return {module_id: fragment for module_id, fragment in fragments.items() if fragment is not None}

    def _step_all(self, actions: list[Any]) -> Step:
        steps = [copy.step(actions[copy.slots.start : copy.slots.stop]) for copy in self.copies]
        self._ending = [copy for copy, step in zip(self.copies, steps, strict=True) if step.is_over]
        return Step(
            [each for step in steps for each in step.observations],
            [each for step in steps for each in step.rewards],
            [each for step in steps for each in step.terminated],
            [each for step in steps for each in step.ended],
            bool(self._ending),
        )

    def _start(self, copy: EnvCopy, reseed: bool = False) -> None:
        observations, copy.rewards = copy.reset(reseed), []
        self.idle.difference_update(copy.slots)
        if len(self.copies) == len(self.groups) == 1:
            (group,) = self.groups.values()
            self.observations, self.actions = observations, group.start(group.slots, observations)
            return
        self.observations, self.actions = list(self.observations), list(self.actions)
        self.observations[copy.slots.start : copy.slots.stop] = observations
        for group in self.groups.values():
            slots = [slot for slot in group.slots if group.members[slot] in copy.slots]
            members = [group.members[slot] for slot in slots]
            actions = group.start(slots, [self.observations[i] for i in members])
            for i, action in zip(members, actions, strict=True):
                self.actions[i] = action

    def take_episodes(self) -> list[FinishedEpisode]:
        episodes = [episode for copy in self.copies for episode in copy.episodes]
        for copy in self.copies:
            copy.episodes = []
        return episodes

    def get_state(self) -> dict[str, Any]:
        return {
            "copies": [copy.get_state() for copy in self.copies],
            "actions": list(self.actions),
            "idle": sorted(self.idle),
            "explorers": {module_id: group.explorer.get_state() for module_id, group in self.groups.items()},
            "clocks": {module_id: group.clocks.copy() for module_id, group in self.groups.items()},
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Carry on mid-episode if the envs repeat themselves from a seed, or else start new episodes."""
        if len(state["copies"]) != len(self.copies):
            return
        with self._generators:
            replayed = [copy.replay(each) for copy, each in zip(self.copies, state["copies"], strict=True)]
        if any(observations is None for observations in replayed):
            return
        self.observations = [observation for each in replayed for observation in each]  # type: ignore[union-attr]
        self.actions, self.idle, self.has_started = list(state["actions"]), set(state["idle"]), True
        for module_id, group in self.groups.items():
            group.explorer.set_state(state["explorers"][module_id])
            group.clocks = state["clocks"][module_id].copy()
