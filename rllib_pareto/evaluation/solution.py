"""A front together with everything needed to run each of its points."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.joint_policy import JointPolicy, Snapshot, build_models
from rllib_pareto.core.model import Model, ModelSpec
from rllib_pareto.core.preferences import Preference, preference_from_data, preference_to_data
from rllib_pareto.pareto.front import Front


@dataclasses.dataclass(frozen=True)
class RunMetadata:
    """The run that a solution came from."""

    algorithm: str
    env: EnvInfo  # of the env that scores the front
    env_config: dict[str, Any]
    specs: dict[str, ModelSpec]
    module_of: dict[Hashable, str]
    built_in: str | None = None  # the algorithm of ours that it is, or derives from
    policy_class: str | None = None  # the import path of a user's Policy, if that acts in a way of its own
    is_trusted: bool = True  # whether the import paths in it may be followed


@dataclasses.dataclass
class Solution:
    """Point i is reached by following `preferences[i]` with the models in `snapshots[snapshot_of[i]]`."""

    run: RunMetadata
    front: Front
    preferences: list[Preference]
    snapshots: list[Snapshot]
    snapshot_of: list[int]
    env_steps: int
    episodes: int  # behind each point
    _models: dict[int, dict[str, Model]] = dataclasses.field(default_factory=dict, init=False, repr=False)

    def models(self, row: int) -> dict[str, Model]:
        snapshot = self.snapshot_of[row]
        if snapshot not in self._models:
            self._models[snapshot] = build_models(self.run.specs, self.snapshots[snapshot])
        return self._models[snapshot]

    def joint_policy(
        self, row: int, agents: Sequence[Hashable], preference: Preference | None = None
    ) -> JointPolicy:
        return JointPolicy(self.models(row), self.run.module_of, agents, preference or self.preferences[row])

    def get_state(self) -> dict[str, Any]:
        """Plain data for all but the run."""
        return {
            "front": self.front.to_dict(),
            "preferences": list(map(preference_to_data, self.preferences)),
            "snapshots": self.snapshots,
            "snapshot_of": self.snapshot_of,
            "env_steps": self.env_steps,
            "episodes": self.episodes,
        }

    @classmethod
    def from_state(cls, run: RunMetadata, state: dict[str, Any]) -> "Solution":
        built: dict[str, Any] = {
            "front": Front(**state["front"]),
            "preferences": list(map(preference_from_data, state["preferences"])),
        }
        return cls(run, **state | built)
