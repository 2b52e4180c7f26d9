"""`rllib-pareto demo`."""

import contextlib
import io
import multiprocessing
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rllib_pareto.cli import options

if TYPE_CHECKING:
    from rllib_pareto.cli.experiments import Experiment


def _train(experiment: "Experiment", path: Path) -> None:
    from rllib_pareto.cli import run_folder
    from rllib_pareto.cli.sweep import run_sweep
    from rllib_pareto.core.storage import Location

    folder = Location.of(path)
    resume = run_folder.has_run(folder)  # as it was recorded, perhaps by another version
    run_sweep(run_folder.recorded(folder) if resume else experiment, folder, resume)


def _train_silently(experiment: "Experiment", path: Path) -> None:
    sys.stderr = io.StringIO()
    _train(experiment, path)


def _train_side_by_side(runs: list[tuple["Experiment", Path]]) -> None:
    """Most of a first demo is compiling, which takes one core for each run. The first shows its progress."""
    shown, *others = runs
    processes = [
        multiprocessing.get_context("spawn").Process(target=_train_silently, args=run) for run in others
    ]
    with contextlib.ExitStack() as running:
        for process in processes:
            process.start()
            running.callback(process.join)
        _train(*shown)
    for process, run in zip(processes, others, strict=True):
        if process.exitcode:
            _train(*run)  # here its error is shown


def demo(
    out: Annotated[Path, typer.Option(file_okay=False, help="Run it again to resume.")] = Path("demo"),
) -> None:
    """Train ParetoES on a junction and PQL on Deep Sea Treasure, and write a report. It needs no network."""
    from rllib_pareto.cli import run_folder
    from rllib_pareto.cli.demo_runs import EXPERIMENTS
    from rllib_pareto.core.storage import Location
    from rllib_pareto.report.page import require_free, write_report

    folders = [Location.of(out / name) for name in EXPERIMENTS]
    require_free(out / "report.html")
    for folder in folders:
        if not (run_folder.is_unused(folder) or run_folder.has_run(folder)):
            raise FileExistsError(f"{folder} holds something else. Choose another --out.")
    tasks = " and ".join(f"{each.run} on {each.config['env']}" for each in EXPERIMENTS.values())
    typer.echo(f"Training {tasks}. A first run also compiles.", err=True)
    _train_side_by_side([(experiment, out / name) for name, experiment in EXPERIMENTS.items()])
    with options.spinner("Writing the report"):
        report = write_report(folders, out / "report.html", "rllib-pareto demo")
    typer.echo(f"Open {report.absolute().as_uri()}")
