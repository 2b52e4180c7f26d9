"""Everything that is settled once, on the algorithm's own process, before runners and learner are built."""

import contextlib
import dataclasses
import functools
import hashlib
import json
from collections.abc import Hashable
from typing import Any

import gymnasium as gym
import msgspec
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode

from rllib_pareto import registry
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.joint_policy import group_by_module
from rllib_pareto.core.model import Model, ModelSpec
from rllib_pareto.core.seeds import Purpose, env_seed, root_seed, seed_sequence
from rllib_pareto.core.settings import Settings
from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.envs.creation import make_adapter
from rllib_pareto.envs.probe import probe
from rllib_pareto.evaluation.solution import RunMetadata
from rllib_pareto.inference.plain_data import to_json
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib import broadcast
from rllib_pareto.rllib.config import UnsetCount
from rllib_pareto.rllib.known_front import KnownFront, known_front
from rllib_pareto.rllib.runtime import private

_MAPPING_TRIALS = 8


@dataclasses.dataclass(frozen=True)
class RunSetup:
    """It travels to the runners and the learner inside the config."""

    seed: int
    settings: Settings
    env: EnvInfo  # of the env that is trained on
    env_configs: broadcast.EnvConfigs
    run: RunMetadata
    known_front: KnownFront | None

    def __deepcopy__(self, memo: dict) -> "RunSetup":
        return self  # RLlib copies configs often, and this may hold a city's files

    @functools.cached_property
    def fingerprint(self) -> str:
        """Equal for runs whose fronts are picked and scored on the same env."""
        configs = self.env_configs.validation, self.env_configs.evaluation
        env = msgspec.to_builtins(self.run.env)
        del env["discounted_ref_point"], env["is_slow"]  # they change no episode
        described = [env, to_json(configs)]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def _module_id(config: Any, agent: Hashable) -> str:
    if not config.is_multi_agent:
        return DEFAULT_MODULE_ID
    episodes = (MultiAgentEpisode() for _ in range(_MAPPING_TRIALS))
    chosen = {config.policy_mapping_fn(agent, episode) for episode in episodes}
    if len(chosen) > 1:
        raise ValueError(
            f"policy_mapping_fn must always give {agent!r} the same policy, but it gave {chosen}."
        )
    if not chosen <= set(config.policies):
        raise unknown_name(f"policy (from policy_mapping_fn, for {agent!r})", chosen.pop(), config.policies)
    return chosen.pop()


def _shared_spaces(env: EnvAdapter, members: list[int], module_id: str) -> tuple[gym.Space, gym.Space]:
    spaces = (env.observation_spaces[members[0]], env.action_spaces[members[0]])
    for i in members:
        if (env.observation_spaces[i], env.action_spaces[i]) != spaces:
            raise ValueError(
                f"Agents {env.agents[members[0]]!r} and {env.agents[i]!r} share the policy {module_id!r} "
                "but have different spaces. Give each kind of agent a policy with config.multi_agent(...)."
            )
    return spaces


def _model_and_settings(config: Any, module_id: str, info: EnvInfo) -> tuple[type[Model], Settings]:
    """A user's RLModuleSpec may change one module's settings, or put another kind of module in its place."""
    given = private.user_module_spec(config)
    given = given.rl_module_specs.get(module_id) if isinstance(given, MultiRLModuleSpec) else given
    own = (given and given.model_config) or {}
    own = dataclasses.asdict(own) if dataclasses.is_dataclass(own) else dict(own)  # type: ignore[arg-type]
    if given and given.module_class:
        return config.algo_class.adapter_for(given.module_class, config, own)
    settings = (config.copy(copy_frozen=False).update_from_dict(own) if own else config).checked_settings()
    return config.algo_class.model_for(settings, info), settings


def _model_specs(
    config: Any, env: EnvAdapter, info: EnvInfo, module_of: dict[Hashable, str], seed: int
) -> dict[str, ModelSpec]:
    specs = {}
    for number, (module_id, members) in enumerate(group_by_module(env.agents, module_of).items()):
        model_class, settings = _model_and_settings(config, module_id, info)
        # No learner may see a known front.
        values = settings.filled(info).to_dict() | {"reference_front": None}
        own_seed = env_seed(seed_sequence(seed, Purpose.WEIGHTS, number))
        spaces = _shared_spaces(env, members, module_id)
        specs[module_id] = ModelSpec(model_class, *spaces, info, values, own_seed, len(members))
        specs[module_id].build()  # an unsupported space fails here, not in a remote runner
    return specs


def with_run_setup(config: Any) -> Any:
    """A frozen copy of a ParetoConfig, with gamma settled and `run_setup` filled in."""
    config = config.copy(copy_frozen=False)
    if config.get_evaluation_config_object().env != config.env:
        raise ValueError("evaluation_config cannot name another env. Use rllib_pareto.evaluate(policy, env).")
    configs, settings, gamma = (
        broadcast.env_configs(config, config.stored_files),
        config.checked_settings(),
        config.checked_gamma(),
    )
    seed = root_seed(config.seed)
    given = settings.objective_names, settings.ref_point, settings.max_episode_steps

    make = functools.partial(make_adapter, config.env, configs.validation)
    with contextlib.closing(make()) as env:
        info = scoring_info = probe(env, make, "training", gamma, *given)
        module_of = {agent: _module_id(config, agent) for agent in env.agents}
        specs = _model_specs(config, env, info, module_of, seed)
        known = known_front(settings.reference_front, env, info)
    if not configs.is_same_env:
        make = functools.partial(make_adapter, config.env, configs.evaluation)
        with contextlib.closing(make()) as env:
            scoring_info = probe(env, make, "evaluation", info.gamma, info.objectives, *given[1:])
            known = known_front(settings.reference_front, env, scoring_info)

    algorithm, policy_class = config.algo_class, config.algo_class.policy_class
    built_in = next(
        (base.__name__ for base in algorithm.__mro__ if base.__name__ in registry.BUILT_IN_ALGORITHMS), None
    )
    own_policy = registry.import_path(policy_class) if policy_class.acts_differently() else None
    run = RunMetadata(
        algorithm.__name__, scoring_info, configs.described, specs, module_of, built_in, own_policy
    )
    config.gamma, config.default_gamma = info.gamma, None if gamma else info.gamma
    if isinstance(config.num_envs_per_env_runner, UnsetCount):
        config.num_envs_per_env_runner = settings.pace(info).envs
    config.stored_files = configs.files
    config.run_setup = RunSetup(seed, settings.filled(info), info, configs, run, known)
    config.freeze()
    return config
