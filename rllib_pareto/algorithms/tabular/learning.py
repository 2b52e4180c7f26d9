"""Learning a table of Q-vectors from a fragment, and finding the returns worth keeping as it goes."""

from typing import Any, NamedTuple

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.maths import TERMINAL, UNTRIED, Model, Rule, Table
from rllib_pareto.algorithms.tabular.previewing import NEXT_ACTIONS
from rllib_pareto.algorithms.tabular.states import grown
from rllib_pareto.compiled import borrowing
from rllib_pareto.core.model import DISCOUNTS, STREAM, Updater, epsilon_after
from rllib_pareto.pareto import sets

_LONGEST_ROUTE = 1_000
_SLACK = 1e-9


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

    gamma: float
    first_states: np.ndarray
    returns: np.ndarray  # discounted


class Find(NamedTuple):
    """Room for a return and, where the archive keeps them, its route of (state, action) rows."""

    point: np.ndarray
    route: np.ndarray
    path: np.ndarray


@borrowing
def learn_step(table: Table, model: Model, rule: Rule, running: Running, steps: Steps, row: int) -> None:
    state, action, after = steps.states[row], steps.actions[row], steps.afters[row]
    reward, discount, stream = steps.rewards[row], steps.discounts[row], steps.streams[row]
    maths.update(table, rule, state, action, reward, discount, after, steps.next_actions[row])
    model.tries[state, action] += 1
    model.successors[state, action] = after if discount > 0 else TERMINAL
    is_first, share = steps.times[row] == 0, running.gamma ** steps.times[row]
    if is_first:
        running.first_states[stream] = state
    means, total = model.rewards[state, action], running.returns[stream]
    for i in range(len(reward)):
        means[i] += (reward[i] - means[i]) / model.tries[state, action]
        total[i] = (0.0 if is_first else total[i]) + share * reward[i]


@borrowing
def greedy_route(values: np.ndarray, model: Model, rule: Rule, table: int, state: int, find: Find) -> int:
    """Follow the greedy policy along the last successors, and leave its route and return in `find`.

    Gives the number of steps to the end of the episode, or 0 if the policy loops or leaves what was seen.
    """
    find.path[-1, 0] = 0
    for i in range(len(find.point)):
        find.point[i] = 0.0
    for step in range(len(find.route)):
        for earlier in range(step):
            if find.route[earlier, 0] == state:
                return 0
        action = maths.greedy_action(values, model.tries, rule, table, find.path, state)
        if action == UNTRIED:
            return 0
        find.route[step, 0], find.route[step, 1] = state, action
        for i in range(len(find.point)):
            find.point[i] += model.rewards[state, action, i]
        state = model.successors[state, action]
        if state == TERMINAL:
            return step + 1
    return 0


@borrowing
def learn_until_find(
    table: Table,
    model: Model,
    rule: Rule,
    running: Running,
    steps: Steps,
    find: Find,
    first: int,
    archive: np.ndarray,
) -> tuple[int, int]:
    """Learn from row `first` on, until an episode's end brings a point that `archive` does not cover.

    Gives the next row, and the length of the point's route or -1 if nothing was found. The point is a
    greedy route's return or, with no room for routes, the episode's own discounted return.
    """
    for row in range(first, len(steps.states)):
        learn_step(table, model, rule, running, steps, row)
        if not steps.ended[row]:
            continue
        stream = steps.streams[row]
        if len(find.route) == 0:
            for i in range(len(find.point)):
                find.point[i] = running.returns[stream, i]
            if not sets.is_covered(archive, find.point, _SLACK):
                return row + 1, 0
        for number in range(len(rule.weights) if len(find.route) else 0):
            length = greedy_route(table.values, model, rule, number, running.first_states[stream], find)
            if length and not sets.is_covered(archive, find.point, _SLACK):
                return row + 1, length
    return len(steps.states), -1


class QVectorUpdater(Updater):
    saved = ("first_states", "returns")

    def __init__(self, module: Any, learner: Any, seed: np.random.SeedSequence) -> None:
        super().__init__(module, learner, seed)
        self.first_states, self.returns = np.zeros(0, np.int64), np.zeros((0, module.n_objectives))
        longest = min(module.problem.horizon, _LONGEST_ROUTE) if module.keeps_routes else 0
        (path,) = maths.new_paths(1, module.n_objectives)
        self.find = Find(np.zeros(module.n_objectives), np.zeros((longest, 2), np.int64), path)

    def learn(self, batch: SampleBatch, env_steps: int) -> None:
        module, find = self.module, self.find
        steps = Steps(
            module.states_of(batch[SampleBatch.OBS]),
            np.array(batch[SampleBatch.ACTIONS], np.int64),
            np.array(batch[SampleBatch.REWARDS], float, order="C"),
            np.array(batch[DISCOUNTS], float),
            module.states_of(batch[SampleBatch.NEXT_OBS]),
            np.array(batch[NEXT_ACTIONS], np.int64),
            batch[SampleBatch.TERMINATEDS] | batch[SampleBatch.TRUNCATEDS],
            np.array(batch[SampleBatch.T], np.int64),
            np.array(batch[STREAM], np.int64),
        )
        if (streams := steps.streams.max() + 1) > len(self.returns):
            self.first_states, self.returns = grown(self.first_states, streams), grown(self.returns, streams)
        running, row = Running(module.gamma, self.first_states, self.returns), 0
        while row < len(steps.states):
            row, length = learn_until_find(
                module.table, module.model, module.rule, running, steps, find, row, module.archive
            )
            if length >= 0:
                module.remember(find.point, find.route[:length])
        module.refresh_preview(steps.states)

    def statistics(self) -> dict[str, float]:
        return {
            "states": len(self.module.numbers),
            "epsilon": epsilon_after(self.settings, self.module.episodes),
        }
