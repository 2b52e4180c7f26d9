"""One chosen trade-off, ready to act."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rllib_pareto.core.joint_policy import Crew
from rllib_pareto.evaluation.solution import Solution
from rllib_pareto.inference import export
from rllib_pareto.pareto import selection


class Agent:
    """Call `reset` before each episode, then `act` on each observation.

    `point` is the return to expect. It was executed unless `is_estimate`, when it lies between two executed
    points. `metrics` are the env's own for the nearest executed point.
    """

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._multi_agent = solution.origin.problem.multi_agent
        self._crew: Crew | None = None

    def select(self, **request: Any) -> "Agent":
        """Change the trade-off, also within an episode. The arguments are those of `ParetoPolicy.select`."""
        front, plans = self.solution.front, self.solution.plans
        row = selection.best_row(front, **request)
        other, share = row, 0.0
        # Only executed points are known to meet bounds.
        is_bounded = request.get("at_least") or request.get("at_most")
        blends = any(module.plans_blend for module in self.solution.modules(row).values())
        if request.get("target") is not None and blends and not is_bounded:
            other, share = selection.blend(front, row, request["target"])
        plan = plans[row] + share * (plans[other] - plans[row])
        return self.follow(row, plan, front.points[row] + share * (front.points[other] - front.points[row]))

    def follow(self, row: int, plan: np.ndarray, point: np.ndarray) -> "Agent":
        self.index, self.plan, self.point = row, plan, point
        self.is_estimate = not np.array_equal(point, self.solution.front.points[row])
        self.metrics = dict(self.solution.front.metrics[row])
        running = self._crew
        agents = running.agents if running else list(self.solution.origin.module_of)
        self._crew = self.solution.crew(row, agents, plan)
        if running:
            self._crew.take_over(running)
        self._known = set(agents)
        return self

    def reset(self) -> None:
        assert self._crew is not None
        self._crew.reset()

    def act(self, observation: Any) -> Any:
        """The action for an observation, raw or as `make_env` gives it; dicts by agent if multi-agent."""
        crew = self._crew
        assert crew is not None
        if not self._multi_agent:
            return crew.act([observation])[0] + crew.first_actions[0]
        if not isinstance(observation, Mapping):  # a shared policy on a single-agent env
            return self.act({crew.agents[0]: observation})[crew.agents[0]]
        if not observation.keys() <= self._known:  # another network
            crew = self._crew = self.solution.crew(self.index, list(observation), self.plan)
            self._known = set(observation)
        absent = (
            [agent not in observation for agent in crew.agents]
            if len(observation) < len(crew.agents)
            else None
        )
        actions = crew.act([observation.get(agent) for agent in crew.agents], absent)
        pairs: zip[tuple[Hashable, int, int]] = zip(crew.agents, actions, crew.first_actions, strict=True)
        return {agent: action + first for agent, action, first in pairs if agent in observation}

    def save(self, path: str | Path) -> Path:
        """Write a folder for `load_agent`. It holds the whole front, so the agent can still `select`."""
        chosen = {"row": self.index, "plan": self.plan.tolist(), "point": self.point.tolist()}
        return export.write(self.solution, Path(path), chosen)

    def __repr__(self) -> str:
        point = dict(zip(self.solution.front.objectives, self.point.tolist(), strict=True))
        return f"Agent({'estimated' if self.is_estimate else 'executed'} return {point})"
