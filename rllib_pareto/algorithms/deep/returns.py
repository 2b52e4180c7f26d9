"""The best returns met in training, from which scales, directions and targets are taken."""

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch
from scipy.signal import lfilter

from rllib_pareto.core.model import STREAM
from rllib_pareto.core.state import Stateful
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import non_dominated_mask, ranges

_MOST_EPISODES, _LANDMARKS = 128, 32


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


def without_loops(states: list[int], rewards: np.ndarray) -> list[int]:
    """The steps left after cutting out each return to an earlier state that gained nothing on the way.

    `states[t]` identifies the state after step t.
    """
    kept: list[int] = []
    place_of: dict[int, int] = {}
    totals = [np.zeros(rewards.shape[1])]
    for step, state in enumerate(states):
        total, place = totals[-1] + rewards[step], place_of.get(state, len(kept))
        is_loop = place < len(kept) and states[kept[place]] == state and step < len(states) - 1
        if is_loop and (total <= totals[place + 1]).all():
            del kept[place + 1 :], totals[place + 2 :]
        else:
            place_of[state] = len(kept)
            kept.append(step)
            totals.append(total)
    return kept


class BestEpisodes(Stateful):
    """The returns-to-go and the replay rows of each episode whose return is non-dominated."""

    saved = ("running", "trails", "rows", "has_terminated", "is_changed")

    def __init__(self, gamma: float) -> None:
        self.gamma = gamma
        self.running: dict[int, list[tuple[int, int, np.ndarray]]] = {}
        self.trails: list[np.ndarray] = []
        self.rows: list[np.ndarray] = []
        self.has_terminated = self.is_changed = False

    @property
    def returns(self) -> np.ndarray:
        return np.array([trail[0] for trail in self.trails])

    def landmarks(self) -> list[np.ndarray]:
        """Returns-to-go spread evenly along each episode."""
        return [
            trail[np.unique(np.linspace(0, len(trail) - 1, _LANDMARKS).round().astype(int))]
            for trail in self.trails
        ]

    def add(self, batch: SampleBatch, first_row: int, next_states: np.ndarray) -> None:
        terminated, truncated = batch[SampleBatch.TERMINATEDS], batch[SampleBatch.TRUNCATEDS]
        self.has_terminated |= bool(terminated.any())
        streams, times, rewards = (
            batch[STREAM].tolist(),
            batch[SampleBatch.T].tolist(),
            batch[SampleBatch.REWARDS],
        )
        for i, (stream, state) in enumerate(zip(streams, next_states.tolist(), strict=True)):
            if times[i] == 0:
                self.running[stream] = []
            self.running.setdefault(stream, []).append((first_row + i, state, rewards[i]))
            if terminated[i] or truncated[i]:
                rows, states, collected = map(np.array, zip(*self.running.pop(stream), strict=True))
                self._finish(rows, states, collected, terminated[i])

    def _finish(self, rows: np.ndarray, states: np.ndarray, rewards: np.ndarray, has_ended: bool) -> None:
        # Cutting a truncated episode short would make running out of time look cheap.
        can_cut = has_ended or (rewards >= 0).all()
        steps = without_loops(states.tolist(), rewards) if can_cut else slice(None)
        trail = returns_to_go(rewards[steps], self.gamma)
        if self.trails and (self.returns >= trail[0] - 1e-9).all(axis=1).any():
            return
        self.trails.append(trail)
        self.rows.append(rows[steps])
        points = self.returns
        best = np.flatnonzero(non_dominated_mask(points))
        if len(best) > _MOST_EPISODES:
            best = np.sort(best[sets.thin(points[best], _MOST_EPISODES, ranges(points))])
        self.trails, self.rows = [self.trails[i] for i in best], [self.rows[i] for i in best]
        self.is_changed = True

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Replay rows and their returns-to-go. Every episode has the same share, however long it is."""
        episodes = rng.integers(len(self.rows), size=count)
        steps = (rng.random(count) * [len(self.rows[i]) for i in episodes]).astype(int)
        pairs = list(zip(episodes.tolist(), steps.tolist(), strict=True))
        return np.array([self.rows[i][t] for i, t in pairs]), np.array([self.trails[i][t] for i, t in pairs])
