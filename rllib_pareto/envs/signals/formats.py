"""The traffic task's observations, as models read them."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from rllib_pareto.core.observations import ObservationFormat
from rllib_pareto.traffic.observation import split


class CountsFormat(ObservationFormat):
    """`queues`, or a user's own function."""

    are_counts = True


class MaskedCountsFormat(CountsFormat):
    """The same, followed by the action mask."""

    def __init__(self, space: gym.Space, n_actions: int, options: dict[str, int]) -> None:
        super().__init__(space, n_actions, options)
        self.mask, self.has_mask = slice(-n_actions, None), True


class LanesFormat(CountsFormat):
    """A row says how many movements and phases it has, so one model reads any network's."""

    table_remedy = 'Set env_config["observation"] to "queues" with observation_bins, or use PDQN.'
    encoder = "rllib_pareto.envs.signals.phase_encoder:PhaseEncoder"
    hidden_sizes = [32, 64]  # noqa: RUF012 (never changed)

    def __init__(self, space: gym.Space, n_actions: int, options: dict[str, int]) -> None:
        super().__init__(space, n_actions, options)
        self.has_mask = True

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        return np.array(observations, dtype=np.float32)

    def legal_actions(self, rows: np.ndarray) -> np.ndarray:
        return split(rows).action_mask > 0
