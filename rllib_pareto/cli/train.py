"""`rllib-pareto train`."""

import shlex
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from rllib_pareto.cli.imports import algorithm_name, import_from

_SUMMARY = ["group", "runs", "env_steps", "hypervolume", "cardinality"]


def train(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An experiment in YAML.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Such as seed=3, env_config.clearance=5 or num_samples=8.")
    ] = None,
    out: Annotated[str | None, typer.Option(help="A folder or URI. Default: runs/<the file's name>.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, to the same or a later stop.")
    ] = False,
    address: Annotated[str | None, typer.Option(help="Join this Ray cluster.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the experiment, and print it.")] = False,
    rules: Annotated[
        bool, typer.Option(help="On traffic, end by setting the run beside the best tuned rule.")
    ] = True,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Ray's and the trials' logs.")] = False,
) -> None:
    """Run an experiment file through Ray Tune."""
    from rllib_pareto.cli import options, preflight, sweep
    from rllib_pareto.cli.experiments import read_experiment
    from rllib_pareto.cli.search import count_trials, tune_config
    from rllib_pareto.core.storage import Location, without_secrets
    from rllib_pareto.report import verdict
    from rllib_pareto.report.comparison import compare_trials
    from rllib_pareto.report.reading import read_trials
    from rllib_pareto.report.trials import by_task

    experiment = read_experiment(file, overrides or ())
    import_from(file.parent, Path.cwd())
    experiment.run = algorithm_name(experiment.run)
    if check:
        with sweep.quiet(verbose):
            tune_config(experiment)
            preflight.check(experiment)
        typer.echo(msgspec.json.format(msgspec.json.encode(experiment, order="sorted")))
        typer.echo(f"The experiment is valid. Trials: {count_trials(experiment)}.", err=True)
        return
    out = out or f"runs/{file.stem}"
    folder = Location.of(out)
    sweep.run_sweep(experiment, folder, resume, address, verbose)
    for trials in by_task(read_trials(folder)):
        comparison = compare_trials(trials)
        columns = [*_SUMMARY, f"best_{trials[0].headline_metric}"]
        typer.echo(comparison.summary().filter(columns).to_string(index=False))
        typer.echo(comparison.caption)
        sentences = []
        if rules and trials[0].is_traffic:
            with options.spinner("Tuning the classical rules"):
                sentences = verdict.beside_best_rule(trials)
        for sentence in [*sentences, *verdict.stalling(trials)]:
            typer.echo(sentence)
    shown = shlex.quote(without_secrets(out))
    typer.echo(f"Next: rllib-pareto front {shown}, or rllib-pareto report {shown}")
