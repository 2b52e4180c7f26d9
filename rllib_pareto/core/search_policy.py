"""A policy with few enough parameters to be searched directly. An observation format may name its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np


class SearchPolicy:
    """It holds no parameters: each call is given them, as one float32 vector."""

    noise_scale: np.ndarray  # for each parameter, the size of a change that matters

    def __init__(self, model: Any, hidden: int) -> None:
        self.model, self.hidden = model, hidden

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """The parameters from which a search begins."""
        raise NotImplementedError

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        return self.model.format.flatten(observations)

    def outputs(self, parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Shape (rows, outputs). For Discrete actions they are the actions' scores."""
        raise NotImplementedError

    def compiled(self, parameters: np.ndarray) -> np.ndarray | None:
        """The parameters as `EnvAdapter.play_compiled` takes them, if the env can run this policy itself."""
        return None
