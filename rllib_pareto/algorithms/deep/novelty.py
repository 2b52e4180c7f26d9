"""Directed exploration for networks: a value that leads to rarely tried actions, over hashed observations."""

import numpy as np
from numba import njit

_DECAY = 0.97


@njit(cache=True)
def note_steps(
    novelty: np.ndarray,
    counts: np.ndarray,
    cells: np.ndarray,
    actions: np.ndarray,
    next_cells: np.ndarray,
    next_legal: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """An action is worth its own rarity or, a little less, the best of the cell it leads to.

    `novelty` counts down from 1, so that tables of zeros mean "all new" and take no memory until used.
    """
    for row, cell in enumerate(cells):
        action, ahead = actions[row], 0.0
        counts[cell, action] += 1
        if not terminated[row] and next_cells[row] != cell:
            for other in range(novelty.shape[1]):
                ahead = max(ahead, (1 + novelty[next_cells[row], other]) * next_legal[row, other])
        novelty[cell, action] = max(1 / np.sqrt(1.0 + counts[cell, action]), _DECAY * ahead) - 1
