"""`rllib-pareto scenario`. The simulator is imported on use, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from rllib_pareto.cli.counts import from_counts

app = typer.Typer(help="List, download, generate, convert and check traffic scenarios.", no_args_is_help=True)

SCENARIO_HELP = "A data set's name, a folder with a network and its traffic, a CityFlow config or a .sumocfg."


@app.command("list")
def list_scenarios() -> None:
    """Show the named scenarios, and whether each is on this machine."""
    from rich.console import Console
    from rich.table import Column, Table

    from rllib_pareto.traffic.scenario import datasets

    local, table = (
        datasets.local_folders(),
        Table("name", "description", Column("where", overflow="fold"), box=None),
    )
    for name in datasets.DATASETS | local:
        description = datasets.DATASETS[name].description if name in datasets.DATASETS else ""
        cached = datasets.cache_folder(name) if datasets.is_downloaded(name) else "not downloaded"
        table.add_row(name, description, str(local.get(name, cached)))
    Console(markup=False, emoji=False).print(table)


@app.command()
def fetch(
    names: Annotated[list[str], typer.Argument(help="Data sets, as `scenario list` shows them.")],
) -> None:
    """Download data sets, check their hashes and show their terms and whom to cite."""
    from rllib_pareto.traffic.scenario import datasets

    for name in names:
        was_here = name in datasets.local_folders() or datasets.is_downloaded(name)
        typer.echo(f"{name}: {datasets.fetch(name)}")
        if was_here and name in datasets.DATASETS:  # a download announces that itself
            typer.echo(datasets.DATASETS[name].notice)


@app.command()
def generate(
    folder: Annotated[Path, typer.Argument(help="Where to write roadnet.json, flow.json and config.json.")],
    rows: int | None = None,
    columns: int | None = None,
    seed: int | None = None,
    spacing: Annotated[float | None, typer.Option(help="Metres between intersections.")] = None,
    lanes: Annotated[int | None, typer.Option(help="Lanes for each movement.")] = None,
    speed_limit: Annotated[float | None, typer.Option(help="Metres a second.")] = None,
    seconds: Annotated[int | None, typer.Option(help="How long vehicles keep arriving.")] = None,
    vehicles_per_hour: Annotated[float | None, typer.Option(help="On each entry road, on average.")] = None,
    imbalance: Annotated[float | None, typer.Option(help="0 to 1: how much busier east-west is.")] = None,
    peak: Annotated[
        float | None, typer.Option(help="0 to 1: how much busier the middle of the run is.")
    ] = None,
    left_share: Annotated[float | None, typer.Option(help="Share of vehicles that turn left.")] = None,
    right_share: Annotated[float | None, typer.Option(help="Share of vehicles that turn right.")] = None,
    bus_headway: Annotated[
        int | None,
        typer.Option(help="Add a bus line along the middle row, with so many seconds between buses."),
    ] = None,
) -> None:
    """Write a seeded grid scenario. Without options it is the env's default one."""
    options = {name: value for name, value in locals().items() if name != "folder" and value is not None}

    from rllib_pareto.traffic.files.options import read_options
    from rllib_pareto.traffic.scenario.generator import Grid, write_scenario

    typer.echo(f"Wrote {write_scenario(read_options(options, Grid, 'scenario'), folder)}")


app.command("from-counts")(from_counts)


@app.command()
def check(
    scenario: Annotated[str, typer.Argument(help=SCENARIO_HELP)],
    seconds: Annotated[
        float | None, typer.Option(min=1, max=1e8, help="The episode length. Default: a .sumocfg's, or 3600.")
    ] = None,
) -> None:
    """Read a scenario in full, and say what is in it or what is wrong with it."""
    from rllib_pareto.traffic.task.checking import check_scenario

    summary = check_scenario(scenario, seconds)
    for name, value in summary.facts.items():
        typer.echo(f"{name}: {value}")
    for warning in summary.warnings:
        typer.echo(f"warning: {warning}")
