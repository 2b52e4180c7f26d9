"""Outputs as actions that are not Discrete."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from rllib_pareto.algorithms.actor_critic.networks import ActionRange
from rllib_pareto.algorithms.search.actions import box_span, output_count, parts_of


def _floats(array: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(np.ravel(array), dtype=torch.float32)


def _within(space: Any, values: torch.Tensor) -> torch.Tensor:
    values = values.maximum(_floats(space.low)).minimum(_floats(space.high))
    return values if space.dtype.kind == "f" else values.round()


def from_squashed(action_range: ActionRange, squashed: torch.Tensor) -> torch.Tensor:
    """Flat, what `ActionRange.to_actions` gives."""
    values = _floats(action_range.centre) + _floats(action_range.half) * squashed
    if action_range.is_free.any():
        free = _floats(action_range.origin) + (values.exp() - (-values).exp()) / 2
        values = torch.where(torch.as_tensor(action_range.is_free), free, values)
    return _within(action_range.space, values)


def from_outputs(space: Any, outputs: torch.Tensor) -> torch.Tensor:
    """Flat and as floats, what the search's `to_action` gives."""
    if isinstance(space, spaces.Discrete):
        return (outputs.argmax(dim=1, keepdim=True) + int(space.start)).float()
    if isinstance(space, spaces.Box):
        centre, half = map(_floats, box_span(space))
        return _within(space, centre + half * outputs)
    if isinstance(space, spaces.MultiBinary):
        return (outputs > 0).float()
    parts = parts_of(space)
    pieces = outputs.split([output_count(part) for part in parts], dim=1)
    return torch.cat([from_outputs(*pair) for pair in zip(parts, pieces, strict=True)], dim=1)


def shaped(space: Any, flat: torch.Tensor) -> torch.Tensor:
    """The parts of a Dict or Tuple stay side by side, as floats."""
    if space.shape is None:
        return flat
    return (flat if space.dtype.kind == "f" else flat.long()).reshape(-1, *space.shape)
