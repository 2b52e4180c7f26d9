"""Which of a state's actions no other action dominates."""

import numpy as np

from rllib_pareto.compiled import borrowing

_UNDECIDED = 0.5


@borrowing
def _is_lexically_greater(q: np.ndarray, first: int, second: int) -> bool:
    for i in range(q.shape[1]):
        if q[first, i] != q[second, i]:
            return q[first, i] > q[second, i]
    return False


@borrowing
def mark_non_dominated(q: np.ndarray, allowed: np.ndarray, marks: np.ndarray) -> None:
    """For Q-vectors (actions, objectives): 1 if non-dominated, 0 if dominated, minus infinity if not allowed.

    Equal actions all stay. The lexically greatest undecided action cannot be dominated, and it decides all
    that it covers, so the time grows with the actions times the distinct non-dominated ones.
    """
    best = -1
    for action in range(len(q)):
        marks[action] = _UNDECIDED if allowed[action] else -np.inf
        if allowed[action] and (best < 0 or _is_lexically_greater(q, action, best)):
            best = action
    while best >= 0:
        following = -1
        for action in range(len(q)):
            if marks[action] != _UNDECIDED:
                continue
            is_covered = is_equal = True
            for i in range(q.shape[1]):
                is_covered &= not q[action, i] > q[best, i]
                is_equal &= q[action, i] == q[best, i]
            if is_covered:
                marks[action] = is_equal
            elif following < 0 or _is_lexically_greater(q, action, following):
                following = action
        best = following


@borrowing
def mark_rows(q: np.ndarray, allowed: np.ndarray, marks: np.ndarray) -> None:
    for row in range(len(q)):
        mark_non_dominated(q[row], allowed[row], marks[row])


def non_dominated_actions(q_values: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Mask (rows, actions) for Q-vectors (rows, actions, objectives)."""
    marks = np.empty(allowed.shape)
    mark_rows(np.ascontiguousarray(q_values, float), np.ascontiguousarray(allowed, bool), marks)
    return marks > 0
