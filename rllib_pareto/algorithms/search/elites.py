"""The best single trials so far. Their mutants cross flat stretches and reach concave parts of a front."""

import numpy as np

from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.pareto.indicators import non_dominated_mask

_MOST, _MOST_REPLAYED = 64, 12


class Elites:
    """On a random env an old return may be luck, so there every elite is played again in each generation."""

    def __init__(self, size: int, objectives: int, are_replayed: bool) -> None:
        self.are_replayed = are_replayed
        self.parameters, self.returns = np.zeros((0, size)), np.zeros((0, objectives))

    def __len__(self) -> int:
        return len(self.parameters)

    def compete(self, parameters: np.ndarray, returns: np.ndarray) -> None:
        """The rows share one episode seed. The first wins a tie, so newcomers drift across flat ground."""
        if not self.are_replayed:
            parameters, returns = np.vstack([parameters, self.parameters]), np.vstack([returns, self.returns])
        rows = np.flatnonzero(non_dominated_mask(returns))
        rows = rows[thinned_rows(returns[rows], _MOST_REPLAYED if self.are_replayed else _MOST)]
        self.parameters, self.returns = parameters[rows], returns[rows]
