"""A network's outputs as an action of any space."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

ACTION_SPACES = (
    spaces.Discrete,
    spaces.Box,
    spaces.MultiDiscrete,
    spaces.MultiBinary,
    spaces.Dict,
    spaces.Tuple,
)


def parts_of(space: Any) -> list[spaces.Space]:
    if isinstance(space, spaces.MultiDiscrete):
        return [
            spaces.Discrete(n, start=start)
            for n, start in zip(space.nvec.flat, space.start.flat, strict=True)
        ]
    return list(space.values() if isinstance(space, spaces.Dict) else space)


def output_count(space: Any) -> int:
    if not isinstance(space, ACTION_SPACES):
        names = ", ".join(kind.__name__ for kind in ACTION_SPACES)
        raise ValueError(
            f"Actions of the space {space} are not supported. Wrap the env to offer one of {names}."
        )
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return math.prod(space.shape)
    return int(space.n) if isinstance(space, spaces.Discrete) else sum(map(output_count, parts_of(space)))


def box_span(space: spaces.Box) -> tuple[np.ndarray, np.ndarray]:
    """The action for an output of 0, and how far an output of 1 moves it."""
    low, high = np.where(space.bounded_below & space.bounded_above, [space.low, space.high], 0).astype(float)
    return (high + low) / 2, np.where(high > low, (high - low) / 2, 1.0)


def _in_box(space: spaces.Box, outputs: np.ndarray) -> np.ndarray:
    """Outputs from -1 to 1 span the bounds. Clipping, unlike squashing, can reach the bounds themselves."""
    centre, half = box_span(space)
    values = np.clip(centre + half * outputs, space.low, space.high)
    return (values if space.dtype is None or space.dtype.kind == "f" else np.rint(values)).astype(space.dtype)


def to_action(space: Any, outputs: np.ndarray) -> Any:
    """`outputs` has `output_count(space)` entries."""
    if isinstance(space, spaces.Discrete):
        return int(space.start) + int(outputs.argmax())
    if isinstance(space, spaces.Box):
        return _in_box(space, outputs.reshape(space.shape))
    if isinstance(space, spaces.MultiBinary):
        return (outputs > 0).reshape(space.shape).astype(space.dtype)
    parts = parts_of(space)
    pieces = np.split(outputs, np.cumsum([output_count(part) for part in parts])[:-1])
    actions = [to_action(part, piece) for part, piece in zip(parts, pieces, strict=True)]
    if isinstance(space, spaces.MultiDiscrete):
        return np.array(actions, space.dtype).reshape(space.shape)
    return dict(zip(space, actions, strict=True)) if isinstance(space, spaces.Dict) else tuple(actions)
