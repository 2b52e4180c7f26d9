"""PQL's choice of action in training: towards anything untried while that is in reach, else by score."""

from typing import NamedTuple

import numpy as np
from numba import njit

from rllib_pareto.algorithms.pql.backup import NONE, Graph, q_set, state_set
from rllib_pareto.compiled import allocating, borrowing
from rllib_pareto.core.choice import draw_action
from rllib_pareto.pareto import sets

HYPERVOLUME, CARDINALITY, PARETO = range(3)
NOVELTY_DECAY = 0.95
STALE = -1
_RELIABLE_OUTCOME = 0.2  # a route that needs a rarer outcome would hold exploration up


class Guide(NamedTuple):
    """Per (state, action)."""

    legal: np.ndarray
    novelty: np.ndarray  # NOVELTY_DECAY to the power of the steps to the nearest untried action
    scores: np.ndarray  # NaN in a state's first entry marks its scores as out of date


@njit(cache=True)
def rescore(graph: Graph, guide: Guide, state: int, kind: int, reference: np.ndarray) -> None:
    """The three scores of Van Moffaert and Nowé 2014. An untried action has the empty Q-set."""
    union = state_set(graph, state)
    for action in range(guide.scores.shape[1]):
        score = 0.0 if guide.legal[state, action] else -np.inf
        if graph.tries[state, action]:
            q = q_set(graph, state, action, NONE)
            score = (
                sets.capped_volume(q, reference)
                if kind == HYPERVOLUME
                else _undominated(q, union, graph.scale)
            )
        guide.scores[state, action] = min(score, 1.0) if kind == PARETO else score


@njit(cache=True)
def _undominated(q: np.ndarray, union: np.ndarray, scale: np.ndarray) -> float:
    count = 0.0
    for row in range(len(q)):
        beaten = False
        for other in range(len(union)):
            least, most = np.inf, -np.inf
            for i in range(len(scale)):
                lead = (union[other, i] - q[row, i]) / scale[i]
                least, most = min(least, lead), max(most, lead)
            beaten = beaten or (least > -1e-6 and most > 1e-6)
        count += not beaten
    return count


@njit(cache=True)
def most_novel(guide: Guide, state: int) -> float:
    best = 0.0
    if state != NONE:
        for action in range(guide.novelty.shape[1]):
            best = max(best, guide.novelty[state, action] * guide.legal[state, action])
    return best


@allocating
def _draw_novel(guide: Guide, state: int, uniform: float) -> int:
    return draw_action(np.where(guide.legal[state], guide.novelty[state], -np.inf), 0.0, 0.0, uniform)


@borrowing
def choose(guide: Guide, epsilon: float, temperature: float, state: int, uniform: float) -> int:
    """STALE if the state must be rescored first, which is rare and needs the whole graph."""
    if most_novel(guide, state) > 0:
        return _draw_novel(guide, state, uniform)
    if np.isnan(guide.scores[state, 0]):
        return STALE
    return draw_action(guide.scores[state], epsilon, temperature, uniform)


@borrowing
def advance(
    guide: Guide, epsilon: float, temperature: float, state: int, action: int, after: int, uniform: float
) -> int:
    if guide.novelty[state, action] > 0:
        guide.novelty[state, action] = NOVELTY_DECAY * most_novel(guide, after)
    return 0 if after == NONE else choose(guide, epsilon, temperature, after, uniform)


@njit(cache=True)
def note_steps(guide: Guide, states: np.ndarray, actions: np.ndarray, afters: np.ndarray) -> None:
    for row in range(len(states) - 1, -1, -1):
        guide.novelty[states[row], actions[row]] = NOVELTY_DECAY * most_novel(guide, afters[row])


@njit(cache=True)
def search_novelty(graph: Graph, guide: Guide, states: int, enough: int) -> None:
    """Set novelty exactly, by a search backwards from the actions tried fewer than `enough` times."""
    order, worth, found = np.empty(states, np.int64), np.zeros(states), 0
    for state in range(states):
        for action in range(guide.novelty.shape[1]):
            is_new = (
                graph.nodes[state].open and guide.legal[state, action] and graph.tries[state, action] < enough
            )
            guide.novelty[state, action] = 1.0 if is_new else 0.0
            if is_new and worth[state] == 0:
                order[found], worth[state] = state, 1.0
                found += 1
    done = 0
    while done < found:
        link, value = graph.nodes[order[done]].first_into, NOVELTY_DECAY * worth[order[done]]
        done += 1
        while link != NONE:
            outcome = graph.outcomes[link]
            if outcome.count >= _RELIABLE_OUTCOME * graph.tries[outcome.source, outcome.action]:
                guide.novelty[outcome.source, outcome.action] = max(
                    guide.novelty[outcome.source, outcome.action], value
                )
                if worth[outcome.source] == 0 and value > 0:
                    order[found], worth[outcome.source] = outcome.source, value
                    found += 1
            link = outcome.next_into
