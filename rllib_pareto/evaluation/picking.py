"""Which policies belong on the front, judged by their validation episodes alone."""

from collections.abc import Sequence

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


def within_limits(
    points: np.ndarray, snapshot_of: Sequence[int], ref_point: Sequence[float], snapshots: int, size: int
) -> np.ndarray:
    """The rows to keep if there is room for so many snapshots and points, by rising first objective."""
    rows, owners = np.arange(len(points)), np.array(snapshot_of)
    below = np.minimum(ref_point, points.min(axis=0) - 0.01 * ranges(points))
    while len(present := np.unique(owners[rows])) > snapshots:
        without = [hypervolume(points[rows[owners[rows] != each]], below) for each in present]
        rows = rows[owners[rows] != present[np.argmax(without)]]
    rows = rows[thinned_rows(points[rows], size)]
    return rows[np.lexsort(points[rows].T[::-1])]
