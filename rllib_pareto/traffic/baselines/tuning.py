"""Choosing each rule's few settings on the validation stream, as a learner's points are chosen."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from rllib_pareto.traffic.baselines.controllers import CONTROLLERS, THESIS_CONTROLLERS, make_controller
from rllib_pareto.traffic.baselines.decisions import Controller
from rllib_pareto.traffic.baselines.scoring import Task, as_task, episode_seeds, run_episode
from rllib_pareto.traffic.task.control import SignalControl
from rllib_pareto.traffic.task.metrics import HEADLINE_METRIC

# Every combination is tried. Each list starts with the default, which so wins a tie.
GRIDS: dict[str, dict[str, Sequence[Any]]] = {
    "fixed_time": {"green_seconds": (30.0, 5, 10, 15, 20, 45, 60)},
    "webster": {"cycle": (None, 40, 60, 80, 100, 120)},
    "actuated": {"gap": (3.0, 5), "max_green": (60.0, 30), "fewest_greens": (False, True)},
    "sotl": {"red_queue": (30, 8), "green_queue": (10, 3, 0)},
    "max_pressure": {"queues": (False, True), "min_green": (None, 10, 20)},
    "advanced_mp": {"weight": (1.0, 2, 4, 8, 16)},
    "max_wave": {"distance": (50.0, 100, 200)},
    "demand": {"share": (0.3, 0.1, 0.6, 1, 2, 4)},
}
FINALISTS = 3
FIRST_SEED = 1_000_000  # far from the seeds that score, for where the two streams have the same flows


def _variants(name: str) -> list[Controller]:
    grid = GRIDS.get(name, {})
    settings = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    variants = [make_controller(name, **each) for each in settings]
    published = THESIS_CONTROLLERS.get(name, variants[0])
    return variants if published in variants else [*variants, published]


def _ranking(task: SignalControl, controllers: list[Controller]) -> list[int]:
    """Their rows, the fastest first.

    All run each validation flow once. Where the traffic is random, the best few run on more seeds.
    """
    if len(controllers) == 1:
        return [0]

    def total(controller: Controller, seeds: range) -> float:
        seconds = 0.0
        for seed in seeds:
            run_episode(task, controller, seed)
            seconds += task.metrics()[HEADLINE_METRIC]
        return seconds

    stream = task.stream
    task.use_stream("validation")
    try:
        seeds = episode_seeds(task, None, FIRST_SEED)
        heat, final = seeds[: task.flow_count], seeds[task.flow_count :]
        totals = [total(controller, heat) for controller in controllers]
        rows = np.argsort(totals, kind="stable").tolist()
        finalists = sorted(rows[:FINALISTS], key=lambda row: totals[row] + total(controllers[row], final))
        return finalists + rows[FINALISTS:]
    finally:
        task.use_stream(stream)


def tune_controllers(
    task: Task = None,
    names: Iterable[str] = tuple(CONTROLLERS),
    on_progress: Callable[[], None] = lambda: None,
) -> dict[str, Controller]:
    """Each rule with the settings that give the lowest travel time on the validation stream."""
    variants = {name: _variants(name) for name in names}
    task, tuned = as_task(task), {}
    for name, controllers in variants.items():
        tuned[name] = controllers[_ranking(task, controllers)[0]]
        on_progress()
    return tuned


def rank_controllers(task: Task = None) -> dict[str, Controller]:
    """Each rule at its best, the fastest first.

    All rules' settings run in one race with one final, in far fewer episodes than `tune_controllers` takes.
    """
    named = [(name, controller) for name in CONTROLLERS for controller in _variants(name)]
    ranked: dict[str, Controller] = {}
    for row in _ranking(as_task(task), [controller for _, controller in named]):
        ranked.setdefault(*named[row])
    return ranked


def best_controller(task: Task = None) -> tuple[str, Controller]:
    """The name of the rule with the lowest travel time on the validation stream, and that rule, tuned."""
    return next(iter(rank_controllers(task).items()))


def describe_settings(controller: Any) -> str:
    """A classical controller's settings that differ from its defaults, such as "share=0.6"."""
    defaults = dataclasses.asdict(type(controller)())
    return " ".join(
        f"{key}={value}" for key, value in dataclasses.asdict(controller).items() if value != defaults[key]
    )
