"""Getting the files that an env's config names to every process, with no shared disk."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import ray

from rllib_pareto.envs import catalogue
from rllib_pareto.envs.config_files import ConfigFiles
from rllib_pareto.envs.creation import env_name
from rllib_pareto.inference.plain_data import to_json
from rllib_pareto.rllib.runtime import private


class EnvConfigs(NamedTuple):
    """All but `described` hold their files' content."""

    training: dict[str, Any]
    validation: dict[str, Any]  # the same, but it writes no files
    evaluation: dict[str, Any]
    described: dict[str, Any]  # the evaluation config with paths, as exports store it
    files: dict[str, Any]  # for a checkpoint to keep
    is_same_env: bool  # False if evaluation_config changes the env_config


def base_folder() -> Path:
    """Where the user's relative paths start. Tune moves each trial to a folder of its own."""
    return Path(os.environ.get("TUNE_ORIG_WORKING_DIR") or Path.cwd())


def _inputs(files: ConfigFiles, env_config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: env_config[key] for key in files.inputs if key in env_config}


def _key(inputs: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(inputs, default=str, sort_keys=True).encode()).hexdigest()


def _read(files: ConfigFiles, inputs: Mapping[str, Any]) -> dict[str, Any]:
    located = files.locate(inputs, base_folder())
    return {"located": located, "packed": files.pack(located)}


def _given(config: Any) -> tuple[ConfigFiles, dict[str, Any], dict[str, Any]]:
    evaluation = config.get_evaluation_config_object() if config.evaluation_config else config
    return (
        catalogue.config_files(env_name(config.env or "")),
        dict(config.env_config),
        dict(evaluation.env_config),
    )


def share(config: Any) -> None:
    """On Tune's driver: leave the files where this job's trials find them."""
    files, *env_configs = _given(config)
    for key, inputs in {
        _key(each): each for each in (_inputs(files, each) for each in env_configs) if each
    }.items():
        private.share_with_job(key, json.dumps(_read(files, inputs), default=str).encode())


def _content(files: ConfigFiles, inputs: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    key = _key(inputs)
    in_actor = ray.is_initialized() and ray.get_runtime_context().get_actor_id() is not None
    if in_actor and (shared := private.shared_with_job(key)):
        return json.loads(shared)
    try:
        return _read(files, inputs)
    except (OSError, ValueError):
        if key in stored:  # a checkpoint, opened where the files are not
            return stored[key]
        raise


def env_configs(config: Any, stored: Mapping[str, Any] | None = None) -> EnvConfigs:
    files, training, evaluation = _given(config)
    own, other = _inputs(files, training), _inputs(files, evaluation)
    content = {
        key: _content(files, each, stored or {}) for key, each in {_key(own): own, _key(other): other}.items()
    }
    evaluation = files.without_outputs(evaluation)
    return EnvConfigs(
        training=files.locate(training, base_folder()) | content[_key(own)]["packed"],
        validation=files.without_outputs(training) | content[_key(own)]["packed"],
        evaluation=evaluation | content[_key(other)]["packed"],
        described=evaluation | content[_key(other)]["located"],
        files=content,
        is_same_env=to_json(files.without_outputs(training)) == to_json(evaluation),
    )
