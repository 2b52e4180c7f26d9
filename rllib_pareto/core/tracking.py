"""How much of a planned return each slot has collected, by the module's own estimates of the rewards."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.compiled import borrowing

_LEAST_DISCOUNT = 1e-6  # beyond it, the rest of a plan is rounding error


class Progress(NamedTuple):
    plan: np.ndarray
    gamma: float
    gained: np.ndarray  # (slots, objectives), discounted
    discounts: np.ndarray  # (slots,)
    left: np.ndarray  # (slots, objectives): where `note_remaining` leaves its result


@borrowing
def note_remaining(progress: Progress, slot: int) -> None:
    """For a plan that is a discounted return: the return-to-go that would complete it."""
    for i in range(progress.left.shape[1]):
        progress.left[slot, i] = (progress.plan[i] - progress.gained[slot, i]) / progress.discounts[slot]


@borrowing
def collect(progress: Progress, slot: int, reward: np.ndarray) -> None:
    for i in range(len(reward)):
        progress.gained[slot, i] += progress.discounts[slot] * reward[i]
    progress.discounts[slot] = max(progress.discounts[slot] * progress.gamma, _LEAST_DISCOUNT)
