"""Controllers that respond to what the detectors see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.baselines.decisions import Decision, best_allowed, green_steps, in_steps, next_among
from rllib_pareto.traffic.task.control import SignalControl
from rllib_pareto.traffic.task.observations import split
from rllib_pareto.traffic.task.records import COUNTS

_VEHICLES, _QUEUED, _NEAR, _EXIT_VEHICLES, _EXIT_QUEUED, _GREEN = map(
    COUNTS.index, ("vehicles", "queued", "within_one_interval", "exit_vehicles", "exit_queued", "green")
)


def _phase_sums(values: np.ndarray, serves: np.ndarray) -> np.ndarray:
    """(agents, P): the sum of (agents, M) values over the movements that each green serves."""
    return np.einsum("am,apm->ap", values, serves)


def _demand_scores(movements: np.ndarray, serves: np.ndarray, share: float, weights: Any = 1.0) -> np.ndarray:
    demand = _phase_sums((movements[..., _QUEUED] + movements[..., _NEAR]) * weights, serves)
    is_current = (serves == movements[:, None, :, _GREEN]).all(axis=2)
    return demand * (1 + share * is_current)


def _until_next_look(task: SignalControl, steps_left: np.ndarray) -> int:
    """Look every second, but not while no agent can change."""
    return int(max(steps_left.min(), in_steps(task, 1)))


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


@lru_cache(maxsize=2)
def _served_lanes(task: SignalControl) -> np.ndarray:
    """Rows for the lanes that each green serves, a shared lane once, and flat indices into (agents, P)."""
    starts, _, movements = _lane_links(task)
    agents, columns = np.divmod(movements, task.control.movements.shape[1])
    links, greens = np.nonzero(task.control.serves[agents, :, columns])
    return np.unique([starts[links], agents[links] * task.action_count + greens], axis=1)


def _served_near(task: SignalControl, metres: float | np.ndarray) -> np.ndarray:
    """(agents, P): the vehicles within `metres` of the stop line, on the lanes that each green serves."""
    (lanes, greens), allowed = _served_lanes(task), task.control.allowed
    return np.bincount(greens, task.vehicles_near(metres)[lanes], allowed.size).reshape(allowed.shape)


@dataclass(frozen=True)
class Actuated:
    """The greens in order, skipping those with nobody waiting at red.

    Between `min_green` and `max_green`, a green goes on while a vehicle is within `gap` seconds of one of its
    stop lines at the speed limit. With `fewest_greens` it uses only enough greens to serve every movement.
    """

    gap: float = 3.0
    min_green: float = 5.0
    max_green: float = 60.0
    fewest_greens: bool = False

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        control, green, shown = task.control, task.readings.green, green_steps(task)
        agents, steps_left = np.arange(len(green)), in_steps(task, self.min_green) - shown
        limits = task.network.tracks["speed_limit"][: task.network.lane_count]
        is_extended = _served_near(task, self.gap * limits)[agents, green] > 0
        is_over = (steps_left <= 0) & (~is_extended | (shown >= in_steps(task, self.max_green)))
        if is_over.any():
            serves = control.serves
            if self.fewest_greens:
                serves = serves & (
                    control.movements["home"][:, None] == np.arange(task.action_count)[:, None]
                )
            is_called = (
                _phase_sums(control.counts[..., _QUEUED] * (1 - control.counts[..., _GREEN]), serves) > 0
            )
            is_called[agents, green] = True  # it rests there if nobody else waits
            green = np.where(is_over, next_among(task, is_called), green)
        return green, _until_next_look(task, steps_left)


@dataclass(frozen=True)
class Sotl:
    """Self-organising lights: move on when many wait at red and few at green."""

    min_green: float = 10.0
    max_green: float = 60.0
    red_queue: int = 30
    green_queue: int = 10

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        starts, _, movements = _lane_links(task)
        queued, shown = task.control.detectors["queued"], green_steps(task)
        is_green = np.zeros(len(queued), bool)
        is_green[starts[task.control.counts[..., _GREEN].ravel()[movements] > 0]] = True
        lanes = np.unique(starts)
        agents = task.control.meters["agent"][lanes]
        at_green = np.bincount(agents, (queued * is_green)[lanes], len(shown))
        at_red = np.bincount(agents, queued[lanes], len(shown)) - at_green
        steps_left = in_steps(task, self.min_green) - shown
        is_due = (steps_left <= 0) & (at_red > self.red_queue) & (at_green <= self.green_queue)
        changes = is_due | (shown >= in_steps(task, self.max_green))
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
        counted = "queued" if self.queues else "vehicles"
        differences = control.detectors[counted][starts] - control.detectors[f"exit_{counted}"][ends]
        pressures = np.bincount(movements, differences, control.movements.size)
        weighted = pressures.reshape(control.movements.shape) * _movement_weights(task, self.weights)
        best = best_allowed(_phase_sums(weighted, control.serves), control.allowed)
        if self.min_green is None:
            return best, task.decision_steps
        steps_left = in_steps(task, self.min_green) - green_steps(task)
        return np.where(steps_left > 0, task.readings.green, best), _until_next_look(task, steps_left)


@dataclass(frozen=True)
class AdvancedMaxPressure:
    """Advanced-MP of Zhang et al., ICML 2022.

    A movement's pressure is its queue less the mean queue of its exit lanes. The green stays while `weight`
    times its moving vehicles within one interval's drive are at least the largest pressure of any green.
    """

    weight: float = 1.0

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        control, green = task.control, task.readings.green
        counts, agents = control.counts, np.arange(len(green))
        pressures = _phase_sums(counts[..., _QUEUED] - counts[..., _EXIT_QUEUED], control.serves).round(9)
        best = best_allowed(pressures, control.allowed)
        arriving = (counts[..., _NEAR] * counts[..., _GREEN]).sum(axis=1)
        stays = control.allowed[agents, green] & (self.weight * arriving >= pressures[agents, best])
        return np.where(stays, green, best), task.decision_steps


@dataclass(frozen=True)
class MaxWave:
    """The green with the most vehicles within `distance` metres (Ault and Sharon, NeurIPS 2021)."""

    distance: float = 50.0

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        return best_allowed(_served_near(task, self.distance), task.control.allowed), task.decision_steps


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
        return best_allowed(scores, control.allowed), task.decision_steps


@dataclass(frozen=True)
class Random:
    """Any allowed green, each as likely as the others."""

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        return best_allowed(
            random.random(task.control.allowed.shape), task.control.allowed
        ), task.decision_steps


def act_on_observations(name: str, observations: np.ndarray) -> np.ndarray:
    """The actions of `demand` or `max_pressure` for (n, size) `lanes` observations.

    Observations hold no lane links, so here pressure is summed over movements.
    """
    movements, serves, allowed = split(np.asarray(observations, float))
    if name == "demand":
        return best_allowed(_demand_scores(movements, serves, Demand.share), allowed)
    if name == "max_pressure":
        pressures = movements[..., _VEHICLES] - movements[..., _EXIT_VEHICLES]
        return best_allowed(_phase_sums(pressures, serves).round(4), allowed)  # rounding restores ties
    raise unknown_name("controller that acts on observations", name, ["demand", "max_pressure"])
