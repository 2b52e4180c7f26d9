"""Learning a table of Q-vectors from a fragment, and finding the returns worth keeping as it goes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.tabular import rules
from rllib_pareto.algorithms.tabular.model import grown
from rllib_pareto.algorithms.tabular.online import NEXT_ACTIONS
from rllib_pareto.algorithms.tabular.rules import TERMINAL, UNTRIED, Experience, Parameters, Table, part
from rllib_pareto.core.archive import SLACK
from rllib_pareto.core.explorer import current_epsilon
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.updater import Updater
from rllib_pareto.pareto import sets

NOTHING = -1
_LONGEST_ROUTE = 1_000


class Steps(NamedTuple):
    """A fragment's columns, with states as numbers."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray
    afters: np.ndarray
    next_actions: np.ndarray
    may_archive: np.ndarray  # where an episode ends whose return can be trusted
    times: np.ndarray
    streams: np.ndarray


class Running(NamedTuple):
    """Each stream's episode so far."""

    first_states: np.ndarray
    returns: np.ndarray  # discounted
    discounts: np.ndarray  # of the next reward


class Find(NamedTuple):
    """Room for a return and, where the archive keeps them, its route of (state, action) rows."""

    point: np.ndarray
    route: np.ndarray
    path: np.ndarray


@part
def _note_step(experience: Experience, running: Running, steps: Steps, row: int) -> None:
    state, action, stream = steps.states[row], steps.actions[row], steps.streams[row]
    experience.tries[state, action] += 1
    experience.successors[state, action] = steps.afters[row] if steps.discounts[row] > 0 else TERMINAL
    is_first = steps.times[row] == 0
    if is_first:
        running.first_states[stream], running.discounts[stream] = state, 1.0
    reward, means, total = steps.rewards[row], experience.rewards[state, action], running.returns[stream]
    for i in range(len(reward)):
        means[i] += (reward[i] - means[i]) / experience.tries[state, action]
        total[i] = (0.0 if is_first else total[i]) + running.discounts[stream] * reward[i]
    running.discounts[stream] *= steps.discounts[row]


@part
def _greedy_route(
    choice: Callable[..., None],
    has_path: bool,
    values: np.ndarray,
    experience: Experience,
    parameters: Parameters,
    number: int,
    state: int,
    find: Find,
) -> int:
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
        action = rules.greedy_action(
            choice, has_path, values, experience.tries, parameters, number, find.path, state
        )
        if action == UNTRIED:
            return 0
        find.route[step, 0], find.route[step, 1] = state, action
        for i in range(len(find.point)):
            find.point[i] += experience.rewards[state, action, i]
        state = experience.successors[state, action]
        if state == TERMINAL:
            return step + 1
    return 0


@part
def learn_until_find(
    choice: Callable[..., None],
    target: Callable[..., None],
    greedy_choice: Callable[..., None],
    has_path: bool,
    table: Table,
    experience: Experience,
    parameters: Parameters,
    running: Running,
    steps: Steps,
    find: Find,
    first: int,
    archive: np.ndarray,
) -> tuple[int, int]:
    """Learn from row `first` on, until an episode's end brings a point that `archive` does not cover.

    Gives the next row, and the length of the point's route or NOTHING. The point is a greedy route's return
    or, with no room for routes, the episode's own discounted return.
    """
    for row in range(first, len(steps.states)):
        state, action, after = steps.states[row], steps.actions[row], steps.afters[row]
        reward, discount, next_action = steps.rewards[row], steps.discounts[row], steps.next_actions[row]
        rules.update(choice, target, table, parameters, state, action, reward, discount, after, next_action)
        _note_step(experience, running, steps, row)
        if not steps.may_archive[row]:
            continue
        stream = steps.streams[row]
        if len(find.route) == 0:
            for i in range(len(find.point)):
                find.point[i] = running.returns[stream, i]
            if not sets.is_covered(archive, find.point, SLACK):
                return row + 1, 0
        for number in range(len(parameters.weights) if len(find.route) else 0):
            start = running.first_states[stream]
            length = _greedy_route(
                greedy_choice, has_path, table.values, experience, parameters, number, start, find
            )
            if length and not sets.is_covered(archive, find.point, SLACK):
                return row + 1, length
    return len(steps.states), NOTHING


class QVectorUpdater(Updater):
    saved = ("first_states", "returns", "discounts")

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed)
        self.first_states, self.discounts = np.zeros(0, np.int64), np.zeros(0)
        self.returns = np.zeros((0, model.n_objectives))
        longest = min(model.env.horizon, _LONGEST_ROUTE) if model.keeps_routes else 0
        (path,) = rules.new_paths(1, model.n_objectives)
        self.find = Find(np.zeros(model.n_objectives), np.zeros((longest, 2), np.int64), path)

    def learn(self, fragment: Fragment, env_steps: int) -> None:
        model, find = self.model, self.find
        steps = Steps(
            model.states_of(fragment.observations),
            np.array(fragment.actions, np.int64),
            fragment.rewards,
            fragment.discounts,
            model.states_of(fragment.next_observations),
            np.array(fragment.extras[NEXT_ACTIONS], np.int64),
            (fragment.terminated | fragment.truncated) & (not model.env.rewards_vary),  # luck is not skill
            np.array(fragment.times, np.int64),
            np.array(fragment.streams, np.int64),
        )
        if (streams := steps.streams.max() + 1) > len(self.returns):
            self.first_states, self.returns, self.discounts = (
                grown(each, streams) for each in (self.first_states, self.returns, self.discounts)
            )
        running, row = Running(self.first_states, self.returns, self.discounts), 0
        while row < len(steps.states):
            row, length = model.kernels.learn(
                model.table,
                model.experience,
                model.parameters,
                running,
                steps,
                find,
                row,
                model.archive.points,
            )
            if length != NOTHING:
                model.archive.add(find.point, find.route[:length].copy())
        model.refresh_online_values(steps.states)

    def statistics(self) -> dict[str, float]:
        return {"states": len(self.model.numbers), "epsilon": current_epsilon(self.model)}
