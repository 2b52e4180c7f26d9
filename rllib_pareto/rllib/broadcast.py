"""Getting a traffic scenario's files to every process, with no shared disk."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ray

from rllib_pareto.envs.catalogue import TRAFFIC_ENVS
from rllib_pareto.rllib.runtime import private as compat
from rllib_pareto.traffic import scenario

_FILE_KEYS = ("scenario", "flows", "evaluation_flows")


def base_folder() -> Path:
    """Where the user's relative paths start. Tune moves each trial to a folder of its own."""
    return Path(os.environ.get("TUNE_ORIG_WORKING_DIR") or Path.cwd())


def _is_traffic(env: Any) -> bool:
    return env in TRAFFIC_ENVS if isinstance(env, str) else env in TRAFFIC_ENVS.values()


def _named_files(env_config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: env_config[key] for key in _FILE_KEYS if key in env_config}


def _key(env_config: Mapping[str, Any]) -> str:
    return hashlib.sha256(
        json.dumps(_named_files(env_config), default=str, sort_keys=True).encode()
    ).hexdigest()


def _read(env_config: Mapping[str, Any]) -> dict[str, Any]:
    located = scenario.absolute(_named_files(env_config), base_folder())
    return {"located": located, "packed": scenario.pack(located)}


def _env_configs(config: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    overrides = config.evaluation_config
    front = config.get_evaluation_config_object().env_config if overrides else config.env_config
    return dict(config.env_config), dict(front)


def share(config: Any) -> None:
    """On Tune's driver: leave the files where this job's trials find them."""
    if _is_traffic(config.env):
        for key, env_config in {_key(each): each for each in _env_configs(config)}.items():
            compat.share_with_job(key, json.dumps(_read(env_config), default=str).encode())


def _files(env_config: Mapping[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
    key = _key(env_config)
    in_actor = ray.is_initialized() and ray.get_runtime_context().get_actor_id() is not None
    if in_actor and (shared := compat.shared_with_job(key)):
        return json.loads(shared)
    try:
        return _read(env_config)
    except (OSError, ValueError):
        if key in earlier:  # a checkpoint, opened where the files are not
            return earlier[key]
        raise


def ship(config: Any, earlier: Mapping[str, Any] | None) -> dict[str, Any]:
    """The env_config for "training" and for the "front", and the latter as exports describe it."""
    training, front = _env_configs(config)
    if not _is_traffic(config.env):
        return {"training": training, "front": front, "described": front}
    known = (earlier or {}).get("files", {})
    files = {
        key: _files(each, known) for key, each in {_key(each): each for each in (training, front)}.items()
    }
    front.pop("replay", None)  # it would overwrite the training replay
    if front.get("evaluation_flows"):
        front["evaluation"] = True
    return {
        "training": scenario.absolute(training, base_folder()) | files[_key(training)]["packed"],
        "front": front | files[_key(front)]["packed"],
        "described": front | files[_key(front)]["located"],
        "files": files,
    }
