"""Which policies belong on the front, judged by their validation episodes alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.pareto.indicators import hypervolume, non_dominated_mask, ranges

_STANDARD_ERRORS = 2.0


def distinct_best(returns: np.ndarray) -> np.ndarray:
    """The non-dominated policies for returns of shape (policies, episodes, objectives). The first wins a tie.

    A policy is left out if luck explains all that it has over one that is kept. The margin is two standard
    errors where the policies differ by no more than noise, and shrinks as their real spread grows.
    """
    count = returns.shape[1]
    means = returns[:, 0] + (returns - returns[:, :1]).mean(axis=1)
    rows = np.flatnonzero(non_dominated_mask(means))
    if count == 1 or len(rows) == 1:
        return rows
    # All policies met the same episodes, so what an episode gave to all of them is no noise.
    noise = (returns - returns.mean(axis=0)).var(axis=1, ddof=1).mean(axis=0) / count
    noise_share = np.minimum(1, noise / np.maximum(means[rows].var(axis=0), 1e-300))
    kept: list[int] = []
    for row in rows[np.argsort(-(means[rows] / ranges(means[rows])).sum(axis=1), kind="stable")]:
        leads = returns[row] - returns[kept]
        margins = _STANDARD_ERRORS * noise_share * leads.std(axis=1, ddof=1) / np.sqrt(count)
        if not (leads.mean(axis=1) <= margins).all(axis=1).any():
            kept.append(row)
    return np.sort(kept)


class Measure(NamedTuple):
    """One way of summing rewards, such as with a discount."""

    returns: np.ndarray  # (policies, episodes, objectives)
    ref_point: Sequence[float]


def _volume_shares(measure: Measure, best: np.ndarray, subsets: Sequence[np.ndarray]) -> np.ndarray:
    """The share of the hypervolume of the `best` policies that each subset of them has."""
    points = measure.returns.mean(axis=1)
    below = np.minimum(measure.ref_point, points[best].min(axis=0) - 0.01 * ranges(points[best]))
    return np.array([hypervolume(points[rows], below) for rows in subsets]) / hypervolume(points[best], below)


def pick(
    measures: Sequence[Measure], snapshot_of: Sequence[int], snapshots: int, size: int, is_exact: bool
) -> np.ndarray:
    """The policies that are among the best by any measure, as far as there is room for so many snapshots and
    points. They come by rising first objective. With `is_exact`, no difference between them is luck.
    """
    compared = (each.returns.mean(axis=1, keepdims=True) if is_exact else each.returns for each in measures)
    rows = best = np.unique(np.concatenate([*map(distinct_best, compared)]))
    owners, points = np.array(snapshot_of), measures[0].returns.mean(axis=1)
    while len(present := np.unique(owners[rows])) > snapshots:
        without = [rows[owners[rows] != each] for each in present]
        rows = without[np.argmax(sum(_volume_shares(each, best, without) for each in measures))]
    rows = rows[thinned_rows(points[rows], size)]
    return rows[np.lexsort(points[rows].T[::-1])]
