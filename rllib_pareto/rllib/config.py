"""The config that all our algorithms share."""

import copy
import functools
import typing
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import msgspec
import numpy as np
from msgspec import Meta
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.util import log_once

from rllib_pareto.core.model import ParetoModule
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib.env_runner import ColumnarRunner
from rllib_pareto.rllib.learner import ParetoLearner
from rllib_pareto.rllib.runtime import private as compat

Count = Annotated[int, Meta(ge=1)]
Whole = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]


class UnsetGamma(float):
    """The default gamma, which traffic envs replace with their own."""


_POSTPROCESS = "Wrap the env, or override the policy's postprocess_trajectory."
_NEW_STACK = "These algorithms run on RLlib's new API stack only: leave it on."


class ParetoConfig(AlgorithmConfig):
    """Each annotated attribute is a setting: a key of the dict form and an argument of `training`."""

    module_class: ClassVar[type[ParetoModule]]
    # The first algorithm whose `config_class` this is. Ray walks bare class attributes without end.
    owner: ClassVar[tuple[type | None]] = (None,)
    # Env steps of the longest iteration, and what a training step costs in steps of a front's rollouts.
    longest_iteration: ClassVar[int]
    rollout_steps_per_step: ClassVar[float]
    stale_front_allowance: ClassVar[float] = 1.0  # multiplies that once the run has doubled since a front
    # Stock settings that must keep their defaults, with what to do instead.
    refused: ClassVar[dict[str, str]] = {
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
        "torch_compile_learner": "Leave it off.",
    }

    ref_point: list[float] | None = None
    objective_names: list[str] | None = None
    reference_front: list[list[float]] | str | None = None
    front_interval: Count | None = None
    front_size: Count = 256
    front_episodes: Count | None = None
    front_snapshots: Whole = 0
    max_episode_steps: Count | None = None
    epsilon: Share = 0.1
    epsilon_decay: Share = 1.0
    epsilon_min: Share = 0.0
    temperature: NonNegative = 0.0

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or self.owner[0])
        for name in self.settings():
            setattr(self, name, copy.deepcopy(getattr(type(self), name)))
        self.gamma = UnsetGamma(0.99)
        self.env_runner_cls = ColumnarRunner
        self.num_env_runners = 0
        self.rollout_fragment_length = "auto"
        self.log_sys_usage = False
        self.delay_between_env_runner_restarts_s = 1.0
        self.env_runner_health_probe_timeout_s = 0.5  # a lost node is probed at every iteration
        compat.skip_connector_sync(self)
        # Filled in by the algorithm for its runners and learner: see `core.setup.prepare`.
        self.prepared: Any = None

    @classmethod
    @functools.cache
    def settings(cls) -> dict[str, Any]:
        """The type of each of our settings."""
        ours = [base for base in reversed(cls.__mro__) if issubclass(base, ParetoConfig)]
        hints = {name: hint for base in ours for name, hint in vars(base).get("__annotations__", {}).items()}
        return {name: hint for name, hint in hints.items() if typing.get_origin(hint) is not ClassVar}

    def __setattr__(self, key: str, value: Any) -> None:
        if key in self.settings():  # an array in a config breaks RLlib's checkpoints
            value = _plain(value.points if isinstance(value, Front) else value)
        super().__setattr__(key, value)

    def training(self, **options: Any) -> Self:
        """RLlib's training options, and any of this algorithm's settings."""
        for name in options.keys() & self.settings().keys():
            setattr(self, name, options.pop(name))
        for name in options:
            if not hasattr(self, name) and not hasattr(self, f"_{name}"):
                raise unknown_name("config key", name, [*vars(self), *self.settings()])
        return super().training(**options)

    def update_from_dict(self, config_dict: Mapping[str, Any]) -> Self:
        values = dict(config_dict)
        if "model_config" in values:
            self.rl_module(model_config=values.pop("model_config"))
        if "train_batch_size_per_learner" in values:
            self.training(train_batch_size_per_learner=values.pop("train_batch_size_per_learner"))
        known = {*vars(self), "multiagent", "rl_module_spec"}
        for key in values:
            if compat.config_key(self, key) not in known and not key.startswith("__"):
                raise unknown_name("config key", key, [name for name in known if not name.startswith("_")])
        return super().update_from_dict(values)

    def validate(self) -> None:
        algorithm = type(self).__name__.removesuffix("Config")
        defaults = type(self)()
        for name, remedy in self.refused.items():
            is_evaluation_default = self.in_evaluation and name in ("explore", "batch_mode")
            if getattr(self, name) != getattr(defaults, name) and not is_evaluation_default:
                raise ValueError(f"{algorithm} cannot honour {name}={getattr(self, name)!r}. {remedy}")
        for name in compat.custom_connectors(self):
            raise ValueError(f"{algorithm} runs no connectors, so it cannot honour {name}. {_POSTPROCESS}")
        if self.num_learners > 1:
            raise ValueError(
                f"{algorithm} has one learner: set num_learners to 0 or 1, and add num_env_runners."
            )
        self.module_settings()
        log_once(f"{self.algo_class.__name__}_on_new_api_stack")  # silences advice to use the old one
        super().validate()

    def module_settings(self) -> dict[str, Any]:
        """Our settings as checked plain data."""
        values = {}
        for name, hint in (self.settings() | {"gamma": Annotated[float, Meta(gt=0, le=1)]}).items():
            value = getattr(self, name)
            try:
                values[name] = msgspec.convert(
                    float(value) if isinstance(value, float) else value, hint, strict=False
                )
            except msgspec.ValidationError as error:
                raise ValueError(f"The setting {name}={value!r} is not valid: {error}.") from None
        if compat.user_model_config(self):
            raise ValueError("model_config is not used here. For a network, set hidden_sizes or encoder.")
        return values

    def fragment_steps(self) -> int:
        """Env steps between two updates when sampling locally and `rollout_fragment_length` is "auto"."""
        raise NotImplementedError

    def adapter_for(self, module_class: type) -> type:
        """The module of ours that hosts a stock RLModule class."""
        raise ValueError(
            f"{module_class.__name__} cannot share a run with a table. PDQN can host stock DQN's module."
        )

    def get_default_learner_class(self) -> type[ParetoLearner]:
        return ParetoLearner

    def get_default_rl_module_spec(self) -> Any:
        return RLModuleSpec(module_class=self.module_class)

    def get_multi_rl_module_spec(self, **kwargs: Any) -> Any:
        if self.prepared is None:
            raise ValueError("The modules depend on the env: build the algorithm and use algo.get_module().")
        return copy.deepcopy(self.prepared["module_spec"])


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
