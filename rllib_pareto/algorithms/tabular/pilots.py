"""The two ways in which a table of Q-vectors holds many policies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import qmc

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.q_vectors import QVectorModule
from rllib_pareto.compiled import bind, borrowing
from rllib_pareto.core.model import Pilot
from rllib_pareto.core.tracking import Progress, collect, note_remaining
from rllib_pareto.pareto.indicators import ranges

_TARGETS_PER_ANCHOR, _REACH = 16, 0.6
_STEPS_PER_TARGET = 100  # a young table's policies wander, so many of them would make a front dear


@borrowing
def _track(
    values: np.ndarray, model: maths.Model, scale: np.ndarray, progress: Progress, slot: int, state: int
) -> int:
    note_remaining(progress, slot)
    action = maths.nearest_action(values[state, 0], model.tries[state], progress.left[slot], scale)
    if action != maths.UNTRIED:
        collect(progress, slot, model.rewards[state, action])
    return action


@borrowing
def _foresee(
    values: np.ndarray, model: maths.Model, scale: np.ndarray, progress: Progress, state: int, horizon: int
) -> int:
    """A hash of the actions that tracking takes, if every action leads where it last did."""
    digest = 0
    for _ in range(horizon):
        action = _track(values, model, scale, progress, 0, state)
        digest = digest * 1_000_003 + action + 2
        state = maths.TERMINAL if action == maths.UNTRIED else model.successors[state, action]
        if state == maths.TERMINAL:
            break
    return digest


class NearestPilot(Pilot):
    """The plan is a discounted return. Takes the non-dominated action nearest to what is left of it."""

    def __init__(self, module: QVectorModule, plan: np.ndarray, slots: int) -> None:
        super().__init__(module, plan, slots)
        self._track = bind(_track, module.values, module.model, module.scale, self.progress, then=(0, 0))

    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        module, actions = self.module, []
        for slot, observation in zip(slots, observations, strict=True):
            state = module.find(observation)
            action = maths.UNTRIED if state is None else self._track(slot, state)
            actions.append(module.first_legal_action(observation) if action == maths.UNTRIED else action)
        return actions


class NonDominatedModule(QVectorModule):
    """Its policies take only tried, non-dominated actions, each aiming at a return met in training."""

    keeps_routes = False
    pilot_class = NearestPilot

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        known = {state: start for start in starts if (state := self.find(start)) is not None}
        estimates = [
            q for start in known.values() for q in self.q_values(start)[self.non_dominated_actions(start)]
        ]
        anchors = np.array([*self.archive, *estimates]).reshape(-1, self.n_objectives)
        if len(anchors) == 0:
            return []
        # A Q-vector blurs the policies behind it, so aiming near a return often beats aiming at it.
        spread = qmc.Halton(self.n_objectives, scramble=False).random(
            min(limit, _TARGETS_PER_ANCHOR * len(anchors), int(self.steps) // _STEPS_PER_TARGET)
        )
        nearby = anchors[np.arange(len(spread)) % len(anchors)] + (2 * spread - 1) * _REACH * ranges(anchors)
        plans = [*anchors, *nearby][:limit]
        problem = self.problem
        if problem.is_random or problem.multi_agent or self.settings.observation_bins or len(known) != 1:
            return plans
        return self._one_per_route(plans, *known)

    def _one_per_route(self, plans: list[np.ndarray], state: int) -> list[np.ndarray]:
        """Most targets lead to the same few episodes, which need running only once."""
        pilot, routes = Pilot(self, plans[0], 1), dict[int, np.ndarray]()
        foresee = bind(
            _foresee, self.values, self.model, self.scale, pilot.progress, state, self.problem.horizon
        )
        for plan in plans:
            pilot.reset()
            pilot.plan[:] = plan
            routes.setdefault(foresee(), plan)
        return list(routes.values())


class ArchivePilot(Pilot):
    """The plan is (table, return). Table -1 means the archived policy with that return.

    An archived policy keeps to its route, and off it acts greedily on the first table.
    """

    def __init__(self, module: QVectorModule, plan: np.ndarray, slots: int) -> None:
        self.paths = maths.new_paths(slots, module.n_objectives)
        super().__init__(module, plan, slots)
        table, self.route = min(max(int(plan[0]), 0), len(module.rule.weights) - 1), {}
        fixed = module.values, module.model.tries, module.rule, table
        self._greedy = bind(maths.greedy_action, *fixed, then=(self.paths[0], 0))
        if plan[0] < 0 and len(module.archive):
            nearest = np.linalg.norm((module.archive - plan[1:]) / module.scale, axis=1).argmin()
            self.route = dict(module.routes[nearest].tolist())

    def reset(self) -> None:
        self.paths[:, -1] = 0

    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        module, actions = self.module, []
        for slot, observation in zip(slots, observations, strict=True):
            state = module.find(observation)
            action = self.route.get(state, maths.UNTRIED)
            if action == maths.UNTRIED and state is not None:
                action = self._greedy(self.paths[slot], state)
            actions.append(module.first_legal_action(observation) if action == maths.UNTRIED else action)
        return actions


class ArchiveModule(QVectorModule):
    """Its policies are the greedy ones: today's for each table, and the best met during training."""

    keeps_routes = True
    pilot_class = ArchivePilot

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        current = [np.r_[table, np.zeros(self.n_objectives)] for table in range(len(self.rule.weights))]
        return [*(np.r_[-1, point] for point in self.archive if self.settings.archive), *current]
