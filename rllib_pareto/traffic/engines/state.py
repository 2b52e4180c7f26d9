"""What every engine shows of its traffic. Signals, detectors, meters and drawings read nothing else."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import record
from rllib_pareto.traffic.network.roads import RoadNetwork

STATUS = record(
    "interval finished_steps",  # the step length, and the summed travel time of the finished cars
    "step spawned running finished measured fixed_plan "
    "overrun draw repeatable false_starts planned_steps",  # the rest belongs to `World`
)
# An engine keeps `position`, `speed`, `track` and `kind` current from the moment a car is spawned. `admitted`
# is the step in which it entered the network (until then NEVER), and `finished` the one in which it left
# (until then NONE). `wait`, `metered_*`, `approach` and `sampled_lane` belong to the task's meters, and
# the rest to `World`. They share one record so that a step fetches each car from memory once.
CAR = record(
    "position speed next_speed metered_speed",
    "track next_track ahead kind blocker next_blocker wait metered_lane approach "
    "behind cursor previous_track arrived admitted finished priority same_bucket sampled_lane",
)
# What one car lost and emitted in the last step: steps of delay, and grams of CO2 a second.
MEASUREMENT = record("lost co2", "lane kind")


class State(NamedTuple):
    status: np.ndarray  # one STATUS
    cars: np.ndarray  # a CAR for each trip; the first `status.spawned` exist
    running: np.ndarray  # the first `status.running` entries are the cars in the network
    tracks: np.ndarray  # an engine keeps each lane's `buffered` and `buffer_head` current
    lights: np.ndarray  # a LIGHT for each intersection that is not virtual
    trips: np.ndarray  # in order of spawning
    kinds: np.ndarray
    entry_lanes: np.ndarray  # the lanes on which cars may wait to enter
    phases: np.ndarray
    phase_serves: np.ndarray  # per phase, a flag for each movement of its intersection
    # An engine with its own measures of delay and CO2 fills the first `status.measured`. The others have no
    # room here, and the task works both out from the speeds.
    measurements: np.ndarray


def empty_state(
    network: RoadNetwork, interval: float, trips: np.ndarray, kinds: np.ndarray, entry_lanes: np.ndarray
) -> State:
    """The network before the first trip starts."""
    status = np.zeros(1, STATUS)
    status["interval"] = interval
    return State(
        status=status,
        cars=np.zeros(len(trips), CAR),
        running=np.zeros(len(trips), np.uint32),
        tracks=network.tracks.copy(),
        lights=network.lights.copy(),
        trips=trips,
        kinds=kinds,
        entry_lanes=entry_lanes,
        phases=network.phases,
        phase_serves=network.phase_serves,
        measurements=np.zeros(0, MEASUREMENT),
    )
