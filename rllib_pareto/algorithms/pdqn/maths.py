"""The surface of a set of returns. A direction has mean zero, and a height is measured along (1, ..., 1)."""

from typing import Any

import numpy as np
from numba import njit


def directions_of(points: Any) -> Any:
    """Of an array or a tensor."""
    return points - points.mean(axis=-1, keepdims=True)


def farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` distinct rows, starting with the first, each as far as can be from those before."""
    chosen, distances = [0], np.linalg.norm(points - points[0], axis=1)
    while len(chosen) < count and distances.max() > 1e-6:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return points[chosen]


def heights(q_sets: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The largest h such that u + h·1 is covered by a point: max_j min_i (q_ji - u_i).

    (..., points, objectives) and directions that broadcast against them give (...).
    """
    return (q_sets - directions).min(axis=-1).max(axis=-1)


@njit(cache=True, fastmath=True)
def union_heights(
    rewards: np.ndarray,
    surfaces: np.ndarray,
    legal: np.ndarray,
    factors: np.ndarray,
    gamma: np.float32,
    axes: tuple,
) -> np.ndarray:
    """Heights (rows, K) of the union of each row's Q-sets { R + gamma (u_k + ND_k·1) }, in all K directions.

    Each row's union is first multiplied by its entry of `factors`, so 0 gives the set {0} of a terminal step.

    `rewards` is (rows, actions, objectives) and `surfaces` (rows, actions, K). `axes` holds the directions as
    an array per objective: the tuple's length is known when compiling, so the inner loop vectorises.
    """
    rows, actions, count = surfaces.shape
    result = np.full((rows, count), -1e30, np.float32)
    point = np.empty(len(axes), np.float32)
    for row in range(rows):
        best = result[row]
        for action in range(actions):
            for j in range(count if legal[row, action] else 0):
                for i in range(len(axes)):
                    point[i] = factors[row] * (
                        rewards[row, action, i] + gamma * (axes[i][j] + surfaces[row, action, j])
                    )
                for k in range(count):
                    height = point[0] - axes[0][k]
                    for i in range(1, len(axes)):
                        height = min(height, point[i] - axes[i][k])
                    best[k] = max(best[k], height)
    return result
