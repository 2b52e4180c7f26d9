"""How a model reads an env's observations. An env whose observations have a structure declares a subclass."""

import pkgutil
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from rllib_pareto import registry
from rllib_pareto.core.spaces import Flattener


class ObservationFormat:
    """Any supported space, as one flat row. A Dict's `action_mask` says which actions are legal."""

    are_counts = False  # whether unbounded entries are counts of something, such as queues
    # Why a table cannot key its states by these observations, and what to do about it.
    table_remedy: str | None = None
    # For a format with an encoder of its own: its import path and its layer sizes. It reads the rows as
    # they are, and is built with `options`.
    encoder: str | None = None
    hidden_sizes: list[int] | None = None
    search_policy: str | None = None  # the import path of a `SearchPolicy` that knows the structure
    pretrained_search: str | None = None  # a front of such policies that comes with the package

    def __init__(self, space: gym.Space, n_actions: int, options: dict[str, int]) -> None:
        self.flattener, self.n_actions, self.options = Flattener(space), n_actions, options
        self.mask = self.flattener.mask  # where a row holds the mask
        self.has_mask = self.mask is not None

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        """Rows that share no memory with the observations, which the env may reuse."""
        flat = self.flattener.flat
        return np.array([flat(observation) for observation in observations])

    def legal_actions(self, rows: np.ndarray) -> np.ndarray:
        """Shape (rows, actions)."""
        return np.ones((len(rows), self.n_actions), bool) if self.mask is None else rows[:, self.mask] > 0


def format_class(name: str) -> type[ObservationFormat]:
    return pkgutil.resolve_name(registry.OBSERVATION_FORMATS[name])
