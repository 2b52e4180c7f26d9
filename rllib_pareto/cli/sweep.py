"""Running an experiment through Tune, from the start or from where it stopped."""

import contextlib
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import ray
import typer
from ray import tune

from rllib_pareto.cli import format_1, preflight, resuming, run_folder, saved_trials
from rllib_pareto.cli.experiments import Experiment
from rllib_pareto.cli.progress import ProgressBar
from rllib_pareto.cli.search import count_trials, tune_config
from rllib_pareto.core.storage import Location
from rllib_pareto.rllib.runtime.local import local_ray

_CHECKPOINTS_KEPT = 4  # Tune's saved state lags, and must still name one that exists


@contextlib.contextmanager
def quiet(verbose: bool) -> Iterator[None]:
    """Silences Ray's logging, and afterwards takes Ctrl-C back from Tune, which never returns it."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    logging.disable(logging.NOTSET if verbose else logging.CRITICAL)
    try:
        with (
            contextlib.redirect_stdout(sys.stderr if verbose else io.StringIO()),  # Tune prints a banner
            warnings.catch_warnings(action="default" if verbose else "ignore"),
        ):
            yield
    finally:
        logging.disable(logging.NOTSET)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)


def _tuner(experiment: Experiment, space: dict[str, Any], folder: Location, settings: tune.TuneConfig) -> Any:
    has_state = run_folder.has_run(folder) and resuming.repair(folder)
    run_folder.record(experiment, folder)
    if run_folder.first_format(folder) == 1:
        settings.scheduler = format_1.pinning(settings.scheduler)
    run_config = tune.RunConfig(
        name=folder.name,
        storage_path=folder.parent.path,
        storage_filesystem=folder.filesystem,
        stop=experiment.stop,
        verbose=0,
        callbacks=[
            resuming.Saver(experiment.checkpoint_seconds),
            resuming.CurrentStop(experiment.stop),
            ProgressBar(experiment),
        ],
        checkpoint_config=tune.CheckpointConfig(num_to_keep=_CHECKPOINTS_KEPT, checkpoint_at_end=True),
    )
    # A new Tuner stores its settings in the folder, so a restored one has the present stop and scheduler.
    tuner = tune.Tuner(experiment.run, param_space=space, tune_config=settings, run_config=run_config)
    if not has_state:
        return tuner
    saved_trials.update(resuming.newest_trials_state(folder), experiment.stop)
    return tune.Tuner.restore(
        folder.path,
        experiment.run,
        param_space=space,
        resume_errored=True,
        storage_filesystem=folder.filesystem,
    )


def _fit(experiment: Experiment, space: dict[str, Any], folder: Location, settings: tune.TuneConfig) -> Any:
    try:
        results = _tuner(experiment, space, folder, settings).fit()
    except (tune.TuneError, RuntimeError, OSError) as error:
        raise run_folder.write_failure(folder) or ValueError(
            f"Tune stopped: {error.__cause__ or error}"
        ) from error
    if failure := run_folder.write_failure(folder):
        raise failure
    return results


def _require_success(results: Any, experiment: Experiment, folder: Location) -> None:
    if failed := [result for result in results if result.error]:
        cause = str(failed[0].error).strip().splitlines()[-1]
        raise ValueError(
            f"{len(failed)} of {len(results)} trials failed: {cause} "
            f"(traceback in {failed[0].path}/error.txt). --resume tries them again."
        )
    if sum(bool(result.metrics and result.metrics.get("done")) for result in results) < count_trials(
        experiment
    ):
        typer.echo(f"Stopped early, with the run saved in {folder}. Continue with --resume.", err=True)
        raise typer.Abort


def _admit(experiment: Experiment, folder: Location, resume: bool) -> Experiment:
    if resume:
        return run_folder.continuation(experiment, folder)
    run_folder.require_unused(folder)
    return experiment


def run_sweep(
    experiment: Experiment, folder: Location, resume: bool, address: str | None = None, verbose: bool = False
) -> None:
    os.environ.setdefault("TUNE_GLOBAL_CHECKPOINT_S", str(resuming.STATE_SECONDS))
    experiment = _admit(experiment, folder, resume)
    with quiet(verbose):
        settings = tune_config(experiment)
        space, cpus = preflight.check(experiment)
        # The lock makes the folder, so it comes after the checks; another command may have come meanwhile.
        with run_folder.locked(folder):
            _admit(experiment, folder, resume)
            with local_ray(address, log_to_driver=verbose):
                can_grow = address or os.environ.get("RAY_ADDRESS")
                if not can_grow and cpus > (available := ray.cluster_resources().get("CPU", 0)):
                    raise ValueError(
                        f"A trial needs {cpus:g} CPUs, but there are {available:g}. Lower num_env_runners."
                    )
                _require_success(_fit(experiment, space, folder, settings), experiment, folder)
