"""NSGA-II over fixed-time plans."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.optimize import minimize

from rllib_pareto.pareto import Front
from rllib_pareto.traffic.baselines.pretimed import FixedTime
from rllib_pareto.traffic.baselines.scoring import as_task, episode_seeds, evaluate_controllers
from rllib_pareto.traffic.task.control import SignalControl

SHORTEST_GREEN = 5  # a shorter one is skipped
LONGEST_GREEN = 60


def _plans(genes: np.ndarray) -> list[FixedTime]:
    return [FixedTime(tuple(row)) for row in np.where(genes < SHORTEST_GREEN, 0, genes).astype(int).tolist()]


def _label(plan: FixedTime) -> str:
    return f"fixed_time {'/'.join(map(str, np.ravel(plan.green_seconds)))}"


class _PlanProblem(Problem):
    def __init__(self, task: SignalControl, seed: int, on_progress: Callable[[], None]) -> None:
        super().__init__(
            n_var=task.action_count, n_obj=len(task.objectives), xl=0, xu=LONGEST_GREEN, vtype=int
        )
        self._score = lambda plan: evaluate_controllers(
            task, {"": plan}, task.flow_count, seed, on_progress=on_progress
        )

    def _evaluate(self, genes: np.ndarray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"] = -np.concatenate([self._score(plan).points for plan in _plans(genes)])  # pymoo minimises


def search_plans(
    env_config: Mapping[str, Any] | None = None,
    population: int = 24,
    generations: int = 15,
    seed: int = 0,
    episodes: int | None = None,
    on_progress: Callable[[], None] = lambda: None,
) -> Front:
    """The plans that no other beats on the validation stream, scored on the evaluation stream.

    A plan gives each action a green time, which all intersections share. Where the traffic is random, plans
    are picked on other seeds than those they are scored on.
    """
    if population < 2 or generations < 1:
        raise ValueError("The search needs a population of at least 2, and at least 1 generation")
    task = as_task({**(env_config or {}), "evaluation": True})
    picking_seed = episode_seeds(task, episodes, seed).stop
    task.use_stream("validation")
    # Even plans of every cycle length, then uneven ones: in a uniform sample few plans have a short cycle.
    random, size = np.random.default_rng(seed), task.action_count
    lengths = np.geomspace(2 * SHORTEST_GREEN, LONGEST_GREEN, population)[:, None]
    unevenness = np.where(np.arange(population)[:, None] % 3, random.random((population, size)), 1)
    algorithm = NSGA2(
        population,
        sampling=np.rint(lengths * unevenness).astype(int),
        crossover=SBX(eta=3, vtype=float, repair=RoundingRepair()),
        mutation=PM(eta=3, vtype=float, repair=RoundingRepair()),
    )
    problem = _PlanProblem(task, picking_seed, on_progress)
    result = minimize(problem, algorithm, ("n_gen", generations), seed=seed)
    plans = {_label(plan): plan for plan in _plans(np.atleast_2d(result.X))}
    picked = evaluate_controllers(task, plans, task.flow_count, picking_seed).non_dominated()

    task.use_stream("evaluation")
    front = evaluate_controllers(task, {label: plans[label] for label in picked.labels}, episodes, seed)
    picking_data, scoring_data = task.stream_data("validation"), task.stream_data("evaluation")
    if set(picking_data or ()) & set(scoring_data or ()):
        front.scored_on += ", which also picked the plans" + (" on other seeds" if task.is_random else "")
    if task.is_random or picking_data != scoring_data:
        front.validation = picked
    return front
