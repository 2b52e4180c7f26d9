"""A network's Q-vector per action, a choice among the non-dominated ones, and that choice as target."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.base import Transitions
from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.networks import to_numpy
from rllib_pareto.algorithms.deep.vector import VectorModule


def non_dominated_actions(q_values: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Mask (rows, actions) for Q-vectors (rows, actions, objectives). Equal actions all stay."""
    own, other = q_values[:, :, None], q_values[:, None]
    beaten = (other >= own).all(axis=-1) & (other > own).any(axis=-1) & legal[:, None]
    return legal & ~beaten.any(axis=-1)


class DeepMOSARSAModule(VectorModule):
    """The network gives, per action, the Q-vector and then the reward, which tracking a target needs."""

    kind = "DeepMOSARSA"

    def build_network(self) -> nn.Module:
        return ActionHead(self.make_encoder(), self.n_actions, 2 * self.n_objectives)

    def _estimate(self, observations: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode():
            return np.split(to_numpy(self.network(self.tensor(self.features(observations)))), 2, axis=-1)

    def _greedy(self, q_values: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """Mask of the actions among which the greedy policy chooses evenly."""
        candidates = non_dominated_actions(q_values, legal)
        if self.settings.behaviour == "non_dominated":
            return candidates
        volumes = np.maximum(q_values - self.reference / self.scale, 1e-9).prod(axis=-1) * candidates
        return candidates & (volumes == volumes.max(axis=1, keepdims=True))

    def behaviour_scores(self, observations: np.ndarray, aims: np.ndarray) -> np.ndarray:
        return self._greedy(self._estimate(observations)[0], self.legal_actions(observations))

    def goal_scores(self, observations: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        q_values, rewards = self._estimate(observations)
        distances = np.linalg.norm(q_values - (goals / self.scale)[:, None], axis=-1)
        candidates = non_dominated_actions(q_values, self.legal_actions(observations))
        return np.where(candidates, -distances, -1e30), rewards * self.scale

    def weight_scores(self, observations: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (self._estimate(observations)[0] * (weights * self.scale)[:, None]).sum(axis=-1)

    def targets(self, trainee: Any, batch: Transitions, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """Expected SARSA: the target is today's policy's, however old the transition is."""
        rewards = batch.rewards / self.tensor(self.scale)
        ahead = self.network(batch.next_features)[..., : self.n_objectives]
        greedy = self.tensor(self._greedy(to_numpy(ahead), to_numpy(batch.next_legal)))[..., None]
        worth = (ahead * greedy).sum(dim=1) / greedy.sum(dim=1)
        return (torch.cat([rewards + batch.discounts[:, None] * worth[batch.next_rows], rewards], dim=1),)

    def loss(
        self, trainee: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        return functional.huber_loss(trainee.of_actions(features, actions), targets[0])
