"""The pickle-free export of a solution: `policy.json` and the arrays file that it names."""

import hashlib
import io
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.files import staged
from rllib_pareto.core.spaces import space_from_data, space_to_data
from rllib_pareto.evaluation.solution import Origin, Solution

FORMAT_VERSION = 1
MANIFEST = "policy.json"
UNSAVED = "<not saved>"  # stands for a value of env_config that is not data, such as a function
_ARRAYS_FILE = re.compile(r"weights-[0-9a-f]{16}\.npz")


def check_version(version: Any, what: str) -> None:
    if version != FORMAT_VERSION:
        raise ValueError(
            f"{what} has format version {version}, but this rllib_pareto reads up to {FORMAT_VERSION}. "
            "Upgrade rllib_pareto."
        )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def as_data(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else UNSAVED


def write_files(solution: Solution, folder: Path, chosen: dict[str, Any] | None = None) -> None:
    origin, state = solution.origin, solution.get_state()
    buffer = io.BytesIO()
    arrays: dict[str, Any] = {
        f"{number}/{place}/{name}": array
        for number, weights in enumerate(state.pop("snapshots"))
        for place, module_id in enumerate(origin.specs)
        for name, array in weights[module_id].items()
    }
    np.savez(buffer, **arrays)
    modules = {
        module_id: {
            "kind": spec.module_class.kind,
            "observation_space": space_to_data(spec.observation_space),
            "action_space": space_to_data(spec.action_space),
            "settings": spec.model_config,
        }
        for module_id, spec in origin.specs.items()
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "algorithm": origin.algorithm,
        "env": origin.problem.env,
        "env_config": origin.env_config,
        "problem": msgspec.to_builtins(origin.problem),
        "agents": list(origin.module_of.items()),
        "modules": modules,
        "solution": state,
        "chosen": chosen,
        "arrays_sha256": _digest(buffer.getvalue()),
    }
    manifest = json.loads(json.dumps(manifest, default=as_data))
    (folder / _arrays_file(manifest)).write_bytes(buffer.getvalue())
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _arrays_file(manifest: dict[str, Any]) -> str:
    name = f"weights-{manifest['arrays_sha256'][:16]}.npz"
    if not _ARRAYS_FILE.fullmatch(name):
        raise ValueError("its checksum is not one")
    return name


def remove_replaced_arrays(folder: Path) -> None:
    current = _arrays_file(json.loads((folder / MANIFEST).read_bytes()))
    for path in folder.iterdir():
        if _ARRAYS_FILE.fullmatch(path.name) and path.name != current:
            path.unlink()


def write(solution: Solution, folder: Path, chosen: dict[str, Any] | None = None) -> Path:
    folder = folder.expanduser()
    with staged(folder) as staging:
        write_files(solution, staging, chosen)
    remove_replaced_arrays(folder)
    return folder


def read(
    folder: Path, module_class: Callable[[str], type], allow_imports: bool
) -> tuple[Solution, dict[str, Any] | None]:
    """The solution, and the choice that `Agent.save` stored with it."""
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
        solution = _solution(manifest, folder, module_class)
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError) as error:
        raise ValueError(f"{damaged}: {error}") from error
    for spec in solution.origin.specs.values():
        if (encoder := spec.model_config.get("encoder")) and not allow_imports:
            raise ValueError(
                f"This policy's encoder is {encoder!r}, and importing it runs code. "
                "If you trust the file, pass allow_imports=True (--allow-imports)."
            )
    return solution, manifest.get("chosen")


def _solution(manifest: Mapping[str, Any], folder: Path, module_class: Callable[[str], type]) -> Solution:
    content = (folder / _arrays_file(dict(manifest))).read_bytes()
    if _digest(content) != manifest["arrays_sha256"]:
        raise ValueError(f"the arrays do not match the checksum in {MANIFEST}.")
    specs = {
        module_id: RLModuleSpec(
            module_class(module["kind"]),
            space_from_data(module["observation_space"]),
            space_from_data(module["action_space"]),
            model_config=module["settings"],
        )
        for module_id, module in manifest["modules"].items()
    }
    module_ids, state = list(specs), manifest["solution"]
    snapshots: list[dict] = [{name: {} for name in specs} for _ in range(len(set(state["snapshot_of"])))]
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        for key, array in arrays.items():
            number, place, name = key.split("/", 2)
            snapshots[int(number)][module_ids[int(place)]][name] = array
    module_of = {
        tuple(agent) if isinstance(agent, list) else agent: name for agent, name in manifest["agents"]
    }
    problem = msgspec.convert(manifest["problem"], Problem)
    origin = Origin(manifest["algorithm"], problem, manifest["env_config"], specs, module_of)
    solution = Solution.from_state(origin, state | {"snapshots": snapshots})
    if not len(solution.front) == len(solution.plans) == len(solution.snapshot_of):
        raise ValueError("the points and their plans differ in number.")
    return solution
