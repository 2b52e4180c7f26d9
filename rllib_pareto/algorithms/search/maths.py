"""One generation of the evolution strategy. A pair is two episodes on one seed, with opposite noise."""

import numpy as np

_TINY = 1e-12


def typical_size(values: np.ndarray) -> np.ndarray:
    """For each column, the median size of the entries that are not 0. It is 0 if there are none."""
    return np.array([np.median(np.abs(column[column != 0])) if column.any() else 0.0 for column in values.T])


def advantages(differences: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From -1 to 1: how much better each pair's first episode was, under each row of weights.

    (pairs, objectives) and (policies, objectives) give (policies, pairs). The squashing keeps one disaster,
    such as a gridlock, from outvoting all other pairs.
    """
    gains = differences @ weights.T
    return np.tanh(gains / (2 * typical_size(gains) + _TINY)).T


def closeness(policies: np.ndarray, centres: np.ndarray, reach: float) -> np.ndarray:
    """Shape (policies, pairs): 1 for a pair played around the policy itself, and less the farther off it was.

    Both hold a row of parameters each, in units of their noise.
    """
    squares = np.array([np.square(centres - policy).mean(axis=1) for policy in policies])
    return np.exp(-squares / (2 * reach**2))
