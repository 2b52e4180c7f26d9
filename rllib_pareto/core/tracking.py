"""Tracking a target: after collecting r, what is left of a target return T is (T - r) / gamma."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.compiled import borrowing

_LEAST_DISCOUNT = 1e-6  # beyond it, the rest of a target is rounding error


class Tracker(NamedTuple):
    """A row for each slot. The gains are kept apart from the targets, so that a target can change."""

    targets: np.ndarray
    gamma: float
    gained: np.ndarray  # discounted
    discounts: np.ndarray  # of the next reward
    left: np.ndarray  # where `note_remaining` leaves its result


def new_tracker(slots: int, objectives: int, gamma: float) -> Tracker:
    targets, gained, left = np.zeros((3, slots, objectives))
    return Tracker(targets, float(gamma), gained, np.ones(slots), left)


def restart(tracker: Tracker, slots: np.ndarray | slice = slice(None)) -> None:
    tracker.gained[slots], tracker.discounts[slots] = 0.0, 1.0


@borrowing
def note_remaining(tracker: Tracker, slot: int) -> None:
    """The return-to-go that would complete the slot's target."""
    for i in range(tracker.left.shape[1]):
        tracker.left[slot, i] = (tracker.targets[slot, i] - tracker.gained[slot, i]) / tracker.discounts[slot]


@borrowing
def collect(tracker: Tracker, slot: int, reward: np.ndarray) -> None:
    for i in range(len(reward)):
        tracker.gained[slot, i] += tracker.discounts[slot] * reward[i]
    tracker.discounts[slot] = max(tracker.discounts[slot] * tracker.gamma, _LEAST_DISCOUNT)


def remaining(tracker: Tracker, slots: list[int]) -> np.ndarray:
    """Shape (slots, objectives)."""
    for slot in slots:
        note_remaining(tracker, slot)
    return tracker.left[slots]
