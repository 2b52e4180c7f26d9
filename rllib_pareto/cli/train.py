"""`rllib-pareto train`."""

import shlex
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from ray.tune.utils import flatten_dict

from rllib_pareto.cli import preflight, sweep
from rllib_pareto.cli.experiments import Experiment, read_experiment
from rllib_pareto.cli.search import count_trials, tune_config
from rllib_pareto.core.storage import Location
from rllib_pareto.report.comparison import compare_trials
from rllib_pareto.report.trials import by_task, read_trials

_SUMMARY = ["group", "runs", "env_steps", "hypervolume", "cardinality", "best_travel_time"]


def _require_same(experiment: Experiment, folder: Location) -> None:
    """Tune resumes with the old settings whatever it is given, so a change must not pass in silence."""
    now, before = (
        flatten_dict(msgspec.json.decode(msgspec.json.encode(each)))
        for each in (experiment, sweep.recorded(folder))
    )
    for key in now | before:
        if now.get(key) != before.get(key):
            raise ValueError(
                f"The run in {folder} has {key}={before.get(key)!r}, not {now.get(key)!r}. "
                "Resume with the same file and overrides, or start anew with another --out."
            )


def train(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An experiment in YAML.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Such as seed=3, env_config.clearance=5 or num_samples=8.")
    ] = None,
    out: Annotated[str | None, typer.Option(help="A folder or URI. Default: runs/<the file's name>.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    address: Annotated[str | None, typer.Option(help="Join this Ray cluster.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the experiment, and print it.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Ray's and the trials' logs.")] = False,
) -> None:
    """Run an experiment file through Ray Tune."""
    experiment = read_experiment(file, overrides or ())
    sweep.import_from(file.parent, Path.cwd())
    if check:
        with sweep.quiet(verbose):
            tune_config(experiment)
            preflight.check(experiment)
        typer.echo(msgspec.json.format(msgspec.json.encode(experiment, order="sorted")))
        typer.echo(f"The experiment is valid. Trials: {count_trials(experiment)}.", err=True)
        return
    out = out or f"runs/{file.stem}"
    folder = Location.of(out)
    if resume:
        _require_same(experiment, folder)
    elif folder.children() or (folder.exists() and not folder.is_folder()):
        raise FileExistsError(
            f"{folder} is in use. Continue that run with --resume, or choose another --out."
        )
    sweep.run_sweep(experiment, folder, address, verbose)
    for trials in by_task(read_trials(folder)):
        comparison = compare_trials(trials)
        typer.echo(comparison.summary().filter(_SUMMARY).to_string(index=False))
        typer.echo(comparison.caption)
    typer.echo(f"Next: rllib-pareto front {shlex.quote(out)}, or rllib-pareto report {shlex.quote(out)}")
