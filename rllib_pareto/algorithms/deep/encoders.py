"""Encoders: features in, and out an embedding (batch, width) or one per action (batch, actions, width)."""

import itertools
import math
import pkgutil
from collections.abc import Sequence

import gymnasium as gym
import torch
from torch import nn

from rllib_pareto.algorithms.deep.features import Features

_VALUE_GAIN = 10  # a bad state's value is hundreds of units, which plain outputs take too long to reach


def mlp(sizes: Sequence[int]) -> nn.Sequential:
    pairs = itertools.pairwise(sizes)
    return nn.Sequential(
        *(layer for inputs, outputs in pairs for layer in (nn.Linear(inputs, outputs), nn.ReLU(inplace=True)))
    )


class Encoder(nn.Module):
    width: int
    per_action = False


class StateEncoder(Encoder):
    """An MLP over the vector features and a small convolutional network's output for each image."""

    def __init__(self, features: Features, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.shapes = features.image_shapes
        self.sizes = [features.vector_size, *map(math.prod, self.shapes)]
        self.cnns = nn.ModuleList(_convolutions(*shape) for shape in self.shapes)
        seen = sum(
            cnn(torch.zeros(1, *shape)).shape[1] for cnn, shape in zip(self.cnns, self.shapes, strict=True)
        )
        sizes = [features.vector_size + seen, *hidden_sizes]
        self.body, self.width = mlp(sizes), sizes[-1]

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if self.shapes:
            vector, *images = features.split(self.sizes, dim=1)
            parts = zip(self.cnns, images, self.shapes, strict=True)
            features = torch.cat(
                [vector, *(cnn(image.unflatten(1, shape)) for cnn, image, shape in parts)], dim=1
            )
        return self.body(features)


def _convolutions(channels: int, height: int, width: int) -> nn.Sequential:
    """Halves the image until it is about 8 pixels wide."""
    halvings = max(0, math.ceil(math.log2(max(height, width) / 8)))
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise([channels, *([16, 32, 32, 32][:halvings])]):
        layers += [nn.Conv2d(inputs, outputs, 3, stride=2, padding=1), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten())


class OwnEncoder(Encoder):
    """A user's module. It gets float observations: in their own shape from a Box, and otherwise flat."""

    def __init__(self, path: str, space: gym.Space, flat_size: int) -> None:
        super().__init__()
        try:
            encoder_class = pkgutil.resolve_name(path)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(
                f"Cannot import the encoder {path!r}. Define it in a module that workers can import."
            ) from error
        self.inner = encoder_class(space)
        self.shape = space.shape if isinstance(space, gym.spaces.Box) else (flat_size,)
        output = self.inner.eval()(torch.zeros(2, *self.shape))
        if output.ndim != 2:
            raise ValueError(f"The encoder {path!r} must give (batch, features), not {tuple(output.shape)}.")
        self.width = output.shape[1]

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.inner(observations.reshape(-1, *self.shape))


class ActionHead(nn.Module):
    """An encoder and a linear layer that give (batch, actions, outputs).

    With `dueling` the actions share a value, so that learning a large one does not swamp their small
    differences. An encoder with an embedding per action shares its weights anyway.
    """

    def __init__(self, encoder: Encoder, actions: int, outputs: int, dueling: bool = False) -> None:
        super().__init__()
        self.encoder, self.outputs = encoder, outputs
        self.dueling = dueling and not encoder.per_action
        self.last = nn.Linear(encoder.width, outputs * (1 if encoder.per_action else actions + self.dueling))
        with torch.no_grad():
            self.last.weight.mul_(0.1)
            self.last.bias.zero_()

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        outputs = self.last(self.encoder(features)).view(features.shape[0], -1, self.outputs)
        if not self.dueling:
            return outputs
        advantages = outputs[:, 1:]
        return _VALUE_GAIN * outputs[:, :1] + advantages - advantages.mean(dim=1, keepdim=True)

    def of_actions(self, features: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        """Shape (batch, outputs)."""
        if self.encoder.per_action:
            return self.last(self.encoder(features, actions))[:, 0]
        return self(features).gather(1, actions.view(-1, 1, 1).expand(-1, 1, self.outputs))[:, 0]
