"""Training actions. The explorer updates its own copy of the table at every step, as in the papers' loops.

The learner later makes the same updates from the postprocessed fragment, and its table is what counts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.tabular import rules
from rllib_pareto.algorithms.tabular.explorer import Steppers, TableExplorer
from rllib_pareto.algorithms.tabular.rules import UNTRIED, Parameters, Table, part
from rllib_pareto.compiled import bind
from rllib_pareto.core.choice import decayed_epsilon, draw_action
from rllib_pareto.core.explorer import Choose

NEXT_ACTIONS = "next_actions"  # a fragment's column: the action that each update bootstraps from, or UNTRIED

_FLOATS = ("gamma", "temperature", "first_epsilon", "decay", "least_epsilon", "episodes", "epsilon")
_CLOCK = np.dtype([*((name, float) for name in _FLOATS), ("starts", np.int64), ("agents", np.int64)])


class Walk(NamedTuple):
    clock: np.ndarray  # one record
    # Per slot.
    paths: np.ndarray
    followed: np.ndarray  # the table that its episode follows
    # Per row of the fragment.
    rewards: np.ndarray
    tie_breaks: np.ndarray  # random numbers for the greedy next action
    states: np.ndarray
    next_actions: np.ndarray


@part
def _score(
    choice: Callable[..., None], table: Table, parameters: Parameters, walk: Walk, slot: int, state: int
) -> None:
    number, path = walk.followed[slot], walk.paths[slot, : rules.path_length(walk.paths[slot])]
    q, weights = table.values[state, number], parameters.weights[number]
    choice(q, table.legal[state], weights, parameters.anchor, path, parameters.scores)


@part
def start(
    choice: Callable[..., None],
    table: Table,
    parameters: Parameters,
    walk: Walk,
    slot: int,
    state: int,
    uniform: float,
) -> int:
    clock = walk.clock[0]
    if clock.starts >= len(walk.followed):
        clock.episodes += 1 / clock.agents
    clock.epsilon = decayed_epsilon(clock.first_epsilon, clock.decay, clock.least_epsilon, clock.episodes)
    walk.followed[slot], walk.paths[slot, -1, 0] = clock.starts // clock.agents % len(parameters.weights), 0
    clock.starts += 1
    _score(choice, table, parameters, walk, slot, state)
    return draw_action(parameters.scores, clock.epsilon, clock.temperature, uniform)


@part
def advance(
    choice: Callable[..., None],
    target: Callable[..., None],
    is_on_policy: bool,
    has_path: bool,
    table: Table,
    parameters: Parameters,
    walk: Walk,
    row: int,
    slot: int,
    state: int,
    action: int,
    after: int,
    terminated: bool,
    uniform: float,
) -> int:
    """Learn from the step, and choose the next action."""
    clock, next_action = walk.clock[0], UNTRIED
    if has_path:
        rules.extend_path(walk.paths[slot], table.values[state, walk.followed[slot], action])
    if is_on_policy or has_path:
        _score(choice, table, parameters, walk, slot, after)
        if is_on_policy:
            next_action = draw_action(parameters.scores, clock.epsilon, clock.temperature, uniform)
        else:
            next_action = draw_action(parameters.scores, 0.0, 0.0, walk.tie_breaks[row])
    discount = 0.0 if terminated else clock.gamma
    rules.update(
        choice, target, table, parameters, state, action, walk.rewards[row], discount, after, next_action
    )
    walk.states[row], walk.next_actions[row] = state, next_action
    if is_on_policy:
        return next_action
    if not has_path or after == state:  # otherwise the scores still hold
        _score(choice, table, parameters, walk, slot, after)
    return draw_action(parameters.scores, clock.epsilon, clock.temperature, uniform)


class QVectorExplorer(TableExplorer):
    saved = ("rng", "tie_rng", "paths", "tables", "starts")

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        super().__init__(model, slots, seed, choose)
        self.tie_rng = np.random.default_rng(seed)
        self.paths = rules.new_paths(slots, model.n_objectives)
        self.tables, self.starts = np.zeros(slots, np.int64), 0

    def begin_fragment(self, most_rows: int) -> None:
        super().begin_fragment(most_rows)
        model, settings = self.model, self.settings
        schedule = settings.epsilon, settings.epsilon_decay, settings.epsilon_min, float(model.episodes)
        floats = model.mean_discount, settings.temperature, *schedule, self.epsilon
        clock = np.array([(*floats, self.starts, model.spec.agent_count)], _CLOCK)
        logs = np.zeros((2, most_rows), np.int64)
        self._walk = Walk(clock, self.paths, self.tables, self.rewards, self.tie_rng.random(most_rows), *logs)

    def bind(self) -> Steppers:
        model = self.model
        fixed = Table(model.online_values, model.table.legal), model.parameters, self._walk
        return Steppers(
            bind(model.kernels.start, *fixed, then=(0, 0, 0.0)),
            bind(model.kernels.advance, *fixed, then=(0, 0, 0, 0, 0, False, 0.0)),
        )

    def end_fragment(self) -> dict[str, np.ndarray]:
        walk, used = self._walk, self.rows_used
        self.starts = int(walk.clock["starts"][0])
        self.model.refresh_online_values(walk.states[:used])
        return {NEXT_ACTIONS: walk.next_actions[:used].copy()}
