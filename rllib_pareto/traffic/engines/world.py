"""A `State` with what CityFlow's rules add to it: its random numbers, routes and conflict points.

The built-in engine runs on a `World`. CityFlow hides the cars that wait to enter, so its adapter spawns them
in a `World` too.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.engines.state import State, empty_state
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.scenario.base import Scenario

TWISTER_WORDS = 624


class World(NamedTuple):
    """It has every field of `State`, so a kernel that takes a `State` also takes a `World`."""

    status: np.ndarray
    cars: np.ndarray
    running: np.ndarray
    tracks: np.ndarray
    lights: np.ndarray
    trips: np.ndarray  # those of the first `status.planned_steps` steps
    kinds: np.ndarray
    entry_lanes: np.ndarray
    phases: np.ndarray
    phase_serves: np.ndarray
    measurements: np.ndarray
    twister: np.ndarray  # the random generator's words
    buckets: np.ndarray  # the living cars, hashed by priority
    false_starts: np.ndarray  # in order; the first `status.false_starts` have happened
    paths: np.ndarray  # runs of tracks, each ended by NONE or DEAD_END
    starts: np.ndarray  # where in `paths` each choice of first lane begins
    lane_links: np.ndarray  # links, grouped by the lane they leave
    conflicts: np.ndarray  # grouped by link, in order of position


def new_world(
    scenario: Scenario, demand: TravelDemand, steps: int, fixed_plan: bool, repeatable: bool
) -> World:
    network, interval = scenario.network, scenario.interval
    if fixed_plan:
        network.require_fixed_plans()
    trips = demand.trips(interval, steps)
    state = empty_state(network, interval, trips, demand.kinds(interval), demand.entry_lanes)
    state.status[["fixed_plan", "repeatable", "planned_steps"]] = fixed_plan, repeatable, steps
    return World(
        **state._asdict(),
        twister=np.zeros(TWISTER_WORDS, np.int64),
        buckets=np.zeros(len(trips) + 1024, np.int32),
        false_starts=demand.false_starts(interval, steps),
        paths=demand.paths,
        starts=demand.starts,
        lane_links=network.lane_links,
        conflicts=network.conflicts,
    )


def state_of(world: World) -> State:
    """The same arrays, not copies."""
    return State(*(getattr(world, name) for name in State._fields))


def planned_further(world: World, demand: TravelDemand) -> World:
    """The world with a quarter more of the trips listed, since a flow may never end."""
    interval, planned = world.status[["interval", "planned_steps"]].item()
    steps = max(min(math.ceil(planned * 1.25), limits.STEPS), planned + 1)
    trips = demand.trips(interval, steps)
    world.status["planned_steps"] = steps
    return world._replace(
        trips=trips,
        false_starts=demand.false_starts(interval, steps),
        cars=np.resize(world.cars, len(trips)),
        running=np.resize(world.running, len(trips)),
    )


def cityflow_ids(world: World, cars: Any) -> list[str]:
    flows, numbers = world.trips["flow"][cars].tolist(), world.trips["number"][cars].tolist()
    return [f"flow_{flow}_{number}" for flow, number in zip(flows, numbers, strict=True)]
