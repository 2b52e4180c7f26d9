"""Dominance and quality indicators of point sets of shape (points, objectives).

pymoo and scipy take a second to import, so the functions that use them import them.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import moocore
import numpy as np
from numpy.typing import ArrayLike

from rllib_pareto.pareto.estimation import estimate_volume, most_exact_points
from rllib_pareto.pareto.names import unknown_name

_GRID_WEIGHTS = 128


def as_points(points: ArrayLike, name: str = "points") -> np.ndarray:
    """A finite float array of shape (points, objectives). moocore would accept NaN in silence."""
    try:
        array = np.array(points, dtype=float)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name} must be rows of numbers, all of one length: {error}") from error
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


def as_weights(weights: Any, objectives: Sequence[str]) -> np.ndarray:
    """Shape (vectors, objectives), from one vector or several. In a dict by name, those left out are 0."""
    is_one = isinstance(weights, Mapping) or not np.iterable(weights) or not any(map(np.iterable, weights))
    rows = []
    for row in [weights] if is_one else weights:
        if isinstance(row, Mapping):
            for name in row.keys() - set(objectives):
                raise unknown_name("objective", name, objectives)
            row = [row.get(name, 0.0) for name in objectives]
        rows.append(as_vector(row, len(objectives), "weights"))
        if (rows[-1] < 0).any() or not rows[-1].any():
            raise ValueError(f"weights must be at least 0 and not all 0 (objectives are maximised): {row}.")
    return np.array(rows)


def non_dominated_mask(points: ArrayLike, keep_equal: bool = False) -> np.ndarray:
    """Mask of the rows that no row dominates. Of equal rows the first stays, or all with `keep_equal`."""
    array = as_points(points)
    if len(array) <= 1:
        return np.ones(len(array), dtype=bool)
    mask = moocore.is_nondominated(array, maximise=True, keep_weakly=True)
    if not keep_equal:
        order = np.lexsort(array.T)  # equal rows become neighbours, and keep their order
        mask[order[1:]] &= (array[order[1:]] != array[order[:-1]]).any(axis=1)
    return mask


def non_dominated(points: ArrayLike) -> np.ndarray:
    return as_points(points)[non_dominated_mask(points)]


def _contributing(points: ArrayLike, ref_point: ArrayLike) -> tuple[np.ndarray, np.ndarray, bool]:
    """The points that can add volume, the reference point, and whether they are too many to be exact."""
    array = as_points(points)
    reference = as_vector(ref_point, array.shape[1], "ref_point")
    inside, most = array[(array > reference).all(axis=1)], most_exact_points(len(reference))
    if len(inside) > most:
        inside = non_dominated(inside)
    return inside, reference, len(inside) > most


def hypervolume_is_approximate(points: ArrayLike, ref_point: ArrayLike) -> bool:
    """Whether `hypervolume` gives an estimate: with five objectives or more, and many points that count."""
    return _contributing(points, ref_point)[2]


def hypervolume(points: ArrayLike, ref_point: ArrayLike) -> float:
    """Volume that the points dominate above `ref_point`; a seeded estimate where exactness would be slow."""
    inside, reference, is_approximate = _contributing(points, ref_point)
    return _volume(inside.tobytes(), tuple(reference.tolist()), is_approximate) if len(inside) else 0.0


@functools.lru_cache(maxsize=4)
def _volume(packed: bytes, reference: tuple[float, ...], is_approximate: bool) -> float:
    """Cached, since a result gives several volumes that are mostly of the same points."""
    points = np.frombuffer(packed).reshape(-1, len(reference)).copy()
    if is_approximate:
        return estimate_volume(points - reference)
    return float(moocore.hypervolume(points, ref=reference, maximise=True))


def cardinality(points: ArrayLike) -> int:
    return int(non_dominated_mask(points).sum())


def gd(points: ArrayLike, reference_front: ArrayLike) -> float:
    """Generational distance: the mean distance from a point to the nearest reference point."""
    from pymoo.indicators.gd import GD

    return float(GD(as_points(reference_front))(as_points(points)))


def igd(points: ArrayLike, reference_front: ArrayLike) -> float:
    """Inverted generational distance: the mean distance from a reference point to the nearest point."""
    return gd(reference_front, points)


def ranges(points: np.ndarray) -> np.ndarray:
    """Each objective's range, or 1 where it has none, so that it is safe to divide by."""
    spans = np.ptp(points, axis=0)
    return np.where(spans > 0, spans, 1.0)


def _normalised(points: ArrayLike, reference_front: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    reference = as_points(reference_front)
    return as_points(points) / ranges(reference), reference / ranges(reference)


def _distances(sources: np.ndarray, targets: np.ndarray, rank: int = 1) -> np.ndarray:
    """From each source to its nearest target, or with `rank` 2 to its second nearest."""
    from scipy.spatial import KDTree

    return KDTree(targets).query(sources, k=[rank])[0][:, 0]


def _root_sum_square(sources: np.ndarray, targets: np.ndarray) -> float:
    return float(np.linalg.norm(_distances(sources, targets)) / len(sources))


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
    to_extremes = _distances(reference[reference.argmax(axis=0)], found).sum()
    gaps = _distances(found, found, rank=2)
    return float((to_extremes + np.abs(gaps - gaps.mean()).sum()) / (to_extremes + gaps.sum()))


def sparsity(points: ArrayLike) -> float:
    """Mean squared gap between neighbours, summed over the objectives."""
    front = non_dominated(points)
    return float((np.diff(np.sort(front, axis=0), axis=0) ** 2).sum() / max(len(front) - 1, 1))


@functools.cache
def simplex_weights(objectives: int, at_most: int) -> np.ndarray:
    """The finest even grid of weights that sum to 1 with at most `at_most` rows; always has the corners."""
    from pymoo.util.ref_dirs import get_reference_directions

    if objectives == 1:
        return np.ones((1, 1))
    partitions = 1
    while math.comb(partitions + objectives, objectives - 1) <= at_most:
        partitions += 1
    weights = get_reference_directions("das-dennis", objectives, n_partitions=partitions)
    weights.setflags(write=False)
    return weights


def _best_utilities(points: ArrayLike, weights: ArrayLike | None) -> np.ndarray:
    """The best weighted sum for each vector of weights."""
    array = as_points(points)
    size = array.shape[1]
    grid = (
        simplex_weights(size, _GRID_WEIGHTS)
        if weights is None
        else as_points(np.atleast_2d(weights), "weights")
    )
    if grid.shape[1] != size:
        raise ValueError(f"weights needs a column for each of the {size} objectives, not {grid.shape[1]}.")
    return (grid @ array.T).max(axis=1)


def expected_utility(points: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Mean over linear weights (by default an even grid) of the best weighted sum."""
    return float(_best_utilities(points, weights).mean())


def maximum_utility_loss(
    points: ArrayLike, reference_front: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """The most that any of these weights loses by choosing from `points` and not from the reference."""
    return float((_best_utilities(reference_front, weights) - _best_utilities(points, weights)).max())
