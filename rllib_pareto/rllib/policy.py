"""The RLlib Policy over an algorithm's module: it acts, postprocesses fragments and offers the front."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.policy.policy import Policy
from ray.rllib.policy.sample_batch import SampleBatch
from ray.rllib.utils.serialization import space_to_dict
from ray.rllib.utils.spaces.space_utils import batch as batched
from ray.rllib.utils.spaces.space_utils import unbatch

from rllib_pareto import registry
from rllib_pareto.core.actor import Actor
from rllib_pareto.core.explorer import current_epsilon
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Preference
from rllib_pareto.core.seeds import Purpose, seed_sequence
from rllib_pareto.core.spaces import first_action
from rllib_pareto.evaluation.solution import Solution
from rllib_pareto.inference import export, loading
from rllib_pareto.inference.agent import Agent, choose
from rllib_pareto.inference.pretrained import PREFIX
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.selection import Utility
from rllib_pareto.rllib import format_1
from rllib_pareto.rllib.batches import DISCOUNTS, default_discounts
from rllib_pareto.rllib.distribution import HypervolumeDistribution
from rllib_pareto.rllib.module import (
    ESTIMATES,
    FLAT_OBS,
    PREFERENCE,
    ParetoModule,
    module_spec,
    observations_of,
)

_ACTING_METHODS = ("compute_actions", "compute_single_action", "select")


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
        self._actor: Actor | None = None
        self._selected: tuple[int, ParetoModule] | None = None  # a row of the front, and its module

    @classmethod
    def over(cls, module: ParetoModule, module_id: str) -> Self:
        config = {"gamma": module.model.gamma, "module_id": module_id}
        policy = cls(module.observation_space, module.action_space, config)
        policy.module = module
        return policy

    @classmethod
    def acts_differently(cls) -> bool:
        """Whether a built-in policy could not stand in for this class."""
        return any(getattr(cls, name) is not getattr(ParetoPolicy, name) for name in _ACTING_METHODS)

    @property
    def solution(self) -> Solution:
        if self._solution is None:
            raise ValueError("This policy has no front yet. Use algo.get_policy() or load_policy(...).")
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
        """Called on every fragment. All learners honour the `rewards` and `discounts` that come out.

        `rewards` has the shape (steps, objectives). A fragment spans episodes and interleaves agents: the
        columns `stream` and `t` tell them apart. Values bootstrap through truncation only.
        """
        if DISCOUNTS not in sample_batch:
            sample_batch[DISCOUNTS] = default_discounts(
                sample_batch[SampleBatch.TERMINATEDS], self.config["gamma"]
            )
        return sample_batch

    @property
    def postprocesses(self) -> bool:
        """Whether a user has put code of their own in place of `postprocess_trajectory`."""
        own = getattr(self.postprocess_trajectory, "__func__", None)
        return own is not ParetoPolicy.postprocess_trajectory

    def select(
        self,
        target: ArrayLike | Mapping[str, float] | None = None,
        *,
        weights: ArrayLike | Mapping[str, float] | None = None,
        utility: Utility | None = None,
        maximize: str | None = None,
        minimize: str | None = None,
        index: int | None = None,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> Agent:
        """An agent for the point that best meets the request; `compute_actions` then follows it too.

        Give one goal: the point nearest to `target`, the best weighted sum, the highest `utility` of its
        mean return, the best in one objective or metric, or a row of the front. Bounds name objectives or
        metrics.
        """
        goal = {
            "target": target,
            "weights": weights,
            "utility": utility,
            "maximize": maximize,
            "minimize": minimize,
            "index": index,
        }
        self._agent = Agent(self.solution, choose(self.solution, **goal, at_least=at_least, at_most=at_most))
        self._selected = None
        self.reset()
        return self._agent

    def reset(self) -> None:
        """Tell `compute_actions` that new episodes begin."""
        self._actor = None

    def _module_of(self, agent: Agent) -> ParetoModule:
        """A point may come from an earlier snapshot, whose weights are not this policy's."""
        if self._selected is None or self._selected[0] != agent.index:
            solution = agent.solution
            spec = solution.run.specs[self.module_id]
            self._selected = agent.index, module_spec(spec).build()
            self._selected[1].set_state(solution.snapshots[solution.snapshot_of[agent.index]][self.module_id])
            self._rng = np.random.default_rng(seed_sequence(spec.seed, Purpose.ACT))
            self._actor = None
        return self._selected[1]

    def compute_actions(
        self, obs_batch: Any, *args: Any, explore: bool | None = None, **kwargs: Any
    ) -> tuple[np.ndarray, list, dict]:
        """Actions for the selected trade-off. Row i continues the episode of the last call's row i.

        They are greedy unless `explore`, when they are epsilon-greedy on the scores that training uses.
        """
        if self._agent is None:
            raise ValueError(
                "This policy holds a whole front, so choose a trade-off before acting: "
                "agent = policy.select(target=[...]), or weights=[...], or maximize='<objective>'."
            )
        module = self._module_of(self._agent)
        model, rows = module.model, module.model.flatten(observations_of(obs_batch))
        if self._actor is None or self._actor.slots != len(rows):
            self._actor = model.actor_class(model, self._agent.preference, len(rows))
        slots = list(range(len(rows)))
        batch = {FLAT_OBS: rows, PREFERENCE: self._actor.current_preference(slots, rows)}
        if not model.n_actions:  # the distribution draws Discrete actions only
            outputs = module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS]
            chosen = model.exploring_actions(outputs, self._rng) if explore else model.best_actions(outputs)
            return batched(chosen), [], {Columns.ACTION_DIST_INPUTS: outputs}
        if explore:
            outputs, distribution = self._exploring(module, batch, current_epsilon(model), self._rng)
        else:
            outputs = module.forward_inference(batch)
            distribution = self.dist_class.from_logits(
                outputs[Columns.ACTION_DIST_INPUTS], rng=self._rng
            ).to_deterministic()
        actions = distribution.sample()
        self._actor.record(slots, outputs[ESTIMATES], actions.tolist())
        extras = {Columns.ACTION_DIST_INPUTS: outputs[Columns.ACTION_DIST_INPUTS]}
        return actions + first_action(self.action_space), [], extras

    def compute_single_action(
        self, obs: Any = None, *args: Any, explore: bool | None = None, **kwargs: Any
    ) -> tuple[Any, list, dict]:
        observation = kwargs["input_dict"][SampleBatch.OBS] if obs is None else obs
        actions, _, extras = self.compute_actions([observation], explore=explore)
        action = int(actions[0]) if self.module.model.n_actions else unbatch(actions)[0]
        return action, [], {name: column[0] for name, column in extras.items()}

    def _exploring(
        self, module: ParetoModule, batch: dict[str, Any], epsilon: float, rng: np.random.Generator
    ) -> tuple[dict[str, Any], HypervolumeDistribution]:
        outputs = module.forward_exploration(batch)
        noise = {"epsilon": epsilon, "temperature": module.model.settings.temperature, "rng": rng}
        return outputs, self.dist_class.from_logits(outputs[Columns.ACTION_DIST_INPUTS], **noise)

    def training_actions(
        self, rows: np.ndarray, preference: Preference, epsilon: float, rng: np.random.Generator
    ) -> np.ndarray:
        """How an explorer draws its actions from the current weights."""
        return self._exploring(self.module, {FLAT_OBS: rows, PREFERENCE: preference}, epsilon, rng)[
            1
        ].sample()

    def save(self, path: str | Path) -> Path:
        """Write the export alone, for `load_policy`."""
        return export.write(self.solution, Path(path))

    def export_model(self, export_dir: str, onnx: int | None = None) -> None:
        """With `onnx`, the selected trade-off goes to `model.onnx`, as from `Agent.export_onnx`."""
        if not onnx or self._agent is None:
            raise ValueError(
                "Use policy.save(folder) for the whole front, or policy.select(...).export_onnx(path) for "
                "one trade-off. After a select, export_model(folder, onnx=17) does the latter."
            )
        self._agent.export_onnx(Path(export_dir) / "model.onnx", policy_id=self.module_id)

    def get_weights(self) -> Arrays:
        return self.module.get_state()

    def set_weights(self, weights: Arrays) -> None:
        self.module.set_state(weights)

    def get_state(self) -> dict[str, Any]:
        """Holds this policy's module only, so that a checkpoint grows in step with the number of policies."""
        own, run = self.module_id, self.solution.run
        module_of = {agent: name for agent, name in run.module_of.items() if name == own}
        snapshots = [{own: snapshot[own]} for snapshot in self.solution.snapshots]
        spec = run.specs[own]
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
            "run": export.run_to_data(dataclasses.replace(run, specs={own: spec}, module_of=module_of)),
            "model": spec.name if spec.name in registry.MODELS else spec.model,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        state = state if "run" in state else format_1.policy_state(state)
        run = export.run_from_data(state["run"])
        spec = run.specs[self.module_id] = dataclasses.replace(
            run.specs[self.module_id], model=state["model"]
        )
        self.solution = Solution.from_state(run, state["solution"])
        if not hasattr(self, "module"):
            self.module = module_spec(spec).build()
        self.set_weights(state["weights"])


def load_policy(source: Any, allow_imports: bool = False) -> ParetoPolicy:
    """The policies in a checkpoint or export. It reads no pickle and, unless allowed, no user's code."""
    solution, _ = loading.load_solution(source, allow_imports)
    run, policy_class = solution.run, ParetoPolicy
    if run.policy_class:
        policy_class = loading.own_class(run.policy_class, ParetoPolicy, allow_imports)
    elif known := next((name for name in (run.algorithm, run.built_in) if name in registry.ALGORITHMS), None):
        policy_class = registry.algorithm_class(known).policy_class
    module_id, spec = next(iter(run.specs.items()))
    # The module is a copy, so that new weights leave the front's policies as they are.
    policy = policy_class.over(module_spec(spec).build(), module_id)
    policy.set_weights(solution.snapshots[solution.snapshot_of[0]][module_id])
    policy.solution = solution
    return policy


def pretrained(name: str) -> ParetoPolicy:
    """A front that comes with the package. "signals" trades delay against stops, on any road network."""
    return load_policy(PREFIX + name)
