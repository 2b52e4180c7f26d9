"""Grids of linear weights, and weights that lie between their rows."""

import numpy as np

from rllib_pareto.pareto.indicators import simplex_weights


def even_grid(objectives: int, count: int, least: float) -> np.ndarray:
    return (simplex_weights(objectives, count) + least) / (1 + least * objectives)


def mixture(grid: np.ndarray, weights: tuple[float, ...]) -> np.ndarray:
    """The shares in which the nearest rows of `grid` add up to `weights`."""
    distances = np.linalg.norm(grid - weights, axis=1)
    nearest, shares = distances.argsort()[: len(weights)], np.zeros(len(grid))
    if distances[nearest[0]] < 1e-9:
        shares[nearest[0]] = 1.0
        return shares
    from scipy.optimize import nnls  # slow to import, and the front's own points do not need it

    shares[nearest] = nnls(grid[nearest].T, np.array(weights))[0]
    return shares / shares.sum()
