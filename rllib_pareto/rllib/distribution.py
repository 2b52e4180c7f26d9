"""The RLlib Distribution that draws an action from a module's scores."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import ArrayLike
from ray.rllib.core.distribution.distribution import Distribution
from scipy.special import entr, rel_entr

from rllib_pareto.core.choice import action_probabilities, draw_actions
from rllib_pareto.pareto.indicators import hypervolume


class HypervolumeDistribution(Distribution):
    """Epsilon-greedy, Boltzmann or greedy choice over scores of shape (..., actions).

    A score of minus infinity marks an action that is not allowed. Results are tensors if the scores are,
    and arrays otherwise.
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
        scores = (
            np.tile(self.scores, (*sample_shape, *[1] * self.scores.ndim)) if sample_shape else self.scores
        )
        rows = scores.reshape(-1, scores.shape[-1])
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
