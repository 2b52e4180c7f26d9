"""Q-sets and their backups (Van Moffaert and Nowé 2014; thesis equations 2.3 to 2.6), for random envs too.

Each state stores the non-dominated union of its Q-sets; a Q-set is worked out from these when needed.
A set's row is (objectives..., expected steps to go, tag). A stored row's tag is its action.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from rllib_pareto.pareto import sets

NONE = -1  # the end of a list; as an outcome's state, the end of the episode

# An outcome of a (state, action). Outcomes are chained by their source and by the state they lead to.
OUTCOME = np.dtype(
    [(name, np.int64) for name in ("state", "count", "source", "action", "sibling", "next_into")]
)
# Where a state's set lies in the pool, and the state's place in the queue of backups.
NODE = np.dtype(
    [(name, np.int64) for name in ("start", "size", "room", "first_into", "next_queued", "queued", "open")]
)
STATUS = np.dtype(
    [
        (name, np.int64)
        for name in (
            "outcomes",
            "pool_rows",
            "head",
            "tail",
            "is_random",
            "max_size",
            "random_size",
            "horizon",
        )
    ]
    + [("gamma", float), ("work", float)]
)

_EXACT = 1e-6  # of the largest reward: rewards are float32
_SETTLED = 1e-3  # a smaller change is not passed on while the estimates are noisy anyway
_BACKUP_OVERHEAD = 200.0


class Model(NamedTuple):
    tries: np.ndarray  # (states, actions)
    rewards: np.ndarray  # (states, actions, objectives), the mean
    first_outcomes: np.ndarray  # (states, actions)
    nodes: np.ndarray
    outcomes: np.ndarray
    pool: np.ndarray
    scale: np.ndarray  # the largest reward of each objective
    status: np.ndarray  # one record


@njit(cache=True)
def state_set(model: Model, state: int) -> np.ndarray:
    """The zero vector after a terminal step, and for a state with nothing tried."""
    if state == NONE or model.nodes[state].size == 0:
        return np.zeros((1, model.pool.shape[1]))
    node = model.nodes[state]
    return model.pool[node.start : node.start + node.size]


@njit(cache=True)
def _capped(rows: np.ndarray, model: Model) -> np.ndarray:
    status = model.status[0]
    limit = status.random_size if status.is_random else status.max_size
    if len(rows) <= limit:
        return rows
    kept = np.empty((limit, rows.shape[1]))
    for place, row in enumerate(sets.thin(rows, limit, model.scale)):
        sets.copy_row(rows, row, kept, place)
    return kept


@njit(cache=True)
def _add_sets(
    partial: np.ndarray, ahead: np.ndarray, probability: float, is_traced: bool, model: Model
) -> np.ndarray:
    """The non-dominated sums of a row of `partial` and a weighted, discounted row of `ahead`."""
    size, status = len(model.scale), model.status[0]
    sums = np.empty((len(partial) * len(ahead) + 1, size + 2))
    tolerance, count = _EXACT * model.scale, 0
    for own in range(len(partial)):
        for other in range(len(ahead)):
            for i in range(size):
                sums[count, i] = partial[own, i] + probability * status.gamma * ahead[other, i]
            sums[count, size] = partial[own, size] + probability * ahead[other, size]
            sums[count, size + 1] = other if is_traced else partial[own, size + 1]
            # Shifting a set by one vector keeps it non-dominated.
            count = (
                count + 1 if min(len(partial), len(ahead)) == 1 else sets.admit_last(sums, count, tolerance)
            )
    status.work -= len(sums) * (1 if min(len(partial), len(ahead)) == 1 else count)
    return _capped(sums[:count], model)


@njit(cache=True)
def q_set(model: Model, state: int, action: int, traced: int) -> np.ndarray:
    """Mean reward ⊕ gamma times the probability-weighted sum of the outcomes' sets.

    A row's tag is the row of the state `traced` that went into it, or NONE if that is not an outcome.
    """
    size = len(model.scale)
    rows = np.empty((1, size + 2))
    for i in range(size):
        rows[0, i] = model.rewards[state, action, i]
    rows[0, size], rows[0, size + 1] = 1.0, NONE
    link = model.first_outcomes[state, action]
    while link != NONE:
        outcome = model.outcomes[link]
        probability = outcome.count / model.tries[state, action]
        rows = _add_sets(rows, state_set(model, outcome.state), probability, outcome.state == traced, model)
        link = outcome.sibling
    return rows


@njit(cache=True)
def _union(model: Model, state: int) -> np.ndarray:
    size, status = len(model.scale), model.status[0]
    rows = np.empty((0, size + 2))
    tolerance, count = _EXACT * model.scale, 0
    for action in range(model.tries.shape[1]):
        if model.tries[state, action] == 0:
            continue
        q = q_set(model, state, action, NONE)
        before, rows = rows, np.empty((count + len(q) + 1, size + 2))
        for row in range(count):
            sets.copy_row(before, row, rows, row)
        for row in range(len(q)):
            sets.copy_row(q, row, rows, count)
            rows[count, size + 1] = action
            count = sets.admit_last(rows, count, tolerance)
        status.work -= len(q) * count + _BACKUP_OVERHEAD
    if status.gamma == 1:  # undiscounted, an outdated vector can live on in a loop, but its steps keep rising
        timely = 0
        for row in range(count):
            if rows[row, size] <= status.horizon:
                sets.copy_row(rows, row, rows, timely)
                timely += 1
        count = timely if timely else count
    return _capped(rows[:count], model)


@njit(cache=True)
def _all_matched(rows: np.ndarray, others: np.ndarray, model: Model) -> bool:
    size, status = len(model.scale), model.status[0]
    slack = _SETTLED if status.is_random else _EXACT
    for row in range(len(rows)):
        matched = False
        for other in range(len(others)):
            matched = status.gamma < 1 or abs(rows[row, size] - others[other, size]) < 0.5
            matched = matched and rows[row, size + 1] == others[other, size + 1]
            for i in range(size):
                matched = matched and abs(rows[row, i] - others[other, i]) <= slack * model.scale[i]
            if matched:
                break
        if not matched:
            return False
    return True


@njit(cache=True)
def enqueue(model: Model, state: int) -> None:
    node, status = model.nodes[state], model.status[0]
    if node.queued:
        return
    node.queued, node.next_queued = 1, NONE
    if status.head == NONE:
        status.head = state
    else:
        model.nodes[status.tail].next_queued = state
    status.tail = state


@njit(cache=True)
def _store(model: Model, state: int, rows: np.ndarray) -> None:
    node, status = model.nodes[state], model.status[0]
    if len(rows) > node.room:  # doubling keeps the abandoned rows fewer than those in use
        node.start, node.room = status.pool_rows, max(len(rows), 2 * node.room)
        status.pool_rows += node.room
    node.size = len(rows)
    for row in range(len(rows)):
        sets.copy_row(rows, row, model.pool, node.start + row)


@njit(cache=True)
def sweep(model: Model, scores: np.ndarray) -> bool:
    """Back up queued states and queue the predecessors of those that change, while there is work to spend.

    Their cached action `scores` are marked as out of date. False if the pool must grow first.
    """
    status = model.status[0]
    while status.head != NONE and status.work > 0:
        if status.pool_rows + 2 * max(status.max_size, status.random_size) > len(model.pool):
            return False
        state = status.head
        node = model.nodes[state]
        status.head, node.queued = node.next_queued, 0
        scores[state, 0] = np.nan
        rows, old = _union(model, state), state_set(model, state)
        if node.size and _all_matched(rows, old, model) and _all_matched(old, rows, model):
            continue
        _store(model, state, rows)
        link = node.first_into
        while link != NONE:
            enqueue(model, model.outcomes[link].source)
            link = model.outcomes[link].next_into
    return True


@njit(cache=True)
def _count_outcome(model: Model, state: int, action: int, after: int) -> bool:
    """Whether the outcome is new."""
    link = model.first_outcomes[state, action]
    while link != NONE:
        if model.outcomes[link].state == after:
            model.outcomes[link].count += 1
            return False
        link = model.outcomes[link].sibling
    link = model.status[0].outcomes
    model.status[0].outcomes += 1
    outcome = model.outcomes[link]
    outcome.state, outcome.count, outcome.source, outcome.action = after, 1, state, action
    outcome.sibling, outcome.next_into = model.first_outcomes[state, action], NONE
    model.first_outcomes[state, action] = link
    if after != NONE:
        outcome.next_into = model.nodes[after].first_into
        model.nodes[after].first_into = link
    return True


@njit(cache=True)
def observe(
    model: Model, states: np.ndarray, actions: np.ndarray, rewards: np.ndarray, afters: np.ndarray
) -> None:
    """Count the steps, and queue the states whose Q-sets they change."""
    for row, state in enumerate(states):
        action = actions[row]
        model.tries[state, action] += 1
        tries = model.tries[state, action]
        changed = _count_outcome(model, state, action, afters[row])
        changed |= model.outcomes[model.first_outcomes[state, action]].sibling != NONE
        for i in range(len(model.scale)):
            model.scale[i] = max(model.scale[i], abs(rewards[row, i]))
            surprise = rewards[row, i] - model.rewards[state, action, i]
            model.rewards[state, action, i] += surprise / tries
            changed |= abs(surprise) > _EXACT * model.scale[i]
        if changed:
            model.status[0].is_random |= tries > 1
            enqueue(model, state)


@njit(cache=True)
def nearest_row(rows: np.ndarray, goal: np.ndarray, scale: np.ndarray, most_steps: float) -> int:
    """The row nearest to `goal`, if possible among those with at most so many steps to go."""
    best, least = 0, np.inf
    for row in range(len(rows)):
        distance = 0.0
        for i in range(len(scale)):
            distance += ((rows[row, i] - goal[i]) / scale[i]) ** 2
        if distance > _EXACT**2 and rows[row, len(scale)] > most_steps:
            distance += 1e6
        if distance < least:
            best, least = row, distance
    return best


@njit(cache=True)
def continuation(model: Model, state: int, row: int, after: int) -> int:
    """The row to track in `after`, having acted for `row` in `state`; NONE if that outcome is unknown."""
    size, vector = len(model.scale), state_set(model, state)[row]
    q = q_set(model, state, int(vector[size + 1]), after)
    # If the vector that made this row has been pruned, a slower stand-in could lead round a loop for ever.
    return int(q[nearest_row(q, vector, model.scale, vector[size] + 0.5), size + 1])
