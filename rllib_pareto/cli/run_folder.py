"""The folder of a run: its record of the experiment, its lock, and whether it can be written."""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec

from rllib_pareto.cli import format_1
from rllib_pareto.cli.experiments import DEFAULT_METRIC, Experiment
from rllib_pareto.core.nested import flatten
from rllib_pareto.core.storage import Location
from rllib_pareto.inference.export import FORMAT_VERSION

_RECORD, _LOCK, _PROBE = "experiment.json", ".lock", ".probe"
_FORMER_DEFAULT_METRIC = "pareto/hypervolume"
_PROBE_BYTES = 1_000_000


def has_run(folder: Location) -> bool:
    return (folder / _RECORD).exists()


def first_format(folder: Location) -> int:
    """The format in which the folder's run began, or will begin."""
    if not has_run(folder):
        return FORMAT_VERSION
    return msgspec.json.decode((folder / _RECORD).read()).get("format_version", 1)


def record(experiment: Experiment, folder: Location) -> None:
    fields = msgspec.structs.asdict(experiment) | {"format_version": first_format(folder)}
    (folder / _RECORD).write(msgspec.json.format(msgspec.json.encode(fields)))


def recorded(folder: Location) -> Experiment:
    if not has_run(folder):
        raise FileNotFoundError(f"There is no run to resume in {folder}.")
    return msgspec.json.decode((folder / _RECORD).read(), type=Experiment)


def is_unused(folder: Location) -> bool:
    return (
        all(child.name == _LOCK for child in folder.children()) if folder.is_folder() else not folder.exists()
    )


def require_unused(folder: Location) -> None:
    if not is_unused(folder):
        raise FileExistsError(
            f"{folder} is in use. Continue that run with --resume, or choose another --out."
        )


def continuation(experiment: Experiment, folder: Location) -> Experiment:
    """The experiment with which the run in `folder` goes on. Only its stop may differ, by being later."""
    earlier = recorded(folder)
    if first_format(folder) == 1:
        experiment, earlier = format_1.pinned(experiment), format_1.pinned(earlier)
    if (earlier.metric, experiment.metric) == (_FORMER_DEFAULT_METRIC, DEFAULT_METRIC):
        experiment = msgspec.structs.replace(experiment, metric=earlier.metric)
    now, before = (flatten(msgspec.json.decode(msgspec.json.encode(each))) for each in (experiment, earlier))
    for key in now | before:
        is_later_stop = key.startswith("stop/") and key in before and now.get(key, float("inf")) > before[key]
        if now.get(key) != before.get(key) and not is_later_stop:
            raise ValueError(
                f"The run in {folder} has {key}={before.get(key)!r}, not {now.get(key)!r}. Resume with the "
                "same file and overrides, of which only stop may grow, or start anew with another --out."
            )
    return experiment


@contextlib.contextmanager
def locked(folder: Location) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process, however that ends."""
    if folder.is_local:
        path = Path(folder.path, _LOCK)
    else:  # object stores have no locks, so only this machine's commands can be kept apart
        path = Path(
            tempfile.gettempdir(), f"rllib-pareto-{hashlib.sha256(str(folder).encode()).hexdigest()}.lock"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path).acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(
            f"Another command is training in {folder}. Wait for it, stop it, or choose another --out."
        ) from None
    with lock:
        yield


def write_failure(folder: Location) -> OSError | None:
    """Tune only logs that it could not save, and then even a trial's error file is lost."""
    probe = folder / _PROBE
    try:
        with probe.filesystem.open_output_stream(probe.path) as stream:
            stream.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return OSError(
            f"Cannot write to {folder}, so the run is not fully saved: {error}. "
            "Make room there, and continue with --resume."
        )
    finally:
        with contextlib.suppress(OSError):
            probe.filesystem.delete_file(probe.path)
    return None
