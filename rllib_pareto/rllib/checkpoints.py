"""Checkpoints: RLlib's files with the whole state in one, a Policy per module, and the export."""

import hashlib
import pickle
import tempfile
import uuid
from pathlib import Path
from typing import Any

from ray import cloudpickle
from ray.rllib.utils.checkpoints import Checkpointable

from rllib_pareto.core.files import staged
from rllib_pareto.core.storage import Location
from rllib_pareto.inference import export
from rllib_pareto.rllib import format_1


def _locate(path: str | Path, filesystem: Any) -> Location:
    return Location.of(path) if filesystem is None else Location(filesystem, str(path))


def own_class(algorithm_class: type) -> type:
    """Under Tune it is Ray's subclass, whose pickle would name every method that the class has today."""
    return getattr(algorithm_class, "__ray_actor_class__", algorithm_class)


def _write_files(algorithm: Any, folder: Path) -> None:
    solution = algorithm.get_policy().solution
    payload = cloudpickle.dumps(
        {
            "constructor": (own_class(type(algorithm)), algorithm.config.get_state()),
            "state": algorithm.get_state(),
        }
    )
    sealed = {
        "format_version": export.FORMAT_VERSION,
        "sha256": hashlib.sha256(payload).hexdigest(),
        "payload": payload,
    }
    Checkpointable.save_to_path(algorithm, folder, state=sealed)
    for module_id in solution.run.specs:
        algorithm.get_policy(module_id).export_checkpoint(str(folder / "policies" / module_id))
    export.write_files(solution, folder)


def save(algorithm: Any, path: str | Path | None, filesystem: Any) -> str:
    location = _locate(path or Path(tempfile.gettempdir()) / uuid.uuid4().hex, filesystem)
    if location.is_local:
        export.require_own_manifest(Path(location.path))
        with staged(Path(location.path)) as staging:
            _write_files(algorithm, staging)
        export.remove_replaced_arrays(Path(location.path))
    else:
        with tempfile.TemporaryDirectory() as local:
            _write_files(algorithm, Path(local))
            for file in filter(Path.is_file, Path(local).rglob("*")):
                (location / file.relative_to(local).as_posix()).write(file.read_bytes())
    return location.path


def read(path: str | Path, filesystem: Any, file_name: str) -> dict[str, Any]:
    """The algorithm's class and config under "constructor", and its "state"."""
    location = _locate(path, filesystem)
    content = (location / f"{file_name}.pkl").read()
    try:
        sealed = pickle.loads(content)
        version = sealed["format_version"]
    except Exception as error:  # damaged pickles raise errors of every kind
        raise ValueError(f"The checkpoint in {location} is damaged: its state cannot be read.") from error
    export.check_version(version, f"The checkpoint in {location}")
    if hashlib.sha256(sealed["payload"]).hexdigest() != sealed["sha256"]:
        raise ValueError(f"The checkpoint in {location} is damaged: its state does not match its checksum.")
    saved = pickle.loads(sealed["payload"])
    return saved | {"state": format_1.algorithm_state(saved, location)} if version == 1 else saved
