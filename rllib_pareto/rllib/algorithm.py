"""The RLlib Algorithm that all ours are: sample, postprocess, learn, push weights, make the front."""

import functools
from pathlib import Path
from typing import Any, ClassVar

import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.core import COMPONENT_ENV_RUNNER, COMPONENT_LEARNER_GROUP, COMPONENT_RL_MODULE
from ray.rllib.policy.sample_batch import MultiAgentBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME
from ray.tune import Trainable

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.joint_policy import Snapshot
from rllib_pareto.core.model import Model
from rllib_pareto.core.process import one_torch_thread, paused_collector
from rllib_pareto.core.settings import Settings
from rllib_pareto.evaluation.fronts import Evaluation, FrontEvaluator
from rllib_pareto.evaluation.rollouts import Request
from rllib_pareto.evaluation.schedule import iteration_end
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.outcomes import Outcome
from rllib_pareto.rllib import broadcast, checkpoints, format_1
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy
from rllib_pareto.rllib.remote import call_runners, even_parts
from rllib_pareto.rllib.results import front_results
from rllib_pareto.rllib.runtime.local import local_ray
from rllib_pareto.rllib.setup import with_run_setup

_REMOTE_FRAGMENT_FACTOR = 8  # a remote call costs milliseconds, so it should bring more
_UNSCHEDULED_SHARE = 0.25  # a front that no iteration made has the budget of this share of the run


class ParetoAlgorithm(Algorithm):
    """A subclass names its `model_class`. docs/extending.md shows how to write one."""

    config: Any
    model_class: ClassVar[type[Model]]
    config_class: ClassVar[type[ParetoConfig]] = ParetoConfig
    policy_class: ClassVar[type[ParetoPolicy]] = ParetoPolicy

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "config_class" in vars(cls) and "owner" not in vars(cls.config_class):
            cls.config_class.owner = (cls,)

    def __init__(self, config: Any = None, *args: Any, **kwargs: Any) -> None:
        local_ray()  # RLlib would otherwise start a Ray that listens on every interface
        if isinstance(config, ParetoConfig) and config.algo_class is not type(self):
            config = self.get_default_config().update_from_dict(config.to_dict() | {"algo_class": type(self)})
        super().__init__(config, *args, **kwargs)

    @classmethod
    def get_default_config(cls) -> ParetoConfig:
        return cls.config_class(cls)

    @classmethod
    def get_default_policy_class(cls, config: Any) -> type[ParetoPolicy]:
        return cls.policy_class

    @classmethod
    def model_for(cls, settings: Settings, env: EnvInfo) -> type[Model]:
        return cls.model_class

    @classmethod
    def adapter_for(
        cls, module_class: type, config: Any, model_config: dict[str, Any]
    ) -> tuple[type[Model], Settings]:
        """The model, and its settings, that runs an RLModule class which a user gave to some agents."""
        raise ValueError(
            f"{module_class.__name__} cannot share a run with {cls.__name__}. "
            "PDQN can host stock DQN's module and RuleModule."
        )

    @classmethod
    def default_resource_request(cls, config: Any) -> Any:
        """Tune calls this on the driver, the one process that is sure to see the user's files."""
        resources = super().default_resource_request(config)
        broadcast.share(cls.get_default_config().update_from_dict(config))
        return resources

    def setup(self, config: ParetoConfig) -> None:
        with paused_collector():
            self.config = with_run_setup(self.config)
            super().setup(self.config)
        self.run_setup = setup = self.config.run_setup
        self.env_info, self.env_steps = setup.env, 0
        if self.learner_group.is_local:
            self.env_runner.use_modules(self._on_learner(lambda learner: learner.module))
        self.fronts = FrontEvaluator(
            setup.run, setup.settings, setup.seed, self.env_runner.rollouts, self._play
        )
        self._unscheduled: Evaluation | None = None

    def _on_learner(self, job: Any) -> Any:
        (reply,) = self.learner_group.foreach_learner(job)
        if not reply.ok:
            raise reply.get()
        return reply.get()

    def training_step(self) -> None:
        end = self._iteration_end()
        with one_torch_thread():
            while self.env_steps < end:
                fragments = self._sample(end - self.env_steps)
                self._learn(fragments)
                self.env_steps += sum(fragment.env_steps() for fragment in fragments)
        self._unscheduled = None
        last, interval = self.fronts.last, self.run_setup.settings.front_interval or 1
        before = last.solution.env_steps if last else 0
        if last is None or not last.is_current or self.env_steps // interval > before // interval:
            self.fronts.last = self.fronts.evaluate(self._snapshot(), self.env_steps, self.env_steps - before)
        if self.env_runner_group.num_healthy_remote_workers() == 0:
            self.metrics.aggregate([self.env_runner.get_metrics()], key=ENV_RUNNER_RESULTS)

    def _iteration_end(self) -> int:
        if self.config.min_sample_timesteps_per_iteration and self.config.count_steps_by == "env_steps":
            return self.env_steps + self.config.min_sample_timesteps_per_iteration
        last, interval = self.fronts.last, self.run_setup.settings.front_interval
        wanted, least = (last.wanted_steps, last.least_steps(self.fronts.pace)) if last else (0, 0)
        return iteration_end(self.env_steps, self.env_info, self.fronts.pace, wanted, interval, least)

    def _sample(self, at_most: int) -> list[MultiAgentBatch]:
        runners = self.env_runner_group.num_healthy_remote_workers()
        if self.config.rollout_fragment_length != "auto":
            steps = self.config.rollout_fragment_length * self.config.num_envs_per_env_runner
        else:
            steps = self.fronts.pace.fragment * (_REMOTE_FRAGMENT_FACTOR if runners else 1)
        if not runners:
            return self.env_runner.sample(num_timesteps=min(steps, at_most))
        # The weights travel with the call: a separate sync can be dropped while another is in flight.
        state = ray.put(
            {COMPONENT_RL_MODULE: self._snapshot(), NUM_ENV_STEPS_SAMPLED_LIFETIME: self.env_steps}
        )
        total = min(at_most, steps * runners)
        shares = [share for i in range(runners) if (share := (total + runners - 1 - i) // runners)]
        jobs = [functools.partial(_sample_with, state=state, steps=share) for share in shares]
        replies = [reply for reply in call_runners(self.env_runner_group, jobs) if reply]
        self.metrics.aggregate([metrics for _, metrics in replies], key=ENV_RUNNER_RESULTS)
        return [fragment for fragments, _ in replies for fragment in fragments]

    def _learn(self, fragments: list[MultiAgentBatch]) -> None:
        for fragment in fragments:
            if self.learner_group.is_local:
                self.learner_group.update(batch=fragment)
                continue
            (result,) = self.learner_group.update(batches=[fragment], return_state=fragment is fragments[-1])
            if COMPONENT_RL_MODULE in result:
                self.env_runner.set_weights(result[COMPONENT_RL_MODULE])

    def _snapshot(self) -> Snapshot:
        return self.env_runner.multi_module.get_state()

    def _front_runners(self) -> Any:
        """The group whose remote runners play a front's episodes, or None."""
        group = self.eval_env_runner_group
        return group if group and group.num_healthy_remote_workers() else None

    def _play(self, request: Request) -> list[list[Outcome]]:
        """Spread the policies over remote runners, if there are any. What they drop runs here."""
        group, runs = self._front_runners(), request.runs
        runners = min(len(runs), group.num_healthy_remote_workers() if group else 0)
        if not runners:
            return self.env_runner.play(request)
        shared = ray.put(request.snapshot)
        parts = [request._replace(runs=part) for part in even_parts(runs, runners)]
        jobs = [functools.partial(_play_with, request=part._replace(snapshot=shared)) for part in parts]
        replies = zip(call_runners(group, jobs), parts, strict=True)
        return [outcomes for reply, part in replies for outcomes in reply or self.env_runner.play(part)]

    def step(self) -> dict[str, Any]:
        results, last = super().step(), self.fronts.last
        assert last is not None
        solution = last.solution
        results |= front_results(
            solution.front, solution.run.env, self.run_setup.known_front, solution.env_steps
        )
        results["pareto"] |= {
            "latest_hypervolume": last.latest_hypervolume,
            "rollout_steps_lifetime": last.rollout_steps,
        }
        results[LEARNER_RESULTS] = self._on_learner(lambda learner: learner.statistics())
        results[NUM_ENV_STEPS_SAMPLED_LIFETIME] = self.env_steps
        return results

    def get_auto_filled_metrics(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        filled = Trainable.get_auto_filled_metrics(self, *args, **kwargs)
        return filled | {"config": self._reported_config} if "config" in filled else filled

    @functools.cached_property
    def _reported_config(self) -> dict[str, Any]:
        """Every result carries the config, so leave out the bulky part and copy it only once."""
        return self.config.to_dict() | {"run_setup": None, "stored_files": None}

    def evaluate(self, parallel_train_future: Any = None) -> dict[str, Any]:
        self._push_weights()
        return super().evaluate(parallel_train_future)

    def get_policy(self, policy_id: str | None = None) -> ParetoPolicy:
        """The policy, with the front of the current weights. With several, each offers the joint front."""
        policies = self.env_runner.policies
        if policy_id is not None and policy_id not in policies:
            raise unknown_name("policy", policy_id, policies)
        current = self._unscheduled or self.fronts.last
        if current is None or not current.is_current or current.solution.env_steps != self.env_steps:
            share = int(_UNSCHEDULED_SHARE * self.env_steps)
            current = self._unscheduled = self.fronts.evaluate(self._snapshot(), self.env_steps, share)
        policy = policies[policy_id or next(iter(policies))]
        policy.solution = current.solution
        return policy

    def compute_single_action(
        self, observation: Any, *, policy_id: str | None = None, explore: bool | None = None, **kwargs: Any
    ) -> Any:
        """The action of the trade-off last chosen with `get_policy().select(...)`."""
        policies = self.env_runner.policies
        return policies[policy_id or next(iter(policies))].compute_single_action(
            observation, explore=explore
        )[0]

    def set_weights(self, weights: Snapshot) -> None:
        self.learner_group.set_weights(weights)
        self.env_runner.set_weights(weights)
        self._unscheduled = self.fronts.last = None
        self._push_weights()

    def _push_weights(self) -> None:
        state = {COMPONENT_RL_MODULE: self._snapshot(), NUM_ENV_STEPS_SAMPLED_LIFETIME: self.env_steps}
        for group in filter(None, (self.env_runner_group, self.eval_env_runner_group)):
            if runners := group.num_healthy_remote_workers():
                call_runners(group, [functools.partial(_set_state, state=ray.put(state))] * runners)

    def get_state(
        self, components: Any = None, *, not_components: Any = None, **kwargs: Any
    ) -> dict[str, Any]:
        state = super().get_state(components, not_components=not_components, **kwargs)
        if components is None:
            state["pareto"] = {
                "env_steps": self.env_steps,
                "fronts": self.fronts.get_state(),
                "objectives": self.env_info.objectives,
                "fingerprint": self.run_setup.fingerprint,
            }
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if ours := state.pop("pareto", None):
            if len(ours["objectives"]) != len(names := self.env_info.objectives) or (
                self.env_info.has_own_names and ours["objectives"] != names
            ):
                raise ValueError(f"The checkpoint has the objectives {ours['objectives']}, not {names}.")
            self.env_steps = ours["env_steps"]
            self.fronts.set_state(ours["fronts"], ours["fingerprint"] == self.run_setup.fingerprint)
        if learner_state := state.pop(COMPONENT_LEARNER_GROUP, None):
            self.learner_group.set_state(learner_state)
            if not self.learner_group.is_local:
                self.env_runner.set_weights(self._on_learner(lambda learner: learner.module.get_state()))
        self.env_runner.set_state(
            state.pop(COMPONENT_ENV_RUNNER, {}) | {NUM_ENV_STEPS_SAMPLED_LIFETIME: self.env_steps}
        )
        state.pop("eval_env_runner", None)
        super().set_state(state)
        self._unscheduled = None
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
        state = checkpoints.read(path, filesystem, self.STATE_FILE_NAME)["state"]
        format_1.require_protocol(state, self.config.env_config)
        self.set_state(state)

    @classmethod
    def from_checkpoint(cls, path: Any, filesystem: Any = None, **kwargs: Any) -> "ParetoAlgorithm":
        path = getattr(path, "checkpoint", path)  # what algo.save() returns
        if hasattr(path, "filesystem"):
            path, filesystem = path.path, path.filesystem
        saved = checkpoints.read(path, filesystem, cls.STATE_FILE_NAME)
        saved_class, config = saved["constructor"]
        saved_class = checkpoints.own_class(saved_class)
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


def _play_with(runner: Any, request: Request) -> list[list[Outcome]]:
    return runner.play(request._replace(snapshot=ray.get(request.snapshot)))
