"""`rllib-pareto demo`."""

from pathlib import Path
from typing import Annotated

import typer

from rllib_pareto.cli import options
from rllib_pareto.cli.experiments import STEPS, Experiment
from rllib_pareto.cli.sweep import RECORD, run_sweep
from rllib_pareto.core.storage import Location

_HALF_HOUR = 1800
EXPERIMENTS = {
    "intersection": Experiment(
        "PDQN",
        {STEPS: 12_000},
        {
            "env": "CityFlowSingle",
            "env_config": {
                "scenario": {"rows": 1, "columns": 1, "vehicles_per_hour": 650, "seconds": _HALF_HOUR},
                "episode_seconds": _HALF_HOUR,
                "objectives": ["waiting", "stops"],
                "flows": [{"seed": seed} for seed in range(1, 9)],
                "evaluation_flows": [{"seed": 0}],
            },
            "ref_point": [-8000, -100],
            "seed": 0,
        },
    ),
    "treasure": Experiment(
        "PQL",
        {STEPS: 2_000},
        {
            "env": "deep-sea-treasure-concave-v0",
            "min_sample_timesteps_per_iteration": 100,
            "front_interval": 100,
            "seed": 0,
        },
    ),
}


def demo(
    out: Annotated[Path, typer.Option(file_okay=False, help="Run it again to resume.")] = Path("demo"),
) -> None:
    """Train PDQN on an intersection and PQL on Deep Sea Treasure, and write a report. It needs no network."""
    from rllib_pareto.report.page import require_free, write_report  # slow to import

    folders = {name: Location.of(out) / name for name in EXPERIMENTS}
    require_free(out / "report.html")
    for folder in folders.values():
        if folder.children() and not (folder / RECORD).exists():
            raise FileExistsError(f"{folder} holds something else. Choose another --out.")
    for name, experiment in EXPERIMENTS.items():
        typer.echo(
            f"Training {experiment.run} on {experiment.config['env']}. A first run also compiles.", err=True
        )
        run_sweep(experiment, folders[name])
    with options.spinner("Writing the report"):
        report = write_report(list(folders.values()), out / "report.html", "rllib-pareto demo")
    typer.echo(f"Open {report.absolute().as_uri()}")
