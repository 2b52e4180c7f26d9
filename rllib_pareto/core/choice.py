"""The choice among scored actions. A score of minus infinity marks an action that is not allowed."""

import numpy as np
from numba import njit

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
    """The best score, the probability that every allowed action has, and what a unit of weight adds to it."""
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
