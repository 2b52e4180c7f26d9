"""Bringing the checkpoints of format 1 up to date. `moved_names` lets their pickles open."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from rllib_pareto import registry
from rllib_pareto.core.spaces import space_to_data
from rllib_pareto.inference import format_1 as exports
from rllib_pareto.inference.loading import read_export

_RENAMED = {"trainee": "online", "seeker": "directed", "tracks": "is_tracking"}


def config_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """The old `prepared` held everything that was worked out before training."""
    values = dict(values)
    if prepared := values.pop("prepared", None):
        values |= {
            "stored_files": prepared["shipped"].get("files"),
            "default_gamma": prepared["chosen_gamma"],
        }
        if (problem := prepared["front_problem"])["traffic"]:  # all three have had other defaults since
            env_config = exports.traffic_config(values["env_config"])
            values |= {"env_config": env_config, "default_gamma": None, "ref_point": problem["ref_point"]}
    return values


def _model_name(spec: Any) -> str:
    return registry.model_name(getattr(spec.module_class, "model_class", spec.module_class))


def policy_state(old: dict[str, Any]) -> dict[str, Any]:
    origin, ((module_id, spec),) = old["origin"], old["origin"]["specs"].items()
    module = {
        "kind": _model_name(spec),
        "observation_space": space_to_data(spec.observation_space),
        "action_space": space_to_data(spec.action_space),
        "settings": spec.model_config,
    }
    problem = origin["problem"]
    return {
        "weights": exports.snapshot({module_id: old["weights"]}, problem["gamma"])[module_id],
        "solution": exports.solution(old["solution"], [module["kind"]], problem),
        "run": exports.run(origin | {"agents": origin["module_of"].items(), "modules": {module_id: module}}),
        "model": module["kind"],
    }


def _renamed(state: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in state.items()}


def _updater(old: dict[str, Any]) -> dict[str, Any]:
    state = _renamed(old)
    if "first_states" in state:  # a table's running returns, which now carry their discount
        state["discounts"] = np.ones(len(state["returns"]))
    if best := state.get("best"):  # its episodes were row numbers in the replay, and are now copies
        replay, episodes = state["replay"], []
        for rows, returns_to_go in zip(best["rows"], best["trails"], strict=True):
            rows = rows if rows[0] >= replay["added"] - replay["capacity"] else rows[:0]
            columns = {name: column[rows % replay["capacity"]] for name, column in replay["columns"].items()}
            episodes.append((returns_to_go, columns))
        state["best"] = {"episodes": episodes, "has_terminated": best["has_terminated"], "is_changed": True}
    return state


def _sampler(old: dict[str, Any]) -> dict[str, Any]:
    copies = [each | {"actions": each["actions"].tolist()} for each in old["lanes"]]
    explorers = {module_id: _renamed(each) for module_id, each in old["explorers"].items()}
    return old | {"copies": copies, "explorers": explorers}


def _front(saved: dict[str, Any], location: Any) -> dict[str, Any] | None:
    """The export beside the state holds a later front than the state does."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return read_export(location)[0].get_state()
    prepared, last = saved["constructor"][1]["prepared"], saved["state"]["pareto"]["fronts"]["last"]
    models = [_model_name(spec) for spec in prepared["module_spec"].rl_module_specs.values()]
    return last and exports.solution(last[0], models, prepared["front_problem"])


def require_protocol(state: Mapping[str, Any], env_config: Mapping[str, Any]) -> None:
    """A config that once built this checkpoint's env now builds another."""
    if state.get("pareto", {}).get("needs_protocol") and "protocol" not in env_config:
        raise ValueError(
            "This checkpoint is from before the traffic env had protocols. Add protocol='thesis' to "
            "env_config, or open it with from_checkpoint, which does so."
        )


def algorithm_state(saved: dict[str, Any], location: Any) -> dict[str, Any]:
    """The old front's policies stay in the running, and are picked and scored anew."""
    state, problem = saved["state"], saved["constructor"][1]["prepared"]["front_problem"]
    ours, solution = state["pareto"], _front(saved, location)
    last = {"solution": solution, "rollout_steps": ours["fronts"]["rollout_steps"]}
    fronts = solution and {"last": last, "first_seeds": {}}
    state["pareto"] = ours | {
        "fronts": fronts,
        "fingerprint": None,
        "needs_protocol": bool(problem["traffic"]),
    }

    learner, runner = state["learner_group"]["learner"], state["env_runner"]
    learner["updaters"] = {name: _updater(each) for name, each in learner["updaters"].items()}
    for part in (learner, runner):
        if "rl_module" in part:
            part["rl_module"] = exports.snapshot(part["rl_module"], problem["gamma"])
    if "sampling" in runner:
        runner["sampling"]["sampler"] = _sampler(runner["sampling"]["sampler"])
    return state
