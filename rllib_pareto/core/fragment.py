"""The steps that a learner receives."""

from typing import NamedTuple

import numpy as np


class Fragment(NamedTuple):
    """A row for each step of each agent, in time order. A fragment spans episodes and interleaves agents."""

    observations: np.ndarray  # flat
    actions: np.ndarray  # discrete ones count from 0
    rewards: np.ndarray  # (rows, objectives)
    next_observations: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    times: np.ndarray  # the step's number within its episode
    streams: np.ndarray  # the same number for all steps of one agent in one copy of the env
    # What the next state's value is multiplied by: gamma, or 0 after termination. The policy sets it.
    discounts: np.ndarray
    extras: dict[str, np.ndarray]  # further columns, from the explorer or from postprocessing
