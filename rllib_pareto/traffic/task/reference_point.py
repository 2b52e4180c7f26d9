"""The default reference point for hypervolumes on a traffic task."""

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from rllib_pareto.traffic.task.control import SignalControl

_FIRST_SEED = 20_140_101  # fixed, so that every trial gets the same point
_AGENT_STEPS = 1_000
_MOST_EPISODES = 32
_MARGIN = 0.1


def _random_return(task: "SignalControl", seed: int) -> np.ndarray:
    random, counts = np.random.default_rng(seed), np.full(len(task.agents), task.action_count)
    task.reset(seed)
    return np.mean([task.step(random.integers(counts))[1] for _ in range(task.horizon)], axis=1).sum(axis=0)


def below_random_play(task: "SignalControl") -> list[float]:
    """A tenth below the worst returns of a few episodes of random actions. It uses up the task's episode."""
    episodes = min(math.ceil(_AGENT_STEPS / (task.horizon * len(task.agents))), _MOST_EPISODES)
    returns = np.array([_random_return(task, _FIRST_SEED + episode) for episode in range(episodes)])
    size = np.maximum(np.abs(returns).max(axis=0), np.ptp(returns, axis=0))
    return (returns.min(axis=0) - np.where(size > 0, _MARGIN * size, 1.0)).tolist()
