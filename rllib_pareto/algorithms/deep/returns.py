"""The best returns met in training, from which scales, directions and targets are taken."""

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch
from scipy.signal import lfilter

from rllib_pareto.core.module import STREAM
from rllib_pareto.core.state import Stateful
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import non_dominated_mask, ranges

_MOST_EPISODES, _MOST_STEPS_KEPT = 128, 32


def returns_to_go(rewards: np.ndarray, gamma: float) -> np.ndarray:
    """Row t is the discounted sum of the rewards from step t on; shape (steps, objectives)."""
    return lfilter([1.0], [1.0, -gamma], rewards[::-1], axis=0)[::-1]


def farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` distinct rows, starting with the first, each as far as can be from those before."""
    chosen, distances = [0], np.linalg.norm(points - points[0], axis=1)
    while len(chosen) < count and distances.max() > 1e-6:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return points[chosen]


class BestEpisodes(Stateful):
    """The returns-to-go along each episode whose own return is non-dominated."""

    saved = ("running", "trails", "has_terminated", "is_changed")

    def __init__(self, gamma: float) -> None:
        self.gamma = gamma
        self.running: dict[int, list[np.ndarray]] = {}
        self.trails: list[np.ndarray] = []
        self.has_terminated = self.is_changed = False

    @property
    def returns(self) -> np.ndarray:
        return np.array([trail[0] for trail in self.trails])

    def add(self, batch: SampleBatch) -> None:
        terminated, truncated = batch[SampleBatch.TERMINATEDS], batch[SampleBatch.TRUNCATEDS]
        self.has_terminated |= bool(terminated.any())
        columns = (
            batch[STREAM].tolist(),
            batch[SampleBatch.T].tolist(),
            batch[SampleBatch.REWARDS],
            terminated | truncated,
        )
        for stream, t, reward, ended in zip(*columns, strict=True):
            if t == 0:
                self.running[stream] = []
            self.running.setdefault(stream, []).append(reward)
            if ended:
                self._finish(np.array(self.running.pop(stream)))

    def _finish(self, rewards: np.ndarray) -> None:
        trail = returns_to_go(rewards, self.gamma)
        if self.trails and (self.returns >= trail[0] - 1e-9).all(axis=1).any():
            return
        self.trails.append(
            trail[np.unique(np.linspace(0, len(trail) - 1, _MOST_STEPS_KEPT).round().astype(int))]
        )
        points = self.returns
        rows = np.flatnonzero(non_dominated_mask(points))
        if len(rows) > _MOST_EPISODES:
            rows = np.sort(rows[sets.thin(points[rows], _MOST_EPISODES, ranges(points))])
        self.trails, self.is_changed = [self.trails[row] for row in rows], True
