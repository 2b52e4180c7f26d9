"""An executed front together with everything needed to run each of its points."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.joint_policy import Crew, Weights, build_modules
from rllib_pareto.core.model import ParetoModule
from rllib_pareto.pareto.front import Front


@dataclasses.dataclass
class Origin:
    """The run that a solution came from."""

    algorithm: str
    problem: Problem
    env_config: dict[str, Any]
    specs: dict[str, Any]  # an RLModuleSpec per module
    module_of: dict[Hashable, str]
    is_trusted: bool = True  # whether the import paths in it may be followed


@dataclasses.dataclass
class Solution:
    """Point i is reached by following `plans[i]` with the weights `snapshots[snapshot_of[i]]`."""

    origin: Origin
    front: Front
    plans: np.ndarray
    snapshots: list[Weights]
    snapshot_of: list[int]
    env_steps: int
    episodes: int  # behind each point
    _modules: dict[int, dict[str, ParetoModule]] = dataclasses.field(
        default_factory=dict, init=False, repr=False
    )

    def modules(self, row: int) -> dict[str, ParetoModule]:
        snapshot = self.snapshot_of[row]
        if snapshot not in self._modules:
            self._modules[snapshot] = build_modules(self.origin.specs, self.snapshots[snapshot])
        return self._modules[snapshot]

    def crew(self, row: int, agents: Sequence[Hashable], plan: np.ndarray | None = None) -> Crew:
        return Crew(
            self.modules(row), self.origin.module_of, agents, self.plans[row] if plan is None else plan
        )

    def take(self, rows: Sequence[int]) -> "Solution":
        """Those points, with only the snapshots they need."""
        used = sorted({self.snapshot_of[row] for row in rows})
        return dataclasses.replace(
            self,
            front=self.front.take(rows),
            plans=self.plans[list(rows)],
            snapshots=[self.snapshots[snapshot] for snapshot in used],
            snapshot_of=[used.index(self.snapshot_of[row]) for row in rows],
        )

    def get_state(self) -> dict[str, Any]:
        """Plain data for all but the origin."""
        return {
            "front": self.front.to_dict(),
            "plans": self.plans.tolist(),
            "snapshots": self.snapshots,
            "snapshot_of": self.snapshot_of,
            "env_steps": self.env_steps,
            "episodes": self.episodes,
        }

    @classmethod
    def from_state(cls, origin: Origin, state: dict[str, Any]) -> "Solution":
        built: dict[str, Any] = {"front": Front(**state["front"]), "plans": np.array(state["plans"], float)}
        return cls(origin, **state | built)
