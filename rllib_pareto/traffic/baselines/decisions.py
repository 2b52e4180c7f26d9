"""What a controller is, and the pieces that the classical ones share.

A controller is called with the task and a random generator. It returns an action for each agent, and the
number of engine steps after which it wants to be asked again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rllib_pareto.traffic.task.control import SignalControl

Decision = tuple[np.ndarray, int]
Controller = Callable[[SignalControl, np.random.Generator], Decision]


def best_allowed(scores: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The first on a tie."""
    return np.where(allowed, scores, -np.inf).argmax(axis=1)


def in_steps(task: SignalControl, seconds: Any) -> Any:
    return np.ceil(np.asarray(seconds) / task.scenario.interval - 1e-9).astype(int)


def green_steps(task: SignalControl) -> np.ndarray:
    """How long each green has shown. It is negative during the clearance before it."""
    return task.elapsed_steps - task.control.signals["green_from"][:-1]


def next_among(task: SignalControl, candidates: np.ndarray) -> np.ndarray:
    """Each agent's next green in order among (agents, P) candidates. The current one comes last."""
    counts, actions = task.control.signals["green_count"][:-1, None], np.arange(task.action_count)
    turns_until = (actions - task.readings.green[:, None] - 1) % counts
    return best_allowed(-turns_until, candidates & (actions < counts))
