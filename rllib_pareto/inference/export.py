"""The pickle-free export of a solution: `policy.json` and the arrays file that it names."""

import hashlib
import io
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.files import staged
from rllib_pareto.core.joint_policy import Snapshot
from rllib_pareto.core.model import ModelSpec
from rllib_pareto.core.preferences import Preference, preference_from_data, preference_to_data
from rllib_pareto.core.spaces import space_from_data, space_to_data
from rllib_pareto.evaluation.solution import RunMetadata, Solution
from rllib_pareto.inference import format_1
from rllib_pareto.inference.plain_data import from_json, to_json

FORMAT_VERSION = 2
MANIFEST = "policy.json"
_TRAINING_STATE = ("algorithm_state.pkl", "rllib_checkpoint.json")
_ARRAYS_FILE = re.compile(r"weights-[0-9a-f]{16}\.npz")


class Choice(NamedTuple):
    """A chosen trade-off: a row of the front, or a blend near it."""

    row: int
    preference: Preference
    point: np.ndarray


def check_version(version: Any, what: str) -> None:
    if not isinstance(version, int | float):
        raise ValueError(f"{what} is damaged: its format version is {version!r}, not a number.")
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{what} has format version {version}, but this rllib_pareto reads up to {FORMAT_VERSION}. "
            "Upgrade rllib_pareto."
        )


def run_to_data(run: RunMetadata) -> dict[str, Any]:
    modules = {
        module_id: {
            "model": spec.name,
            "observation_space": space_to_data(spec.observation_space),
            "action_space": space_to_data(spec.action_space),
            "env": msgspec.to_builtins(spec.env),
            "settings": spec.settings,
            "seed": spec.seed,
            "agent_count": spec.agent_count,
        }
        for module_id, spec in run.specs.items()
    }
    return {
        "algorithm": run.algorithm,
        "built_in": run.built_in,
        "policy_class": run.policy_class,
        "env": msgspec.to_builtins(run.env),
        "env_config": run.env_config,
        "agents": list(map(list, run.module_of.items())),
        "modules": modules,
    }


def run_from_data(data: dict[str, Any]) -> RunMetadata:
    """Its models are names, so nothing is imported."""
    specs = {
        module_id: ModelSpec(
            module["model"],
            space_from_data(module["observation_space"]),
            space_from_data(module["action_space"]),
            msgspec.convert(module["env"], EnvInfo),
            module["settings"],
            module["seed"],
            module["agent_count"],
        )
        for module_id, module in data["modules"].items()
    }
    env, module_of = msgspec.convert(data["env"], EnvInfo), dict(data["agents"])
    return RunMetadata(
        data["algorithm"], env, data["env_config"], specs, module_of, data["built_in"], data["policy_class"]
    )


def write_files(solution: Solution, folder: Path, choice: Choice | None = None) -> None:
    state, buffer = solution.get_state(), io.BytesIO()
    arrays: dict[str, Any] = {
        f"{number}/{place}/{name}": array
        for number, snapshot in enumerate(state.pop("snapshots"))
        for place, module_id in enumerate(solution.run.specs)
        for name, array in snapshot[module_id].items()
    }
    np.savez(buffer, **arrays)
    manifest = {
        "format_version": FORMAT_VERSION,
        **run_to_data(solution.run),
        "solution": state,
        "chosen": choice
        and {
            "row": choice.row,
            "preference": preference_to_data(choice.preference),
            "point": choice.point.tolist(),
        },
        "arrays_sha256": hashlib.sha256(buffer.getvalue()).hexdigest(),
    }
    (folder / _arrays_file(manifest)).write_bytes(buffer.getvalue())
    (folder / MANIFEST).write_text(json.dumps(to_json(manifest), indent=1, allow_nan=False), encoding="utf-8")


def _arrays_file(manifest: dict[str, Any]) -> str:
    name = f"weights-{manifest['arrays_sha256'][:16]}.npz"
    if not _ARRAYS_FILE.fullmatch(name):
        raise ValueError("its checksum is not one")
    return name


def is_part(file_name: str) -> bool:
    """Whether a checkpoint's file of this name belongs to the export."""
    return file_name == MANIFEST or bool(_ARRAYS_FILE.fullmatch(file_name))


def require_own_manifest(folder: Path) -> None:
    """A save may replace an earlier export, and no other file of that name."""
    if not (path := folder / MANIFEST).exists():
        return
    try:
        _arrays_file(json.loads(path.read_bytes()))
    except (ValueError, LookupError, TypeError):
        raise FileExistsError(f"{path} exists and is not an export. Choose another folder.") from None


def remove_replaced_arrays(folder: Path) -> None:
    current = _arrays_file(json.loads((folder / MANIFEST).read_bytes()))
    for path in folder.iterdir():
        if _ARRAYS_FILE.fullmatch(path.name) and path.name != current:
            path.unlink()


def write(solution: Solution, folder: Path, choice: Choice | None = None) -> Path:
    folder = folder.expanduser()
    require_own_manifest(folder)
    if any((folder / name).exists() for name in _TRAINING_STATE):
        raise FileExistsError(f"{folder} holds a checkpoint, which this would break. Choose another folder.")
    with staged(folder) as staging:
        write_files(solution, staging, choice)
    remove_replaced_arrays(folder)
    return folder


def read(folder: Path) -> tuple[Solution, Choice | None]:
    """The solution, and the choice that `Agent.save` stored with it. Nothing that it names is imported."""
    path = folder / MANIFEST
    if not path.is_file():
        raise FileNotFoundError(f"{folder} has no {MANIFEST}: give a checkpoint's folder or a saved agent's.")
    damaged = f"The export in {folder} is damaged"
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{damaged}: {MANIFEST} cannot be read ({error}).") from error
    check_version(version, str(path))
    try:
        manifest = from_json(manifest) if version > 1 else manifest
        manifest["solution"]["snapshots"] = _read_snapshots(manifest, folder)
        return _from_manifest(format_1.manifest(manifest) if version == 1 else manifest)
    # Gymnasium's spaces check their arguments with assertions.
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError, FileNotFoundError) as error:
        raise ValueError(f"{damaged}: {error}") from error


def _read_snapshots(manifest: dict[str, Any], folder: Path) -> list[Snapshot]:
    content = (folder / _arrays_file(manifest)).read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest["arrays_sha256"]:
        raise ValueError(f"the arrays do not match the checksum in {MANIFEST}.")
    module_ids = list(manifest["modules"])
    snapshots: list[Snapshot] = [
        {name: {} for name in module_ids} for _ in set(manifest["solution"]["snapshot_of"])
    ]
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        for key, array in arrays.items():
            number, place, name = key.split("/", 2)
            snapshots[int(number)][module_ids[int(place)]][name] = array
    return snapshots


def _from_manifest(manifest: dict[str, Any]) -> tuple[Solution, Choice | None]:
    solution, chosen = Solution.from_state(run_from_data(manifest), manifest["solution"]), manifest["chosen"]
    if not len(solution.front) == len(solution.preferences) == len(solution.snapshot_of):
        raise ValueError("the points and their preferences differ in number.")
    choice = chosen and Choice(
        chosen["row"], preference_from_data(chosen["preference"]), np.array(chosen["point"])
    )
    return solution, choice
