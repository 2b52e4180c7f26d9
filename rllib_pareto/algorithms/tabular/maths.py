"""Choices and targets over one Q-vector per action: thesis 4.2, and Van Moffaert, Drugan and Nowé 2013.

`values` has the shape (states, tables, actions, objectives). Only ScalarizedQ has several tables.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from rllib_pareto.core.distribution import draw_action
from rllib_pareto.pareto import sets

# Choices: how the greedy action is found.
NON_DOMINATED, HYPERVOLUME, LINEAR, CHEBYSHEV = range(4)
# Targets: what the next state is worth.
BEST_OF_EACH, MEAN_OF_GREEDY, ACTION_TAKEN, GREEDY_GIVEN_PATH = range(4)

UNTRIED, TERMINAL = -1, -2
PATH_CAPACITY = 32


class Rule(NamedTuple):
    choice: int
    target: int
    lr: float
    temperature: float
    weights: np.ndarray  # (tables, objectives)
    anchor: np.ndarray  # the hypervolume's reference point, or Chebyshev's utopian point


class Model(NamedTuple):
    """What each (state, action) was seen to do."""

    tries: np.ndarray
    rewards: np.ndarray  # the mean
    successors: np.ndarray  # the last one, UNTRIED or TERMINAL


@njit(cache=True)
def new_paths(slots: int, objectives: int) -> np.ndarray:
    """Per slot, the non-dominated Q-vectors chosen in this episode. The last row holds their number."""
    return np.zeros((slots, PATH_CAPACITY + 2, objectives))


@njit(cache=True)
def extend_path(path: np.ndarray, vector: np.ndarray) -> None:
    count = min(int(path[-1, 0]), PATH_CAPACITY - 1)
    for i in range(len(vector)):
        path[count, i] = vector[i]
    path[-1, 0] = sets.admit_last(path, count, np.zeros(len(vector)))


@njit(cache=True)
def action_scores(q: np.ndarray, allowed: np.ndarray, rule: Rule, table: int, path: np.ndarray) -> np.ndarray:
    """Scores of one state's Q-vectors, shape (actions, objectives); the greedy actions share the highest."""
    scores = np.full(len(q), -np.inf)
    for action in range(len(q)):
        if not allowed[action]:
            continue
        score = 0.0
        if rule.choice == NON_DOMINATED:
            score = 0.0 if sets.is_dominated(q, action, allowed) else 1.0
        elif rule.choice == HYPERVOLUME:  # what the vector adds to the path's hypervolume
            overlap = sets.clipped(path[: int(path[-1, 0])], q[action], rule.anchor)
            score = sets.box_volume(q[action], rule.anchor) - sets.capped_volume(overlap, rule.anchor)
        else:
            for i in range(q.shape[1]):
                if rule.choice == LINEAR:
                    score += rule.weights[table, i] * q[action, i]
                else:
                    score = min(score, -rule.weights[table, i] * abs(q[action, i] - rule.anchor[i]))
        scores[action] = score
    return scores


@njit(cache=True)
def update(
    values: np.ndarray,
    legal: np.ndarray,
    rule: Rule,
    state: int,
    action: int,
    reward: np.ndarray,
    discount: float,
    after: int,
    next_action: int,
) -> None:
    """Move every table's Q(state, action) towards reward + discount * the worth of the state `after`."""
    for table in range(values.shape[1]):
        q = values[after, table]
        scores = np.zeros(0)
        if rule.target == MEAN_OF_GREEDY:
            scores = action_scores(q, legal[after], rule, table, q)
            if rule.choice != NON_DOMINATED:  # equal scalars may hide different vectors: follow one of them
                next_action, scores = int(np.argmax(scores)), np.zeros(0)
        for i in range(len(reward)):
            worth = q[next_action, i]
            if rule.target == BEST_OF_EACH:
                for other in range(len(q)):
                    worth = max(worth, q[other, i]) if legal[after, other] else worth
            elif len(scores):
                total, count = 0.0, 0
                for other in range(len(q)):
                    if scores[other] > 0:
                        total, count = total + q[other, i], count + 1
                worth = total / count
            values[state, table, action, i] += rule.lr * (
                reward[i] + discount * worth - values[state, table, action, i]
            )


@njit(cache=True)
def choose(
    values: np.ndarray,
    legal: np.ndarray,
    rule: Rule,
    path: np.ndarray,
    table: int,
    state: int,
    epsilon: float,
    uniform: float,
) -> int:
    scores = action_scores(values[state, table], legal[state], rule, table, path)
    return draw_action(scores, epsilon, rule.temperature, uniform)


@njit(cache=True)
def advance(
    values: np.ndarray,
    legal: np.ndarray,
    rule: Rule,
    path: np.ndarray,
    table: int,
    state: int,
    action: int,
    reward: np.ndarray,
    discount: float,
    after: int,
    epsilon: float,
    uniform: float,
    tie_uniform: float,
) -> tuple[int, int]:
    """One step of the papers' loops. Gives the next action, and the one that the update bootstrapped from."""
    bootstrap = int(np.argmax(legal[after]))
    if rule.target == ACTION_TAKEN:
        bootstrap = choose(values, legal, rule, path, table, after, epsilon, uniform)
    elif rule.target == GREEDY_GIVEN_PATH:
        extend_path(path, values[state, table, action])
        bootstrap = draw_action(
            action_scores(values[after, table], legal[after], rule, table, path), 0.0, 0.0, tie_uniform
        )
    update(values, legal, rule, state, action, reward, discount, after, bootstrap)
    if rule.target == ACTION_TAKEN:
        return bootstrap, bootstrap
    return choose(values, legal, rule, path, table, after, epsilon, uniform), bootstrap


@njit(cache=True)
def observe(model: Model, state: int, action: int, reward: np.ndarray, successor: int) -> None:
    model.tries[state, action] += 1
    model.successors[state, action] = successor
    for i in range(len(reward)):
        model.rewards[state, action, i] += (reward[i] - model.rewards[state, action, i]) / model.tries[
            state, action
        ]


@njit(cache=True)
def greedy_action(q: np.ndarray, tries: np.ndarray, rule: Rule, table: int, path: np.ndarray) -> int:
    """The first best of the actions tried, or UNTRIED if there is none. It joins the path."""
    scores = action_scores(q, tries > 0, rule, table, path)
    if rule.choice == HYPERVOLUME:  # the path often covers every vector; the largest then beats the first
        for other in range(len(q)):
            scores[other] += 1e-6 * sets.box_volume(q[other], rule.anchor)
    action = int(np.argmax(scores))
    if scores[action] == -np.inf:
        return UNTRIED
    if rule.choice == HYPERVOLUME:
        extend_path(path, q[action])
    return action


@njit(cache=True)
def nearest_action(q: np.ndarray, tries: np.ndarray, goal: np.ndarray, scale: np.ndarray) -> int:
    """Of the tried, non-dominated actions, the one whose Q-vector is nearest to `goal`."""
    tried = tries > 0
    nearest, least = UNTRIED, np.inf
    for action in range(len(q)):
        if tried[action] and not sets.is_dominated(q, action, tried):
            distance = 0.0
            for i in range(len(goal)):
                distance += ((q[action, i] - goal[i]) / scale[i]) ** 2
            if distance < least or nearest == UNTRIED:
                nearest, least = action, distance
    return nearest


@njit(cache=True)
def greedy_route(
    values: np.ndarray, model: Model, rule: Rule, table: int, state: int, route: np.ndarray, total: np.ndarray
) -> int:
    """Follow the greedy policy along the last successors, filling in (state, action) rows and their return.

    Gives the number of steps to the end of the episode, or 0 if the policy loops or leaves what was seen.
    """
    path = new_paths(1, len(total))[0]
    total[:] = 0.0
    for step in range(len(route)):
        for earlier in range(step):
            if route[earlier, 0] == state:
                return 0
        action = greedy_action(values[state, table], model.tries[state], rule, table, path)
        if action == UNTRIED:
            return 0
        route[step, 0], route[step, 1] = state, action
        for i in range(len(total)):
            total[i] += model.rewards[state, action, i]
        state = model.successors[state, action]
        if state == TERMINAL:
            return step + 1
    return 0


class Steps(NamedTuple):
    """A fragment's columns."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray
    afters: np.ndarray
    next_actions: np.ndarray
    ended: np.ndarray
    times: np.ndarray
    streams: np.ndarray


class Running(NamedTuple):
    """Each stream's episode so far."""

    first_states: np.ndarray
    returns: np.ndarray  # discounted


@njit(cache=True)
def learn_step(
    values: np.ndarray,
    legal: np.ndarray,
    model: Model,
    rule: Rule,
    running: Running,
    gamma: float,
    steps: Steps,
    row: int,
) -> None:
    state, action, reward, stream = (
        steps.states[row],
        steps.actions[row],
        steps.rewards[row],
        steps.streams[row],
    )
    update(
        values,
        legal,
        rule,
        state,
        action,
        reward,
        steps.discounts[row],
        steps.afters[row],
        steps.next_actions[row],
    )
    observe(model, state, action, reward, steps.afters[row] if steps.discounts[row] > 0 else TERMINAL)
    if steps.times[row] == 0:
        running.first_states[stream] = state
        running.returns[stream] = 0.0
    for i in range(len(reward)):
        running.returns[stream, i] += gamma ** steps.times[row] * reward[i]


@njit(cache=True)
def is_covered(archive: np.ndarray, point: np.ndarray) -> bool:
    for row in range(len(archive)):
        covered = True
        for i in range(len(point)):
            covered = covered and archive[row, i] >= point[i] - 1e-9 * abs(point[i])
        if covered:
            return True
    return False


@njit(cache=True)
def learn_until_find(
    values: np.ndarray,
    legal: np.ndarray,
    model: Model,
    rule: Rule,
    running: Running,
    gamma: float,
    steps: Steps,
    first: int,
    archive: np.ndarray,
    route: np.ndarray,
    found: np.ndarray,
) -> tuple[int, int]:
    """Learn from row `first` on, until an episode's end brings a point that `archive` does not cover.

    Gives the next row, and the length of the point's route or -1 if nothing was found. The point, left in
    `found`, is a greedy route's return or, with no room for routes, the episode's own discounted return.
    """
    for row in range(first, len(steps.states)):
        learn_step(values, legal, model, rule, running, gamma, steps, row)
        if not steps.ended[row]:
            continue
        stream = steps.streams[row]
        if len(route) == 0:
            for i in range(len(found)):
                found[i] = running.returns[stream, i]
            if not is_covered(archive, found):
                return row + 1, 0
        for table in range(values.shape[1] if len(route) else 0):
            length = greedy_route(values, model, rule, table, running.first_states[stream], route, found)
            if length and not is_covered(archive, found):
                return row + 1, length
    return len(steps.states), -1
