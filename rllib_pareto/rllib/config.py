"""The AlgorithmConfig of all our algorithms."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import Meta
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.util import log_once

from rllib_pareto import registry
from rllib_pareto.core.settings import Settings, Whole, checked
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib import format_1
from rllib_pareto.rllib.env_runner import ColumnarRunner
from rllib_pareto.rllib.learner import ParetoLearner
from rllib_pareto.rllib.module import ParetoModule, module_spec
from rllib_pareto.rllib.runtime import private

_POSTPROCESS = "Wrap the env, or override the policy's postprocess_trajectory."
_NEW_STACK = "These algorithms run on RLlib's new API stack only: leave it on."
_BATCH_SIZE = "train_batch_size_per_learner"
_SET_FOR_EVALUATION = ("explore", "batch_mode", "rollout_fragment_length")  # by RLlib itself
# Stock settings that must keep their defaults, with what to do instead.
_REFUSED = {
    "enable_rl_module_and_learner": _NEW_STACK,
    "enable_env_runner_and_connector_v2": _NEW_STACK,
    "framework_str": "Use torch.",
    "model": "Use model_config or encoder.",
    "optimizer": "Set lr.",
    "exploration_config": "Set epsilon, epsilon_decay, epsilon_min or temperature.",
    "explore": "Training always explores, and fronts are always greedy. Set epsilon instead.",
    "clip_rewards": _POSTPROCESS,
    "observation_filter": "Wrap the env.",
    "batch_mode": "Set rollout_fragment_length; episodes carry over between fragments.",
    "input_": "These algorithms learn from an env only.",
    "output": "Record fragments in the policy's postprocess_trajectory.",
    "num_gpus": "Set num_gpus_per_learner.",
    "train_batch_size": "Set train_batch_size_per_learner.",
    "minibatch_size": "Set train_batch_size_per_learner.",
    "num_epochs": "Set updates_per_step.",
    "min_train_timesteps_per_iteration": "Set min_sample_timesteps_per_iteration.",
    "num_aggregator_actors_per_learner": "Fragments go straight to the learner: leave it at 0.",
    "create_local_env_runner": "The local runner executes the front: leave it on.",
    "evaluation_parallel_to_training": "Set evaluation_num_env_runners to spread the rollouts.",
    "restart_failed_sub_environments": "Catch the error in a wrapper and truncate the episode.",
    "algorithm_config_overrides_per_module": "Use the model_config of the module's RLModuleSpec.",
    "num_gpus_per_env_runner": "Runners act on the CPU. Set num_gpus_per_learner.",
    "torch_compile_learner": "Leave it off.",
}


class UnsetGamma(float):
    """The default gamma, which an env may replace with its own."""


class UnsetCount(int):
    """The default number of envs in a runner, which the algorithm may replace once it knows the env."""


def _plain(value: Any) -> Any:
    """An array in a config breaks RLlib's checkpoints."""
    if isinstance(value, Front):
        return value.points.tolist()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, type):
        return registry.import_path(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


class ParetoConfig(AlgorithmConfig):
    """Each of the algorithm's `Settings` is a key of the dict form and an argument of `training`."""

    # The first algorithm whose `config_class` this is. It is in a tuple, because Ray's walk over class
    # attributes would follow a bare class without end.
    owner: ClassVar[tuple[Any]] = (None,)
    # Filled in by the algorithm for its runners and learner: see `setup.RunSetup`.
    run_setup: Any = None
    # What a restored run takes from its checkpoint: the env's files, and the gamma if the env chose it.
    stored_files: dict[str, Any] | None = None
    default_gamma: float | None = None

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or self.owner[0])
        for name in sorted(self._own_fields()):
            setattr(self, name, getattr(self.settings_class, name))
        self.gamma = UnsetGamma(0.99)
        self.env_runner_cls = ColumnarRunner
        self.num_env_runners, self.num_envs_per_env_runner = 0, UnsetCount(1)
        self.rollout_fragment_length = "auto"
        self.log_sys_usage = False
        self.delay_between_env_runner_restarts_s = 1.0
        self.env_runner_health_probe_timeout_s = 0.5  # a lost node is probed at every iteration
        private.skip_connector_sync(self)
        self.run_setup = self.stored_files = self.default_gamma = None
        if batch_size := getattr(self.settings_class, "batch_size", None):
            self.training(train_batch_size_per_learner=batch_size)

    @property
    def settings_class(self) -> type[Settings]:
        algorithm = vars(self).get("algo_class")
        return algorithm.model_class.settings_class if algorithm else Settings

    def _own_fields(self) -> set[str]:
        """The batch size is left out, since RLlib has an option for it."""
        return self.settings_class.types().keys() - {"batch_size"}

    def __setattr__(self, key: str, value: Any) -> None:
        super().__setattr__(key, _plain(value) if key in self.settings_class.types() else value)

    def training(self, **options: Any) -> Self:
        """RLlib's training options, and any of this algorithm's settings."""
        for name in options.keys() & self._own_fields():
            setattr(self, name, options.pop(name))
        for name in options:
            if not private.is_training_option(self, name):
                raise unknown_name("config key", name, vars(self))
        return super().training(**options)

    def update_from_dict(self, config_dict: Mapping[str, Any]) -> Self:
        values = format_1.config_values(config_dict)
        if "model_config" in values:
            self.rl_module(model_config=values.pop("model_config"))
        if _BATCH_SIZE in values:
            self.training(train_batch_size_per_learner=values.pop(_BATCH_SIZE))
        known = {*vars(self), "multiagent", "rl_module_spec"}
        for key in values:
            if private.config_key(self, key) not in known and not key.startswith("__"):
                raise unknown_name("config key", key, [name for name in known if not name.startswith("_")])
        return super().update_from_dict(values)

    def get_state(self) -> dict[str, Any]:
        """The set-up is worked out again from the rest, so a checkpoint does not depend on its classes."""
        return super().get_state() | {"run_setup": None}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Any:
        return super().from_state(format_1.config_values(state))

    def validate(self) -> None:
        name = self.algo_class.__name__
        defaults = type(self)(self.algo_class)
        for key, remedy in (_REFUSED | self.settings_class.refused).items():
            is_evaluation_default = self.in_evaluation and key in _SET_FOR_EVALUATION
            if getattr(self, key) != getattr(defaults, key) and not is_evaluation_default:
                raise ValueError(f"{name} cannot honour {key}={getattr(self, key)!r}. {remedy}")
        if isinstance(self.evaluation_config, Mapping) and self.evaluation_config.get("explore"):
            raise ValueError(f"{name} cannot honour explore=True in evaluation_config. {_REFUSED['explore']}")
        if private.user_batch_size(self) and not hasattr(self.settings_class, "batch_size"):
            raise ValueError(
                f"{name} has no batches, so it cannot honour {_BATCH_SIZE}. Set rollout_fragment_length."
            )
        for key in private.custom_connectors(self):
            raise ValueError(f"{name} runs no connectors, so it cannot honour {key}. {_POSTPROCESS}")
        if self.num_learners > 1:
            raise ValueError(f"{name} has one learner: set num_learners to 0 or 1, and add num_env_runners.")
        if private.user_model_config(self):
            raise ValueError("model_config is not used here. For a network, set hidden_sizes or encoder.")
        checked("seed", _plain(self.seed), Whole | None)
        self.checked_gamma()
        self.checked_settings()
        log_once(f"{name}_on_new_api_stack")  # silences advice to use the old one
        super().validate()

    def checked_gamma(self) -> float | None:
        """None if the env may choose."""
        gamma = checked("gamma", self.gamma, Annotated[float, Meta(gt=0, le=1)])
        return None if isinstance(self.gamma, UnsetGamma) or gamma == self.default_gamma else gamma

    def checked_settings(self) -> Settings:
        values = {name: value for name, value in vars(self).items() if name in self.settings_class.types()}
        return self.settings_class(**values, batch_size=private.user_batch_size(self))

    def get_default_learner_class(self) -> type[ParetoLearner]:
        return ParetoLearner

    def get_default_rl_module_spec(self) -> Any:
        return RLModuleSpec(module_class=ParetoModule)

    def get_multi_rl_module_spec(self, **kwargs: Any) -> Any:
        if self.run_setup is None:
            raise ValueError("The modules depend on the env: build the algorithm and use algo.get_module().")
        return MultiRLModuleSpec(
            rl_module_specs={name: module_spec(spec) for name, spec in self.run_setup.run.specs.items()}
        )
