"""A network's Q-vector per action, a choice among the non-dominated ones, and that choice as the target.

Q(s, a) <- r + gamma · the mean of Q(s', a') over the greedy actions a'
"""

from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.model import Batch
from rllib_pareto.algorithms.deep.online_network import to_numpy
from rllib_pareto.algorithms.deep.settings import VectorSettings
from rllib_pareto.algorithms.deep.vector_model import VectorModel
from rllib_pareto.core.dominance import non_dominated_actions
from rllib_pareto.core.preferences import Preference, TargetReturn


class DeepMOSARSASettings(VectorSettings):
    # The greedy choice: even among the non-dominated actions, or the one with the largest hypervolume.
    behaviour: Literal["non_dominated", "hypervolume"] = "non_dominated"


class QVectorEstimates(NamedTuple):
    """Both vectors are (rows, actions, objectives), in units of the model's `scale`."""

    q_values: np.ndarray
    rewards: np.ndarray  # tracking a target needs them
    legal: np.ndarray


class DeepMOSARSAModel(VectorModel):
    settings_class = DeepMOSARSASettings

    def build_network(self) -> nn.Module:
        return ActionHead(self.make_encoder(), self.n_actions, 2 * self.n_objectives)

    def estimate(self, rows: np.ndarray) -> QVectorEstimates:
        with torch.inference_mode():
            outputs = to_numpy(self.network(self.tensor(self.features(rows))))
        size = self.n_objectives
        return QVectorEstimates(outputs[..., :size], outputs[..., size:], self.format.legal_actions(rows))

    def q_sets(self, estimates: QVectorEstimates) -> np.ndarray:
        return estimates.q_values[:, :, None]

    def greedy_actions(self, q_values: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """Mask of the actions among which the greedy policy chooses evenly."""
        candidates = non_dominated_actions(q_values, legal)
        if self.settings.behaviour == "non_dominated":
            return candidates
        volumes = np.maximum(q_values - self.reference / self.scale, 1e-9).prod(axis=-1) * candidates
        return candidates & (volumes == volumes.max(axis=1, keepdims=True))

    def exploration_scores(self, estimates: QVectorEstimates, preference: Preference) -> np.ndarray:
        return self.greedy_actions(estimates.q_values, estimates.legal)

    def action_scores(self, estimates: QVectorEstimates, preference: Any) -> np.ndarray:
        vectors = np.atleast_2d(preference.vector)[:, None]
        if not isinstance(preference, TargetReturn):
            return (estimates.q_values * vectors * self.scale).sum(axis=-1)
        distances = np.linalg.norm(estimates.q_values - vectors / self.scale, axis=-1)
        return np.where(non_dominated_actions(estimates.q_values, estimates.legal), -distances, -1e30)

    def targets(self, online: Any, batch: Batch, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """Expected SARSA: the target is today's policy's, however old the transition is."""
        rewards = batch.rewards / self.tensor(self.scale)
        ahead = self.network(batch.next_features)[..., : self.n_objectives]
        greedy = self.tensor(self.greedy_actions(to_numpy(ahead), to_numpy(batch.next_legal)))[..., None]
        worth = batch.next_discounts[:, None] * (ahead * greedy).sum(dim=1) / greedy.sum(dim=1)
        return (torch.cat([rewards + worth[batch.next_rows], rewards], dim=1),)

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        return functional.huber_loss(online.of_actions(features, actions), targets[0], delta=self.huber_delta)
