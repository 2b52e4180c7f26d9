"""Q-sets and their backups (Van Moffaert and Nowé 2014), for random envs too.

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


class Graph(NamedTuple):
    """The transitions seen so far, and each state's set."""

    tries: np.ndarray  # (states, actions)
    rewards: np.ndarray  # (states, actions, objectives), the mean
    discounts: np.ndarray  # (states, actions): the mean over the tries that went on
    first_outcomes: np.ndarray  # (states, actions)
    nodes: np.ndarray
    outcomes: np.ndarray
    pool: np.ndarray
    scale: np.ndarray  # the largest reward of each objective
    status: np.ndarray  # one record


@njit(cache=True)
def state_set(graph: Graph, state: int) -> np.ndarray:
    """The zero vector after a terminal step, and for a state with nothing tried."""
    if state == NONE or graph.nodes[state].size == 0:
        return np.zeros((1, graph.pool.shape[1]))
    node = graph.nodes[state]
    return graph.pool[node.start : node.start + node.size]


@njit(cache=True)
def _capped(rows: np.ndarray, graph: Graph) -> np.ndarray:
    status = graph.status[0]
    limit = status.random_size if status.is_random else status.max_size
    if len(rows) <= limit:
        return rows
    kept = np.empty((limit, rows.shape[1]))
    for place, row in enumerate(sets.thin(rows, limit, graph.scale)):
        sets.copy_row(rows, row, kept, place)
    return kept


@njit(cache=True)
def _add_sets(
    partial: np.ndarray, ahead: np.ndarray, probability: float, discount: float, is_traced: bool, graph: Graph
) -> np.ndarray:
    """The non-dominated sums of a row of `partial` and a weighted, discounted row of `ahead`."""
    size, status = len(graph.scale), graph.status[0]
    sums = np.empty((len(partial) * len(ahead) + 1, size + 2))
    tolerance, count = _EXACT * graph.scale, 0
    for own in range(len(partial)):
        for other in range(len(ahead)):
            for i in range(size):
                sums[count, i] = partial[own, i] + probability * discount * ahead[other, i]
            sums[count, size] = partial[own, size] + probability * ahead[other, size]
            sums[count, size + 1] = other if is_traced else partial[own, size + 1]
            # Shifting a set by one vector keeps it non-dominated.
            count = (
                count + 1 if min(len(partial), len(ahead)) == 1 else sets.admit_last(sums, count, tolerance)
            )
    status.work -= len(sums) * (1 if min(len(partial), len(ahead)) == 1 else count)
    return _capped(sums[:count], graph)


@njit(cache=True)
def q_set(graph: Graph, state: int, action: int, traced: int) -> np.ndarray:
    """Mean reward ⊕ gamma times the probability-weighted sum of the outcomes' sets.

    A row's tag is the row of the state `traced` that went into it, or NONE if that is not an outcome.
    """
    size = len(graph.scale)
    rows = np.empty((1, size + 2))
    for i in range(size):
        rows[0, i] = graph.rewards[state, action, i]
    rows[0, size], rows[0, size + 1] = 1.0, NONE
    link = graph.first_outcomes[state, action]
    while link != NONE:
        outcome = graph.outcomes[link]
        probability = outcome.count / graph.tries[state, action]
        ahead, discount = state_set(graph, outcome.state), graph.discounts[state, action]
        rows = _add_sets(rows, ahead, probability, discount, outcome.state == traced, graph)
        link = outcome.sibling
    return rows


@njit(cache=True)
def _union(graph: Graph, state: int) -> np.ndarray:
    size, status = len(graph.scale), graph.status[0]
    rows = np.empty((0, size + 2))
    tolerance, count = _EXACT * graph.scale, 0
    for action in range(graph.tries.shape[1]):
        if graph.tries[state, action] == 0:
            continue
        q = q_set(graph, state, action, NONE)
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
    return _capped(rows[:count], graph)


@njit(cache=True)
def _all_matched(rows: np.ndarray, others: np.ndarray, graph: Graph) -> bool:
    size, status = len(graph.scale), graph.status[0]
    slack = _SETTLED if status.is_random else _EXACT
    for row in range(len(rows)):
        matched = False
        for other in range(len(others)):
            matched = status.gamma < 1 or abs(rows[row, size] - others[other, size]) < 0.5
            matched = matched and rows[row, size + 1] == others[other, size + 1]
            for i in range(size):
                matched = matched and abs(rows[row, i] - others[other, i]) <= slack * graph.scale[i]
            if matched:
                break
        if not matched:
            return False
    return True


@njit(cache=True)
def enqueue(graph: Graph, state: int) -> None:
    node, status = graph.nodes[state], graph.status[0]
    if node.queued:
        return
    node.queued, node.next_queued = 1, NONE
    if status.head == NONE:
        status.head = state
    else:
        graph.nodes[status.tail].next_queued = state
    status.tail = state


@njit(cache=True)
def _store(graph: Graph, state: int, rows: np.ndarray) -> None:
    node, status = graph.nodes[state], graph.status[0]
    if len(rows) > node.room:  # doubling keeps the abandoned rows fewer than those in use
        node.start, node.room = status.pool_rows, max(len(rows), 2 * node.room)
        status.pool_rows += node.room
    node.size = len(rows)
    for row in range(len(rows)):
        sets.copy_row(rows, row, graph.pool, node.start + row)


@njit(cache=True)
def sweep(graph: Graph, scores: np.ndarray) -> bool:
    """Back up queued states and queue the predecessors of those that change, while there is work to spend.

    Their cached action `scores` are marked as out of date. False if the pool must grow first.
    """
    status = graph.status[0]
    while status.head != NONE and status.work > 0:
        if status.pool_rows + 2 * max(status.max_size, status.random_size) > len(graph.pool):
            return False
        state = status.head
        node = graph.nodes[state]
        status.head, node.queued = node.next_queued, 0
        scores[state, 0] = np.nan
        rows, old = _union(graph, state), state_set(graph, state)
        if node.size and _all_matched(rows, old, graph) and _all_matched(old, rows, graph):
            continue
        _store(graph, state, rows)
        link = node.first_into
        while link != NONE:
            enqueue(graph, graph.outcomes[link].source)
            link = graph.outcomes[link].next_into
    return True


@njit(cache=True)
def _count_outcome(graph: Graph, state: int, action: int, after: int) -> bool:
    """Whether the outcome is new."""
    link = graph.first_outcomes[state, action]
    while link != NONE:
        if graph.outcomes[link].state == after:
            graph.outcomes[link].count += 1
            return False
        link = graph.outcomes[link].sibling
    link = graph.status[0].outcomes
    graph.status[0].outcomes += 1
    outcome = graph.outcomes[link]
    outcome.state, outcome.count, outcome.source, outcome.action = after, 1, state, action
    outcome.sibling, outcome.next_into = graph.first_outcomes[state, action], NONE
    graph.first_outcomes[state, action] = link
    if after != NONE:
        outcome.next_into = graph.nodes[after].first_into
        graph.nodes[after].first_into = link
    return True


@njit(cache=True)
def _went_on(graph: Graph, state: int, action: int) -> int:
    """How many tries did not end the episode."""
    count, link = 0, graph.first_outcomes[state, action]
    while link != NONE:
        count += graph.outcomes[link].count * (graph.outcomes[link].state != NONE)
        link = graph.outcomes[link].sibling
    return count


@njit(cache=True)
def observe(
    graph: Graph,
    states: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    discounts: np.ndarray,
    afters: np.ndarray,
) -> None:
    """Count the steps, and queue the states whose Q-sets they change."""
    for row, state in enumerate(states):
        action = actions[row]
        graph.tries[state, action] += 1
        tries = graph.tries[state, action]
        changed = _count_outcome(graph, state, action, afters[row])
        changed |= graph.outcomes[graph.first_outcomes[state, action]].sibling != NONE
        for i in range(len(graph.scale)):
            graph.scale[i] = max(graph.scale[i], abs(rewards[row, i]))
            surprise = rewards[row, i] - graph.rewards[state, action, i]
            graph.rewards[state, action, i] += surprise / tries
            changed |= abs(surprise) > _EXACT * graph.scale[i]
        graph.status[0].is_random |= changed and tries > 1
        if discounts[row] > 0 and discounts[row] != graph.discounts[state, action]:
            graph.discounts[state, action] += (discounts[row] - graph.discounts[state, action]) / _went_on(
                graph, state, action
            )
            changed = True
        if changed:
            enqueue(graph, state)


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
def continuation(graph: Graph, state: int, row: int, after: int) -> int:
    """The row to track in `after`, having acted for `row` in `state`; NONE if that outcome is unknown."""
    size, vector = len(graph.scale), state_set(graph, state)[row]
    q = q_set(graph, state, int(vector[size + 1]), after)
    # If the vector that made this row has been pruned, a slower stand-in could lead round a loop for ever.
    return int(q[nearest_row(q, vector, graph.scale, vector[size] + 0.5), size + 1])
