"""A fixed-time plan by Webster's method (Traffic Signal Settings, 1958), with offsets for green waves."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.baselines.decisions import in_steps
from rllib_pareto.traffic.baselines.volumes import Movement, Platoon, design_volumes
from rllib_pareto.traffic.task.control import SignalControl

START_UP_SECONDS = 2  # lost at the start of a green, while the queue gets moving
SHORTEST_GREEN = 5  # seconds, unless `min_green` is longer
LONGEST_CYCLE = 180  # seconds, unless `max_red` is shorter; the formula grows without bound near saturation


class Plan(NamedTuple):
    """In steps. A green's turn is the clearance before it and then the green itself."""

    cycle: int
    ends: np.ndarray  # (agents, P): where in the cycle each turn ends; an unused green's turn is empty
    offsets: np.ndarray  # (agents,): when the cycle starts


class _Design(NamedTuple):
    ratios: np.ndarray  # (agents, P): the share of the time that each green needs; 0 if it is not used
    platoons: list[Platoon]


def _green_ratios(flow_ratios: np.ndarray, serves: np.ndarray, cost_of_a_green: float) -> np.ndarray:
    """Greens may overlap, so choose those that carry every movement's traffic in the least time."""
    from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import

    count, largest = len(serves), flow_ratios.max()
    if largest == 0:
        return np.eye(count)[0]
    # The unknowns are each green's ratio, and then whether it is used at all.
    is_served = serves.T.astype(float)
    constraints = [
        LinearConstraint(np.hstack([is_served, 0 * is_served]), lb=flow_ratios),
        LinearConstraint(np.hstack([0 * is_served, is_served]), lb=flow_ratios > 0),
        LinearConstraint(np.hstack([np.eye(count), -largest * np.eye(count)]), ub=0),
    ]
    solution = milp(
        np.repeat([1, cost_of_a_green], count),
        integrality=np.repeat([0, 1], count),
        bounds=Bounds(0, np.repeat([largest, 1], count)),
        constraints=constraints,
    ).x
    return np.where(
        solution[count:] > 0.5, np.maximum(solution[:count], flow_ratios[flow_ratios > 0].min()), 0
    )


@lru_cache(maxsize=2)
def _design(task: SignalControl) -> _Design:
    volumes = design_volumes(task)
    cost_of_a_green = (task.longest_clearance + START_UP_SECONDS) / _longest_cycle(task)
    agents = zip(volumes.flow_ratios, task.control.serves, strict=True)
    return _Design(np.array([_green_ratios(*agent, cost_of_a_green) for agent in agents]), volumes.platoons)


def _longest_cycle(task: SignalControl) -> float:
    return min(task.settings.max_red or LONGEST_CYCLE, LONGEST_CYCLE)


def _webster_cycle(task: SignalControl, ratios: np.ndarray) -> float:
    """(1.5 L + 5) / (1 - Y) at the busiest light, for L seconds lost and a sum Y of flow ratios."""
    greens = (ratios > 0).sum(axis=1)
    lost = greens * (task.longest_clearance + START_UP_SECONDS)
    cycles = (1.5 * lost + 5) / np.maximum(1 - ratios.sum(axis=1), 1e-9)
    return min(cycles[greens > 1].max(initial=0), _longest_cycle(task))


def _turns(ratios: np.ndarray, cycle: int, lost: float, shortest: int) -> np.ndarray:
    """Share out what is not lost in proportion to the ratios. Turns that come out too short are raised."""
    is_used, is_raised = ratios > 0, np.zeros(len(ratios), bool)
    while (is_free := is_used & ~is_raised).any():
        spare = cycle - shortest * is_raised.sum() - lost * is_free.sum()
        turns = np.where(is_free, lost + spare * ratios / ratios[is_free].sum(), shortest * is_raised)
        if (turns[is_free] >= shortest).all():
            return turns
        is_raised |= is_free & (turns < shortest)
    return shortest * is_used


def _green_wave(task: SignalControl, design: _Design, ends: np.ndarray) -> np.ndarray:
    """Offsets by which a platoon that leaves one light as it turns green reaches the next as that one does.

    A light has only one offset, so the largest platoons get theirs first (Kruskal's spanning tree).
    """
    starts = np.column_stack([np.zeros(len(ends), int), ends[:, :-1]])

    def start(movement: Movement) -> int:
        agent, index = movement
        return starts[agent, (design.ratios[agent] * task.control.serves[agent, :, index]).argmax()]

    offsets, groups = np.zeros(len(ends), int), np.arange(len(ends))
    for source, target, _, seconds in sorted(design.platoons, key=lambda platoon: -platoon.rate):
        if groups[source[0]] != groups[target[0]]:
            arrival = offsets[source[0]] + start(source) + in_steps(task, seconds)
            moved = groups == groups[target[0]]
            offsets[moved] += arrival - start(target) - offsets[target[0]]
            groups[moved] = groups[source[0]]
    return offsets


def webster_plan(task: SignalControl, cycle_seconds: float | None, has_offsets: bool) -> Plan:
    """A cycle that is too short for every green's minimum is lengthened."""
    if cycle_seconds is not None and not 0 < cycle_seconds < np.inf:
        raise ValueError(f"cycle must be a positive number of seconds, not {cycle_seconds}")
    design, settings = _design(task), task.settings
    shortest = int(in_steps(task, task.longest_clearance + max(settings.min_green or 0, SHORTEST_GREEN)))
    cycle = round((cycle_seconds or _webster_cycle(task, design.ratios)) / task.scenario.interval)
    cycle = max(cycle, shortest * int((design.ratios > 0).sum(axis=1).max()))
    lost = (task.longest_clearance + START_UP_SECONDS) / task.scenario.interval
    turns = np.array([_turns(ratios, cycle, lost, shortest) for ratios in design.ratios])
    ends = np.floor(turns.cumsum(axis=1) + 0.5).astype(int)
    return Plan(cycle, ends, _green_wave(task, design, ends) if has_offsets else np.zeros(len(ends), int))
