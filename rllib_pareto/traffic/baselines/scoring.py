"""Scoring classical controllers as a `Front`, in the same terms as a learner."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.pareto import Front
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.outcomes import Outcome, summarise
from rllib_pareto.traffic.baselines.controllers import (
    CONTROLLERS,
    Controller,
    FixedTime,
    MaxPressure,
    Sotl,
    make_controller,
)
from rllib_pareto.traffic.task.control import SignalControl

GAMMA = 0.8  # the learners' default on traffic
EPISODES_IF_RANDOM = 5
SWEPT = ("max_pressure", "demand")

Task = SignalControl | Mapping[str, Any] | None


class Protocol(NamedTuple):
    env_config: dict[str, Any]
    controllers: dict[str, Controller]


PROTOCOLS = {
    "default": Protocol({}, {name: make_controller(name) for name in CONTROLLERS}),
    # The classical rows of Table 3.3 in da Silva (2023).
    "thesis": Protocol(
        {"decision_interval": 20, "clearance": 3},
        {"fixed_time": FixedTime(58), "sotl": Sotl(), "max_pressure": MaxPressure(min_green=20)},
    ),
}


def choose_protocol(name: str, only: Sequence[str] | None = None) -> Protocol:
    """A copy of a protocol, with `only` those controllers if any are named."""
    if name not in PROTOCOLS:
        raise unknown_name("protocol", name, PROTOCOLS)
    env_config, controllers = PROTOCOLS[name]
    chosen = {label: controllers.get(label) or make_controller(label) for label in only or controllers}
    return Protocol(dict(env_config), chosen)


def as_task(task: Task) -> SignalControl:
    """From an `env_config`, the task on which a learner's front is scored."""
    return task if isinstance(task, SignalControl) else SignalControl({"evaluation": True, **(task or {})})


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
    gamma: float = GAMMA,
    on_progress: Callable[[], None] = lambda: None,
) -> Front:
    """A labelled point for each controller, dominated or not. `controllers` are names, or labelled ones."""
    task = as_task(task)
    if not isinstance(controllers, Mapping):
        controllers = {name: make_controller(name) for name in controllers}
    if not controllers:
        raise ValueError("There is no controller to evaluate")
    seeds, outcomes = episode_seeds(task, episodes, seed), []
    for controller in controllers.values():
        outcomes.append(
            [Outcome.of(run_episode(task, controller, seed), gamma, task.metrics()) for seed in seeds]
        )
        on_progress()
    front = summarise(outcomes, task.objectives)
    front.labels = list(controllers)
    front.scored_on = f"{len(seeds)} episode{'s' if len(seeds) > 1 else ''} of the {task.stream} traffic"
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
