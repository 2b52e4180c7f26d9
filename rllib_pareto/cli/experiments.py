"""Experiment files, and overrides of them from the command line."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from rllib_pareto.cli.overrides import apply_overrides, first_key
from rllib_pareto.cli.yaml_files import read_yaml
from rllib_pareto.core.nested import flatten
from rllib_pareto.envs.catalogue import TRAFFIC_ENVS
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic import scenario

STEPS = "num_env_steps_sampled_lifetime"
MOST_TRIALS = 10_000
DEFAULT_METRIC = "pareto/validation_hypervolume"  # ranking trials by their scores would flatter the best
_COUNTS = (STEPS, "training_iteration", "env_runners/num_episodes_lifetime", "pareto/cardinality")
# Tune only warns of a stop key that no result has, and then trains for ever.
_STOP_KEYS = (
    *_COUNTS,
    "time_total_s",
    "env_runners/episode_return_mean",
    DEFAULT_METRIC,
    "pareto/hypervolume",
    "pareto/expected_utility",
)


class Asha(msgspec.Struct):
    """In env steps."""

    grace_period: Annotated[int, Meta(ge=1)]
    reduction_factor: Annotated[float, Meta(gt=1)] = 3


class Experiment(msgspec.Struct):
    """docs/sweeps.md describes each key."""

    run: str
    stop: Annotated[dict[str, float], Meta(min_length=1)]
    config: dict[str, Any]
    num_samples: Annotated[int, Meta(ge=1, le=MOST_TRIALS)] = 1
    metric: str = DEFAULT_METRIC
    mode: Literal["max", "min"] = "max"
    search: Literal["random", "optuna"] = "random"
    search_seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    asha: Asha | None = None
    max_concurrent_trials: Annotated[int, Meta(ge=1)] | None = None
    checkpoint_seconds: Annotated[float, Meta(ge=0)] = 60


def _require_known(kind: str, given: Any, known: Sequence[str]) -> None:
    for key in given if isinstance(given, Mapping) else ():
        if key not in known:
            raise unknown_name(kind, key, known)


def _require_reachable(stop: Mapping[str, float]) -> None:
    for key, goal in stop.items():
        if not math.isfinite(goal):
            raise ValueError(f"stop.{key} must be a finite number, not {goal}.")
        if key in _COUNTS and not (goal >= 1 and float(goal).is_integer()):
            raise ValueError(f"stop.{key} must be a whole number from 1 up, such as 2_500, not {goal:g}.")


def _located(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Trials run in other folders, so relative paths are settled here."""
    config = dict(config)
    if isinstance(config.get("env_config"), dict) and config.get("env") in list(TRAFFIC_ENVS):
        config["env_config"] = scenario.absolute(config["env_config"], folder)
    if isinstance(name := config.get("reference_front"), str) and (folder / name).exists():
        config["reference_front"] = str((folder / name).absolute())
    return config


def make_experiment(data: Any, overrides: Sequence[str], source: Path) -> Experiment:
    if not isinstance(data, dict) or not isinstance(data.get("config", {}), dict):
        raise ValueError(f"{source} should hold the keys run, stop and config, with settings under config.")
    fields = Experiment.__struct_fields__
    _require_known(f"key in {source}", data, fields)
    overrides = [each if first_key(each) in fields else f"config.{each}" for each in overrides]
    data = apply_overrides(data | {"config": _located(data.get("config", {}), source.parent)}, overrides)
    if isinstance(data.get("stop"), dict):
        data["stop"] = flatten(data["stop"])
        _require_known("stop key", data["stop"], _STOP_KEYS)
    _require_known("key of asha", data.get("asha"), Asha.__struct_fields__)
    try:
        experiment = msgspec.convert(data, Experiment, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{source}: {error}.") from None
    _require_reachable(experiment.stop)
    experiment.config = _located(experiment.config, Path.cwd())
    return experiment


def read_experiment(path: Path, overrides: Sequence[str] = ()) -> Experiment:
    """An override's key starts from `config`, unless it is one of the file's top-level keys."""
    return make_experiment(read_yaml(path), overrides, path)
