"""Classical signal controllers.

A controller is called with the task and a random generator. It returns an action for each agent, and the
number of engine steps after which it wants to be asked again.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.task.control import SignalControl
from rllib_pareto.traffic.task.observations import split
from rllib_pareto.traffic.task.records import COUNTS

Decision = tuple[np.ndarray, int]
Controller = Callable[[SignalControl, np.random.Generator], Decision]

_VEHICLES, _QUEUED, _NEAR, _EXIT_VEHICLES, _GREEN = (
    COUNTS.index(name) for name in ("vehicles", "queued", "within_one_interval", "exit_vehicles", "green")
)


def _phase_sums(values: np.ndarray, serves: np.ndarray) -> np.ndarray:
    """(agents, P): the sum of (agents, M) values over the movements that each green serves."""
    return np.einsum("am,apm->ap", values, serves)


def _best_allowed(scores: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The first on a tie."""
    return np.where(allowed, scores, -np.inf).argmax(axis=1)


def _demand_scores(movements: np.ndarray, serves: np.ndarray, share: float, weights: Any = 1.0) -> np.ndarray:
    demand = _phase_sums((movements[..., _QUEUED] + movements[..., _NEAR]) * weights, serves)
    is_current = (serves == movements[:, None, :, _GREEN]).all(axis=2)
    return demand * (1 + share * is_current)


def _steps(task: SignalControl, seconds: Any) -> Any:
    return np.ceil(np.asarray(seconds) / task.scenario.interval - 1e-9).astype(int)


def _green_steps(task: SignalControl) -> np.ndarray:
    """How long each green has shown. It is negative during the clearance before it."""
    return task.elapsed_steps - task.control.signals["green_from"][:-1]


def _until_next_look(task: SignalControl, steps_left: np.ndarray) -> int:
    """Look every second, but not while no agent can change."""
    return int(max(steps_left.min(), _steps(task, 1)))


def _next_green(task: SignalControl, changes: np.ndarray) -> np.ndarray:
    return (task.readings.green + changes) % task.control.signals["green_count"][:-1]


def _movement_weights(task: SignalControl, weights: Mapping[str, float]) -> Any:
    """(agents, M): the product of the weights of the road groups that a movement comes from."""
    control, product = task.control, np.ones(task.control.movements.shape)
    for group, weight in weights.items():
        if group not in task.groups:
            raise unknown_name("road group", group, task.groups)
        lanes = control.movement_lanes[control.movements["first_lane"]]
        product[control.groups[lanes, task.groups.index(group)]] *= weight
    return product


@lru_cache(maxsize=2)
def _lane_links(task: SignalControl) -> np.ndarray:
    """Rows for the controlled links' start lanes, end lanes, and flat indices into (agents, M)."""
    rows = [
        (link.lane, link.end_lane, agent * task.control.movements.shape[1] + movement)
        for agent, junction in enumerate(task.junctions)
        for movement, links in enumerate(junction.movements)
        for link in links
    ]
    return np.array(rows, int).reshape(-1, 3).T


@dataclass(frozen=True)
class FixedTime:
    """The greens in order. `green_seconds` is one time, or a time for each action; 0 skips a green."""

    green_seconds: float | Sequence[float] = 30.0

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        counts, green = task.control.signals["green_count"][:-1], task.readings.green
        actions = np.arange(task.action_count)
        lengths = _steps(task, self.green_seconds)
        if lengths.shape not in ((), actions.shape) or lengths.min() < 0:
            raise ValueError(
                f"green_seconds takes one time or {len(actions)}, none negative: {self.green_seconds}"
            )
        lengths = np.broadcast_to(lengths, actions.shape)
        turns_until = (actions - green[:, None] - 1) % counts[:, None]
        following = _best_allowed(-turns_until, (lengths > 0) & (actions < counts[:, None]))
        steps_left = lengths[green] - _green_steps(task)
        is_over = steps_left <= 0
        steps_left = np.where(is_over, lengths[following], steps_left)
        return np.where(is_over, following, green), int(steps_left.min())


@dataclass(frozen=True)
class Sotl:
    """Self-organising lights: move on when many wait at red and few at green."""

    min_green: float = 10.0
    max_green: float = 60.0
    red_queue: int = 30
    green_queue: int = 10

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        starts, _, movements = _lane_links(task)
        queued, shown = task.control.detectors["queued"], _green_steps(task)
        is_green = np.zeros(len(queued), bool)
        is_green[starts[task.control.counts[..., _GREEN].ravel()[movements] > 0]] = True
        lanes = np.unique(starts)
        agents = task.control.meters["agent"][lanes]
        at_green = np.bincount(agents, (queued * is_green)[lanes], len(shown))
        at_red = np.bincount(agents, queued[lanes], len(shown)) - at_green
        steps_left = _steps(task, self.min_green) - shown
        is_due = (steps_left <= 0) & (at_red > self.red_queue) & (at_green <= self.green_queue)
        changes = is_due | (shown >= _steps(task, self.max_green))
        return _next_green(task, changes), _until_next_look(task, steps_left)


@dataclass(frozen=True)
class MaxPressure:
    """The green with the largest sum, over its lane links, of start-lane less end-lane vehicles.

    `queues` counts standing vehicles only. With `min_green` it looks every second once the green has shown
    that long; without, once a decision interval.
    """

    queues: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)
    min_green: float | None = None

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        control, (starts, ends, movements) = task.control, _lane_links(task)
        counts = control.detectors["queued" if self.queues else "vehicles"]
        pressures = np.bincount(movements, counts[starts] - counts[ends], control.movements.size)
        weighted = pressures.reshape(control.movements.shape) * _movement_weights(task, self.weights)
        best = _best_allowed(_phase_sums(weighted, control.serves), control.allowed)
        if self.min_green is None:
            return best, task.decision_steps
        steps_left = _steps(task, self.min_green) - _green_steps(task)
        return np.where(steps_left > 0, task.readings.green, best), _until_next_look(task, steps_left)


@dataclass(frozen=True)
class Demand:
    """The green with the most vehicles queued or one interval away. The current one's count gains `share`."""

    share: float = 0.3
    weights: Mapping[str, float] = field(default_factory=dict)

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        control = task.control
        scores = _demand_scores(
            control.counts, control.serves, self.share, _movement_weights(task, self.weights)
        )
        return _best_allowed(scores, control.allowed), task.decision_steps


@dataclass(frozen=True)
class Random:
    """Any allowed green, each as likely as the others."""

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        return _best_allowed(
            random.random(task.control.allowed.shape), task.control.allowed
        ), task.decision_steps


CONTROLLERS: dict[str, Callable[..., Controller]] = {
    "fixed_time": FixedTime,
    "sotl": Sotl,
    "max_pressure": MaxPressure,
    "demand": Demand,
    "random": Random,
}


def make_controller(name: str, **options: Any) -> Controller:
    if name not in CONTROLLERS:
        raise unknown_name("controller", name, CONTROLLERS)
    return CONTROLLERS[name](**options)


def act_on_observations(name: str, observations: np.ndarray) -> np.ndarray:
    """The actions of `demand` or `max_pressure` for (n, size) `lanes` observations.

    Observations hold no lane links, so here pressure is summed over movements.
    """
    movements, serves, allowed = split(np.asarray(observations, float))
    if name == "demand":
        return _best_allowed(_demand_scores(movements, serves, Demand.share), allowed)
    if name == "max_pressure":
        pressures = movements[..., _VEHICLES] - movements[..., _EXIT_VEHICLES]
        return _best_allowed(_phase_sums(pressures, serves).round(4), allowed)  # rounding restores ties
    raise unknown_name("controller that acts on observations", name, ["demand", "max_pressure"])
