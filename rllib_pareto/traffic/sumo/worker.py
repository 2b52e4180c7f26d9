"""The program that holds one SUMO simulation. `process.py` starts it, and calls the methods of `Session`.

It is run by its path and imports nothing of ours, so that it starts quickly and never meets Ray's pyarrow.
"""

import os
import pickle
import shutil
import signal
import struct
import sys
from collections import defaultdict
from typing import Any

OFF_ROAD, ARRIVED = -1, -2  # in place of a lane's number


class _Lanes(dict[str, int]):
    def __missing__(self, name: str) -> int:
        return OFF_ROAD  # parked, or on a footway


class _Numbers(dict[str, int]):
    """Numbers the vehicles in the order in which they are first seen."""

    def __init__(self) -> None:
        self.new: list[str] = []

    def __missing__(self, name: str) -> int:
        self.new.append(name)
        return self.setdefault(name, len(self))


class Session:
    def __init__(self) -> None:
        import libsumo

        # The functions under libsumo's Python wrappers, which would add a third to the cost of reading.
        self._libsumo, self._raw = libsumo, libsumo._libsumo

    def _load(self, arguments: list[str]) -> None:
        if self._libsumo.isLoaded():
            self._libsumo.close()
        self._libsumo.start(["sumo", *arguments])

    def _type_of(self, vehicle: str) -> str:
        return self._raw.vehicle_getTypeID(vehicle).partition("@")[0]  # SUMO may give a vehicle its own copy

    def survey(self, arguments: list[str], steps: int) -> tuple[dict[str, tuple], list[tuple]]:
        """The vehicle types, and each vehicle's step, type and route.

        A vehicle is taken out as soon as it enters, so this costs a small part of an episode.
        """
        self._load(arguments)
        simulation, vehicle, kind = self._libsumo.simulation, self._libsumo.vehicle, self._libsumo.vehicletype
        trips = []
        for step in range(steps):
            simulation.step()
            for name in simulation.getDepartedIDList():
                trips.append((step, self._type_of(name), vehicle.getRoute(name)))
                vehicle.remove(name)
        # In the order of a CityFlow vehicle's fields.
        getters = [kind.getLength, kind.getWidth, kind.getMinGap, kind.getMaxSpeed, kind.getTau]
        getters += (kind.getAccel, kind.getAccel, kind.getDecel, kind.getDecel, kind.getVehicleClass)
        return {name: tuple(get(name) for get in getters) for name in kind.getIDList()}, trips

    def start(self, arguments: list[str], lanes: list[str]) -> None:
        self._load(arguments)
        self._lanes, self._numbers = _Lanes((name, index) for index, name in enumerate(lanes)), _Numbers()
        self._step = 0
        self._due: dict[int, list[tuple[str, str]]] = defaultdict(list)

    def run(self, steps: int, changes: list[tuple[int, str, str]], watched: list[str]) -> tuple[Any, ...]:
        """`changes` holds a step, a light and its letters. Returns the fields of the engine's `Stretch`."""
        raw, number, lane_number = self._raw, self._numbers.__getitem__, self._lanes.__getitem__
        for step, light, letters in changes:
            self._due[step].append((light, letters))
        columns: tuple[list[float], ...] = ([], [], [], [], [], [])
        cars, lanes, positions, speeds, losses, emissions = columns
        ends, spawns, shown = [], [], []
        for step in range(self._step, self._step + steps):
            for light, letters in self._due.pop(step, ()):
                raw.trafficlight_setRedYellowGreenState(light, letters)
            raw.simulation_step(0.0)
            names = raw.vehicle_getIDList()
            cars += map(number, names)
            lanes += map(lane_number, map(raw.vehicle_getLaneID, names))
            positions += map(raw.vehicle_getLanePosition, names)
            speeds += map(raw.vehicle_getSpeed, names)
            losses += map(raw.vehicle_getTimeLoss, names)
            emissions += map(raw.vehicle_getCO2Emission, names)
            for name in raw.simulation_getArrivedIDList():
                row = number(name), ARRIVED, 0, 0, raw.vehicle_getTimeLoss(name), 0
                for column, value in zip(columns, row, strict=True):
                    column.append(value)
            for name in raw.simulation_getPendingVehicles():
                number(name)
            for name in self._numbers.new:
                route = raw.vehicle_getRoute(name)[:2]
                spawns.append((step, name, self._type_of(name), route, raw.vehicle_getDepartDelay(name)))
            self._numbers.new.clear()
            ends.append(len(cars))
            if watched:
                shown.append(list(map(raw.trafficlight_getRedYellowGreenState, watched)))
        self._step += steps
        table = b"".join(
            [struct.pack(f"{len(cars)}d", *column) for column in columns]
        )  # quicker than `array`
        return table, ends, spawns, shown


def serve(folder: str) -> None:
    """Answer requests until the parent closes the pipe or dies, and then remove its folder."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that it tidies up
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what SUMO prints must stay out of the replies
    session = Session()
    try:
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            reply: tuple[Any, str | None]
            try:
                reply = getattr(session, method)(*arguments), None
            except Exception as error:  # libsumo raises several unrelated types
                reply = None, str(error)
            pickle.dump(reply, replies)
            replies.flush()
    except (EOFError, BrokenPipeError):
        pass
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    serve(sys.argv[1])
