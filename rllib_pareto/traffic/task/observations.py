"""Observations: `profile` and `lanes`, which fit any intersection; da Silva's `queues`; and users' own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import kernel
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.task.class_profile import (
    ClassProfiler,
    class_features,
    new_class_profiler,
    profile_classes,
)
from rllib_pareto.traffic.task.profile import PROFILE, Profiler, profile_lanes, profile_movement
from rllib_pareto.traffic.task.readings import Readings
from rllib_pareto.traffic.task.records import COUNTS, Control

VEHICLES_PER_UNIT = 8  # a power of two, so that scaled counts are exact and ties stay ties
SECONDS_PER_UNIT = 128
_PROFILE_SIZE = len(PROFILE)
_TIMERS = ("green_time", "red_time")
_UNITS = {"green": 1, "longest_wait": SECONDS_PER_UNIT} | dict.fromkeys(_TIMERS, SECONDS_PER_UNIT)


class Layout(NamedTuple):
    """The shape of an observation: M rows of F features, a P by M matrix, P flags, then M and P."""

    features: tuple[str, ...]
    movements: int
    phases: int


class Parts(NamedTuple):
    movements: Any  # (n, M, F); padding is all zero
    serves: Any  # (n, P, M): 1 where a green serves a movement
    action_mask: Any  # (n, P)


def split(observations: Any) -> Parts:
    """Views of the parts of (n, size) `profile` or `lanes` observations, all from one network."""
    count, size = observations.shape
    movements, phases = int(observations[0, -2]), int(observations[0, -1])
    mask_start = size - 2 - phases
    serves_start = mask_start - phases * movements
    if movements < 1 or phases < 1 or serves_start < movements or serves_start % movements:
        raise ValueError('These are not `profile` or `lanes` observations. Unset env_config["observation"].')
    return Parts(
        observations[:, :serves_start].reshape(count, movements, -1),
        observations[:, serves_start:mask_start].reshape(count, phases, movements),
        observations[:, mask_start:-2],
    )


def without_profile(observations: np.ndarray) -> np.ndarray:
    """`profile` observations as `lanes` ones."""
    movements = split(observations).movements
    kept = movements[..., : -len(PROFILE)].reshape(len(observations), -1)
    return np.concatenate([kept, observations[:, movements[0].size :]], axis=1)


class View(NamedTuple):
    """Every agent's observation, and what it takes to keep them current."""

    rows: np.ndarray  # (agents, size)
    columns: np.ndarray  # those of `Control.counts` with which a movement's features begin
    scales: np.ndarray  # for each of them
    width: int  # features for each movement
    has_profile: bool  # the `PROFILE` ends them
    profiler: Profiler
    classes: ClassProfiler
    first_class_feature: int


def new_view(
    control: Control,
    profiler: Profiler,
    objectives: list[str],
    groups: list[str],
    classes: list[str],
    shows_timers: bool,
    has_profile: bool,
) -> tuple[View, Layout]:
    """It shows the longest wait, road groups and classes of vehicle only where an objective needs them."""
    hidden = [*(() if "max_wait" in objectives else ["longest_wait"]), *(() if shows_timers else _TIMERS)]
    counted = [name for name in COUNTS if name not in hidden]
    shown = [group for group in groups if f"waiting_{group}" in objectives]
    agents, phases, movements = control.serves.shape
    singled_out = [name for name in classes if f"delay_{name}" in objectives]
    class_profiler, class_names = new_class_profiler(classes, singled_out, len(control.meters))
    names = (*counted, *(f"in_{group}" for group in shown), *class_names, *(PROFILE if has_profile else ()))
    rows = np.zeros((agents, movements * (len(names) + phases) + phases + 2), np.float32)
    rows[:, -2:] = movements, phases
    features, serves, _ = split(rows)
    serves[:] = control.serves
    is_real = control.movements["end"] > 0
    lanes = control.movement_lanes[control.movements["first_lane"][is_real]]
    flags = control.groups[lanes][:, [groups.index(name) for name in shown]]
    features[is_real, len(counted) : len(counted) + len(shown)] = flags
    columns = np.array([COUNTS.index(name) for name in counted])
    scales = np.array([1 / _UNITS.get(name, VEHICLES_PER_UNIT) for name in counted])
    view = View(
        rows, columns, scales, len(names), has_profile, profiler, class_profiler, len(counted) + len(shown)
    )
    return view, Layout(names, movements, phases)


@kernel
def refresh(state: State, control: Control, view: View) -> None:
    """Bring the rows up to date with the detectors."""
    agents, greens, movements = control.serves.shape
    if view.has_profile:
        profile_lanes(state, control, view.profiler)
    zones, first, class_width = view.profiler.zones, view.first_class_feature, view.classes.lanes.shape[1]
    if class_width:
        profile_classes(state, control, zones, view.classes)
    for agent in range(agents):
        row = view.rows[agent]
        for index in range(movements):
            features = row[index * view.width : (index + 1) * view.width]
            for place in range(len(view.columns)):
                features[place] = control.counts[agent, index, view.columns[place]] * view.scales[place]
            class_features(
                zones, view.classes, agent * movements + index, features[first : first + class_width]
            )
            if view.has_profile:
                profile_movement(state, control, view.profiler, agent, index, features[-_PROFILE_SIZE:])
        for green in range(greens):
            row[len(row) - 2 - greens + green] = control.allowed[agent, green]


def queues_observer(control: Control, masked: bool) -> Callable[[], np.ndarray]:
    return _with_mask(lambda: control.counts[..., COUNTS.index("queued")], control, masked)


def own_observer(
    function: Callable[[Readings], Any], readings: Readings, control: Control, masked: bool
) -> Callable[[], np.ndarray]:
    def observe() -> np.ndarray:
        values = np.asarray(function(readings), np.float32)
        if values.ndim != 2 or len(values) != len(control.allowed) or not np.isfinite(values).all():
            raise ValueError(
                f"The observation function must give a row of finite numbers for each of the "
                f"{len(control.allowed)} agents, but at {readings.time:g} s it gave {values}"
            )
        return values

    return _with_mask(observe, control, masked)


def _with_mask(observe: Callable[[], np.ndarray], control: Control, masked: bool) -> Callable[[], np.ndarray]:
    mask = control.allowed if masked else control.allowed[:, :0]
    return lambda: np.concatenate([observe(), mask], axis=1, dtype=np.float32)
