"""The actor, the critic, and the running statistics that give them their units."""

import itertools
from collections.abc import Sequence

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.encoders import StateEncoder, mlp
from rllib_pareto.algorithms.deep.features import Features

_FARTHEST_INPUT = 5.0  # in standard deviations
_LEAST_DEVIATION = 0.01  # of a feature, which is of about unit size
_LARGEST_FREE_ACTION = 1_000.0
_FREE_NOISE = 0.25  # the usual noise would change such an action several times over
_LOG_DEVIATIONS = -5.0, 1.0
_ADVANTAGE_GAIN = 0.2


class Standardiser(nn.Module):
    mean: torch.Tensor
    gain: torch.Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("gain", torch.ones(size))

    def fit(self, mean: np.ndarray, deviation: np.ndarray) -> None:
        """The statistics are those of the first features. Any others are pixels, and stay as they are."""
        self.mean[: len(mean)] = torch.as_tensor(mean)
        self.gain[: len(mean)] = torch.as_tensor(1 / np.maximum(deviation, _LEAST_DEVIATION))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return ((features - self.mean) * self.gain).clamp(-_FARTHEST_INPUT, _FARTHEST_INPUT)


def _centred(shares: torch.Tensor) -> torch.Tensor:
    """Weights that sum to 1, spread about as widely as the standardised features beside them."""
    return 2 * shares.shape[1] * shares - 2


class ActorNetwork(nn.Module):
    """Standardised features and weights give a Gaussian of logits. A logit's tanh is the squashed action."""

    def __init__(self, inputs: Features, objectives: int, actions: int, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.encoder = StateEncoder(inputs, [])
        self.body = mlp([self.encoder.width + objectives, *hidden_sizes])
        self.last = nn.Linear(hidden_sizes[-1], 2 * actions)
        with torch.no_grad():
            self.last.weight.mul_(0.1)
            self.last.bias.zero_()

    def forward(self, features: torch.Tensor, shares: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits' means, and the logarithms of their standard deviations."""
        hidden = self.body(torch.cat([self.encoder(features), _centred(shares)], dim=1))
        means, log_deviations = self.last(hidden).chunk(2, dim=1)
        return means, log_deviations.clamp(*_LOG_DEVIATIONS)


class Critic(nn.Module):
    """The return vector, as a state's value plus an action's advantage.

    An action changes a return far less than the state does. One network for both would give the actor a
    gradient made mostly of its own errors. The two are stacked, so that they take one call.
    """

    def __init__(self, inputs: Features, objectives: int, actions: int, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.encoder = StateEncoder(inputs, [])
        sizes = list(
            itertools.pairwise([self.encoder.width + objectives + actions, *hidden_sizes, objectives])
        )
        self.weights = nn.ParameterList((2 * torch.rand(2, m, n) - 1) / n**0.5 for n, m in sizes)
        self.biases = nn.ParameterList((2 * torch.rand(2, 1, m) - 1) / n**0.5 for n, m in sizes)
        self.layers = list(zip(self.weights, self.biases, strict=True))  # a ParameterList is slow to read

    def forward(self, features: torch.Tensor, shares: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        state = torch.cat([self.encoder(features), _centred(shares)], dim=1)
        inputs = torch.cat(
            [state.expand(2, -1, -1), torch.stack([torch.zeros_like(actions), actions])], dim=2
        )
        values, advantages = _stacked_outputs(self.layers, inputs)
        return values.add(advantages, alpha=_ADVANTAGE_GAIN)

    def advantages(self, features: torch.Tensor, shares: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        inputs = torch.cat([self.encoder(features), _centred(shares), actions], dim=1)
        layers = [(weight[1:], bias[1:]) for weight, bias in self.layers]
        return _ADVANTAGE_GAIN * _stacked_outputs(layers, inputs[None])[0]


def _stacked_outputs(
    layers: Sequence[tuple[torch.Tensor, torch.Tensor]], units: torch.Tensor
) -> torch.Tensor:
    for depth, (weight, bias) in enumerate(layers):
        if depth:  # normalising keeps the values of untried actions from running away
            units = functional.layer_norm(units, units.shape[-1:]).relu_()
        units = torch.baddbmm(bias, units, weight.mT)
    return units


class ActionRange:
    """Between a Box's actions and squashed ones, which are flat and run from -1 to 1.

    The map is linear between two bounds. Where one is missing it is exponential, since the size that matters
    is unknown: actions then reach 1,000, with the same relative precision at every size above 1.
    """

    def __init__(self, space: gym.spaces.Box) -> None:
        self.space = space
        self.low, self.high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        has_low, has_high = space.bounded_below.ravel(), space.bounded_above.ravel()
        self.is_free = ~(has_low & has_high)
        self.origin = np.where(self.is_free, np.where(has_low, self.low, np.where(has_high, self.high, 0)), 0)
        reach = np.arcsinh(_LARGEST_FREE_ACTION)
        first = np.where(self.is_free, -reach * ~has_low, self.low)
        last = np.where(self.is_free, reach * ~has_high, self.high)
        self.centre, self.half = (first + last) / 2, (last - first) / 2
        self.noise_scale = np.where(self.is_free, _FREE_NOISE, 1.0)

    def with_noise(self, squashed: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(squashed + self.noise_scale * noise, -1), 1)

    def to_actions(self, squashed: np.ndarray) -> np.ndarray:
        values = self.centre + self.half * squashed
        if self.is_free.any():
            values = np.where(self.is_free, self.origin + np.sinh(values * self.is_free), values)
        values = np.minimum(np.maximum(values, self.low), self.high)
        dtype = np.dtype(self.space.dtype)
        return (values if dtype.kind == "f" else np.rint(values)).astype(dtype).reshape(-1, *self.space.shape)

    def to_squashed(self, actions: np.ndarray) -> np.ndarray:
        values = actions.reshape(len(actions), -1)
        values = np.where(self.is_free, np.arcsinh(values - self.origin), values)
        return (values - self.centre) / np.where(self.half > 0, self.half, 1)
