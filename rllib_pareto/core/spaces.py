"""Observation spaces as flat vectors, and spaces as plain data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

ACTION_MASK = "action_mask"
_LEAVES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def _leaves(space: spaces.Space, path: tuple = ()) -> Iterator[tuple[tuple, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        children = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, child in children:
            yield from _leaves(child, (*path, key))
    elif isinstance(space, _LEAVES):
        yield path, space
    else:
        raise ValueError(
            f"Observations of the space {space} are not supported. Wrap the env so that it gives Box, "
            "Discrete, MultiDiscrete or MultiBinary observations, or a Dict or Tuple of them."
        )


def _bounds(leaf: Any) -> tuple[Any, Any]:
    if isinstance(leaf, spaces.Box):
        return leaf.low, leaf.high
    if isinstance(leaf, spaces.MultiBinary):
        return np.zeros(leaf.shape), np.ones(leaf.shape)
    return leaf.start, leaf.start + (leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec) - 1


def first_action(space: spaces.Space) -> int:
    """What to add to one of our actions to get the env's: a Discrete space need not start at 0."""
    return int(space.start) if isinstance(space, spaces.Discrete) else 0


def env_action(action: Any, first: int) -> Any:
    """One of our actions as the env takes it, where `first` is the space's `first_action`."""
    return action + first if first else action


def is_image(space: spaces.Space) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) == 3 and space.dtype == np.uint8


class Flattener:
    """Turns an observation, raw or in its `stock` form, into one vector.

    The stock form is what RLlib's own networks accept: float32, flat with one-hot categories, or an image
    scaled to [0, 1].
    """

    def __init__(self, space: spaces.Space) -> None:
        self.space = space
        self.leaves = list(_leaves(space))
        bounds = [_bounds(leaf) for _, leaf in self.leaves]
        sizes = [np.size(low) for low, _ in bounds]
        self.slices = [slice(end - n, end) for n, end in zip(sizes, np.cumsum(sizes).tolist(), strict=True)]
        self.size = int(sum(sizes))
        self.low, self.high = (
            np.concatenate(side, axis=None, dtype=float) for side in zip(*bounds, strict=True)
        )
        self.integer = np.repeat([leaf.dtype.kind in "iub" for _, leaf in self.leaves], sizes)
        self.mask: slice | None = None
        for (path, _), part in zip(self.leaves, self.slices, strict=True):
            if path == (ACTION_MASK,):
                self.mask, self.integer[part] = part, True
        categories = [isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete) for _, leaf in self.leaves]
        self._category = np.repeat(categories, sizes)
        self._widths = np.where(self._category, self.high - self.low + 1, 1).astype(int)
        self._starts = np.cumsum(self._widths) - self._widths
        self._stock_size = int(self._widths.sum())
        self._is_image = is_image(space)
        self._is_array = isinstance(space, spaces.Box | spaces.MultiBinary)

    def flat(self, observation: Any) -> np.ndarray:
        """The vector may share memory with the observation."""
        if self._is_array:
            vector = np.asarray(observation).ravel()
            if self._is_image and vector.dtype.kind == "f":
                vector = np.rint(vector * 255).astype(np.uint8)
        elif self._is_stock(observation):
            vector = observation[self._starts].astype(float)
            for i in np.flatnonzero(self._category):
                vector[i] = self.low[i] + observation[self._starts[i] :][: self._widths[i]].argmax()
        else:
            vector = np.concatenate([self._part(observation, path) for path, _ in self.leaves], axis=None)
        if len(vector) != self.size:
            raise ValueError(f"The observation has {len(vector)} values, but {self.space} has {self.size}.")
        return vector

    def _is_stock(self, observation: Any) -> bool:
        is_floats = isinstance(observation, np.ndarray) and observation.dtype.kind == "f"
        return is_floats and observation.shape == (self._stock_size,)

    def _part(self, observation: Any, path: tuple) -> Any:
        try:
            for key in path:
                observation = observation[key]
        except (KeyError, IndexError, TypeError):
            raise ValueError(f"The observation lacks the part {list(path)} of {self.space}.") from None
        return observation

    def stock(self, observation: Any) -> np.ndarray:
        return self.stock_from_flat(self.flat(observation))

    def stock_from_flat(self, vector: np.ndarray) -> np.ndarray:
        if self._is_image:
            return vector.reshape(self.space.shape or ()).astype(np.float32) / 255
        if not self._category.any():
            return vector.astype(np.float32)
        offsets = np.where(self._category, np.clip(vector - self.low, 0, self._widths - 1), 0).astype(int)
        encoded = np.zeros(self._stock_size, dtype=np.float32)
        encoded[self._starts + offsets] = np.where(self._category, 1, vector)
        return encoded

    @property
    def stock_space(self) -> spaces.Box:
        if self._is_image:
            return spaces.Box(0, 1, self.space.shape, np.float32)
        low = np.repeat(np.where(self._category, 0, self.low), self._widths)
        high = np.repeat(np.where(self._category, 1, self.high), self._widths)
        return spaces.Box(low.astype(np.float32), high.astype(np.float32))


def _numbers(values: np.ndarray) -> list[str]:
    """As text, since JSON has no infinity, and only once if all are equal."""
    distinct = np.unique(values)
    return (distinct if len(distinct) == 1 else values.ravel()).astype(str).tolist()


def space_to_data(space: Any) -> dict[str, Any]:
    """RLlib's own serialiser unpickles the bounds when it reads them back, so exports use this one."""
    if isinstance(space, spaces.Dict):
        return {"Dict": [[key, space_to_data(child)] for key, child in space.spaces.items()]}
    if isinstance(space, spaces.Tuple):
        return {"Tuple": [space_to_data(child) for child in space.spaces]}
    if isinstance(space, spaces.Box):
        dtype = np.dtype(np.int8 if space.dtype == bool else space.dtype)
        low, high = (_numbers(side.astype(dtype)) for side in (space.low, space.high))
        return {"Box": [low, high, list(space.shape), dtype.name]}
    if isinstance(space, spaces.Discrete):
        return {"Discrete": [int(space.n), int(space.start)]}
    if isinstance(space, spaces.MultiDiscrete):
        return {"MultiDiscrete": [space.nvec.tolist(), space.start.tolist()]}
    return {"MultiBinary": list(space.shape)}


def space_from_data(data: dict[str, Any]) -> spaces.Space:
    match data:
        case {"Dict": children}:
            return spaces.Dict([(key, space_from_data(child)) for key, child in children])
        case {"Tuple": children}:
            return spaces.Tuple([space_from_data(child) for child in children])
        case {"Box": [low, high, shape, dtype]}:
            low, high = (np.resize(np.array(side).astype(dtype), shape) for side in (low, high))
            return spaces.Box(low, high, dtype=dtype)
        case {"Discrete": [n, start]}:
            return spaces.Discrete(n, start=start)
        case {"MultiDiscrete": [nvec, start]}:
            return spaces.MultiDiscrete(nvec, start=start)
        case {"MultiBinary": shape}:
            return spaces.MultiBinary(shape)
    raise ValueError(f"{data} does not describe a space.")
