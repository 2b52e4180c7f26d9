"""`rllib-pareto run`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from rllib_pareto.cli import options
from rllib_pareto.cli.experiments import apply_overrides
from rllib_pareto.cli.sweep import import_from
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.loading import evaluate, load_agent, load_policy
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.selection import best_row
from rllib_pareto.report.comparison import error_text, figure_text
from rllib_pareto.report.merging import merge
from rllib_pareto.report.trials import as_checkpoint, read_trials

_EPISODES_UNDER_CHANCE = 10
_HOW_TO_CHOOSE = "Choose a trade-off with --target, --weights, --maximize, --minimize, --index or bounds."
Bounds = Annotated[
    list[str] | None, typer.Option(help="name=number, for an objective or metric. Repeatable.")
]


def _choose(runs: list[str], request: dict[str, Any], allow_imports: bool) -> Agent:
    trials = read_trials(runs)
    if not request:
        if len(trials) == 1 and trials[0].is_agent:
            return load_agent(as_checkpoint(trials[0].folder), allow_imports)
        raise ValueError(_HOW_TO_CHOOSE)
    front, sources = merge(trials)
    trial, row = sources[best_row(front, **request)]
    if not (trial.checkpoint and trial.saved_front):
        raise ValueError(
            f"That point is from {trial.folder}, which has no export: it is stock, or never saved."
        )
    policy = load_policy(as_checkpoint(trial.checkpoint), allow_imports)
    # A target may lie between two points of one policy.
    return policy.select(**request) if "target" in request and len(trials) == 1 else policy.select(index=row)


def _show(agent: Agent, outcome: Front, episodes: int) -> None:
    stored = "estimated from its neighbours" if agent.is_estimate else "on the front"
    width = max(map(len, [*outcome.objectives, *outcome.metrics.names]))
    typer.echo(f"Mean returns of {episodes} episode{'s' * (episodes > 1)}:")
    for i, name in enumerate(outcome.objectives):
        error = f" ± {error_text(outcome.stderr[0, i])}" if outcome.stderr[0, i] else ""
        value, expected = figure_text(outcome.points[0, i]), figure_text(agent.point[i])
        typer.echo(f"  {name:{width}}  {value}{error}  ({expected} {stored})")
    if outcome.metrics.names:
        typer.echo("Metrics:")
    for name, metric in outcome.metrics[0].items():
        typer.echo(f"  {name:{width}}  {figure_text(metric)}")


def run(
    runs: options.Runs,
    target: Annotated[
        str | None, typer.Option(help="The returns to come nearest to, such as 50,-14.")
    ] = None,
    weights: Annotated[str | None, typer.Option(help="Such as 0.8,0.2 or treasure=0.8,time=0.2.")] = None,
    maximize: Annotated[str | None, typer.Option(help="An objective or metric.")] = None,
    minimize: Annotated[str | None, typer.Option(help="An objective or metric.")] = None,
    index: Annotated[int | None, typer.Option(help="A row of `front`.")] = None,
    at_least: Bounds = None,
    at_most: Bounds = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="Default: one a flow, or ten if the env is random.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Change env_config, as in scenario=town. Repeatable.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write the last episode here, for CityFlow's viewer.")
    ] = None,
    save: Annotated[Path | None, typer.Option(file_okay=False, help="Save the agent in this folder.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    allow_imports: options.AllowImports = False,
    force: options.Force = False,
) -> None:
    """Pick a trade-off and run it. A saved agent needs no choice."""
    options.require_new(replay, save, force=force)
    given = {
        "target": target and options.vector(target, "--target"),
        "weights": weights and options.vector(weights, "--weights"),
        "maximize": maximize,
        "minimize": minimize,
        "index": index,
        "at_least": options.named_numbers(at_least or [], "--at-least") or None,
        "at_most": options.named_numbers(at_most or [], "--at-most") or None,
    }
    if allow_imports:
        import_from(Path.cwd())
    agent = _choose(runs, {name: value for name, value in given.items() if value is not None}, allow_imports)
    origin = agent.solution.origin
    if replay and not origin.problem.traffic:
        raise ValueError(f"--replay needs a traffic env, but this is {origin.problem.env!r}.")
    env_config = _env_config(origin.env_config, settings or [])
    if replay:
        env_config["replay"] = str(replay)
    episodes = episodes or origin.problem.variants * (_EPISODES_UNDER_CHANCE if _is_random(agent) else 1)
    with options.spinner("Running"):
        outcome = evaluate(agent, episodes=episodes, seed=seed, env_config=env_config)
    if as_json:
        rows = {"returns": outcome.points[0], "stderr": outcome.stderr[0], "expected": agent.point}
        named = {key: dict(zip(outcome.objectives, row.tolist(), strict=True)) for key, row in rows.items()}
        typer.echo(json.dumps(named | {"episodes": episodes, "metrics": outcome.metrics[0]}, indent=1))
    else:
        _show(agent, outcome, episodes)
    if replay:
        typer.echo(f"Wrote {replay / 'replay_roadnet.json'} and {replay / 'replay.txt'}", err=True)
    if save:
        typer.echo(f"Saved the agent in {agent.save(save)}", err=True)


def _is_random(agent: Agent) -> bool:
    return agent.solution.origin.problem.is_random or bool(agent.solution.front.stderr.any())


def _env_config(trained: dict[str, Any], settings: list[str]) -> dict[str, Any]:
    """The keys that `settings` change. New traffic replaces the flows that scored the front."""
    keys = {setting.split("=")[0].split(".")[0].strip() for setting in settings}
    changed = {key: value for key, value in apply_overrides(trained, settings).items() if key in keys}
    if keys & {"scenario", "flows"}:
        return {key: None for key in ("flows", "evaluation_flows") if key in trained} | changed
    return changed
