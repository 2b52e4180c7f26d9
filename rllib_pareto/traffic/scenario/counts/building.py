"""A counted junction and its traffic, in CityFlow's file formats."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.network.resampling import resampled_times
from rllib_pareto.traffic.scenario.counts.greens import free_rights, plan_greens
from rllib_pareto.traffic.scenario.counts.records import HOUR, SIDES, TURNS, Counts, Lanes, Movement
from rllib_pareto.traffic.scenario.generator import LANE_WIDTH, signalised_intersection, single_trip

_CENTRE = "junction"
_DIRECTIONS = dict(zip(SIDES, [(0, 1), (1, 0), (0, -1), (-1, 0)], strict=True))
_LINK_TYPES = dict(zip(TURNS, ("turn_left", "go_straight", "turn_right"), strict=True))


class Arms(msgspec.Struct, frozen=True):
    """What a sheet of counts does not say."""

    length: Annotated[float, Meta(ge=100, le=10_000)] = 300.0
    speed_limit: Annotated[float, Meta(ge=1, le=50)] = 11.11


def _route(movement: Movement) -> tuple[str, str]:
    return f"from_{movement.approach}", f"to_{movement.exit}"


def _start_lanes(lanes: Mapping[str, Lanes]) -> dict[Movement, list[int]]:
    starts: dict[Movement, list[int]] = {}
    for side, own in lanes.items():
        for index, lane in enumerate(own):
            for turn in lane:
                starts.setdefault(Movement(side, turn), []).append(index)
    return starts


def _road_link(movement: Movement, starts: list[int], exit_lanes: int) -> formats.RoadLink:
    """Each lane leads to one of its own, and a right turn keeps to the kerb."""
    first = exit_lanes - len(starts) if movement.turn == "right" else 0
    links = [formats.LaneLink(start, end) for end, start in enumerate(starts, first)]
    return formats.RoadLink(_LINK_TYPES[movement.turn], *_route(movement), links)  # type: ignore[arg-type]


def build_roadnet(lanes: Mapping[str, Lanes], arms: Arms) -> formats.Roadnet:
    starts, exit_lanes = _start_lanes(lanes), dict[str, int]()
    for movement, own in starts.items():
        exit_lanes[movement.exit] = max(exit_lanes.get(movement.exit, 0), len(own))
    centre, lane = formats.Point(0.0, 0.0), formats.RoadLane(LANE_WIDTH, arms.speed_limit)
    nodes, roads = [], []
    for side, (x, y) in _DIRECTIONS.items():
        end, arm = formats.Point(x * arms.length, y * arms.length), []
        if side in lanes:
            arm.append(formats.Road(f"from_{side}", side, _CENTRE, [end, centre], [lane] * len(lanes[side])))
        if side in exit_lanes:
            arm.append(formats.Road(f"to_{side}", _CENTRE, side, [centre, end], [lane] * exit_lanes[side]))
        if arm:
            nodes.append(formats.Boundary(side, end, [road.id for road in arm], virtual=True))
        roads += arm
    index = {movement: number for number, movement in enumerate(starts)}
    junction = signalised_intersection(
        formats.Boundary(_CENTRE, centre, [road.id for road in roads], virtual=False),
        most_lanes=max(len(road.lanes) for road in roads),
        links=[_road_link(movement, own, exit_lanes[movement.exit]) for movement, own in starts.items()],
        always_green=sorted(index[movement] for movement in free_rights(lanes)),
        greens=[[index[movement] for movement in green] for green in plan_greens(lanes)],
    )
    return formats.Roadnet([junction, *nodes], roads)


def build_flow(counts: Counts, arms: Arms) -> list[formats.Flow]:
    """The periods one after another. Every five minutes get their share, at random times within them."""
    lengths = np.array([period.seconds for period in counts.periods])
    ends, random, flows = np.append(0, lengths.cumsum()), np.random.default_rng(0), []
    expected = sum(sum(period.rates.values()) * period.seconds / HOUR for period in counts.periods)
    limits.require_at_most(expected, limits.LISTED_VEHICLES, "counted vehicles")
    for movement in _start_lanes(counts.lanes):
        rates = np.array([period.rates.get(movement, 0.0) for period in counts.periods])
        # Rounding the running total loses no vehicle, however short the periods are.
        totals = np.append(0, np.round((rates * lengths / HOUR).cumsum()))
        even = np.interp(np.arange(totals[-1]) + 0.5, totals, ends).astype(int)
        times = resampled_times(even, random, ends[-1])
        flows += [single_trip(_route(movement), time, arms.speed_limit) for time in times.tolist()]
    return sorted(flows, key=lambda flow: flow.start_time)
