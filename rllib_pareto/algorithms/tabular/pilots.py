"""The two ways in which a table of Q-vectors holds many policies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import qmc

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.q_vectors import QVectorModule
from rllib_pareto.core.module import Pilot
from rllib_pareto.pareto.indicators import ranges

_TARGETS_PER_ANCHOR, _REACH = 16, 0.6


class NearestPilot(Pilot):
    """The plan is a discounted return. Takes the non-dominated action nearest to what is left of it."""

    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        module, actions = self.module, []
        for slot, observation in zip(slots, observations, strict=True):
            state, action = module.find(observation), maths.UNTRIED
            if state is not None:
                goal = self.remaining(slot)
                action = maths.nearest_action(
                    module.values[state, 0], module.model.tries[state], goal, module.scale
                )
            if action == maths.UNTRIED:
                action = module.first_legal_action(observation)
            else:
                self.collect(slot, module.model.rewards[state, action])
            actions.append(action)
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
            min(limit, _TARGETS_PER_ANCHOR * len(anchors))
        )
        nearby = anchors[np.arange(len(spread)) % len(anchors)] + (2 * spread - 1) * _REACH * ranges(anchors)
        return [*anchors, *nearby][:limit]


class ArchivePilot(Pilot):
    """The plan is (table, return). Table -1 means the archived policy with that return.

    An archived policy keeps to its route, and off it acts greedily on the first table.
    """

    def __init__(self, module: QVectorModule, plan: np.ndarray, slots: int) -> None:
        self.paths = maths.new_paths(slots, module.n_objectives)
        super().__init__(module, plan, slots)
        self.table, self.route = min(max(int(plan[0]), 0), len(module.rule.weights) - 1), {}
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
                q, tries = module.values[state, self.table], module.model.tries[state]
                action = maths.greedy_action(q, tries, module.rule, self.table, self.paths[slot])
            actions.append(module.first_legal_action(observation) if action == maths.UNTRIED else action)
        return actions


class ArchiveModule(QVectorModule):
    """Its policies are the greedy ones: today's for each table, and the best met during training."""

    keeps_routes = True
    pilot_class = ArchivePilot

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        current = [np.r_[table, np.zeros(self.n_objectives)] for table in range(len(self.rule.weights))]
        return [*(np.r_[-1, point] for point in self.archive if self.settings.archive), *current]
