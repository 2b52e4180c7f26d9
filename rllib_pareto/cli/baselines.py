"""`rllib-pareto baselines`. The simulator is imported on use, so that `--help` is quick."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rllib_pareto.cli.options import Force, require_new
from rllib_pareto.cli.scenario import SCENARIO_HELP

if TYPE_CHECKING:
    from rllib_pareto.pareto import Front
    from rllib_pareto.traffic.controllers import Controller

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")  # pandas compresses by the suffix
_DIGITS = {
    "travel_time": ".2f",
    "mean_delay": ".2f",
    "stops_per_trip": ".3f",
    "longest_red": ".0f",
    "longest_wait": ".0f",
    "finished": ".0f",
    "waiting_to_enter": ".0f",
    "gridlocked": ".0%",
    "speed_score": ".4f",
    "lane_exits": ".0f",
}
_SHOWN = ("longest_red", "longest_wait", "finished", "waiting_to_enter", "gridlocked")
# What each protocol's papers report.
_PUBLISHED = {
    "thesis": ("speed_score", "lane_exits"),
    "colight": ("colight_travel_time",),
    "coordlight": ("colight_travel_time",),
}


def baselines(
    scenario: Annotated[str | None, typer.Option(help=f"{SCENARIO_HELP} Default: a generated grid.")] = None,
    protocol: Annotated[
        str,
        typer.Option(help="field, colight, coordlight, resco, or thesis for Table 3.3 of da Silva (2023)."),
    ] = "field",
    controller: Annotated[list[str] | None, typer.Option(help="Run only this one. Repeatable.")] = None,
    tune: Annotated[bool, typer.Option(help="Choose each rule's settings on the validation traffic.")] = True,
    engine: Annotated[str | None, typer.Option(help="builtin, cityflow or sumo.")] = None,
    objective: Annotated[list[str] | None, typer.Option(help="An objective to score. Repeatable.")] = None,
    flow: Annotated[list[str] | None, typer.Option(help="A flow file to run instead. Repeatable.")] = None,
    decision_interval: Annotated[float | None, typer.Option(help="Seconds between decisions.")] = None,
    clearance: Annotated[float | None, typer.Option(help="Seconds of clearance on a change.")] = None,
    phases: Annotated[int | None, typer.Option(help="Use only the first so many greens.")] = None,
    episode_seconds: float | None = None,
    min_green: Annotated[float | None, typer.Option(help="The fewest seconds that a green shows.")] = None,
    max_green: Annotated[float | None, typer.Option(help="The most, while another movement waits.")] = None,
    max_red: Annotated[
        float | None, typer.Option(help="The most seconds that a queue waits at red; inf for no limit.")
    ] = None,
    phase_order: Annotated[str | None, typer.Option(help="free or ring.")] = None,
    detector_range: Annotated[float | None, typer.Option(help="Metres that the detectors see.")] = None,
    detector_noise: Annotated[float | None, typer.Option(help="The relative error of a count.")] = None,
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
    from rllib_pareto.traffic.controllers import CONTROLLERS, THESIS_CONTROLLERS, make_controller

    given = {
        "protocol": "field" if protocol == "default" else protocol,
        "scenario": scenario,
        "engine": engine,
        "objectives": objective,
        "flows": flow,
        "decision_interval": decision_interval,
        "clearance": clearance,
        "phases": phases,
        "episode_seconds": episode_seconds,
        "min_green": min_green,
        "max_green": max_green,
        "max_red": max_red,
        "phase_order": phase_order,
        "detector_range": detector_range,
        "detector_noise": detector_noise,
    }
    env_config: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if max_red == math.inf:
        env_config["max_red"] = None
    task = classical.as_task(env_config)
    rules = {name: make_controller(name) for name in controller or CONTROLLERS}
    published = {
        name: rule for name, rule in THESIS_CONTROLLERS.items() if name in rules and protocol == "thesis"
    }
    swept: dict[str, Controller] = {}
    for name in classical.SWEPT if sweep else ():
        swept |= classical.weighted_controllers(name, classical.swept_groups(task), sweep)

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        total = len(rules) + tune * (len(rules) + len(published)) + len(swept) + generations * population
        tick = partial(progress.advance, progress.add_task("Running", total=total))
        if tune:
            tuned = classical.tune_controllers(task, rules, tick)
            rules = published | {
                f"{name} tuned" if name in published else name: tuned[name] for name in tuned
            }
        else:
            rules |= published
        fronts = [classical.evaluate_controllers(task, rules | swept, episodes, seed, on_progress=tick)]
        if generations:
            from rllib_pareto.traffic.plan_search import search_plans

            fronts.append(search_plans(env_config, population, generations, seed, episodes, tick))
    front = Front.concatenate(fronts)
    settings = [classical.describe_settings(rules[label]) if label in rules else "" for label in front.labels]
    plain = [each.metric for each in front.units.values()]
    shown = ["travel_time", *_PUBLISHED.get(protocol, ()), *plain, *_SHOWN]
    _show(front, list(dict.fromkeys(shown)), settings)
    if tune:
        is_same = not task.is_random and task.stream_data("validation") == task.stream_data("evaluation")
        typer.echo(
            f"The settings were tuned for travel time on {'the same' if is_same else 'other'} episodes."
        )
    if csv:
        _write(front, settings, csv)


def _require_csv_name(path: Path) -> None:
    plain = Path(path.stem) if path.suffix.lower() in _COMPRESSED else path
    if plain.suffix.lower() not in ("", ".csv", ".txt"):
        raise ValueError(f"--csv writes CSV, which a {plain.suffix} file is not. Call it {plain.stem}.csv.")


def _show(front: "Front", shown: list[str], settings: list[str]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    table.add_column("controller", overflow="fold")
    for name in shown:
        table.add_column(name, justify="right", min_width=len(name), no_wrap=True)
    table.add_column("settings")
    for label, metrics, changed in zip(front.labels, front.metrics, settings, strict=True):
        table.add_row(label, *(format(metrics[name], _DIGITS.get(name, ".2f")) for name in shown), changed)
    Console(markup=False, emoji=False, width=1000).print(table)  # wide, so that no figure is cut short
    typer.echo(f"Scored on {front.scored_on}.")


def _write(front: "Front", settings: list[str], path: Path) -> None:
    """Metrics keep their names. Objectives become `return_<name>`, since `fuel` is both."""
    import pandas as pd

    from rllib_pareto.pareto.tables import write_csv

    metrics = {name: front.metrics[name] for name in front.metrics.names}
    returns = {f"return_{name}": front.column(name) for name in front.objectives}
    write_csv(pd.DataFrame({"controller": front.labels, **metrics, **returns, "settings": settings}), path)
