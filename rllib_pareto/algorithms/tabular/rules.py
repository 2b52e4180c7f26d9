"""What an algorithm with one Q-vector per action supplies, and the one update that they all share.

Its parts are plain functions on arrays, marked `@part`. `kernels` compiles them into the loops.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rllib_pareto.compiled import BORROWING
from rllib_pareto.pareto import sets

# A part cannot allocate arrays, so it writes its result into its last argument.
part = register_jitable(forceinline=True, **BORROWING)

UNTRIED, TERMINAL = -1, -2
_PATH_CAPACITY = 32


class Rule(NamedTuple):
    # (q, allowed, weights, anchor, path, scores). `q` is one state's (actions, objectives). The greedy
    # actions get the highest score, and those not allowed get minus infinity.
    choice: Callable[..., None]
    # (q, scores, next_action, worth): what the next state is worth. It can rely on `next_action` if one of
    # the next two fields is set, and otherwise on `scores`.
    target: Callable[..., None]
    is_on_policy: bool = False  # `next_action` is the action that is really taken next
    # The choice depends on the Q-vectors chosen earlier in the episode. `next_action` is then a greedy one.
    has_path: bool = False
    greedy_choice: Callable[..., None] | None = None  # in place of `choice`, outside training


class Parameters(NamedTuple):
    lr: float
    terminal_lr: float
    weights: np.ndarray  # (tables, objectives). Only ScalarizedQ has several tables.
    anchor: np.ndarray  # the hypervolume's reference point, or Chebyshev's utopian point
    scores: np.ndarray  # (actions,): room for a choice's result
    worth: np.ndarray  # (objectives,): room for a target's result


class Table(NamedTuple):
    values: np.ndarray  # (states, tables, actions, objectives)
    legal: np.ndarray  # (states, actions)


class Experience(NamedTuple):
    """What each (state, action) was seen to do."""

    tries: np.ndarray
    rewards: np.ndarray  # the mean
    successors: np.ndarray  # the last one, UNTRIED or TERMINAL


def new_paths(slots: int, objectives: int) -> np.ndarray:
    """Per slot: the non-dominated Q-vectors chosen in this episode, a row of zeros, and their number."""
    return np.zeros((slots, _PATH_CAPACITY + 2, objectives))


@part
def path_length(path: np.ndarray) -> int:
    return int(path[-1, 0])


@part
def extend_path(path: np.ndarray, vector: np.ndarray) -> None:
    count = min(path_length(path), _PATH_CAPACITY - 1)
    for i in range(len(vector)):
        path[count, i] = vector[i]
    path[-1, 0] = sets.admit_last(path, count, path[-2])


@part
def first_best(scores: np.ndarray) -> int:
    best = 0
    for action in range(1, len(scores)):
        best = action if scores[action] > scores[best] else best
    return best


@part
def update(
    choice: Callable[..., None],
    target: Callable[..., None],
    table: Table,
    parameters: Parameters,
    state: int,
    action: int,
    reward: np.ndarray,
    discount: float,
    after: int,
    next_action: int,
) -> None:
    """Q(s, a) += lr * (r + discount * worth(s') - Q(s, a)), in every table. `next_action` may be UNTRIED."""
    rate = parameters.lr if discount > 0 else parameters.terminal_lr
    for number in range(table.values.shape[1]):
        ahead, q = table.values[after, number], table.values[state, number, action]
        if next_action == UNTRIED:
            choice(
                ahead,
                table.legal[after],
                parameters.weights[number],
                parameters.anchor,
                ahead,
                parameters.scores,
            )
        target(ahead, parameters.scores, next_action, parameters.worth)
        for i in range(len(reward)):
            q[i] += rate * (reward[i] + discount * parameters.worth[i] - q[i])


@part
def greedy_action(
    choice: Callable[..., None],
    has_path: bool,
    values: np.ndarray,
    tries: np.ndarray,
    parameters: Parameters,
    number: int,
    path: np.ndarray,
    state: int,
) -> int:
    """The first best of the actions tried, or UNTRIED if there is none. It joins the path."""
    q = values[state, number]
    choice(
        q,
        tries[state],
        parameters.weights[number],
        parameters.anchor,
        path[: path_length(path)],
        parameters.scores,
    )
    action = first_best(parameters.scores)
    if parameters.scores[action] == -np.inf:
        return UNTRIED
    if has_path:
        extend_path(path, q[action])
    return action
