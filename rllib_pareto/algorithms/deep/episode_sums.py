"""The typical size of whole episodes' returns, which is the unit that held weights apply to."""

import numpy as np

from rllib_pareto.core.state import Stateful

_MOST_EPISODES = 1_000
_QUANTILE = 0.75


class EpisodeSums(Stateful):
    """The best episodes' discounted returns would be a poor unit: the discount hides most of a running cost,
    and one wild episode sets their range. Nearly all weights would then favour ending the episode at once.
    """

    saved = ("sizes", "lengths")

    def __init__(self) -> None:
        self.sizes: list[np.ndarray] = []
        self.lengths: list[int] = []

    def add(self, rewards: np.ndarray) -> None:
        self.sizes.append(np.abs(rewards.sum(axis=0)))
        self.lengths.append(len(rewards))
        del self.sizes[:-_MOST_EPISODES], self.lengths[:-_MOST_EPISODES]

    @property
    def lengths_vary(self) -> bool:
        """Whether a policy can end an episode early."""
        return len(set(self.lengths)) > 1

    def typical(self, otherwise: np.ndarray) -> np.ndarray:
        """For each objective, among the latest episodes that had any of it. Each counts by its length."""
        if not self.lengths_vary:
            return otherwise
        typical = otherwise.copy()
        for objective, sizes in enumerate(np.transpose(self.sizes)):
            if sizes.any():
                weights = self.lengths * (sizes > 0)
                typical[objective] = np.quantile(sizes, _QUANTILE, weights=weights, method="inverted_cdf")
        return typical
