"""Training actions, from a preview of the table that takes each update at once, as in the papers' loops."""

from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.explorer import Steppers, TableExplorer
from rllib_pareto.algorithms.tabular.maths import Rule, Table
from rllib_pareto.compiled import bind, borrowing
from rllib_pareto.core.model import Arrays
from rllib_pareto.rllib.distribution import decayed_epsilon, draw_action

NEXT_ACTIONS = "next_actions"  # a fragment's column: the action that each update bootstraps from

_FLOATS = ("gamma", "temperature", "first_epsilon", "decay", "least_epsilon", "episodes", "epsilon")
_CLOCK = np.dtype([*((name, float) for name in _FLOATS), ("starts", np.int64), ("agents", np.int64)])
_STATE, _BOOTSTRAP = range(2)


class Walk(NamedTuple):
    clock: np.ndarray  # one record
    paths: np.ndarray  # per slot
    followed: np.ndarray  # per slot, the table that its episode follows
    rewards: np.ndarray  # per row of the fragment
    log: np.ndarray  # per row, _STATE and _BOOTSTRAP


@borrowing
def _score(table: Table, rule: Rule, walk: Walk, slot: int, state: int) -> None:
    number = walk.followed[slot]
    maths.score_actions(table.values[state, number], table.legal[state], rule, number, walk.paths[slot])


@borrowing
def start(table: Table, rule: Rule, walk: Walk, slot: int, state: int, uniform: float) -> int:
    clock = walk.clock[0]
    if clock.starts >= len(walk.followed):
        clock.episodes += 1 / clock.agents
    clock.epsilon = decayed_epsilon(clock.first_epsilon, clock.decay, clock.least_epsilon, clock.episodes)
    walk.followed[slot], walk.paths[slot, -1, 0] = clock.starts // clock.agents % len(rule.weights), 0
    clock.starts += 1
    _score(table, rule, walk, slot, state)
    return draw_action(rule.scores, clock.epsilon, clock.temperature, uniform)


@borrowing
def advance(
    table: Table,
    rule: Rule,
    walk: Walk,
    row: int,
    slot: int,
    state: int,
    action: int,
    after: int,
    terminated: bool,
    uniform: float,
) -> int:
    clock, bootstrap = walk.clock[0], maths.first_best(table.legal[after])
    if rule.target == maths.ACTION_TAKEN:
        _score(table, rule, walk, slot, after)
        bootstrap = draw_action(rule.scores, clock.epsilon, clock.temperature, uniform)
    elif rule.target == maths.GREEDY_GIVEN_PATH:
        maths.extend_path(walk.paths[slot], table.values[state, walk.followed[slot], action])
        _score(table, rule, walk, slot, after)
        bootstrap = draw_action(rule.scores, 0.0, 0.0, uniform * 2**26 % 1)  # its low bits are a second draw
    discount = 0.0 if terminated else clock.gamma
    maths.update(table, rule, state, action, walk.rewards[row], discount, after, bootstrap)
    walk.log[row, _STATE], walk.log[row, _BOOTSTRAP] = state, bootstrap
    if rule.target == maths.ACTION_TAKEN:
        return bootstrap
    if rule.target != maths.GREEDY_GIVEN_PATH or after == state:  # otherwise the scores still hold
        _score(table, rule, walk, slot, after)
    return draw_action(rule.scores, clock.epsilon, clock.temperature, uniform)


class QVectorExplorer(TableExplorer):
    saved = ("rng", "paths", "tables", "starts")

    def __init__(self, module: Any, slots: int, seed: np.random.SeedSequence) -> None:
        super().__init__(module, slots, seed)
        self.paths = maths.new_paths(slots, module.n_objectives)
        self.tables, self.starts = np.zeros(slots, np.int64), 0

    def begin_fragment(self, most_rows: int) -> None:
        super().begin_fragment(most_rows)
        module, settings = self.module, self.settings
        schedule = settings.epsilon, settings.epsilon_decay, settings.epsilon_min, float(module.episodes)
        floats = module.gamma, settings.temperature, *schedule, decayed_epsilon(*schedule)
        clock = np.array([(*floats, self.starts, settings.agent_count)], _CLOCK)
        self._walk = Walk(clock, self.paths, self.tables, self.rewards, np.zeros((most_rows, 2), np.int64))

    def bind(self) -> Steppers:
        fixed = Table(self.module.preview, self.module.table.legal), self.module.rule, self._walk
        return Steppers(
            bind(start, *fixed, then=(0, 0, 0.0)), bind(advance, *fixed, then=(0, 0, 0, 0, 0, False, 0.0))
        )

    def end_fragment(self) -> Arrays:
        log, self.starts = self._walk.log[: self.rows_used], int(self._walk.clock["starts"][0])
        self.module.refresh_preview(log[:, _STATE])
        return {NEXT_ACTIONS: log[:, _BOOTSTRAP].copy()}
