"""Dominance and quality indicators of point sets of shape (points, objectives)."""

import functools
import math

import moocore
import numpy as np
from numpy.typing import ArrayLike
from pymoo.indicators.gd import GD
from pymoo.indicators.igd import IGD
from pymoo.util.ref_dirs import get_reference_directions
from scipy.spatial import KDTree


def as_points(points: ArrayLike, name: str = "points") -> np.ndarray:
    """A finite float array of shape (points, objectives). moocore would accept NaN in silence."""
    array = np.array(points, dtype=float)
    if array.ndim != 2:
        raise ValueError(f"{name} must have the shape (points, objectives), not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but row {np.argwhere(~np.isfinite(array))[0, 0]} is not.")
    return array


def as_vector(vector: ArrayLike, size: int, name: str) -> np.ndarray:
    array = np.array(vector, dtype=float)
    if array.shape != (size,) or not np.isfinite(array).all():
        raise ValueError(f"{name} needs one finite number for each of the {size} objectives, not {vector!r}.")
    return array


def non_dominated_mask(points: ArrayLike, keep_equal: bool = False) -> np.ndarray:
    """Mask of the rows that no row dominates. Of equal rows the first stays, or all with `keep_equal`."""
    array = as_points(points)
    if len(array) == 0:
        return np.zeros(0, dtype=bool)
    _, first, group = np.unique(array, axis=0, return_index=True, return_inverse=True)
    mask = moocore.is_nondominated(array, maximise=True, keep_weakly=True)
    return mask if keep_equal else mask & (first[group.ravel()] == np.arange(len(array)))


def non_dominated(points: ArrayLike) -> np.ndarray:
    return as_points(points)[non_dominated_mask(points)]


def hypervolume(points: ArrayLike, ref_point: ArrayLike) -> float:
    """Volume that the points dominate above `ref_point`."""
    array = as_points(points)
    reference = as_vector(ref_point, array.shape[1], "ref_point")
    inside = array[(array > reference).all(axis=1)]
    return float(moocore.hypervolume(inside, ref=reference, maximise=True)) if len(inside) else 0.0


def cardinality(points: ArrayLike) -> int:
    return int(non_dominated_mask(points).sum())


def gd(points: ArrayLike, reference_front: ArrayLike) -> float:
    """Generational distance: the mean distance from a point to the nearest reference point."""
    return float(GD(as_points(reference_front))(as_points(points)))


def igd(points: ArrayLike, reference_front: ArrayLike) -> float:
    """Inverted generational distance: the mean distance from a reference point to the nearest point."""
    return float(IGD(as_points(reference_front))(as_points(points)))


def ranges(points: np.ndarray) -> np.ndarray:
    """Each objective's range, or 1 where it has none, so that it is safe to divide by."""
    spans = np.ptp(points, axis=0)
    return np.where(spans > 0, spans, 1.0)


def _normalised(points: ArrayLike, reference_front: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    reference = as_points(reference_front)
    return as_points(points) / ranges(reference), reference / ranges(reference)


def _root_sum_square(sources: np.ndarray, targets: np.ndarray) -> float:
    return float(np.linalg.norm(KDTree(targets).query(sources)[0]) / len(sources))


def rss_gd(points: ArrayLike, reference_front: ArrayLike) -> float:
    """GD as Van Moffaert, Drugan and Nowé report it: sqrt(sum of d^2) / n, in the reference's ranges."""
    return _root_sum_square(*_normalised(points, reference_front))


def rss_igd(points: ArrayLike, reference_front: ArrayLike) -> float:
    """IGD in the same form as `rss_gd`."""
    return _root_sum_square(*reversed(_normalised(points, reference_front)))


def generalised_spread(points: ArrayLike, reference_front: ArrayLike) -> float:
    """0 for evenly spaced points that reach the reference's extremes, 1 for a single point."""
    found, reference = _normalised(non_dominated(points), reference_front)
    if len(found) < 2:
        return 1.0
    tree = KDTree(found)
    to_extremes = tree.query(reference[reference.argmax(axis=0)])[0].sum()
    gaps = tree.query(found, k=2)[0][:, 1]
    return float((to_extremes + np.abs(gaps - gaps.mean()).sum()) / (to_extremes + gaps.sum()))


def sparsity(points: ArrayLike) -> float:
    """Mean squared gap between neighbours, summed over the objectives."""
    front = non_dominated(points)
    return float((np.diff(np.sort(front, axis=0), axis=0) ** 2).sum() / max(len(front) - 1, 1))


@functools.cache
def simplex_weights(objectives: int, at_most: int) -> np.ndarray:
    """The finest even grid of weights that sum to 1 with at most `at_most` rows; always has the corners."""
    if objectives == 1:
        return np.ones((1, 1))
    partitions = 1
    while math.comb(partitions + objectives, objectives - 1) <= at_most:
        partitions += 1
    weights = get_reference_directions("das-dennis", objectives, n_partitions=partitions)
    weights.setflags(write=False)
    return weights


def expected_utility(points: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Mean over linear weights (by default an even grid) of the best weighted sum."""
    array = as_points(points)
    grid = simplex_weights(array.shape[1], 128) if weights is None else as_points(weights, "weights")
    return float((grid @ array.T).max(axis=1).mean())
