"""One network of Q-vectors for all linear weights, backed up along the envelope of their values.

Q(s, a, w) <- r + gamma · Q(s', a*, w*), where a* and w* maximise w · Q(s', a', w')
"""

import itertools
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from msgspec import Meta
from torch import nn

from rllib_pareto import (
    EpsilonGreedyExplorer,
    Features,
    NetworkModel,
    NetworkSettings,
    ReplayUpdater,
    Weights,
)
from rllib_pareto.pareto import simplex_weights

Count = Annotated[int, Meta(ge=1)]

_MOST_WEIGHTS = 32
_DEFAULTS = {
    "lr": 3e-4,
    "lr_decay_updates": 1_000_000,
    "tau": 0.005,
    "grad_clip": 1.0,
    "updates_per_step": 1.0,
}


class EnvelopeSettings(NetworkSettings):
    refused: ClassVar[dict[str, str]] = {"epsilon_decay": "Epsilon falls linearly. Set epsilon_steps."}

    epsilon: Annotated[float, Meta(ge=0, le=1)] = 1.0
    epsilon_steps: Count = 10_000  # over which it falls to `epsilon_min`
    sampled_weights: Count = 4  # for each update
    homotopy_steps: Count = 100_000  # over which the loss moves from the vector's error to the utility's

    def defaults_for(self, env: Any) -> dict[str, Any]:
        return super().defaults_for(env) | _DEFAULTS


class AnnealingExplorer(EpsilonGreedyExplorer):
    def begin_fragment(self, most_rows: int) -> None:
        settings = self.settings
        self.epsilon = float(
            np.interp(self.model.steps, [0, settings.epsilon_steps], [settings.epsilon, settings.epsilon_min])
        )


class QNetwork(nn.Module):
    def __init__(self, sizes: Sequence[int], actions: int, objectives: int) -> None:
        super().__init__()
        hidden = (layer for pair in itertools.pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU()))
        last = nn.Linear(sizes[-1], actions * objectives), nn.Unflatten(-1, (actions, objectives))
        self.layers = nn.Sequential(*hidden, *last)

    def forward(self, features: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """(rows, features) and (rows, n, objectives) give (rows, n, actions, objectives)."""
        return self.layers(torch.cat([features[:, None].expand(-1, weights.shape[1], -1), weights], dim=-1))

    def utilities(self, features: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """Each row's own weights, (rows, objectives), give (rows, actions)."""
        return (self(features, weights[:, None])[:, 0] * weights[:, None]).sum(dim=-1)


def envelope_values(
    choosing: torch.Tensor, valuing: torch.Tensor, weights: torch.Tensor, legal: torch.Tensor
) -> torch.Tensor:
    """For each of n weights, the Q-vector of the action and the weights that are best under it.

    As in double DQN, `choosing` picks and `valuing` gives the vector. Both have the shape
    (rows, n, actions, objectives). `weights` and the result are (rows, n, objectives).
    """
    utilities = torch.einsum("rwo,rvao->rwva", weights, choosing).masked_fill(
        ~legal[:, None, None], -torch.inf
    )
    best = utilities.flatten(2).argmax(dim=2)
    return valuing.flatten(1, 2).take_along_dim(best[..., None], dim=1)


class EnvelopeModel(NetworkModel):
    settings_class = EnvelopeSettings
    updater_class = ReplayUpdater
    explorer_class = AnnealingExplorer

    def build_network(self) -> nn.Module:
        self.inputs = Features(self.format.flattener, self.format.are_counts, self.n_actions)
        self.grid = [Weights(row) for row in simplex_weights(self.n_objectives, _MOST_WEIGHTS)]
        sizes = [self.inputs.size + self.n_objectives, *self.settings.hidden_sizes]
        return QNetwork(sizes, self.n_actions, self.n_objectives)

    def features(self, rows: np.ndarray) -> np.ndarray:
        return self.inputs(rows)

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Weights]:
        return self.grid if self.steps else self.grid[:1]

    def action_scores(self, estimates: np.ndarray, preference: Any) -> np.ndarray:
        shares = preference.vector / preference.vector.sum(axis=-1, keepdims=True)
        weights = self.tensor(shares).expand(len(estimates), -1)
        with torch.inference_mode():
            return self.network.utilities(self.tensor(self.features(estimates)), weights).cpu().numpy()

    def targets(self, online: Any, batch: Any, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """Each transition is replayed under fresh weights, whatever weights its episode held."""
        shape = len(batch.next_features), self.settings.sampled_weights, self.n_objectives
        draws = np.abs(rng.normal(size=shape))
        weights = self.tensor(draws / draws.sum(axis=-1, keepdims=True))
        choosing, valuing = (each(batch.next_features, weights) for each in (online, self.network))
        ahead = batch.next_discounts[:, None, None] * envelope_values(
            choosing, valuing, weights, batch.next_legal
        )
        return batch.rewards[:, None] + ahead[batch.next_rows], weights[batch.next_rows]

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        wanted, weights = targets
        errors = online(features, weights)[torch.arange(len(actions)), :, actions] - wanted
        homotopy = min(self.steps / self.settings.homotopy_steps, 1.0)
        return (1 - homotopy) * errors.square().sum(dim=-1).mean() + homotopy * (errors * weights).sum(
            dim=-1
        ).abs().mean()
