"""Checkpoints: RLlib's files with the whole state in one, a Policy per module, and the export."""

import hashlib
import pickle
import tempfile
import uuid
from pathlib import Path
from typing import Any

import pyarrow.fs
from ray import cloudpickle
from ray.rllib.utils.checkpoints import Checkpointable

from rllib_pareto.core import export
from rllib_pareto.core.files import staged


def _locate(path: str | Path, filesystem: Any) -> tuple[Any, str]:
    if filesystem is not None:
        return filesystem, str(path)
    if "://" in str(path):
        return pyarrow.fs.FileSystem.from_uri(str(path))
    return pyarrow.fs.LocalFileSystem(), str(Path(path).expanduser().resolve())


def _write_files(algorithm: Any, folder: Path) -> None:
    solution = algorithm.get_policy().solution
    payload = cloudpickle.dumps(
        {"constructor": (type(algorithm), algorithm.config.get_state()), "state": algorithm.get_state()}
    )
    sealed = {
        "format_version": export.FORMAT_VERSION,
        "sha256": hashlib.sha256(payload).hexdigest(),
        "payload": payload,
    }
    Checkpointable.save_to_path(algorithm, folder, state=sealed)
    for module_id in solution.origin.specs:
        algorithm.get_policy(module_id).export_checkpoint(str(folder / "policies" / module_id))
    export.write_files(solution, folder)


def save(algorithm: Any, path: str | Path | None, filesystem: Any) -> str:
    filesystem, location = _locate(path or Path(tempfile.gettempdir()) / uuid.uuid4().hex, filesystem)
    if isinstance(filesystem, pyarrow.fs.LocalFileSystem):
        with staged(Path(location)) as staging:
            _write_files(algorithm, staging)
        export.remove_replaced_arrays(Path(location))
    else:
        with tempfile.TemporaryDirectory() as local:
            _write_files(algorithm, Path(local))
            for folder in (Path(local), *(each for each in Path(local).rglob("*") if each.is_dir())):
                filesystem.create_dir(f"{location}/{folder.relative_to(local).as_posix()}".removesuffix("/."))
            pyarrow.fs.copy_files(local, location, destination_filesystem=filesystem)
    return location


def read(path: str | Path, filesystem: Any, file_name: str) -> dict[str, Any]:
    """The algorithm's class and config under "constructor", and its "state"."""
    filesystem, location = _locate(path, filesystem)
    with filesystem.open_input_stream(f"{location}/{file_name}.pkl") as stream:
        content = stream.read()
    try:
        sealed = pickle.loads(content)
        version = sealed["format_version"]
    except Exception as error:  # damaged pickles raise errors of every kind
        raise ValueError(f"The checkpoint in {location} is damaged: its state cannot be read.") from error
    export.check_version(version, f"The checkpoint in {location}")
    if hashlib.sha256(sealed["payload"]).hexdigest() != sealed["sha256"]:
        raise ValueError(f"The checkpoint in {location} is damaged: its state does not match its checksum.")
    return pickle.loads(sealed["payload"])
