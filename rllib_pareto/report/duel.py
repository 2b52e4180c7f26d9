"""A learned point and the best rule, both picked in validation, on the same evaluation episodes."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.scoring import evaluate
from rllib_pareto.pareto.front import Front
from rllib_pareto.report import traffic

_EPISODES_IF_RANDOM = 10
_STANDARD_ERRORS = 2  # a smaller difference may be chance


class Duel(NamedTuple):
    learned: Front  # a point for each episode, or the stored one if it has no export to run
    ruled: Front  # a point for each episode
    was_rerun: bool
    is_random: bool

    @property
    def times(self) -> tuple[np.ndarray, np.ndarray]:
        """The learned and the rule's travel times, ready to be subtracted."""
        ours, theirs = (each.metrics[traffic.HEADLINE_METRIC] for each in (self.learned, self.ruled))
        # Flows that differ by design are no sample of chance, so one figure meets their mean.
        return ours, theirs if self.was_rerun or self.is_random else theirs.mean(keepdims=True)


def run_duel(env: EnvAdapter, rule: traffic.Rule, learned: Agent | Front) -> Duel:
    """`learned` is an agent that acts in `env`, or the stored point of one that cannot be run."""
    task = env.attribute("task")
    seeds = traffic.whole_passes(task, _EPISODES_IF_RANDOM)
    ruled = Front.concatenate([traffic.score(task, [rule], range(seed, seed + 1)) for seed in seeds])
    if isinstance(learned, Front):
        return Duel(learned, ruled, False, task.is_random)
    rerun = Front.concatenate([evaluate(learned, env, 1, seed) for seed in seeds])
    return Duel(rerun, ruled, True, task.is_random)


def share_slower(learned: np.ndarray, rule: np.ndarray) -> float:
    """From the travel times of the same episodes. It is 0 if the difference is within chance.

    `learned` may instead be one figure for all.
    """
    differences = learned - rule
    error = differences.std(ddof=1) / np.sqrt(len(differences)) if len(differences) > 1 else 0.0
    gap = differences.mean()
    return 0.0 if abs(gap) <= _STANDARD_ERRORS * error else float(gap / rule.mean())
