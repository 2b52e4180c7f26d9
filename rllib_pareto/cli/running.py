"""The steps of `rllib-pareto run`: choosing an agent, executing it, and showing what it got."""

from pathlib import Path
from typing import Any

from rllib_pareto.cli.output import json_text
from rllib_pareto.cli.overrides import apply_overrides, first_key
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.loading import evaluate, load_agent, load_policy
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.selection import best_row
from rllib_pareto.report import traffic
from rllib_pareto.report.merging import merge
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.text import error_text, figure_text, scored_on

_EPISODES_UNDER_CHANCE = 10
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
    policy = load_policy(trial.checkpoint, allow_imports)
    # A target may lie between two points of one policy.
    return policy.select(**request) if "target" in request and len(trials) == 1 else policy.select(index=row)


def default_episodes(agent: Agent) -> int:
    problem = agent.solution.origin.problem
    is_random = problem.is_random or bool(agent.solution.front.stderr.any())
    return problem.variants * (_EPISODES_UNDER_CHANCE if is_random else 1)


def execute(agent: Agent, episodes: int, seed: int, settings: list[str], replay: Path | None) -> Front:
    origin, keys = agent.solution.origin, set(map(first_key, settings))
    changed = {
        key: value for key, value in apply_overrides(origin.env_config, settings).items() if key in keys
    }
    if origin.problem.traffic:
        changed = traffic.stale_flows(origin.env_config, changed) | changed
        changed |= {"replay": str(replay)} if replay else {}
    elif replay:
        raise ValueError(f"--replay needs a traffic env, but this is {origin.problem.env!r}.")
    return evaluate(agent, episodes=episodes, seed=seed, env_config=changed)


def as_json(agent: Agent, outcome: Front, episodes: int) -> str:
    rows = {"returns": outcome.points[0], "stderr": outcome.stderr[0], "expected": agent.point}
    named = {key: dict(zip(outcome.objectives, row.tolist(), strict=True)) for key, row in rows.items()}
    rest = {"scored_on": scored_on(agent.solution.front), "episodes": episodes, "metrics": outcome.metrics[0]}
    return json_text(named | rest)


def as_text(agent: Agent, outcome: Front, episodes: int) -> str:
    stored = "estimated from its neighbours" if agent.is_estimate else "on the front"
    width = max(map(len, [*outcome.objectives, *outcome.metrics.names]))
    lines = [f"Mean returns of {episodes} episode{'s' * (episodes > 1)}:"]
    for i, name in enumerate(outcome.objectives):
        error = f" ± {error_text(outcome.stderr[0, i])}" if outcome.stderr[0, i] else ""
        value, expected = figure_text(outcome.points[0, i]), figure_text(agent.point[i])
        lines.append(f"  {name:{width}}  {value}{error}  ({expected} {stored})")
    if outcome.metrics.names:
        lines.append("Metrics:")
    lines += [f"  {name:{width}}  {figure_text(metric)}" for name, metric in outcome.metrics[0].items()]
    return "\n".join([*lines, f"The front was scored on {scored_on(agent.solution.front)}."])
