"""The signal rules in steps, and the refusal of those that cannot all be met."""

import math

import numpy as np

from rllib_pareto.traffic.network.records import NEVER
from rllib_pareto.traffic.task.junctions import Junction
from rllib_pareto.traffic.task.records import RULES
from rllib_pareto.traffic.task.settings import Settings, whole_steps

_ROUNDING = 1e-9


def steps_at_least(seconds: float, step_length: float) -> int:
    return min(math.ceil(seconds / step_length - _ROUNDING), NEVER)


def _steps_at_most(seconds: float | None, step_length: float) -> int:
    return NEVER if seconds is None else min(math.floor(seconds / step_length + _ROUNDING), NEVER)


def clearance_steps(agent: Junction, settings: Settings, step_length: float) -> list[int]:
    """After each green."""
    if settings.clearance is None:
        return [steps_at_least(seconds, step_length) for seconds in agent.own_clearances]
    steps = whole_steps(min(settings.clearance, settings.episode_seconds), step_length, "clearance")
    return [steps] * len(agent.greens)


def rules_in_steps(settings: Settings, agents: list[Junction], step_length: float) -> np.ndarray:
    """One RULES. A controller can always keep them, whatever traffic comes."""
    min_green = max(steps_at_least(settings.min_green or 0, step_length), 1)
    max_green = _steps_at_most(settings.max_green, step_length)
    max_red = _steps_at_most(settings.max_red, step_length)
    is_ring = settings.phase_order == "ring"
    if max_green < min_green:
        raise ValueError(
            f"max_green is {settings.max_green:g} s, but a green lasts at least "
            f"{min_green * step_length:g} s (min_green, in whole steps of {step_length:g} s)"
        )
    for agent in agents if settings.max_red is not None else ():
        greens = _most_greens_ahead(agent, is_ring)
        clearance = max(clearance_steps(agent, settings, step_length))
        if (longest := greens * (clearance + min_green) + clearance) > max_red:
            raise ValueError(
                f"max_red is {settings.max_red:g} s, but at intersection {agent.name!r} a movement may have "
                f"to wait for {greens} other greens of {min_green * step_length:g} s and their clearances. "
                f"Set max_red to at least {longest * step_length:g} or to None, or shorten min_green or "
                "clearance."
            )
    decision = whole_steps(settings.decision_interval, step_length, "decision_interval")
    return np.array([(decision, min_green, max_green, max_red, is_ring)], RULES)


def _most_greens_ahead(agent: Junction, is_ring: bool) -> int:
    """How many greens may show while a movement waits, counting the one that has just been chosen."""
    if is_ring:
        return int(ring_distances(agent).max(initial=0))
    homes = len(set(home_greens(agent)))
    return homes - 1 if homes == len(agent.greens) else homes


def home_greens(agent: Junction) -> list[int]:
    """For each movement, the green that serves it when time runs out. They are few, by greedy set cover."""
    serves = np.array(agent.serves, bool)
    homes = np.full(len(agent.movements), -1)
    while (homeless := homes < 0).any():
        green = (serves & homeless).sum(axis=1).argmax()
        homes[serves[green] & homeless] = green
    return homes.tolist()


def ring_distances(agent: Junction) -> np.ndarray:
    """(greens, movements): how many places further round the ring a movement is served; 0 if it is now."""
    serves = np.array(agent.serves, bool)
    distances = np.zeros(serves.shape, np.int32)
    for distance in reversed(range(len(serves))):
        distances[np.roll(serves, -distance, axis=0)] = distance
    return distances
