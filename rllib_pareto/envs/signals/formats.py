"""The traffic task's observations, as models read them."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from rllib_pareto.core.observations import ObservationFormat
from rllib_pareto.traffic.observation import split
from rllib_pareto.traffic.task.observations import without_profile
from rllib_pareto.traffic.task.profile import PROFILE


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
        """It reads the `lanes` part of a `profile` observation too."""
        rows = np.asarray(observations, dtype=np.float32)
        has_profile = split(rows).movements.shape[2] >= self.options["movement_features"] + len(PROFILE)
        return without_profile(rows) if has_profile else rows.copy()

    def legal_actions(self, rows: np.ndarray) -> np.ndarray:
        return split(rows).action_mask > 0


class ProfileFormat(LanesFormat):
    """Networks read the `lanes` part, and a searched policy reads the rest."""

    search_policy = "rllib_pareto.envs.signals.search_policy:PhasePolicy"
    pretrained_search = "pretrained:signals"

    def __init__(self, space: Any, n_actions: int, options: dict[str, int]) -> None:
        size = space.shape[0]
        movements = (size - n_actions - 2) // (options["movement_features"] + len(PROFILE) + n_actions)
        lanes = gym.spaces.Box(0, np.inf, (size - movements * len(PROFILE),), np.float32)
        super().__init__(lanes, n_actions, options)
