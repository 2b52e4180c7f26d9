"""Everything that is settled once, on the algorithm's own process, before runners and learner are built."""

import dataclasses
from collections.abc import Hashable
from typing import Any

import msgspec
import numpy as np
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode

from rllib_pareto.core.env_info import Problem, probe
from rllib_pareto.core.model import ParetoModule
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.envs.adapters import Columns
from rllib_pareto.envs.creation import make_columns
from rllib_pareto.pareto.files import read_points
from rllib_pareto.pareto.indicators import as_points
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib import broadcast as shipping
from rllib_pareto.rllib.config import ParetoConfig, UnsetGamma
from rllib_pareto.rllib.runtime import private as compat

_TRAFFIC_GAMMA = 0.8
_MAPPING_TRIALS = 8


def _module_of(config: ParetoConfig, agent: Hashable) -> str:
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


def _module_spec(
    config: ParetoConfig, module_id: str, env: Columns, agents: list[int], problem: Problem
) -> Any:
    spaces = (env.observation_spaces[agents[0]], env.action_spaces[agents[0]])
    for i in agents:
        if (env.observation_spaces[i], env.action_spaces[i]) != spaces:
            raise ValueError(
                f"Agents {env.agents[agents[0]]!r} and {env.agents[i]!r} share the policy {module_id!r} "
                "but have different spaces. Give each kind of agent a policy with config.multi_agent(...)."
            )
    given = compat.user_module_spec(config)
    given = given.rl_module_specs.get(module_id) if isinstance(given, MultiRLModuleSpec) else given
    module_class = (given and given.module_class) or config.module_class
    own = (given and given.model_config) or {}
    own = dataclasses.asdict(own) if dataclasses.is_dataclass(own) else dict(own)  # type: ignore[arg-type]
    if not issubclass(module_class, ParetoModule):
        module_class = config.adapter_for(module_class)
    if issubclass(module_class, config.module_class):
        own_config = config.copy(copy_frozen=False).update_from_dict(own) if own else config
        settings = own_config.module_settings()
        module_class = (given and given.module_class) or own_config.module_class
    else:
        settings = config.module_settings() | own
    for name in ("reference_front", "ref_point", "objective_names"):
        del settings[name]
    defaults = module_class.default_settings(problem)
    settings |= {name: value for name, value in defaults.items() if settings.get(name) is None}
    settings |= {"problem": msgspec.to_builtins(problem), "agent_count": len(agents)}
    settings["reward_weights"] = own.get("reward_weights", config.env_config.get("reward_weights"))
    return RLModuleSpec(module_class, *spaces, model_config=settings)


def reference_points(given: Any, objectives: list[str]) -> list[list[float]] | None:
    if given is None:
        return None
    points = read_points(shipping.base_folder() / given, objectives) if isinstance(given, str) else given
    points = as_points(points, "reference_front")
    if points.shape[1] != len(objectives):
        raise ValueError(f"reference_front has {points.shape[1]} objectives, but the env has {objectives}.")
    return points.tolist()


def prepare(config: ParetoConfig) -> ParetoConfig:
    """A frozen copy of the config with gamma settled and `prepared` filled in."""
    config = config.copy(copy_frozen=False)
    evaluation = config.get_evaluation_config_object()
    if evaluation.env != config.env:
        raise ValueError("evaluation_config cannot name another env. Use rllib_pareto.evaluate(policy, env).")
    earlier = config.prepared or {}
    shipped = shipping.ship(config, earlier.get("shipped"))
    env = make_columns(config.env, shipped["training"])
    try:
        if isinstance(config.gamma, UnsetGamma) or earlier.get("chosen_gamma") == config.gamma:
            config.gamma = chosen_gamma = _TRAFFIC_GAMMA if env.task else 0.99
        else:
            chosen_gamma = None
        settings = config.module_settings()
        problem = probe(
            env,
            settings["gamma"],
            settings["objective_names"],
            settings["ref_point"],
            settings["max_episode_steps"],
        )
    finally:
        env.env.close()
    front_problem = problem
    if shipped["front"] != shipped["training"]:
        front_env = make_columns(config.env, shipped["front"])
        front_problem = probe(
            front_env, problem.gamma, problem.objectives, settings["ref_point"], settings["max_episode_steps"]
        )
        front_env.env.close()
    for name in ("front_interval", "front_size", "front_episodes", "front_snapshots"):
        setattr(config, name, settings[name])

    module_of = {agent: _module_of(config, agent) for agent in env.agents}
    members: dict[str, list[int]] = {}
    for i, module_id in enumerate(module_of.values()):
        members.setdefault(module_id, []).append(i)
    specs = {name: _module_spec(config, name, env, agents, problem) for name, agents in members.items()}
    config.prepared = {
        "seed": np.random.SeedSequence().entropy if config.seed is None else int(config.seed),
        "chosen_gamma": chosen_gamma,
        "problem": msgspec.to_builtins(problem),
        "front_problem": msgspec.to_builtins(front_problem),
        "shipped": shipped,
        "module_of": module_of,
        "reference_front": reference_points(settings["reference_front"], problem.objectives),
    }
    for number, spec in enumerate(specs.values()):
        spec.model_config["seed"] = env_seed(seed_sequence(config, Purpose.WEIGHTS, number))
        spec.build()  # an unsupported space fails here, not in a remote runner
    config.prepared["module_spec"] = MultiRLModuleSpec(rl_module_specs=specs)
    config.freeze()
    return config
