"""Copying what SUMO reports into a `State`, so that all engines share every measurement."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined, kernel, record
from rllib_pareto.traffic.engines.buffers import join_buffer, leave_buffer
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NEVER, NONE
from rllib_pareto.traffic.sumo.worker import ARRIVED, OFF_ROAD

COLUMNS = 6
_CAR, _PLACE, _POSITION, _SPEED, _LOSS, _CO2 = range(COLUMNS)
# Where one of SUMO's lanes lies: a position on it is `start + scale * position` along the track.
PLACE = record("start scale", "track")
# `early` is the seconds by which a vehicle was due before its step, and `lost` its time loss so far.
ENTRY = record("early lost", "lane")


class Mirror(NamedTuple):
    places: np.ndarray
    entries: np.ndarray  # one for each trip


@inlined
def _measure(state: State, car: Record, seconds: float, co2: float) -> None:
    status = state.status[0]
    row = state.measurements[status.measured]
    row.lane, row.kind, row.lost, row.co2 = (
        state.tracks[car.track].lane,
        car.kind,
        seconds / status.interval,
        co2,
    )
    status.measured += 1


@inlined
def _spawn(state: State, mirror: Mirror, listed: int) -> None:
    status = state.status[0]
    while status.spawned < listed and state.trips[status.spawned].step == status.step:
        car, entry = state.cars[status.spawned], mirror.entries[status.spawned]
        car.track, car.kind, car.admitted, car.finished = (
            entry.lane,
            state.trips[status.spawned].kind,
            NEVER,
            NONE,
        )
        join_buffer(state, status.spawned)
        _measure(state, car, entry.early, 0.0)
        status.spawned += 1


@kernel
def mirror_step(state: State, mirror: Mirror, table: np.ndarray, first: int, end: int, listed: int) -> None:
    """Take a step whose vehicles are `table[:, first:end]`. The first `listed` trips are known."""
    status = state.status[0]
    status.running = status.measured = 0
    _spawn(state, mirror, listed)
    for column in range(first, end):
        index, number = int(table[_CAR, column]), int(table[_PLACE, column])
        car, entry, co2 = state.cars[index], mirror.entries[index], 0.0
        if car.admitted == NEVER:
            leave_buffer(state, car)
        if number == ARRIVED:
            car.finished = status.step
            status.finished += 1
            status.finished_steps += status.step - state.trips[index].step
        elif number != OFF_ROAD:
            place = mirror.places[number]
            car.track, car.speed = place.track, table[_SPEED, column]
            car.position = place.start + place.scale * table[_POSITION, column]
            co2 = table[_CO2, column] / 1000  # from milligrams
            state.running[status.running] = index
            status.running += 1
        _measure(state, car, table[_LOSS, column] - entry.lost, co2)
        entry.lost = table[_LOSS, column]
    status.step += 1
