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
from pathlib import Path
from typing import Any

import msgspec
import ray
import typer
from ray import tune

from rllib_pareto.cli import preflight, resuming
from rllib_pareto.cli.experiments import Experiment
from rllib_pareto.cli.progress import ProgressBar
from rllib_pareto.cli.search import count_trials, tune_config
from rllib_pareto.core.storage import Location
from rllib_pareto.rllib.runtime.local import local_ray

RECORD = "experiment.json"
_CHECKPOINTS_KEPT = 4  # Tune's saved state lags, and must still name one that exists


def import_from(*folders: Path) -> None:
    """Lets `module:factory` name a file in those folders, here and in the workers that start later."""
    names = [str(folder.absolute()) for folder in folders]
    sys.path += [name for name in names if name not in sys.path]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, inherited + names)))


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


def recorded(folder: Location) -> Experiment:
    if not (folder / RECORD).exists():
        raise FileNotFoundError(f"There is no run to resume in {folder}.")
    return msgspec.json.decode((folder / RECORD).read(), type=Experiment)


def _tuner(experiment: Experiment, space: dict[str, Any], folder: Location, settings: tune.TuneConfig) -> Any:
    if (folder / RECORD).exists() and resuming.repair(folder):
        return tune.Tuner.restore(
            folder.path,
            experiment.run,
            param_space=space,
            resume_errored=True,
            storage_filesystem=folder.filesystem,
        )
    (folder / RECORD).write(msgspec.json.format(msgspec.json.encode(experiment)))
    run_config = tune.RunConfig(
        name=folder.name,
        storage_path=folder.parent.path,
        storage_filesystem=folder.filesystem,
        stop=experiment.stop,
        verbose=0,
        callbacks=[resuming.Saver(experiment.checkpoint_seconds), ProgressBar(experiment)],
        checkpoint_config=tune.CheckpointConfig(num_to_keep=_CHECKPOINTS_KEPT, checkpoint_at_end=True),
    )
    return tune.Tuner(experiment.run, param_space=space, tune_config=settings, run_config=run_config)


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


def run_sweep(
    experiment: Experiment, folder: Location, address: str | None = None, verbose: bool = False
) -> None:
    """Resumes the run in `folder` if there is one."""
    os.environ.setdefault("TUNE_GLOBAL_CHECKPOINT_S", str(resuming.STATE_SECONDS))
    with quiet(verbose):
        settings = tune_config(experiment)
        space, cpus = preflight.check(experiment)
        with local_ray(address, log_to_driver=verbose):
            can_grow = address or os.environ.get("RAY_ADDRESS")
            if not can_grow and cpus > (available := ray.cluster_resources().get("CPU", 0)):
                raise ValueError(
                    f"A trial needs {cpus:g} CPUs, but there are {available:g}. Lower num_env_runners."
                )
            try:
                results = _tuner(experiment, space, folder, settings).fit()
            except (tune.TuneError, RuntimeError) as error:
                raise ValueError(f"Tune stopped: {error.__cause__ or error}") from error
            _require_success(results, experiment, folder)
