"""Controllers that follow a plan, whatever the traffic does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rllib_pareto.traffic.baselines.decisions import Decision, green_steps, in_steps, next_among
from rllib_pareto.traffic.baselines.webster import webster_plan
from rllib_pareto.traffic.task.control import SignalControl


def _take_turns(task: SignalControl, lengths: np.ndarray) -> Decision:
    """Show each green for its entry of the (agents, P) steps, and skip those with none."""
    green = task.readings.green
    steps_left = lengths[np.arange(len(green)), green] - green_steps(task)
    if (soonest := int(steps_left.min())) > 0:
        return green, soonest
    # The rules may put off the change, so look again at once.
    return np.where(steps_left > 0, green, next_among(task, lengths > 0)), 1


@dataclass(frozen=True)
class FixedTime:
    """The greens in order. `green_seconds` is one time, or a time for each action; 0 skips a green."""

    green_seconds: float | Sequence[float] = 30.0

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        lengths = in_steps(task, self.green_seconds)
        if lengths.shape not in ((), (task.action_count,)) or lengths.min() < 0:
            raise ValueError(
                f"green_seconds takes one time or {task.action_count}, none negative: {self.green_seconds}"
            )
        return _take_turns(task, np.full(task.control.greens.shape, lengths))


@lru_cache(maxsize=2)
def _own_lengths(task: SignalControl) -> np.ndarray:
    seconds = np.zeros(task.control.greens.shape)
    for row, junction in zip(seconds, task.junctions, strict=True):
        phases = task.network.intersections[junction.light].traffic_light.lightphases
        row[: len(junction.greens)] = [phases[green].time for green in junction.greens]
    return in_steps(task, seconds)


@dataclass(frozen=True)
class OwnPlan:
    """The greens in order, each for the time that the network's file gives it, or SUMO's own programs."""

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        if task.follow_own_programs():
            return task.readings.green, task.decision_steps
        return _take_turns(task, _own_lengths(task))


_webster_plan = lru_cache(maxsize=2)(webster_plan)


@dataclass(frozen=True)
class Webster:
    """One cycle for all lights, with splits and offsets from the training traffic.

    `cycle` is in seconds, and by default follows from Webster's formula.
    """

    cycle: float | None = None
    offsets: bool = True

    def __call__(self, task: SignalControl, random: np.random.Generator) -> Decision:
        plan = _webster_plan(task, self.cycle, self.offsets)
        steps_left = plan.ends - ((task.elapsed_steps - plan.offsets) % plan.cycle)[:, None]
        actions = (steps_left > 0).argmax(axis=1)
        is_on_plan = (actions == task.readings.green).all()
        return actions, int(steps_left[steps_left > 0].min()) if is_on_plan else 1
