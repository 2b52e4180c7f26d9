"""What episodes gave, and the front that they make."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rllib_pareto.pareto.front import Front


class Outcome(NamedTuple):
    """One episode. Returns are means over the agents."""

    total: np.ndarray
    discounted: np.ndarray
    metrics: dict[str, float]
    steps: int
    is_finished: bool = True  # False if the env never ended it

    @classmethod
    def of(cls, rewards: np.ndarray, gamma: float, metrics: dict[str, float]) -> "Outcome":
        """From rewards of shape (steps, objectives)."""
        return cls(rewards.sum(axis=0), gamma ** np.arange(len(rewards)) @ rewards, metrics, len(rewards))


def combine_metrics(episodes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Means, except that `longest_*` and `shortest_*` take the extreme: a bound on them must always hold."""
    combined = {}
    for name in dict.fromkeys(name for metrics in episodes for name in metrics):
        values = [metrics[name] for metrics in episodes if name in metrics]
        combine = {"longest": np.max, "shortest": np.min}.get(name.partition("_")[0], np.mean)
        combined[name] = float(combine(values))
    return combined


def summarise(
    outcomes: Sequence[Sequence[Outcome]], objectives: Sequence[str], ref_point: ArrayLike | None = None
) -> Front:
    """A point for each policy's episodes, dominated or not."""
    means, errors, discounted = [], [], []
    for episodes in outcomes:
        first, count = episodes[0], len(episodes)
        if count == 1:
            means.append(first.total)
            errors.append(np.zeros(len(objectives)))
            discounted.append(first.discounted)
            continue
        # Centring on the first episode keeps the mean of equal returns equal to them, to the last bit.
        offsets = np.array([each.total for each in episodes]) - first.total
        means.append(first.total + offsets.mean(axis=0))
        errors.append(offsets.std(axis=0, ddof=1) / np.sqrt(count))
        discounted.append(np.mean([each.discounted for each in episodes], axis=0))
    metrics = [combine_metrics([each.metrics for each in episodes]) for episodes in outcomes]
    return Front(means, objectives, ref_point, discounted, errors, metrics)
