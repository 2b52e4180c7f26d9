"""Greedy episodes, and the front that their outcomes make."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.model import ParetoModule
from rllib_pareto.envs.adapters import Columns
from rllib_pareto.pareto.front import Front


class Outcome(NamedTuple):
    """Returns are means over the agents."""

    total: np.ndarray
    discounted: np.ndarray
    metrics: dict[str, float]
    steps: int


def play(env: Columns, crew: Any, seed: int, gamma: float, watcher: Any = None) -> Outcome:
    observations, absent, over = env.reset(seed), None, False
    crew.reset()
    if watcher:
        watcher.on_reset(observations)
    rewards: list[Sequence[list[float]]] = []
    while not over:
        actions = crew.act(observations, absent)
        observations, reward, _, ended, over = step = env.step(actions)
        rewards.append(reward)
        absent = ended if any(ended) else None
        if watcher:
            watcher.on_step(actions, step)
    by_step = np.array(rewards, dtype=float).sum(axis=1) / len(env.agents)
    return Outcome(
        by_step.sum(axis=0), gamma ** np.arange(len(by_step)) @ by_step, env.metrics(), len(by_step)
    )


def candidate_plans(
    modules: Mapping[str, ParetoModule],
    module_of: Mapping[Hashable, str],
    env: Columns,
    seeds: Sequence[int],
    limit: int,
) -> np.ndarray:
    """The plans that the modules propose, each once. Every module follows whichever is chosen."""
    starts: dict[str, list[Any]] = {module_id: [] for module_id in modules}
    for seed in seeds:
        for agent, observation in zip(env.agents, copy.deepcopy(env.reset(seed)), strict=True):
            starts[module_of.get(agent, next(iter(modules)))].append(observation)
    proposed = [module.plans(starts[name], limit) for name, module in modules.items() if starts[name]]
    distinct = list({plan.tobytes(): plan for plans in proposed for plan in plans}.values())
    if not distinct:  # only stock modules and rules, which have one policy each
        return np.zeros((1, env.n_objectives))
    if len(proposed) > 1:  # a policy per agent must not multiply the rollouts
        limit = min(limit, 2 * max(map(len, proposed)))
    return np.array(distinct)[
        np.linspace(0, len(distinct) - 1, min(limit, len(distinct))).round().astype(int)
    ]


def summarise(outcomes: Sequence[Sequence[Outcome]], problem: Problem, exact: bool = False) -> Front:
    """A point for each policy's episodes. `exact` says that they are all the env has, not a sample."""
    totals = [np.array([outcome.total for outcome in runs]) for runs in outcomes]
    # Centring on the first episode keeps the mean of equal returns equal to them, to the last bit.
    offsets = [each - each[0] for each in totals]
    errors = [each.std(axis=0, ddof=len(each) > 1) / np.sqrt(len(each)) for each in offsets]
    return Front(
        [each[0] + offset.mean(axis=0) for each, offset in zip(totals, offsets, strict=True)],
        problem.objectives,
        problem.ref_point,
        discounted=[np.mean([outcome.discounted for outcome in runs], axis=0) for runs in outcomes],
        stderr=None if exact else errors,
        metrics=[
            {
                name: float(np.mean([each.metrics[name] for each in runs if name in each.metrics]))
                for name in runs[0].metrics
            }
            for runs in outcomes
        ],
    )
