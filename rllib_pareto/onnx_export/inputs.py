"""Flat observations as a network's inputs."""

from typing import Any

import numpy as np
import torch

from rllib_pareto.algorithms.deep.features import Features


def _doubles(array: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(array, dtype=torch.float64)


def features(inputs: Features, rows: torch.Tensor) -> torch.Tensor:
    """What `inputs(rows)` gives."""
    shifted = rows[:, torch.as_tensor(inputs.plain)].double() - _doubles(inputs.low)
    squashed = shifted.abs().sqrt() if inputs.are_counts else (1 + shifted.abs()).log()
    is_unbounded = torch.as_tensor(np.isin(np.arange(len(inputs.plain)), inputs.unbounded))
    scaled = torch.where(
        is_unbounded,
        (shifted.sign() * squashed / 2).float(),
        (2 * shifted / _doubles(inputs.span) - 1).float(),
    )
    parts = [scaled]
    if len(inputs.one_hot):
        widths = inputs.span[inputs.one_hot].astype(int) + 1
        columns, largest = np.repeat(inputs.one_hot, widths), np.repeat(widths - 1, widths)
        values = shifted[:, torch.as_tensor(columns)].float().clamp(min=0).floor()
        categories = np.concatenate([np.arange(width) for width in widths])
        parts.append((values.minimum(_doubles(largest).float()) == _doubles(categories).float()).float())
    if len(inputs.pixels):
        parts.append(rows[:, torch.as_tensor(inputs.pixels)] / 255)
    return torch.cat(parts, dim=1)


def network_features(model: Any, rows: torch.Tensor) -> torch.Tensor:
    """What a `VectorModel`'s `features` gives."""
    return rows if model.settings.encoder or model.format.encoder else features(model.inputs, rows)
