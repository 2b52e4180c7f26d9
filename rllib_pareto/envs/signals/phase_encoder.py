"""The network that reads `lanes` observations."""

import itertools
from collections.abc import Sequence

import torch
from torch import nn

from rllib_pareto.traffic.observation import split


def _layers(*sizes: int) -> nn.Sequential:
    pairs = itertools.pairwise(sizes)
    return nn.Sequential(*(layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU(inplace=True))))


class PhaseEncoder(nn.Module):
    """Embeds each movement, and describes a phase by the movements it serves and by the rest.

    All movements and phases share their weights, so one network fits any intersection.
    """

    per_action = True

    def __init__(self, hidden_sizes: Sequence[int], movement_features: int, **_: int) -> None:
        super().__init__()
        self.movement_features = movement_features
        self.movement = _layers(movement_features, hidden_sizes[0], hidden_sizes[0])
        self.phase = _layers(2 * hidden_sizes[0], *hidden_sizes[1:])
        self.width = hidden_sizes[-1] if len(hidden_sizes) > 1 else 2 * hidden_sizes[0]

    def forward(self, observations: torch.Tensor, actions: torch.Tensor | None = None) -> torch.Tensor:
        """Shape (rows, phases, width). With `actions`, only each row's own phase is embedded."""
        movements, serves, _ = split(observations)
        if movements.shape[2] != self.movement_features:
            raise ValueError(
                "These observations are for another protocol, other objectives or other road groups than the "
                "policy's. A policy from before there were protocols needs env_config['protocol'] = 'thesis'."
            )
        embedded = self.movement(torch.log1p(2 * movements))
        exists = serves.amax(dim=1, keepdim=True)  # padding is served by no phase
        if actions is not None:
            serves = serves[torch.arange(len(actions)), actions][:, None]
        # Sums, since costs add up over movements. The divisors only bring them to a size near 1.
        shares = torch.stack([serves / 2, (exists - serves) / 6], dim=2).flatten(1, 2)
        return self.phase(torch.bmm(shares, embedded).view(*serves.shape[:2], -1))
