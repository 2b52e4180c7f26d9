"""Bringing the exports of format 1 up to date."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rllib_pareto.core.joint_policy import Snapshot

_NETWORKS = ("PDQN", "PDQN/sampled", "DeepMOSARSA")
_ARCHIVES = ("HBMORL", "ScalarizedQ")
_FORMATS = {None: "flat", "plain": "counts", "masked": "masked_counts", "lanes": "lanes"}
TRAFFIC_GAMMA = 0.8  # whatever the decision interval


def traffic_config(env_config: Mapping[str, Any]) -> dict[str, Any]:
    """There were no protocols, and the defaults were those of `thesis`."""
    return {"protocol": "thesis", **env_config}


def traffic_units(objectives: list[str]) -> dict[str, Any]:
    from rllib_pareto.traffic.task.metrics import plain_units  # the simulator is slow to import

    return plain_units(objectives)


def env_info(problem: dict[str, Any]) -> dict[str, Any]:
    same = (
        "objectives",
        "ref_point",
        "gamma",
        "horizon",
        "multi_agent",
        "continuing",
        "variants",
        "floor",
        "ceiling",
    )
    traffic = problem["traffic"]
    return {name: problem[name] for name in same} | {
        "name": problem["env"],
        "has_own_names": traffic is not None,
        "is_limit_given": traffic is None,
        "is_stochastic": problem["is_random"],
        "observation_format": _FORMATS[traffic],
        "format_options": {"movement_features": problem["movement_features"]} if traffic == "lanes" else {},
        "headline_metric": traffic and "travel_time",
        "metrics_key": traffic and "traffic",
        "units": traffic_units(problem["objectives"]) if traffic else {},
    }


def model_spec(module: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the env's description, the seed and any stock settings among the settings."""
    settings = dict(module["settings"])
    own = {
        "env": env_info(settings.pop("problem")),
        "seed": settings.pop("seed"),
        "agent_count": settings.pop("agent_count"),
    }
    if module["kind"] == "stock DQN":
        settings["stock"] = dict(settings)
    spaces = {name: module[name] for name in ("observation_space", "action_space")}
    return {"model": module["kind"], "settings": settings, **spaces, **own}


def preference(plan: list[float], models: list[str]) -> dict[str, Any]:
    """A plan was a bare vector, whose first entry some models read as a flag."""
    if any(model in _NETWORKS for model in models):
        return {"target" if plan[0] else "weights": plan[1:]}
    if any(model in _ARCHIVES for model in models):
        return {"target": plan[1:]} if plan[0] < 0 else {"table": int(plan[0])}
    return {"weights" if set(models) <= {"stock DQN", "rule"} else "target": plan}


def snapshot(weights: Snapshot, gamma: float) -> Snapshot:
    def arrays(old: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        renamed = {name.replace(".eyes.", ".cnns."): array for name, array in old.items()}
        if "first_outcomes" in old:  # PQL now keeps each action's discount
            renamed["discounts"] = np.full(old["tries"].shape, gamma)
        if "flags" in old:  # a network also says whether it has seen randomness
            renamed["flags"] = np.r_[old["flags"], False]
        return renamed | {"clock": np.r_[old["clock"], gamma]}

    return {module_id: arrays(each) for module_id, each in weights.items()}


def solution(state: dict[str, Any], models: list[str], problem: dict[str, Any]) -> dict[str, Any]:
    state = dict(state)
    state["preferences"] = [preference(plan, models) for plan in state.pop("plans")]
    state["snapshots"] = [snapshot(each, problem["gamma"]) for each in state["snapshots"]]
    is_one_episode = not (problem["is_random"] or problem["traffic"] or state["episodes"] > 1)
    scored_on = "the episode trained on" if is_one_episode else "episodes that also helped to pick the points"
    return state | {"front": state["front"] | {"scored_on": scored_on, "units": env_info(problem)["units"]}}


def run(old: dict[str, Any]) -> dict[str, Any]:
    return {
        "algorithm": old["algorithm"],
        "built_in": old["algorithm"],
        "policy_class": None,
        "env": env_info(old["problem"]),
        "env_config": traffic_config(old["env_config"]) if old["problem"]["traffic"] else old["env_config"],
        "agents": [
            [tuple(agent) if isinstance(agent, list) else agent, name] for agent, name in old["agents"]
        ],
        "modules": {module_id: model_spec(module) for module_id, module in old["modules"].items()},
    }


def manifest(old: dict[str, Any]) -> dict[str, Any]:
    """`old` has its arrays in place."""
    models, chosen = [module["kind"] for module in old["modules"].values()], old["chosen"]
    return {
        **run(old),
        "solution": solution(old["solution"], models, old["problem"]),
        "chosen": chosen and chosen | {"preference": preference(chosen["plan"], models)},
    }
