"""One chosen trade-off, ready to act."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rllib_pareto import registry
from rllib_pareto.core.joint_policy import JointPolicy
from rllib_pareto.core.preferences import Preference, Weights
from rllib_pareto.core.spaces import env_action
from rllib_pareto.evaluation.solution import Solution
from rllib_pareto.inference import export
from rllib_pareto.pareto import selection


class Agent:
    """Call `reset` before each episode, then `act` on each observation.

    `point` is the return to expect. It was measured unless `is_estimate`, when it lies between two measured
    points. `metrics` are the env's own for the nearest measured point.
    """

    def __init__(self, solution: Solution, choice: export.Choice) -> None:
        self.solution = solution
        self._multi_agent = solution.run.env.multi_agent
        self._policy: JointPolicy = solution.joint_policy(
            choice.row, list(solution.run.module_of), choice.preference
        )
        self._note(choice)

    def _note(self, choice: export.Choice) -> None:
        front = self.solution.front
        self.index, self.preference, self.point = choice
        self.is_estimate = not np.array_equal(self.point, front.points[self.index])
        self.metrics = dict(front.metrics[self.index])
        self._known = set(self._policy.agents)

    def select(self, **request: Any) -> "Agent":
        """Change the trade-off, also within an episode. The arguments are those of `ParetoPolicy.select`."""
        choice, running = choose(self.solution, **request), self._policy
        self._policy = self.solution.joint_policy(choice.row, running.agents, choice.preference)
        self._policy.take_over(running)
        self._note(choice)
        return self

    def reset(self) -> None:
        self._policy.reset()

    def act(self, observation: Any) -> Any:
        """The action for an observation, raw or as `make_env` gives it; dicts by agent if multi-agent."""
        policy = self._policy
        if not self._multi_agent:
            return env_action(policy.act([observation])[0], policy.first_actions[0])
        if not isinstance(observation, Mapping):  # a shared policy on a single-agent env
            return self.act({policy.agents[0]: observation})[policy.agents[0]]
        if not observation.keys() <= self._known:  # another network
            policy = self._policy = self.solution.joint_policy(self.index, list(observation), self.preference)
            self._known = set(observation)
        is_everyone = len(observation) == len(policy.agents)
        absent = None if is_everyone else [agent not in observation for agent in policy.agents]
        actions = policy.act([observation.get(agent) for agent in policy.agents], absent)
        triples = zip(policy.agents, actions, policy.first_actions, strict=True)
        return {agent: env_action(action, first) for agent, action, first in triples if agent in observation}

    def save(self, path: str | Path) -> Path:
        """Write a folder for `load_agent`. It holds the whole front, so the agent can still `select`."""
        return export.write(self.solution, Path(path), export.Choice(self.index, self.preference, self.point))

    def export_onnx(
        self,
        path: str | Path,
        *,
        policy_id: str | None = None,
        env: Any = None,
        env_config: Mapping[str, Any] | None = None,
        force: bool = False,
    ) -> Path:
        """Write this one policy as ONNX, and a description of its inputs as `<path>.json`.

        A signal controller's file is for one road network: that of `env` and `env_config`, as in `evaluate`.
        An earlier export is replaced, and any other file only with `force`.
        """
        write = pkgutil.resolve_name(registry.ONNX_WRITER)
        return write(self, Path(path).expanduser(), policy_id, env, env_config, force)

    def __repr__(self) -> str:
        front = self.solution.front
        point = dict(zip(front.objectives, self.point.tolist(), strict=True))
        source = "estimated between two points" if self.is_estimate else f"scored on {front.scored_on}"
        plain = {
            each.metric: self.metrics[each.metric]
            for each in front.units.values()
            if each.metric in self.metrics
        }
        shown = plain if len(plain) == len(point) and not self.is_estimate else f"return {point}"
        return f"Agent({shown}, {source})"


def choose(solution: Solution, **request: Any) -> export.Choice:
    """The point that best meets the request. A target between two policies that hold weights blends them."""
    front = solution.front
    row = selection.best_row(front, **request)
    preference: Preference = solution.preferences[row]
    # Only measured points are known to meet bounds.
    if request.get("target") is not None and not (request.get("at_least") or request.get("at_most")):
        other, share = selection.blend(front, row, request["target"])
        neighbour = solution.preferences[other]
        if share and isinstance(preference, Weights) and isinstance(neighbour, Weights):
            weights = preference.vector + share * (neighbour.vector - preference.vector)
            point = front.points[row] + share * (front.points[other] - front.points[row])
            return export.Choice(row, Weights(weights), point)
    return export.Choice(row, preference, front.points[row].copy())
