"""`rllib-pareto run`."""

from pathlib import Path
from typing import Annotated

import typer

from rllib_pareto.cli import options
from rllib_pareto.cli.imports import import_from

Bounds = Annotated[
    list[str] | None, typer.Option(help="name=number, for an objective or metric. Repeatable.")
]


def run(
    runs: options.Runs,
    target: Annotated[
        str | None,
        typer.Option(
            help="The returns to come nearest to, such as 50,-14, or a traffic metric for each objective."
        ),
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
    onnx: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Export the policy to this file, described in FILE.json."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    allow_imports: options.AllowImports = False,
    force: options.Force = False,
) -> None:
    """Pick a trade-off and run it. A saved agent needs no choice."""
    from rllib_pareto.cli import running

    options.require_new(replay, save, onnx, force=force)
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
    agent = running.choose(
        runs, {name: value for name, value in given.items() if value is not None}, allow_imports
    )
    if onnx:  # first, so that a policy that has no such form is refused at once
        agent.export_onnx(onnx, env_config=running.changed_keys(agent, settings or []), force=force)
        typer.echo(f"Wrote {onnx} and {onnx}.json", err=True)
    episodes = episodes or running.default_episodes(agent)
    with options.spinner("Running"):
        outcome = running.execute(agent, episodes, seed, settings or [], replay)
    typer.echo((running.as_json if as_json else running.as_text)(agent, outcome, episodes))
    if replay:
        typer.echo(f"Wrote {replay / 'replay_roadnet.json'} and {replay / 'replay.txt'}", err=True)
    if save:
        typer.echo(f"Saved the agent in {agent.save(save)}", err=True)
