"""One generation of the evolution strategy. A pair is two episodes on one seed, with opposite noise."""

import numpy as np

_TINY = 1e-12


def typical_size(values: np.ndarray, closeness: np.ndarray) -> float:
    """The median size of the pairs' values that are not 0, each counting by its closeness. 0 if none is."""
    counts = closeness * (values != 0)
    return (
        float(np.quantile(np.abs(values), 0.5, weights=counts, method="inverted_cdf"))
        if counts.any()
        else 0.0
    )


def votes(gains: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """From -1 to 1: how far a policy should follow each pair's noise, from the gains under its weights.

    The squashing keeps one disaster, such as a gridlock, from outvoting all other pairs. Pairs far away have
    no say in the typical gain either, since it may be of quite another size there.
    """
    return closeness * np.tanh(gains / (2 * typical_size(gains, closeness) + _TINY))


def closeness(policies: np.ndarray, centres: np.ndarray, reach: float) -> np.ndarray:
    """Shape (policies, pairs): 1 for a pair played around the policy itself, and less the farther off it was.

    Both hold a row of parameters each, in units of their noise.
    """
    squares = np.array([np.square(centres - policy).mean(axis=1) for policy in policies])
    return np.exp(-squares / (2 * reach**2))
