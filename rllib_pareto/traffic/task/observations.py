"""Observations: `lanes`, which fits any intersection; `queues` of da Silva (2023); and users' own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.traffic.task.readings import Readings
from rllib_pareto.traffic.task.records import COUNTS, Control

VEHICLES_PER_UNIT = 8  # a power of two, so that scaled counts are exact and ties stay ties
SECONDS_PER_UNIT = 128
_TIMERS = ("green_time", "red_time")
_UNITS = {"green": 1, "longest_wait": SECONDS_PER_UNIT} | dict.fromkeys(_TIMERS, SECONDS_PER_UNIT)


class Layout(NamedTuple):
    """The shape of a `lanes` observation: M rows of F features, a P by M matrix, P flags, then M and P."""

    features: tuple[str, ...]
    movements: int
    phases: int


class Parts(NamedTuple):
    movements: Any  # (n, M, F); padding is all zero
    serves: Any  # (n, P, M): 1 where a green serves a movement
    action_mask: Any  # (n, P)


def split(observations: Any) -> Parts:
    """Views of the parts of (n, size) `lanes` observations, which all come from one network."""
    count, size = observations.shape
    movements, phases = int(observations[0, -2]), int(observations[0, -1])
    mask_start = size - 2 - phases
    serves_start = mask_start - phases * movements
    if movements < 1 or phases < 1 or serves_start < movements or serves_start % movements:
        raise ValueError('These are not `lanes` observations. Set env_config["observation"] to "lanes".')
    return Parts(
        observations[:, :serves_start].reshape(count, movements, -1),
        observations[:, serves_start:mask_start].reshape(count, phases, movements),
        observations[:, mask_start:-2],
    )


class LanesObserver:
    """Shows the longest wait and the road groups only where an objective needs them."""

    def __init__(
        self, control: Control, objectives: list[str], groups: list[str], shows_timers: bool
    ) -> None:
        hidden = [*(() if "max_wait" in objectives else ["longest_wait"]), *(() if shows_timers else _TIMERS)]
        counted = [name for name in COUNTS if name not in hidden]
        shown_groups = [group for group in groups if f"waiting_{group}" in objectives]
        agents, phases, movements = control.serves.shape
        self.layout = Layout((*counted, *(f"in_{group}" for group in shown_groups)), movements, phases)
        size = movements * (len(self.layout.features) + phases) + phases + 2
        self._observations = np.zeros((agents, size), np.float32)
        self._observations[:, -2:] = movements, phases
        features, serves, self._mask = split(self._observations)
        serves[:] = control.serves
        is_real = control.movements["end"] > 0
        lanes = control.movement_lanes[control.movements["first_lane"][is_real]]
        features[is_real, len(counted) :] = control.groups[lanes][
            :, [groups.index(name) for name in shown_groups]
        ]
        self._features, self._counts = features[..., : len(counted)], control.counts
        self._columns = np.array([COUNTS.index(name) for name in counted])
        self._scales = np.array([1 / _UNITS.get(name, VEHICLES_PER_UNIT) for name in counted])
        self._allowed = control.allowed

    def __call__(self) -> np.ndarray:
        self._features[:] = self._counts.take(self._columns, axis=2) * self._scales
        self._mask[:] = self._allowed
        return self._observations.copy()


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
