"""`rllib-pareto baselines`. The simulator is imported on use, so that `--help` is quick."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rllib_pareto.cli.options import Force, require_new
from rllib_pareto.cli.scenario import SCENARIO_HELP

if TYPE_CHECKING:
    from rllib_pareto.pareto import Front

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")  # pandas compresses by the suffix
_SHOWN = {
    "travel_time": ".2f",
    "speed_score": ".4f",
    "lane_exits": ".0f",
    "finished": ".0f",
    "longest_wait": ".0f",
}


def baselines(
    scenario: Annotated[str | None, typer.Option(help=f"{SCENARIO_HELP} Default: a generated grid.")] = None,
    protocol: Annotated[
        str, typer.Option(help="default, or thesis for Table 3.3 of da Silva (2023).")
    ] = "default",
    controller: Annotated[list[str] | None, typer.Option(help="Run only this one. Repeatable.")] = None,
    engine: Annotated[str | None, typer.Option(help="builtin or cityflow.")] = None,
    objective: Annotated[list[str] | None, typer.Option(help="An objective to score. Repeatable.")] = None,
    flow: Annotated[list[str] | None, typer.Option(help="A flow file to run instead. Repeatable.")] = None,
    decision_interval: Annotated[float | None, typer.Option(help="Seconds between decisions.")] = None,
    clearance: Annotated[float | None, typer.Option(help="Seconds of clearance on a change.")] = None,
    phases: Annotated[int | None, typer.Option(help="Use only the first so many greens.")] = None,
    episode_seconds: float | None = None,
    max_red: Annotated[float | None, typer.Option(help="Seconds after which a queue must be served.")] = None,
    sweep: Annotated[int, typer.Option(min=0, help="Add so many weightings of max_pressure and demand.")] = 0,
    generations: Annotated[
        int, typer.Option(min=0, help="Add the fixed-time plans NSGA-II finds in so many.")
    ] = 0,
    population: Annotated[int, typer.Option(min=2, help="Plans in each generation.")] = 24,
    episodes: Annotated[
        int | None, typer.Option(help="Default: one a flow, or five if traffic is random.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write every metric and objective here.")
    ] = None,
    force: Force = False,
) -> None:
    """Run the classical signal controllers on a scenario."""
    if csv:
        _require_csv_name(csv)
        require_new(csv, force=force)

    from rich.console import Console
    from rich.progress import Progress

    from rllib_pareto.pareto import Front
    from rllib_pareto.traffic import baselines as classical

    given = {
        "scenario": scenario,
        "engine": engine,
        "objectives": objective,
        "flows": flow,
        "decision_interval": decision_interval,
        "clearance": clearance,
        "phases": phases,
        "episode_seconds": episode_seconds,
        "max_red": max_red,
    }
    env_config, controllers = classical.choose_protocol(protocol, controller)
    env_config |= {key: value for key, value in given.items() if value is not None}
    task = classical.as_task(env_config)
    for name in classical.SWEPT if sweep else ():
        controllers |= classical.weighted_controllers(name, classical.swept_groups(task), sweep)

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        tick = partial(
            progress.advance, progress.add_task("Running", total=len(controllers) + generations * population)
        )
        fronts = [classical.evaluate_controllers(task, controllers, episodes, seed, on_progress=tick)]
        if generations:
            from rllib_pareto.traffic.plan_search import search_plans

            fronts.append(search_plans(env_config, population, generations, seed, episodes, tick))
    front = Front.concatenate(fronts)
    _show(front)
    if csv:
        _write(front, csv)


def _require_csv_name(path: Path) -> None:
    plain = Path(path.stem) if path.suffix.lower() in _COMPRESSED else path
    if plain.suffix.lower() not in ("", ".csv", ".txt"):
        raise ValueError(f"--csv writes CSV, which a {plain.suffix} file is not. Call it {plain.stem}.csv.")


def _show(front: "Front") -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    table.add_column("controller", overflow="fold")
    for name in (*_SHOWN, *front.objectives):
        table.add_column(name, justify="right", min_width=len(name), no_wrap=True)
    for label, metrics, point in zip(front.labels, front.metrics, front.points, strict=True):
        shown = [format(metrics[name], form) for name, form in _SHOWN.items()]
        table.add_row(label, *shown, *(f"{value:.1f}" for value in point))
    Console(markup=False, emoji=False, width=1000).print(table)  # wide, so that no figure is cut short
    typer.echo(f"Scored on {front.scored_on}.")


def _write(front: "Front", path: Path) -> None:
    """Metrics keep their names. Objectives become `return_<name>`, since `fuel` is both."""
    import pandas as pd

    from rllib_pareto.pareto.tables import write_csv

    metrics = {name: front.metrics[name] for name in front.metrics.names}
    returns = {f"return_{name}": front.column(name) for name in front.objectives}
    write_csv(pd.DataFrame({"controller": front.labels, **metrics, **returns}), path)
