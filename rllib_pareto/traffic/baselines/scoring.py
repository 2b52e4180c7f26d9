"""Scoring classical controllers as a `Front`, in the same terms as a learner."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from rllib_pareto.pareto import Front
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.outcomes import Outcome, summarise
from rllib_pareto.traffic.baselines.controllers import CONTROLLERS, make_controller
from rllib_pareto.traffic.baselines.decisions import Controller
from rllib_pareto.traffic.task.control import SignalControl

EPISODES_IF_RANDOM = 5
SWEPT = ("max_pressure", "demand")

Task = SignalControl | Mapping[str, Any] | None


def as_task(task: Task) -> SignalControl:
    """From an `env_config`, a task on its evaluation stream. Given only `flows`, it runs exactly those."""
    if isinstance(task, SignalControl):
        return task
    env_config = dict(task or {})
    scored = env_config.get("evaluation_flows") or env_config.get("flows")
    return SignalControl({"evaluation": True, **env_config, "evaluation_flows": scored})


def run_episode(task: SignalControl, controller: Controller, seed: int = 0) -> np.ndarray:
    """The mean reward over agents, (horizon, objectives). `task.metrics()` then describes the episode."""
    task.reset(seed)
    decide = partial(controller, task, np.random.default_rng(seed))
    return np.mean([task.step_with(decide)[1] for _ in range(task.horizon)], axis=1)


def episode_seeds(task: SignalControl, episodes: int | None, seed: int) -> range:
    """By default one episode for each flow, or several where the traffic is random."""
    if episodes is None:
        episodes = task.flow_count * (EPISODES_IF_RANDOM if task.is_random else 1)
    if episodes < 1:
        raise ValueError(f"episodes must be at least 1, not {episodes}")
    return range(seed, seed + episodes)


def evaluate_controllers(
    task: Task = None,
    controllers: Mapping[str, Controller] | Iterable[str] = tuple(CONTROLLERS),
    episodes: int | None = None,
    seed: int = 0,
    gamma: float | None = None,
    on_progress: Callable[[], None] = lambda: None,
) -> Front:
    """A labelled point for each controller, dominated or not. `controllers` are names, or labelled ones."""
    task = as_task(task)
    if not isinstance(controllers, Mapping):
        controllers = {name: make_controller(name) for name in controllers}
    if not controllers:
        raise ValueError("There is no controller to evaluate")
    seeds, outcomes = episode_seeds(task, episodes, seed), []
    gamma = task.default_gamma if gamma is None else gamma
    for controller in controllers.values():
        outcomes.append(
            [Outcome.of(run_episode(task, controller, seed), gamma, task.metrics()) for seed in seeds]
        )
        on_progress()
    front = summarise(outcomes, task.objectives, units=task.objective_units)
    front.labels = list(controllers)
    traffic = f"{'fresh' if task.is_fresh else 'the'} {task.stream} traffic"
    front.scored_on = f"{len(seeds)} episode{'s' if len(seeds) > 1 else ''} of {traffic}"
    return front


def weighted_controllers(
    name: str, groups: Sequence[str] = ("ns", "ew"), points: int = 9
) -> dict[str, Controller]:
    """`max_pressure` or `demand`, under evenly spread weights for the road groups."""
    from pymoo.util.ref_dirs import get_reference_directions  # slow to import

    if name not in SWEPT:
        raise unknown_name("controller with weights", name, SWEPT)
    if len(groups) < 2 or points < 2:
        raise ValueError("A sweep needs at least two road groups and two points")
    # Whole weights keep ties exact. None is zero, or a direction would never be served.
    lattice = get_reference_directions("das-dennis", len(groups), n_partitions=points - 1)
    weightings = [
        dict(zip(groups, row, strict=True)) for row in (np.rint(lattice * (points - 1)) + 1).tolist()
    ]
    return {
        " ".join([name, *(f"{group}={weight:g}" for group, weight in weights.items())]): make_controller(
            name, weights=weights
        )
        for weights in weightings
    }


def swept_groups(task: SignalControl) -> list[str]:
    """The road groups that have an objective, if there are two; else the two directions."""
    groups = [group for group in task.groups if f"waiting_{group}" in task.objectives]
    return groups if len(groups) > 1 else ["ns", "ew"]


def sweep(task: Task = None, name: str = "max_pressure", points: int = 9, **options: Any) -> Front:
    """A point for each weighting. `options` are those of `evaluate_controllers`."""
    task = as_task(task)
    return evaluate_controllers(task, weighted_controllers(name, swept_groups(task), points), **options)
