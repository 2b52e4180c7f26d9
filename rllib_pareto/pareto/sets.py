"""Compiled operations on small point sets, for loops in which a library call per set would dominate.

Arrays are C-contiguous float64 of shape (points, columns), and the leading columns are the objectives.
"""

import numpy as np
from numba import njit

from rllib_pareto.compiled import allocating


@njit(cache=True, inline="always")
def covers(points: np.ndarray, upper: int, lower: int, tolerance: np.ndarray) -> bool:
    """Whether row `upper` is at least row `lower` in every objective, give or take the tolerance."""
    for i in range(len(tolerance)):  # noqa: SIM110 (numba has no generators)
        if points[upper, i] < points[lower, i] - tolerance[i]:
            return False
    return True


@njit(cache=True, inline="always")
def copy_row(source: np.ndarray, row: int, destination: np.ndarray, place: int) -> None:
    for i in range(source.shape[1]):
        destination[place, i] = source[row, i]


@njit(cache=True)
def admit_last(points: np.ndarray, count: int, tolerance: np.ndarray) -> int:
    """Merge row `count` into the non-dominated rows before it, in place, and give their new number.

    Of two equal rows, the one with less in the first column after the objectives stays, if there is one.
    """
    size = len(tolerance)
    for row in range(count):
        if covers(points, row, count, tolerance):
            wins_tie = points.shape[1] > size and points[count, size] < points[row, size]
            if wins_tie and covers(points, count, row, tolerance):
                copy_row(points, count, points, row)
            return count
    kept = 0
    for row in range(count):
        if not covers(points, count, row, tolerance):
            if kept != row:
                copy_row(points, row, points, kept)
            kept += 1
    copy_row(points, count, points, kept)
    return kept + 1


@njit(cache=True)
def thin(points: np.ndarray, limit: int, scale: np.ndarray) -> np.ndarray:
    """At most `limit` row indices: each objective's best, then always the row that is covered worst.

    This greedily lowers the additive epsilon indicator of the rows kept, in units of `scale`.
    """
    count, size = len(points), len(scale)
    chosen = np.empty(min(limit, count), np.int64)
    uncovered = np.full(count, np.inf)
    for turn in range(len(chosen)):
        pick, best = 0, -np.inf
        for row in range(count):
            merit = points[row, turn] if turn < size else uncovered[row]
            if uncovered[row] > -np.inf and merit > best:
                pick, best = row, merit
        chosen[turn] = pick
        for row in range(count):
            gap = -np.inf
            for i in range(size):
                gap = max(gap, (points[row, i] - points[pick, i]) / scale[i])
            uncovered[row] = min(uncovered[row], gap)
        uncovered[pick] = -np.inf
    return chosen


@njit(cache=True)
def _planar_volume(points: np.ndarray, right: float, top: float, reference: np.ndarray) -> float:
    """Area under non-dominated rows and (right, top): each owns the strip to its neighbour on the left."""
    total = 0.0
    for row in range(len(points)):
        left = reference[0]
        for other in range(len(points)):
            if left < points[other, 0] < points[row, 0]:
                left = points[other, 0]
        width, height = min(points[row, 0], right) - left, min(points[row, 1], top) - reference[1]
        total += max(width, 0.0) * max(height, 0.0)
    return total


@njit(cache=True)
def clipped(points: np.ndarray, ceiling: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The non-dominated rows above `reference` once every row is lowered to `ceiling`."""
    exact = np.zeros(len(reference))
    kept = np.empty((len(points) + 1, len(reference)))
    count = 0
    for row in range(len(points)):
        inside = True
        for i in range(len(reference)):
            kept[count, i] = min(points[row, i], ceiling[i])
            inside = inside and kept[count, i] > reference[i]
        if inside:
            count = admit_last(kept, count, exact)
    return kept[:count]


@njit(cache=True, inline="always")
def box_volume(corner: np.ndarray, reference: np.ndarray) -> float:
    total = 1.0
    for i in range(len(reference)):
        total *= max(corner[i] - reference[i], 0.0)
    return total


@njit(cache=True)
def volume(points: np.ndarray, reference: np.ndarray) -> float:
    """Exact hypervolume: each row's box less its overlap with the later rows, with a stack for recursion."""
    total = 0.0
    pending = [(clipped(points, np.full(len(reference), np.inf), reference), 1.0)]
    while pending:
        rows, sign = pending.pop()
        if len(reference) == 2:
            return _planar_volume(rows, np.inf, np.inf, reference)
        for row in range(len(rows)):
            total += sign * box_volume(rows[row], reference)
            if row + 1 < len(rows):
                pending.append((clipped(rows[row + 1 :], rows[row], reference), -sign))
    return total


@njit(cache=True)
def capped_volume(points: np.ndarray, reference: np.ndarray) -> float:
    """Hypervolume for scoring an action. Large sets are thinned first, since the cost is exponential."""
    size = len(reference)
    limit = 256 if size <= 2 else 24 if size == 3 else 12 if size <= 6 else 5
    if len(points) <= limit:
        return volume(points, reference)
    scale = np.full(size, 1e-300)
    for row in range(len(points)):
        for i in range(size):
            scale[i] = max(scale[i], points[row, i] - reference[i])
    rows = thin(points, limit, scale)
    kept = np.empty((limit, points.shape[1]))
    for place in range(limit):
        copy_row(points, rows[place], kept, place)
    return volume(kept, reference)


@njit(cache=True)
def is_covered(points: np.ndarray, vector: np.ndarray, slack: float) -> bool:
    """Whether some row is at least `vector` in every objective, give or take a share `slack` of it."""
    for row in range(len(points)):
        covered = True
        for i in range(len(vector)):
            covered = covered and points[row, i] >= vector[i] - slack * abs(vector[i])
        if covered:
            return True
    return False


@allocating
def _overlap(points: np.ndarray, vector: np.ndarray, reference: np.ndarray) -> float:
    return capped_volume(clipped(points, vector, reference), reference)


@njit(cache=True)
def added_volume(points: np.ndarray, vector: np.ndarray, reference: np.ndarray) -> float:
    """What `vector` adds to the hypervolume of non-dominated rows. Exactly 0 if they cover it."""
    if is_covered(points, vector, 0.0):
        return 0.0
    if len(reference) == 2:
        return box_volume(vector, reference) - _planar_volume(points, vector[0], vector[1], reference)
    return box_volume(vector, reference) - _overlap(points, vector, reference)
