"""Choices and targets over one Q-vector per action: thesis 4.2, and Van Moffaert, Drugan and Nowé 2013."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.compiled import borrowing
from rllib_pareto.pareto import sets

# Choices: how the greedy action is found.
NON_DOMINATED, HYPERVOLUME, LINEAR, CHEBYSHEV = range(4)
# Targets: what the next state is worth.
BEST_OF_EACH, MEAN_OF_GREEDY, ACTION_TAKEN, GREEDY_GIVEN_PATH = range(4)

UNTRIED, TERMINAL = -1, -2
_PATH_CAPACITY = 32


class Rule(NamedTuple):
    choice: int
    target: int
    lr: float
    terminal_lr: float
    weights: np.ndarray  # (tables, objectives). Only ScalarizedQ has several tables.
    anchor: np.ndarray  # the hypervolume's reference point, or Chebyshev's utopian point
    scores: np.ndarray  # (actions,): where `score_actions` leaves its result


class Table(NamedTuple):
    values: np.ndarray  # (states, tables, actions, objectives)
    legal: np.ndarray  # (states, actions)


class Model(NamedTuple):
    """What each (state, action) was seen to do."""

    tries: np.ndarray
    rewards: np.ndarray  # the mean
    successors: np.ndarray  # the last one, UNTRIED or TERMINAL


def new_paths(slots: int, objectives: int) -> np.ndarray:
    """Per slot, the non-dominated Q-vectors chosen in this episode, a row of zeros, and their number."""
    return np.zeros((slots, _PATH_CAPACITY + 2, objectives))


@borrowing
def extend_path(path: np.ndarray, vector: np.ndarray) -> None:
    count = min(int(path[-1, 0]), _PATH_CAPACITY - 1)
    for i in range(len(vector)):
        path[count, i] = vector[i]
    path[-1, 0] = sets.admit_last(path, count, path[-2])


@borrowing
def score_actions(q: np.ndarray, allowed: np.ndarray, rule: Rule, table: int, path: np.ndarray) -> None:
    """For one state's Q-vectors, shape (actions, objectives). The greedy actions share the highest score."""
    for action in range(len(q)):
        score = 0.0
        if not allowed[action]:
            score = -np.inf
        elif rule.choice == NON_DOMINATED:
            score = 0.0 if sets.is_dominated(q, action, allowed) else 1.0
        elif rule.choice == HYPERVOLUME:
            score = sets.added_volume(path[: int(path[-1, 0])], q[action], rule.anchor)
        elif rule.choice == LINEAR:
            for i in range(q.shape[1]):
                score += rule.weights[table, i] * q[action, i]
        else:
            for i in range(q.shape[1]):
                score = min(score, -rule.weights[table, i] * abs(q[action, i] - rule.anchor[i]))
        rule.scores[action] = score


@borrowing
def first_best(scores: np.ndarray) -> int:
    best = 0
    for action in range(1, len(scores)):
        best = action if scores[action] > scores[best] else best
    return best


@borrowing
def update(
    table: Table,
    rule: Rule,
    state: int,
    action: int,
    reward: np.ndarray,
    discount: float,
    after: int,
    taken: int,
) -> None:
    """Move every table's Q(state, action) towards reward + discount * the worth of the state `after`.

    `taken` is the action that SARSA and HBMORL bootstrap from.
    """
    values, legal = table.values, table.legal[after]
    for number in range(values.shape[1]):
        q = values[after, number]
        if rule.target == MEAN_OF_GREEDY:
            score_actions(q, legal, rule, number, q)
            taken = first_best(rule.scores)  # equal scalars may hide different vectors: follow one of them
        for i in range(len(reward)):
            worth = q[taken, i]
            if rule.target == BEST_OF_EACH:
                for other in range(len(q)):
                    worth = max(worth, q[other, i]) if legal[other] else worth
            elif rule.target == MEAN_OF_GREEDY and rule.choice == NON_DOMINATED:
                total, count = 0.0, 0
                for other in range(len(q)):
                    if rule.scores[other] > 0:
                        total, count = total + q[other, i], count + 1
                worth = total / count
            error = reward[i] + discount * worth - values[state, number, action, i]
            values[state, number, action, i] += (rule.lr if discount > 0 else rule.terminal_lr) * error


@borrowing
def greedy_action(
    values: np.ndarray, tries: np.ndarray, rule: Rule, table: int, path: np.ndarray, state: int
) -> int:
    """The first best of the actions tried, or UNTRIED if there is none. It joins the path."""
    q = values[state, table]
    score_actions(q, tries[state], rule, table, path)
    if rule.choice == HYPERVOLUME:  # the path often covers every vector; the largest then beats the first
        for other in range(len(q)):
            rule.scores[other] += 1e-6 * sets.box_volume(q[other], rule.anchor)
    action = first_best(rule.scores)
    if rule.scores[action] == -np.inf:
        return UNTRIED
    if rule.choice == HYPERVOLUME:
        extend_path(path, q[action])
    return action


@borrowing
def nearest_action(q: np.ndarray, tries: np.ndarray, goal: np.ndarray, scale: np.ndarray) -> int:
    """Of the tried, non-dominated actions, the one whose Q-vector is nearest to `goal`."""
    nearest, least = UNTRIED, np.inf
    for action in range(len(q)):
        if tries[action] and not sets.is_dominated(q, action, tries):
            distance = 0.0
            for i in range(len(goal)):
                distance += ((q[action, i] - goal[i]) / scale[i]) ** 2
            if distance < least or nearest == UNTRIED:
                nearest, least = action, distance
    return nearest
