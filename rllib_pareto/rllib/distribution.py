"""The choice among scored actions. A score of minus infinity marks an action that is not allowed."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from numba import njit
from numpy.typing import ArrayLike
from ray.rllib.core.distribution.distribution import Distribution
from scipy.special import entr, rel_entr

from rllib_pareto.pareto.indicators import hypervolume

_TIE = 1e-12


@njit(cache=True)
def decayed_epsilon(first: float, decay: float, least: float, episodes: float) -> float:
    return max(min(least, first), first * decay**episodes)


@njit(cache=True, inline="always")
def _weight(score: float, best: float, temperature: float) -> float:
    if temperature > 0:
        return np.exp((score - best) / temperature)
    return 1.0 if score >= best - _TIE * abs(best) else 0.0


@njit(cache=True)
def _shares(scores: np.ndarray, epsilon: float, temperature: float) -> tuple[float, float, float]:
    """The best score, the chance that every allowed action has, and what a unit of weight adds to it."""
    best, allowed, total = -np.inf, 0, 0.0
    for score in scores:
        best = max(best, score)
        allowed += score != -np.inf
    if allowed == 0:
        raise ValueError("No action is allowed: an action mask must leave at least one.")
    for score in scores:
        total += _weight(score, best, temperature)
    return best, epsilon / allowed, (1 - epsilon) / max(total, 1.0)


@njit(cache=True)
def action_probabilities(scores: np.ndarray, epsilon: float, temperature: float) -> np.ndarray:
    """Uniform with probability epsilon; otherwise Boltzmann or, at temperature 0, greedy with even ties."""
    best, even, unit = _shares(scores, epsilon, temperature)
    return np.array([even * (score > -np.inf) + unit * _weight(score, best, temperature) for score in scores])


@njit(cache=True)
def draw_action(scores: np.ndarray, epsilon: float, temperature: float, uniform: float) -> int:
    """The action at the quantile `uniform` of `action_probabilities`, without building them."""
    (best, even, unit), chosen = _shares(scores, epsilon, temperature), 0
    for action, score in enumerate(scores):
        probability = even * (score > -np.inf) + unit * _weight(score, best, temperature)
        if probability > 0:
            chosen = action
            uniform -= probability
            if uniform < 0:
                break
    return chosen


@njit(cache=True)
def draw_actions(scores: np.ndarray, epsilon: float, temperature: float, uniforms: np.ndarray) -> np.ndarray:
    actions = np.empty(len(scores), np.int64)
    for row in range(len(scores)):
        actions[row] = draw_action(scores[row], epsilon, temperature, uniforms[row])
    return actions


class HypervolumeDistribution(Distribution):
    """Epsilon-greedy, Boltzmann or greedy choice over scores of shape (..., actions).

    Results are tensors if the scores are, and arrays otherwise.
    """

    def __init__(
        self,
        scores: Any,
        epsilon: float = 0.0,
        temperature: float = 0.0,
        rng: np.random.Generator | int | None = None,
    ) -> None:
        if not 0 <= epsilon <= 1 or temperature < 0:
            raise ValueError(
                f"epsilon must be in [0, 1] and temperature at least 0, not {epsilon}, {temperature}."
            )
        self._device = scores.device if isinstance(scores, torch.Tensor) else None
        self.scores = _array(scores).astype(float, order="C")
        if np.isnan(self.scores).any():
            raise ValueError("The action scores hold NaN.")
        self.epsilon, self.temperature = float(epsilon), float(temperature)
        self._rng = np.random.default_rng(rng)

    @classmethod
    def from_logits(cls, logits: Any, **kwargs: Any) -> "HypervolumeDistribution":
        return cls(logits, **kwargs)

    @classmethod
    def from_q_sets(
        cls, q_sets: Sequence[ArrayLike], ref_point: ArrayLike, **kwargs: Any
    ) -> "HypervolumeDistribution":
        """Score each action by the hypervolume of its Q-set, of shape (points, objectives)."""
        return cls([hypervolume(q_set, ref_point) for q_set in q_sets], **kwargs)

    @staticmethod
    def required_input_dim(space: gym.spaces.Discrete, **kwargs: Any) -> int:
        return int(space.n)

    def _like_scores(self, values: Any) -> Any:
        return values if self._device is None else torch.as_tensor(values, device=self._device)

    @property
    def probs(self) -> np.ndarray:
        return np.apply_along_axis(action_probabilities, -1, self.scores, self.epsilon, self.temperature)

    def sample(
        self, *, sample_shape: tuple[int, ...] | None = None, return_logp: bool = False, **kwargs: Any
    ) -> Any:
        scores = np.broadcast_to(self.scores, (*(sample_shape or ()), *self.scores.shape))
        rows = scores.reshape(-1, scores.shape[-1]).copy()
        drawn = draw_actions(rows, self.epsilon, self.temperature, self._rng.random(len(rows)))
        actions = self._like_scores(drawn.reshape(scores.shape[:-1])[()])
        return (actions, self.logp(actions)) if return_logp else actions

    def rsample(self, **kwargs: Any) -> Any:
        raise NotImplementedError("A choice among discrete actions has no differentiable sample.")

    def logp(self, value: Any, **kwargs: Any) -> Any:
        chosen = _array(value)[..., None] == np.arange(self.scores.shape[-1])
        with np.errstate(divide="ignore"):
            return self._like_scores(np.log((self.probs * chosen).sum(axis=-1)))

    def entropy(self, **kwargs: Any) -> Any:
        return self._like_scores(entr(self.probs).sum(axis=-1))

    def kl(self, other: "HypervolumeDistribution", **kwargs: Any) -> Any:
        return self._like_scores(rel_entr(self.probs, other.probs).sum(axis=-1))

    def to_deterministic(self) -> "HypervolumeDistribution":
        """All weight on the first of the best actions."""
        first_best = self.scores.argmax(axis=-1)[..., None] == np.arange(self.scores.shape[-1])
        return type(self)(self._like_scores(np.where(first_best, self.scores, -np.inf)))


def _array(values: Any) -> np.ndarray:
    return values.detach().cpu().numpy() if isinstance(values, torch.Tensor) else np.asarray(values)
