"""What episodes gave, and the front that they make."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rllib_pareto.pareto.front import Front

_EXTREMES = {"longest": np.max, "shortest": np.min}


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
        combined[name] = float(_EXTREMES.get(name.partition("_")[0], np.mean)(values))
    return combined


def _metric_stderr(episodes: Sequence[Outcome], name: str) -> float:
    """An extreme is no mean, and has none."""
    values = [each.metrics[name] for each in episodes if name in each.metrics]
    if len(set(values)) < 2 or name.partition("_")[0] in _EXTREMES:
        return 0.0
    return float(np.std(values, ddof=1) / np.sqrt(len(values)))


def summarise(
    outcomes: Sequence[Sequence[Outcome]],
    objectives: Sequence[str],
    ref_point: ArrayLike | None = None,
    units: Mapping[str, Sequence[str]] | None = None,
    discounted_ref_point: ArrayLike | None = None,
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
    plain = [units[name][0] if units and name in units else "" for name in objectives]
    plain_errors = [[_metric_stderr(each, name) for name in plain] for each in outcomes] if units else None
    return Front(
        means,
        objectives,
        ref_point,
        discounted,
        errors,
        metrics,
        units=units,
        plain_stderr=plain_errors,
        discounted_ref_point=discounted_ref_point,
    )
