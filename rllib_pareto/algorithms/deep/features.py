"""Flat observations as network inputs, and as cells for counting visits."""

import math

import numpy as np

from rllib_pareto.core.spaces import Flattener, is_image

_MOST_CATEGORIES = 256
_LARGEST_SIDE = 96  # larger images are subsampled, or the replay would hold only a few
_MOST_CELLS, _MOST_COUNTS = 2**16, 2**20  # there is a count for each cell and action
_CELLS_OF_FLOATS, _FEWEST_BINS, _MOST_BINS = 4_096, 5, 24


class Features:
    """Numbers scaled by their bounds or else squashed, small integers also one-hot, then images."""

    def __init__(self, flattener: Flattener, are_counts: bool, n_actions: int) -> None:
        self.cell_count = min(_MOST_CELLS, _MOST_COUNTS // max(n_actions, 1))
        self.are_counts = are_counts
        plain = np.ones(flattener.size, dtype=bool)
        self.image_shapes: list[tuple[int, ...]] = []
        pixels = [np.zeros(0, int)]
        for (_, leaf), part in zip(flattener.leaves, flattener.slices, strict=True):
            if is_image(leaf):
                plain[part] = False
                positions = np.arange(part.start, part.stop).reshape(leaf.shape)
                if leaf.shape[0] < leaf.shape[2]:
                    positions = positions.transpose(1, 2, 0)
                stride = math.ceil(max(positions.shape[:2]) / _LARGEST_SIDE)
                positions = positions[::stride, ::stride].transpose(2, 0, 1)
                self.image_shapes.append(positions.shape)
                pixels.append(positions.ravel())
        self.pixels, self.plain = np.concatenate(pixels), np.flatnonzero(plain)
        low, high = flattener.low[plain], flattener.high[plain]
        bounded = high - low < 1e30
        self.unbounded = np.flatnonzero(~bounded)
        self.low, self.span = np.where(bounded, low, 0), np.where(bounded & (high > low), high - low, 1)
        self._whole = flattener.integer[plain]
        self.one_hot = np.flatnonzero(self._whole & bounded & (self.span < _MOST_CATEGORIES))
        widths = self.span[self.one_hot].astype(int) + 1
        self._first = len(self.plain) + np.cumsum(widths) - widths
        self._last = self._first + widths - 1
        self.vector_size = len(self.plain) + int(widths.sum())
        self.size = self.vector_size + len(self.pixels)
        floats = max(1, int((~self._whole).sum()))
        self._bins = np.clip(round(_CELLS_OF_FLOATS ** (1 / floats)), _FEWEST_BINS, _MOST_BINS)
        self._mixers = (
            np.random.default_rng(0).integers(1, 2**40, len(self.plain) + len(self.pixels[::97])) | 1
        )

    def _scaled(self, shifted: np.ndarray) -> np.ndarray:
        scaled = 2 * shifted / self.span - 1
        if len(self.unbounded):
            free = shifted[:, self.unbounded]
            # Values grow in step with a queue, which a network can hardly undo a logarithm to learn.
            squash = np.sqrt if self.are_counts else np.log1p
            scaled[:, self.unbounded] = np.sign(free) * squash(np.abs(free)) / 2
        return scaled

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        shifted = observations[:, self.plain] - self.low
        features = np.zeros((len(observations), self.size), np.float32)
        features[:, : len(self.plain)] = self._scaled(shifted)
        if len(self.one_hot):  # clipped, because some envs leave their declared space
            places = np.minimum(self._first + np.maximum(shifted[:, self.one_hot], 0).astype(int), self._last)
            features[np.arange(len(features))[:, None], places] = 1
        if len(self.pixels):
            features[:, self.vector_size :] = observations[:, self.pixels] / 255
        return features

    def cells(self, observations: np.ndarray) -> np.ndarray:
        """A hash below `cell_count` that is equal for observations that are close."""
        shifted = observations[:, self.plain] - self.low
        coarse = np.where(self._whole, shifted, np.floor(self._scaled(shifted) * (self._bins / 2)))
        if len(self.pixels):
            coarse = np.hstack([coarse, observations[:, self.pixels[::97]] // 64])
        return (coarse.astype(np.int64) @ self._mixers >> 12) % self.cell_count
