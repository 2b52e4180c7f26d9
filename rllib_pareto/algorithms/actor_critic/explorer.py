"""Training actions: each episode holds its own weights, and adds its own kind of noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.explorer import Choose, Explorer, Transitions

SHARES = "shares"  # the fragment's column of each episode's weights

_BEYOND_THE_EDGE = 0.1
# Only noise that persists from step to step builds up momentum, but it teaches less about the policy itself.
_PERSISTENCE, _PERSISTENT_SHARE, _FIRST_PERSISTENT_SHARE = 0.9, 0.1, 0.5
_FIRST_NOISE = 1.4  # of the logits, before learning starts
_LEAST_NOISE_SHARE = 0.25


def draw_shares(count: int, objectives: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform on a slightly larger simplex and then clipped, so that the front's ends are trained too."""
    wide = rng.dirichlet(np.ones(objectives), count) * (1 + _BEYOND_THE_EDGE) - _BEYOND_THE_EDGE / objectives
    shares = np.maximum(wide, 0)
    return shares / shares.sum(axis=1, keepdims=True)


class NoiseExplorer(Explorer):
    saved = ("rng", "shares", "noise", "persistences", "sizes")

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        super().__init__(model, slots, seed, choose)
        self.rng = np.random.default_rng(seed)
        self.shares = np.zeros((slots, model.n_objectives))
        self.noise = np.zeros((slots, model.action_size))  # of unit variance
        self.persistences, self.sizes = np.zeros((2, slots, 1))
        self._column: list[np.ndarray] = []

    def start(self, slots: Sequence[int], observations: Sequence[Any]) -> list[Any]:
        index, rng = np.array(slots), self.rng
        self.shares[index] = draw_shares(1, self.model.n_objectives, rng)
        share = _PERSISTENT_SHARE if self.model.is_ready else _FIRST_PERSISTENT_SHARE
        self.persistences[index] = _PERSISTENCE * (rng.random() < share)
        self.sizes[index] = self.settings.action_noise * _LEAST_NOISE_SHARE ** rng.random()
        self.noise[index] = rng.normal(size=(len(index), self.model.action_size))
        return self._act(index, observations)

    def advance(self, step: Transitions) -> list[Any]:
        index = np.array(step.slots)
        self._column.append(self.shares[index])
        return self._act(index, step.next_observations)

    def end_fragment(self) -> dict[str, np.ndarray]:
        column, self._column = self._column, []
        return {SHARES: np.concatenate(column)} if column else {}

    def _act(self, index: np.ndarray, observations: Sequence[Any]) -> list[Any]:
        model, kept = self.model, self.persistences[index]
        fresh = self.rng.normal(size=(len(index), model.action_size))
        noise = self.noise[index] = kept * self.noise[index] + np.sqrt(1 - kept**2) * fresh
        if not model.is_ready:
            return model.best_actions(np.tanh(_FIRST_NOISE * noise))
        greedy = model.squashed_actions(np.asarray(observations), self.shares[index])
        return model.best_actions(model.action_range.with_noise(greedy, self.sizes[index] * noise))
