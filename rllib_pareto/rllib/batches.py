"""Fragments as RLlib's SampleBatch, and back."""

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.core.fragment import Fragment

DISCOUNTS = "discounts"
_COLUMNS = {
    "observations": SampleBatch.OBS,
    "actions": SampleBatch.ACTIONS,
    "rewards": SampleBatch.REWARDS,
    "next_observations": SampleBatch.NEXT_OBS,
    "terminated": SampleBatch.TERMINATEDS,
    "truncated": SampleBatch.TRUNCATEDS,
    "times": SampleBatch.T,
    "streams": "stream",
    "discounts": DISCOUNTS,
}


def default_discounts(terminated: np.ndarray, gamma: float) -> np.ndarray:
    return np.where(terminated, 0.0, gamma)


def to_batch(fragment: Fragment, gamma: float) -> SampleBatch:
    columns = {column: getattr(fragment, field) for field, column in _COLUMNS.items()}
    return SampleBatch(columns | fragment.extras | {DISCOUNTS: default_discounts(fragment.terminated, gamma)})


def to_fragment(batch: SampleBatch, objectives: int) -> Fragment:
    """Postprocessing is the user's code, so what it may have changed is checked."""
    extras = dict(batch.items())
    fields = {field: np.asarray(extras.pop(column)) for field, column in _COLUMNS.items()}
    rewards, discounts = (np.array(fields[name], float, order="C") for name in ("rewards", "discounts"))
    if rewards.shape != (len(fields["actions"]), objectives) or not np.isfinite(rewards.sum()):
        raise ValueError(
            f"After postprocess_trajectory, each row of rewards must be {objectives} finite numbers."
        )
    if discounts.shape != (len(rewards),) or not 0 <= discounts.min() <= discounts.max() <= 1:
        raise ValueError(
            "After postprocess_trajectory, discounts must hold a number from 0 to 1 for each step."
        )
    return Fragment(**fields | {"rewards": rewards, "discounts": discounts}, extras=extras)
