"""The RLlib Policy over an algorithm's module: it postprocesses fragments and offers the front."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import msgspec
import numpy as np
from numpy.typing import ArrayLike
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.policy.policy import Policy
from ray.rllib.policy.sample_batch import SampleBatch
from ray.rllib.utils.serialization import space_to_dict
from ray.rllib.utils.spaces.space_utils import unbatch

from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.model import DISCOUNTS, Arrays, ParetoModule, Pilot
from rllib_pareto.evaluation.solution import Origin, Solution
from rllib_pareto.inference import export
from rllib_pareto.inference.agent import Agent
from rllib_pareto.pareto.front import Front
from rllib_pareto.rllib.distribution import HypervolumeDistribution


class ParetoPolicy(Policy):
    def __init__(self, observation_space: gym.Space, action_space: gym.Space, config: dict[str, Any]) -> None:
        super().__init__(
            observation_space,
            action_space,
            {"framework": "torch", "export_native_model_files": False} | config,
        )
        self.dist_class = HypervolumeDistribution
        self.module_id: str = self.config.get("module_id", DEFAULT_MODULE_ID)
        self.module: ParetoModule
        self._solution: Solution | None = None
        self._agent: Agent | None = None
        self._pilot: Pilot | None = None

    @classmethod
    def over(cls, module: ParetoModule, module_id: str) -> Self:
        policy = cls(
            module.observation_space, module.action_space, {"gamma": module.gamma, "module_id": module_id}
        )
        policy.module = module
        return policy

    @classmethod
    def of(cls, solution: Solution) -> Self:
        """Its module is a copy, so that new weights leave the front's policies as they are."""
        module_id, spec = next(iter(solution.origin.specs.items()))
        policy = cls.over(spec.build(), module_id)
        policy.set_weights(solution.snapshots[solution.snapshot_of[0]][module_id])
        policy.solution = solution
        return policy

    @property
    def solution(self) -> Solution:
        if self._solution is None:
            raise ValueError("This policy has no executed front. Use algo.get_policy() or load_policy(...).")
        return self._solution

    @solution.setter
    def solution(self, solution: Solution) -> None:
        self._solution = solution

    @property
    def front(self) -> Front:
        return self.solution.front

    def postprocess_trajectory(
        self, sample_batch: SampleBatch, other_agent_batches: Any = None, episode: Any = None
    ) -> SampleBatch:
        """Called on every fragment before it is learned from; `rewards` has the shape (steps, objectives).

        A fragment spans episodes and interleaves agents: the columns `stream` and `t` tell them apart.
        Values are bootstrapped through truncation and never through termination.
        """
        sample_batch[DISCOUNTS] = np.where(sample_batch[SampleBatch.TERMINATEDS], 0.0, self.config["gamma"])
        return sample_batch

    def select(
        self,
        target: ArrayLike | Mapping[str, float] | None = None,
        *,
        weights: ArrayLike | Mapping[str, float] | None = None,
        maximize: str | None = None,
        minimize: str | None = None,
        index: int | None = None,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> Agent:
        """An agent for the point that best meets the request; `compute_actions` then follows it too.

        Give one goal: the point nearest to `target`, the best weighted sum, the best in one objective or
        metric, or a row of the front. Bounds name objectives or metrics.
        """
        self._agent = Agent(self.solution).select(
            target=target,
            weights=weights,
            maximize=maximize,
            minimize=minimize,
            index=index,
            at_least=at_least,
            at_most=at_most,
        )
        self.reset()
        return self._agent

    def reset(self) -> None:
        """Tell `compute_actions` that new episodes begin."""
        self._pilot = None

    def compute_actions(self, obs_batch: Any, *args: Any, **kwargs: Any) -> tuple[np.ndarray, list, dict]:
        """Greedy actions for the selected trade-off. Row i continues the episode of the last call's row i."""
        if self._agent is None:
            raise ValueError(
                "This policy holds a whole front, so choose a trade-off before acting: "
                "agent = policy.select(target=[...]), or weights=[...], or maximize='<objective>'."
            )
        observations = unbatch(obs_batch) if isinstance(obs_batch, dict | tuple) else obs_batch
        if self._pilot is None or self._pilot.slots != len(observations):
            module = self._agent.solution.modules(self._agent.index)[self.module_id]
            self._pilot = module.pilot_class(module, self._agent.plan, len(observations))
        actions = self._pilot.act(list(range(len(observations))), observations)
        return np.array(actions) + self.action_space.start, [], {}

    def compute_single_action(self, obs: Any = None, *args: Any, **kwargs: Any) -> tuple[int, list, dict]:
        observation = kwargs["input_dict"][SampleBatch.OBS] if obs is None else obs
        return int(self.compute_actions([observation])[0][0]), [], {}

    def save(self, path: str | Path) -> Path:
        """Write the export alone, for `load_policy`."""
        return export.write(self.solution, Path(path))

    def get_weights(self) -> Arrays:
        return self.module.get_state()

    def set_weights(self, weights: Arrays) -> None:
        self.module.set_state(weights)

    def get_state(self) -> dict[str, Any]:
        """Holds this policy's module only, so that a checkpoint grows in step with the number of policies."""
        own, origin = self.module_id, self.solution.origin
        snapshots = [{own: weights[own]} for weights in self.solution.snapshots]
        return {
            "weights": self.get_weights(),
            # Built here, since RLlib's own version warns at every save about classes that are not its own.
            "policy_spec": {
                "policy_class": type(self),
                "observation_space": space_to_dict(self.observation_space),
                "action_space": space_to_dict(self.action_space),
                "config": self.config,
            },
            "solution": dataclasses.replace(self.solution, snapshots=snapshots).get_state(),
            "origin": {
                "algorithm": origin.algorithm,
                "problem": msgspec.to_builtins(origin.problem),
                "env_config": origin.env_config,
                "specs": {own: origin.specs[own]},
                "module_of": {agent: name for agent, name in origin.module_of.items() if name == own},
            },
        }

    def set_state(self, state: dict[str, Any]) -> None:
        origin = Origin(**state["origin"] | {"problem": msgspec.convert(state["origin"]["problem"], Problem)})
        self.solution = Solution.from_state(origin, state["solution"])
        if not hasattr(self, "module"):
            self.module = origin.specs[self.module_id].build()
        self.set_weights(state["weights"])
