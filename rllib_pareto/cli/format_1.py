"""Resuming a traffic run from before there were protocols. It goes on under the defaults of its time."""

from typing import Any

import msgspec
from ray.tune.schedulers import FIFOScheduler

from rllib_pareto import registry
from rllib_pareto.cli.experiments import Experiment
from rllib_pareto.envs.catalogue import TRAFFIC_CLASSES, TRAFFIC_ENVS
from rllib_pareto.inference.format_1 import TRAFFIC_GAMMA, traffic_config


def _pinned_config(algorithm: str, config: dict[str, Any]) -> dict[str, Any]:
    if config.get("env") not in [*TRAFFIC_ENVS, *TRAFFIC_CLASSES]:
        return config
    gamma = {"gamma": TRAFFIC_GAMMA} if algorithm in registry.ALGORITHMS else {}
    return gamma | config | {"env_config": traffic_config(config.get("env_config") or {})}


def pinned(experiment: Experiment) -> Experiment:
    return msgspec.structs.replace(experiment, config=_pinned_config(experiment.run, experiment.config))


def pinning(scheduler: Any) -> Any:
    """The scheduler, which now also pins each trial's config.

    Tune takes those configs from its saved trials and its saved search, and not from the experiment. A
    scheduler is the only hook that sees both kinds of trial before they start.
    """
    scheduler = scheduler or FIFOScheduler()
    ref_points: dict[str, Any] = {}  # a new default would break the run's curve and its ranking of trials

    class Pinning(type(scheduler)):  # type: ignore[misc]
        def on_trial_add(self, tune_controller: Any, trial: Any) -> None:
            config = _pinned_config(trial.trainable_name, trial.config)
            if config is not trial.config:
                task = repr(config["env_config"])
                if logged := trial.last_result.get("pareto"):
                    ref_points[task] = logged["ref_point"]
                trial.config = {"ref_point": ref_points.get(task)} | config
            super().on_trial_add(tune_controller, trial)

    scheduler.__class__ = Pinning
    return scheduler
