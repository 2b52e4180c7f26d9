"""Executing a front: which policies run, on how many episodes, and how often."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.core.joint_policy import Weights, build_modules
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.envs.adapters import Columns
from rllib_pareto.evaluation.rollouts import Outcome, candidate_plans, summarise
from rllib_pareto.evaluation.solution import Origin, Solution
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume, ranges

Execute = Callable[[Weights, Sequence[np.ndarray], Sequence[int]], list[list[Outcome]]]

_TRAINING_PER_ROLLOUT_COST = 6  # keeps the rollouts under a fifth of the run
_START_SEEDS = 8
_FEWEST_STEPS_PER_POINT, _MOST_EPISODES = 500, 400
_FEWEST_EPISODES, _FEWEST_EPISODES_IN_ALL = (3, 10), 40  # a small front can afford more for each point


class Execution(NamedTuple):
    solution: Solution
    rollout_steps: int
    # Of the current weights alone, without the points kept from earlier snapshots.
    latest_hypervolume: float
    is_random: bool


class FrontExecutor:
    """`execute` has no side effect, so a save never changes the run. `commit` records a scheduled front."""

    def __init__(self, config: Any, origin: Origin, env: Columns, execute: Execute) -> None:
        self.config, self.origin, self.env, self._execute = config, origin, env, execute
        self.problem = origin.problem
        self.last: Execution | None = None
        self.rollout_steps = 0

    def is_due(self, env_steps: int) -> bool:
        if self.last is None:
            return True
        before = self.last.solution.env_steps
        if interval := self.config.front_interval:
            return env_steps // interval > before // interval
        earned = (env_steps - before) * self.config.rollout_steps_per_step
        earned *= self.config.stale_front_allowance if env_steps >= 2 * before else 1
        return earned >= _TRAINING_PER_ROLLOUT_COST * self.last.rollout_steps

    def commit(self, execution: Execution) -> None:
        self.last = execution
        self.rollout_steps += execution.rollout_steps

    def execute(self, weights: Weights, env_steps: int) -> Execution:
        self._spent = 0
        self._next_seed = env_seed(seed_sequence(self.config, Purpose.FRONT, env_steps))
        modules = build_modules(self.origin.specs, weights)
        is_random = self.problem.is_random or bool(self.last and self.last.is_random)
        is_random |= self.problem.traffic is None and any(
            module.saw_randomness for module in modules.values()
        )
        starts = self._seeds(_START_SEEDS if is_random else 1)
        plans = candidate_plans(modules, self.origin.module_of, self.env, starts, self.config.front_size)
        latest = Solution(
            self.origin,
            Front(np.zeros((len(plans), len(self.problem.objectives)))),
            plans,
            [weights],
            [0] * len(plans),
            env_steps,
            0,
        )
        kept = self.last.solution if self.last and self.config.front_snapshots else None

        latest = self._scored(latest, self.problem.variants, exact=True)
        mean_steps = self._spent / len(plans) / self.problem.variants
        if not is_random:
            best = latest.take(latest.front.best_rows().tolist())
            is_random = self.problem.traffic is None and not self._repeats(best)
        if is_random:
            chosen, volume = self._under_chance(latest, kept, mean_steps)
        else:
            chosen = self._choose(_joined(best, kept))
            volume = hypervolume(best.front.points, self.problem.ref_point)
        return Execution(chosen, self._spent, volume, is_random)

    def _repeats(self, solution: Solution) -> bool:
        """Whether each point comes up twice. An env with a generator of its own shows chance only so."""
        before = self.last.solution.front.points.tolist() if self.last else []
        rows = [row for row, point in enumerate(solution.front.points.tolist()) if point not in before]
        if not rows:
            return True
        again = self._scored(solution.take(rows), 1, exact=True)
        return np.array_equal(again.front.points, solution.front.points[rows])

    def _under_chance(
        self, latest: Solution, kept: Solution | None, mean_steps: float
    ) -> tuple[Solution, float]:
        """Pick the points on some episodes and score them on fresh ones, so that luck is not reported.

        Kept points stand on their last scores: a single bad episode must not lose a good policy.
        """
        budget = latest.env_steps * self.config.rollout_steps_per_step / _TRAINING_PER_ROLLOUT_COST / 3

        def episodes_for(points: int) -> int:
            affordable = max(budget / points, _FEWEST_STEPS_PER_POINT) / mean_steps
            fewest = np.clip(_FEWEST_EPISODES_IN_ALL // points, *_FEWEST_EPISODES)
            return self.config.front_episodes or int(np.clip(affordable, fewest, _MOST_EPISODES))

        if (picking := -(-episodes_for(len(latest.plans)) // 3)) > latest.episodes:
            latest = self._scored(latest, picking)
        picked = self._choose(_joined(latest, kept))
        chosen = self._scored(picked, episodes_for(len(picked.plans)))
        volume = hypervolume(latest.front.points, self.problem.ref_point)
        return chosen.take(chosen.front.best_rows().tolist()), volume

    def _seeds(self, count: int) -> range:
        self._next_seed += count
        return range(self._next_seed - count, self._next_seed)

    def _scored(self, solution: Solution, episodes: int, exact: bool = False) -> Solution:
        """All policies meet the same seeds, which cover the env's variants equally."""
        seeds = self._seeds(-(-episodes // self.problem.variants) * self.problem.variants)
        outcomes: dict[int, list[Outcome]] = {}
        for number, weights in enumerate(solution.snapshots):
            rows = [row for row, snapshot in enumerate(solution.snapshot_of) if snapshot == number]
            outcomes.update(zip(rows, self._execute(weights, list(solution.plans[rows]), seeds), strict=True))
        self._spent += sum(outcome.steps for runs in outcomes.values() for outcome in runs)
        front = summarise([outcomes[row] for row in sorted(outcomes)], self.problem, exact)
        return dataclasses.replace(solution, front=front, episodes=len(seeds))

    def _choose(self, pool: Solution) -> Solution:
        """The non-dominated points, within `front_snapshots` earlier snapshots and `front_size` points."""
        best = pool.take(pool.front.best_rows().tolist())
        while len(best.snapshots) > self.config.front_snapshots + 1:
            points, owners = best.front.points, np.array(best.snapshot_of)
            below = np.minimum(self.problem.ref_point, points.min(axis=0) - 0.01 * ranges(points))
            without = [hypervolume(points[owners != number], below) for number in range(len(best.snapshots))]
            best = best.take(np.flatnonzero(owners != np.argmax(without)).tolist())
        if len(best.plans) > self.config.front_size:
            rows = sets.thin(best.front.points, self.config.front_size, ranges(best.front.points))
            best = best.take(sorted(rows.tolist()))
        return best

    def get_state(self) -> dict[str, Any]:
        return {
            "rollout_steps": self.rollout_steps,
            "last": self.last and (self.last.solution.get_state(), *self.last[1:]),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.rollout_steps, last = state["rollout_steps"], state["last"]
        self.last = last and Execution(Solution.from_state(self.origin, last[0]), *last[1:])


def _joined(latest: Solution, kept: Solution | None) -> Solution:
    """The latest points come first, so that they win ties and old snapshots can go."""
    if kept is None:
        return latest
    return dataclasses.replace(
        latest,
        front=Front.concatenate([latest.front, kept.front]),
        plans=np.concatenate([latest.plans, kept.plans]),
        snapshots=latest.snapshots + kept.snapshots,
        snapshot_of=latest.snapshot_of + [len(latest.snapshots) + number for number in kept.snapshot_of],
    )
