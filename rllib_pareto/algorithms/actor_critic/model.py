"""The actor as a model: a preference is linear weights, and its scores are the squashed action."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from rllib_pareto.algorithms.actor_critic.explorer import NoiseExplorer
from rllib_pareto.algorithms.actor_critic.networks import ActionRange, ActorNetwork, Standardiser
from rllib_pareto.algorithms.actor_critic.settings import ActorCriticSettings
from rllib_pareto.algorithms.actor_critic.updater import ActorCriticUpdater
from rllib_pareto.algorithms.deep.features import Features
from rllib_pareto.algorithms.deep.model import NetworkModel, load_network, network_arrays
from rllib_pareto.algorithms.deep.online_network import to_numpy
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Weights
from rllib_pareto.core.weight_grids import even_grid

_WEIGHTS_PER_TRADE_OFF = 20
_EXPLORING_NOISE = 0.3  # of `explore=True` outside training


class ActorCriticModel(NetworkModel):
    """The critic is the updater's, so snapshots and exports hold the actor alone.

    Networks take *shares*: weights for the rewards in units of `scale`, which sum to 1.
    """

    settings_class = ActorCriticSettings
    updater_class = ActorCriticUpdater
    explorer_class = NoiseExplorer
    action_spaces = (gym.spaces.Box,)

    def setup(self) -> None:
        self.inputs = Features(self.format.flattener, self.format.are_counts, 0)
        self.action_range = ActionRange(self.spec.action_space)  # type: ignore[arg-type]
        self.action_size = math.prod(self.action_space.shape or ())
        self.standardiser, self.scale = Standardiser(self.inputs.size), np.ones(self.n_objectives)
        super().setup()

    def build_network(self) -> nn.Module:
        return ActorNetwork(self.inputs, self.n_objectives, self.action_size, self.settings.hidden_sizes)

    @property
    def is_ready(self) -> bool:
        return self.steps > self.settings.num_steps_sampled_before_learning_starts

    def features(self, rows: np.ndarray) -> np.ndarray:
        return self.inputs(rows)

    def logits(self, rows: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their means and standard deviations."""
        with torch.inference_mode():
            features = self.standardiser(self.tensor(self.features(rows)))
            means, log_deviations = self.network(features, self.tensor(shares).expand(len(rows), -1))
        return to_numpy(means), np.exp(to_numpy(log_deviations))

    def action_scores(self, estimates: np.ndarray, preference: Any) -> np.ndarray:
        weights = preference.vector * self.scale
        return np.tanh(self.logits(estimates, weights / weights.sum(axis=-1, keepdims=True))[0])

    def best_actions(self, scores: np.ndarray) -> list[Any]:
        return list(self.action_range.to_actions(scores))

    def exploring_actions(self, scores: np.ndarray, rng: np.random.Generator) -> list[Any]:
        noise = rng.normal(0, _EXPLORING_NOISE, scores.shape)
        return self.best_actions(self.action_range.with_noise(scores, noise))

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Weights]:
        """An untrained actor's policies are not worth a rollout each, and a young one's only a few."""
        worth = max(self.n_objectives + 1, int(self.steps) // self.env.horizon)
        count = min(limit, worth, _WEIGHTS_PER_TRADE_OFF * (self.n_objectives - 1) + 1)
        weights = even_grid(self.n_objectives, count, 0.0)[: None if self.is_ready else 1] / self.scale
        return [Weights(row / row.sum()) for row in weights]

    def get_arrays(self) -> Arrays:
        return (
            super().get_arrays()
            | network_arrays(self.standardiser, "standardiser")
            | {"scale": self.scale.copy()}
        )

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        load_network(self.standardiser, arrays, "standardiser")
        self.scale = arrays["scale"].copy()
