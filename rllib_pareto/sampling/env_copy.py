"""One copy of the env that is trained on."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.envs.adapters import EnvAdapter, Step

_STEPS_BETWEEN_SEEDS = 256  # seeding an env costs as much as several small steps


class FinishedEpisode(NamedTuple):
    total: list[float]  # the mean return over the agents
    steps: int
    metrics: dict[str, float]


class EnvCopy:
    """Its state is a seed and the actions since, so any env that repeats itself can be restored."""

    def __init__(self, env: EnvAdapter, first_slot: int, seed: int, listener: Any) -> None:
        self.env, self.listener = env, listener
        self.slots = range(first_slot, first_slot + len(env.agents))
        self.next_seed = self.seed = seed
        self.actions: list[Any] = []
        self.rewards: list[list[float]] = []  # of the episode so far
        self.episodes: list[FinishedEpisode] = []
        self._longest_log = _STEPS_BETWEEN_SEEDS * len(env.agents)

    def reset(self, reseed: bool = False) -> Sequence[Any]:
        seed = None
        if reseed or len(self.actions) >= self._longest_log:
            seed = self.seed = self.next_seed
            self.actions = []
        self.next_seed += 1  # counting episodes keeps an env's data in turn
        observations = self.env.reset(seed)
        if self.listener:
            self.listener.on_reset(observations)
        return observations

    def step(self, actions: Sequence[Any]) -> Step:
        step = self.env.step(actions)
        self.actions += actions
        self.rewards += step.rewards
        if self.listener:
            self.listener.on_step(actions, step)
        if step.is_over:
            total = [sum(column) / len(self.slots) for column in zip(*self.rewards, strict=False)]
            self.episodes.append(FinishedEpisode(total, self.env.t, self.env.metrics()))
            self.rewards = []
        return step

    def note_rewards(self, rewards: np.ndarray, ends: list[int]) -> None:
        """For a lone agent's steps that bypassed `step`. `ends` are the rows that ended an episode."""
        if ends:
            bounds = np.array([0, *ends])
            bounds[1:] += len(self.rewards) + 1
            so_far = np.reshape(self.rewards, (-1, rewards.shape[1]))
            finished = np.concatenate([so_far, rewards[: ends[-1] + 1]])
            totals, lengths = np.add.reduceat(finished, bounds[:-1]), bounds[1:] - bounds[:-1]
            self.episodes += map(FinishedEpisode, totals.tolist(), lengths.tolist(), repeat({}))
            self.rewards, rewards = [], rewards[ends[-1] + 1 :]
        self.rewards += rewards.tolist()

    def get_state(self) -> dict[str, Any]:
        actions = [
            self.actions[i : i + len(self.slots)] for i in range(0, len(self.actions), len(self.slots))
        ]
        return {"seed": self.seed, "next_seed": self.next_seed, "actions": actions, "t": self.env.t}

    def replay(self, state: dict[str, Any]) -> Sequence[Any] | None:
        """The current observations, or None if the env did not repeat itself."""
        if self.listener:
            self.listener.is_muted = True
        self.next_seed, self.rewards = state["seed"], []
        observations = self.reset(reseed=True)
        for actions in state["actions"]:
            step = self.step(list(actions))
            observations = self.reset() if step.is_over else step.observations
        self.next_seed, self.episodes = state["next_seed"], []
        if self.listener:
            self.listener.is_muted = False
        return observations if self.env.t == state["t"] else None
