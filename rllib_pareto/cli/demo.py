"""`rllib-pareto demo`."""

from pathlib import Path
from typing import Annotated

import typer

from rllib_pareto.cli import options


def demo(
    out: Annotated[Path, typer.Option(file_okay=False, help="Run it again to resume.")] = Path("demo"),
) -> None:
    """Train ParetoES on a junction and PQL on Deep Sea Treasure, and write a report. It needs no network."""
    from rllib_pareto.cli import run_folder
    from rllib_pareto.cli.demo_runs import EXPERIMENTS
    from rllib_pareto.cli.sweep import run_sweep
    from rllib_pareto.core.storage import Location
    from rllib_pareto.report.page import require_free, write_report

    folders = {name: Location.of(out) / name for name in EXPERIMENTS}
    require_free(out / "report.html")
    for folder in folders.values():
        if not (run_folder.is_unused(folder) or run_folder.has_run(folder)):
            raise FileExistsError(f"{folder} holds something else. Choose another --out.")
    for name, experiment in EXPERIMENTS.items():
        typer.echo(
            f"Training {experiment.run} on {experiment.config['env']}. A first run also compiles.", err=True
        )
        resume = run_folder.has_run(folders[name])  # as it was recorded, perhaps by another version
        run_sweep(run_folder.recorded(folders[name]) if resume else experiment, folders[name], resume)
    with options.spinner("Writing the report"):
        report = write_report(list(folders.values()), out / "report.html", "rllib-pareto demo")
    typer.echo(f"Open {report.absolute().as_uri()}")
