"""Training actions: each episode holds its own weights, and draws from the actor's Gaussian."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.explorer import Choose, Explorer, Transitions

_BEYOND_THE_EDGE = 0.1
# Only noise that persists from step to step builds up momentum, but it teaches less about the policy itself.
_PERSISTENCE, _PERSISTENT_SHARE, _FIRST_PERSISTENT_SHARE = 0.9, 0.1, 0.5
_FIRST_NOISE = 1.4  # of the logits, before learning starts


def draw_shares(count: int, objectives: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform on a slightly larger simplex and then clipped, so that the front's ends are trained too."""
    wide = rng.dirichlet(np.ones(objectives), count) * (1 + _BEYOND_THE_EDGE) - _BEYOND_THE_EDGE / objectives
    shares = np.maximum(wide, 0)
    return shares / shares.sum(axis=1, keepdims=True)


class NoiseExplorer(Explorer):
    saved = ("rng", "shares", "noise", "persistences")

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        super().__init__(model, slots, seed, choose)
        self.rng = np.random.default_rng(seed)
        self.shares = np.zeros((slots, model.n_objectives))
        self.noise = np.zeros((slots, model.action_size))  # of unit variance
        self.persistences = np.zeros((slots, 1))

    def start(self, slots: Sequence[int], observations: Sequence[Any]) -> list[Any]:
        index, rng = np.array(slots), self.rng
        self.shares[index] = draw_shares(1, self.model.n_objectives, rng)
        share = _PERSISTENT_SHARE if self.model.is_ready else _FIRST_PERSISTENT_SHARE
        self.persistences[index] = _PERSISTENCE * (rng.random() < share)
        self.noise[index] = rng.normal(size=(len(index), self.model.action_size))
        return self._act(index, observations)

    def advance(self, step: Transitions) -> list[Any]:
        return self._act(np.array(step.slots), step.next_observations)

    def _act(self, index: np.ndarray, observations: Sequence[Any]) -> list[Any]:
        model, kept = self.model, self.persistences[index]
        fresh = self.rng.normal(size=(len(index), model.action_size))
        noise = self.noise[index] = kept * self.noise[index] + np.sqrt(1 - kept**2) * fresh
        if not model.is_ready:
            return model.best_actions(np.tanh(_FIRST_NOISE * noise))
        means, deviations = model.logits(np.asarray(observations), self.shares[index])
        return model.best_actions(np.tanh(means + deviations * noise))
