"""The steps of `rllib-pareto run`: choosing an agent, executing it, and showing what it got."""

from pathlib import Path
from typing import Any

import numpy as np

from rllib_pareto.cli.output import json_text
from rllib_pareto.cli.overrides import apply_overrides, first_key
from rllib_pareto.envs import catalogue
from rllib_pareto.inference import agent as agents
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.loading import load_agent, load_solution
from rllib_pareto.inference.scoring import evaluate
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.selection import best_row
from rllib_pareto.pareto.units import figures, shared_axes
from rllib_pareto.report.merging import merge
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.text import figure_text, measure_text, scored_on

_EPISODES_IF_STOCHASTIC = 10
_HOW_TO_CHOOSE = "Choose a trade-off with --target, --weights, --maximize, --minimize, --index or bounds."


def choose(runs: list[str], request: dict[str, Any], allow_imports: bool) -> Agent:
    trials = read_trials(runs)
    if not request:
        if len(trials) == 1 and trials[0].is_agent:
            return load_agent(trials[0].folder, allow_imports)
        raise ValueError(_HOW_TO_CHOOSE)
    front, sources = merge(trials)
    trial, row = sources[best_row(front, **request)]
    if not (trial.checkpoint and trial.saved_front):
        raise ValueError(
            f"That point is from {trial.folder}, which has no export: it is stock, or never saved."
        )
    solution, _ = load_solution(trial.checkpoint, allow_imports)
    # A target may lie between two points of one policy.
    request = request if "target" in request and len(trials) == 1 else {"index": row}
    return Agent(solution, agents.choose(solution, **request))


def default_episodes(agent: Agent) -> int:
    env = agent.solution.run.env
    is_stochastic = env.is_stochastic or (env.variants == 1 and bool(agent.solution.front.stderr.any()))
    return env.variants * (_EPISODES_IF_STOCHASTIC if is_stochastic else 1)


def changed_keys(agent: Agent, settings: list[str]) -> dict[str, Any]:
    """The keys of the env_config that `--set` changes, with their new values."""
    env_config, keys = agent.solution.run.env_config, set(map(first_key, settings))
    return {key: value for key, value in apply_overrides(env_config, settings).items() if key in keys}


def execute(agent: Agent, episodes: int, seed: int, settings: list[str], replay: Path | None) -> Front:
    run, changed = agent.solution.run, changed_keys(agent, settings)
    if replay:
        if "replay" not in catalogue.config_files(run.env.name).outputs:
            raise ValueError(f"--replay needs a traffic env, but this is {run.env.name!r}.")
        changed["replay"] = str(replay)
    return evaluate(agent, episodes=episodes, seed=seed, env_config=changed)


def as_json(agent: Agent, outcome: Front, episodes: int) -> str:
    assert outcome.discounted is not None and outcome.episode_returns is not None  # `evaluate` gives both
    rows = {
        "returns": outcome.points[0],
        "stderr": outcome.stderr[0],
        "expected": agent.point,
        "discounted": outcome.discounted[0],
        "episode_returns": outcome.episode_returns[0].T,
    }
    named = {key: dict(zip(outcome.objectives, row.tolist(), strict=True)) for key, row in rows.items()}
    rest = {"scored_on": scored_on(agent.solution.front), "episodes": episodes, "metrics": outcome.metrics[0]}
    return json_text(named | rest)


def as_text(agent: Agent, outcome: Front, episodes: int) -> str:
    stored = "estimated from its neighbours" if agent.is_estimate else "on the front"
    width = max(map(len, [*outcome.objectives, *outcome.metrics.names]))
    front = agent.solution.front.take([agent.index])
    axes = shared_axes([outcome, front])
    got, is_plain = figures(outcome, axes), [axis.is_plain for axis in axes]
    promised = np.where(is_plain, figures(front, axes).values[0], agent.point)
    lines = [f"{'Means' if any(is_plain) else 'Mean returns'} of {episodes} episode{'s' * (episodes > 1)}:"]
    for axis, value, error, expected in zip(axes, got.values[0], got.stderr[0], promised, strict=True):
        where = "at the nearest point" if agent.is_estimate and axis.is_plain else stored
        measured = measure_text(value, error, axis.unit)
        lines.append(f"  {axis.column:{width}}  {measured}  ({figure_text(expected)} {where})")
    if outcome.metrics.names:
        lines.append("Metrics:")
    lines += [f"  {name:{width}}  {figure_text(metric)}" for name, metric in outcome.metrics[0].items()]
    return "\n".join([*lines, f"The front was scored on {scored_on(agent.solution.front)}."])
