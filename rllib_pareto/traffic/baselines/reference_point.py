"""The default reference point for hypervolumes on a traffic task."""

import numpy as np

from rllib_pareto.traffic.baselines.adaptive import Actuated, Demand, MaxPressure
from rllib_pareto.traffic.baselines.scoring import evaluate_controllers
from rllib_pareto.traffic.task.control import SignalControl

# Each of these jams on some network or at some decision interval, but seldom all three.
_RULES = {"demand": Demand(), "max_pressure": MaxPressure(), "actuated": Actuated()}
_FIRST_SEED = 20_140_101  # fixed, so that every trial gets the same point
_MOST_EPISODES = 4
# A controller with twice a rule's cost in one objective keeps half the rule's hypervolume. A tighter point
# would give nothing for the ends of a front, where one objective is traded away.
_TIMES_THE_COST = 3


def below_the_rules(task: SignalControl) -> list[float]:
    """Three times the least cost that a few rules reach in each objective. It uses up the task's episode."""
    points = evaluate_controllers(task, _RULES, min(task.flow_count, _MOST_EPISODES), _FIRST_SEED).points
    best = points.max(axis=0)
    size = np.where(best != 0, np.abs(best), np.abs(points).max(axis=0))
    return (best - np.where(size > 0, (_TIMES_THE_COST - 1) * size, 1.0)).tolist()
