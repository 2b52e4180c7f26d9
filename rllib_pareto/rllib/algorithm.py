"""The RLlib Algorithm that all ours are: sample, postprocess, learn, push weights, execute the front."""

import functools
import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.core import COMPONENT_ENV_RUNNER, COMPONENT_LEARNER_GROUP, COMPONENT_RL_MODULE
from ray.rllib.policy.sample_batch import MultiAgentBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME
from ray.tune import Trainable

from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.joint_policy import Weights
from rllib_pareto.core.process import one_torch_thread
from rllib_pareto.evaluation.fronts import FrontExecutor
from rllib_pareto.evaluation.rollouts import Outcome
from rllib_pareto.evaluation.solution import Origin, Solution
from rllib_pareto.inference import export
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib import broadcast as shipping
from rllib_pareto.rllib import checkpoints
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy
from rllib_pareto.rllib.remote import call_runners
from rllib_pareto.rllib.results import front_results
from rllib_pareto.rllib.setup import prepare

_SHORTEST_ITERATION = 500
_REMOTE_FRAGMENT_FACTOR = 8  # a remote call costs milliseconds, so it should bring more


class ParetoAlgorithm(Algorithm):
    config: Any
    config_class: ClassVar[type[ParetoConfig]]
    policy_class: ClassVar[type[ParetoPolicy]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "config_class" in vars(cls) and "owner" not in vars(cls.config_class):
            cls.config_class.owner = (cls,)

    @classmethod
    def get_default_config(cls) -> ParetoConfig:
        return cls.config_class(cls)

    @classmethod
    def get_default_policy_class(cls, config: Any) -> type[ParetoPolicy]:
        return cls.policy_class

    @classmethod
    def default_resource_request(cls, config: Any) -> Any:
        """Tune calls this on the driver, the one process that is sure to see the user's files."""
        resources = super().default_resource_request(config)
        shipping.share(cls.get_default_config().update_from_dict(config))
        return resources

    def setup(self, config: ParetoConfig) -> None:
        self.config = prepare(self.config)
        super().setup(self.config)
        prepared = self.config.prepared
        self.problem = msgspec.convert(prepared["problem"], Problem)
        self.env_steps = 0
        if self.learner_group.is_local:
            self.env_runner.use_modules(self._on_learner(lambda learner: learner.module))
        origin = Origin(
            algorithm=self.config_class.__name__.removesuffix("Config"),
            problem=msgspec.convert(prepared["front_problem"], Problem),
            env_config=prepared["shipped"]["described"],
            specs=prepared["module_spec"].rl_module_specs,
            module_of=prepared["module_of"],
        )
        self.fronts = FrontExecutor(self.config, origin, self.env_runner.front_env, self._execute)
        self._current: Solution | None = None
        self._front_results: dict[str, Any] = {}

    def _on_learner(self, job: Any) -> Any:
        (reply,) = self.learner_group.foreach_learner(job)
        if not reply.ok:
            raise reply.get()
        return reply.get()

    def training_step(self) -> None:
        goal = self.env_steps + self._iteration_steps()
        with one_torch_thread():
            while self.env_steps < goal:
                fragments = self._sample(goal - self.env_steps)
                self._learn(fragments)
                self.env_steps += sum(fragment.env_steps() for fragment in fragments)
            self._current = None
            if self.fronts.is_due(self.env_steps):
                self.fronts.commit(self.fronts.execute(self._weights(), self.env_steps))
                self._front_results = {}
        if self.env_runner_group.num_healthy_remote_workers() == 0:
            self.metrics.aggregate([self.env_runner.get_metrics()], key=ENV_RUNNER_RESULTS)

    def _iteration_steps(self) -> int:
        """Iterations grow with the run, so that reporting stays cheap, and they land on round step counts."""
        if self.config.min_sample_timesteps_per_iteration and self.config.count_steps_by == "env_steps":
            return self.config.min_sample_timesteps_per_iteration
        steps = max(_SHORTEST_ITERATION, 10 ** int(math.log10(max(self.env_steps, 1))) // 2)
        steps = min(steps, self.config.longest_iteration, self.config.front_interval or steps)
        if self.problem.traffic:  # whole episodes
            episodes = max(
                count for count in (1, 2, 5) if count == 1 or count * self.problem.horizon <= steps
            )
            steps = episodes * self.problem.horizon
        return steps - self.env_steps % steps

    def _sample(self, at_most: int) -> list[MultiAgentBatch]:
        runners = self.env_runner_group.num_healthy_remote_workers()
        if self.config.rollout_fragment_length != "auto":
            steps = self.config.rollout_fragment_length * self.config.num_envs_per_env_runner
        else:
            steps = self.config.fragment_steps() * (_REMOTE_FRAGMENT_FACTOR if runners else 1)
        if not runners:
            return self.env_runner.sample(num_timesteps=min(steps, at_most))
        # The weights travel with the call: a separate sync can be dropped while another is in flight.
        state = ray.put(
            {COMPONENT_RL_MODULE: self._weights(), NUM_ENV_STEPS_SAMPLED_LIFETIME: self.env_steps}
        )
        total = min(at_most, steps * runners)
        shares = [share for i in range(runners) if (share := (total + runners - 1 - i) // runners)]
        jobs = [functools.partial(_sample_with, state=state, steps=share) for share in shares]
        replies = [reply for reply in call_runners(self.env_runner_group, jobs) if reply]
        self.metrics.aggregate([metrics for _, metrics in replies], key=ENV_RUNNER_RESULTS)
        return [fragment for fragments, _ in replies for fragment in fragments]

    def _learn(self, fragments: list[MultiAgentBatch]) -> None:
        if self.learner_group.is_local:
            self._on_learner(lambda learner: learner.learn(fragments))
        else:
            self.env_runner.set_weights(self._on_learner(functools.partial(_learn_from, fragments=fragments)))

    def _weights(self) -> Weights:
        return self.env_runner.multi_module.get_state()

    def _execute(
        self, weights: Weights, plans: Sequence[np.ndarray], seeds: Sequence[int]
    ) -> list[list[Outcome]]:
        """Spread the plans over the evaluation runners, if there are any; what they drop runs here."""
        group = self.eval_env_runner_group
        runners = min(len(plans), group.num_healthy_remote_workers() if group else 0)
        if not runners:
            return self.env_runner.execute(weights, plans, seeds)
        shared, parts = ray.put(weights), np.array_split(np.array(plans), runners)
        jobs = [functools.partial(_execute_with, weights=shared, plans=part, seeds=seeds) for part in parts]
        replies = zip(call_runners(group, jobs), parts, strict=True)
        return [
            runs for reply, part in replies for runs in reply or self.env_runner.execute(weights, part, seeds)
        ]

    def step(self) -> dict[str, Any]:
        results = super().step()
        last = self.fronts.last
        assert last is not None
        if not self._front_results:
            known = self.config.prepared["reference_front"]
            self._front_results = front_results(
                last.solution.front, last.solution.origin.problem, known, last.solution.env_steps
            )
            self._front_results["pareto"] |= {
                "latest_hypervolume": last.latest_hypervolume,
                "rollout_steps_lifetime": self.fronts.rollout_steps,
            }
        results[LEARNER_RESULTS] = self._on_learner(lambda learner: learner.statistics())
        results[NUM_ENV_STEPS_SAMPLED_LIFETIME] = self.env_steps
        return results | {key: dict(values) for key, values in self._front_results.items()}

    def get_auto_filled_metrics(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        filled = Trainable.get_auto_filled_metrics(self, *args, **kwargs)
        return filled | {"config": self._reported_config} if "config" in filled else filled

    @functools.cached_property
    def _reported_config(self) -> dict[str, Any]:
        """Every result carries the config, so leave out the bulky part and copy it only once."""
        return self.config.to_dict() | {"prepared": None}

    def evaluate(self, parallel_train_future: Any = None) -> dict[str, Any]:
        self._push_weights()
        return super().evaluate(parallel_train_future)

    def get_policy(self, policy_id: str | None = None) -> ParetoPolicy:
        """The policy, with the front of the current weights. With several, each offers the joint front."""
        policies = self.env_runner.policies
        if policy_id is not None and policy_id not in policies:
            raise unknown_name("policy", policy_id, policies)
        if self._current is None:
            last = self.fronts.last
            if last is None or last.solution.env_steps != self.env_steps:
                with one_torch_thread():
                    last = self.fronts.execute(self._weights(), self.env_steps)
            self._current = last.solution
        policy = policies[policy_id or next(iter(policies))]
        policy.solution = self._current
        return policy

    def compute_single_action(self, observation: Any, *, policy_id: str | None = None, **kwargs: Any) -> int:
        """The action of the trade-off last chosen with `get_policy().select(...)`."""
        policies = self.env_runner.policies
        return policies[policy_id or next(iter(policies))].compute_single_action(observation)[0]

    def set_weights(self, weights: Weights) -> None:
        self.learner_group.set_weights(weights)
        self.env_runner.set_weights(weights)
        self._current = self.fronts.last = None
        self._push_weights()

    def _push_weights(self) -> None:
        state = {COMPONENT_RL_MODULE: self._weights(), NUM_ENV_STEPS_SAMPLED_LIFETIME: self.env_steps}
        for group in filter(None, (self.env_runner_group, self.eval_env_runner_group)):
            if runners := group.num_healthy_remote_workers():
                call_runners(group, [functools.partial(_set_state, state=ray.put(state))] * runners)

    @functools.cached_property
    def _scored_on(self) -> str:
        prepared = self.config.prepared
        described = json.dumps(
            [prepared["front_problem"], prepared["shipped"]["front"]], default=export.as_data
        )
        return hashlib.sha256(described.encode()).hexdigest()

    def get_state(
        self, components: Any = None, *, not_components: Any = None, **kwargs: Any
    ) -> dict[str, Any]:
        state = super().get_state(components, not_components=not_components, **kwargs)
        if components is None:
            state["pareto"] = {
                "env_steps": self.env_steps,
                "fronts": self.fronts.get_state(),
                "objectives": self.problem.objectives,
                "scored_on": self._scored_on,
            }
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if ours := state.pop("pareto", None):
            if ours["objectives"] != self.problem.objectives:
                raise ValueError(
                    f"The checkpoint has the objectives {ours['objectives']}, not {self.problem.objectives}."
                )
            self.env_steps = ours["env_steps"]
            is_same_env = ours["scored_on"] == self._scored_on  # otherwise the saved points say nothing here
            self.fronts.set_state(ours["fronts"] | ({} if is_same_env else {"last": None}))
        if learner_state := state.pop(COMPONENT_LEARNER_GROUP, None):
            self.learner_group.set_state(learner_state)
            if not self.learner_group.is_local:
                self.env_runner.set_weights(self._on_learner(lambda learner: learner.module.get_state()))
        self.env_runner.set_state(
            state.pop(COMPONENT_ENV_RUNNER, {}) | {NUM_ENV_STEPS_SAMPLED_LIFETIME: self.env_steps}
        )
        state.pop("eval_env_runner", None)
        super().set_state(state)
        self._current, self._front_results = None, {}
        self._push_weights()

    def get_checkpointable_components(self) -> list:
        return []  # one state file can be replaced atomically; a tree of them cannot

    def save_to_path(self, path: str | Path | None = None, *, filesystem: Any = None, **kwargs: Any) -> str:
        if any(kwargs.values()):
            raise ValueError(
                f"save_to_path cannot honour {list(kwargs)}. For a pickle-free file use policy.save."
            )
        return checkpoints.save(self, path, filesystem)

    def restore_from_path(
        self, path: str | Path, *, filesystem: Any = None, component: str | None = None, **kwargs: Any
    ) -> None:
        if component is not None:
            raise ValueError("A checkpoint restores as a whole. For weights alone use set_weights.")
        self.set_state(checkpoints.read(path, filesystem, self.STATE_FILE_NAME)["state"])

    @classmethod
    def from_checkpoint(cls, path: Any, filesystem: Any = None, **kwargs: Any) -> "ParetoAlgorithm":
        path = getattr(path, "checkpoint", path)  # what algo.save() returns
        if hasattr(path, "filesystem"):
            path, filesystem = path.path, path.filesystem
        saved = checkpoints.read(path, filesystem, cls.STATE_FILE_NAME)
        saved_class, config = saved["constructor"]
        if not issubclass(saved_class, cls):
            raise ValueError(f"The checkpoint holds a {saved_class.__name__}, not a {cls.__name__}.")
        algorithm = saved_class(**{"config": config} | kwargs)
        algorithm.set_state(saved["state"])
        return algorithm


# Jobs for remote actors are functions of the module, so that pickling them leaves the algorithm behind.


def _set_state(runner: Any, state: ray.ObjectRef) -> None:
    runner.set_state(state)


def _sample_with(runner: Any, state: ray.ObjectRef, steps: int) -> tuple[list[MultiAgentBatch], dict]:
    runner.set_state(state)
    return runner.sample(num_timesteps=steps), runner.get_metrics()


def _execute_with(runner: Any, weights: ray.ObjectRef, plans: np.ndarray, seeds: Sequence[int]) -> list:
    return runner.execute(ray.get(weights), plans, seeds)


def _learn_from(learner: Any, fragments: list[MultiAgentBatch]) -> Weights:
    learner.learn(fragments)
    return learner.module.get_state()
