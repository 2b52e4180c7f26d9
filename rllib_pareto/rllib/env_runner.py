"""The EnvRunner for single- and multi-agent envs. It returns columns, not episode objects."""

import functools
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import msgspec
import numpy as np
import ray
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.env import INPUT_ENV_SINGLE_SPACES, INPUT_ENV_SPACES
from ray.rllib.env.env_context import EnvContext
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.policy.sample_batch import MultiAgentBatch
from ray.rllib.utils import force_list
from ray.rllib.utils import metrics as keys
from ray.rllib.utils.checkpoints import Checkpointable

from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.joint_policy import Crew, Weights, build_modules
from rllib_pareto.core.process import paused_collector
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.envs.adapters import Columns, SingleAgentColumns
from rllib_pareto.envs.creation import make_columns
from rllib_pareto.envs.rewards import reward_weights
from rllib_pareto.evaluation.rollouts import Outcome, candidate_plans, play
from rllib_pareto.rllib import episodes
from rllib_pareto.sampling.sampler import Episode, Sampler


class ColumnarRunner(EnvRunner, Checkpointable):
    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self.worker_index: int = kwargs.get("worker_index") or 0
        self.num_env_steps_sampled_lifetime = 0
        self._policy_class: Any = kwargs.get("default_policy_class")
        self.prepared = self.config.prepared
        self.problem = msgspec.convert(self.prepared["problem"], Problem)
        self.reward_weights = reward_weights(self.config.env_config, len(self.problem.objectives))
        self.callbacks = [callback() for callback in force_list(self.config.callbacks_class)]
        self._sample_end_hooked = episodes.is_hooked(self, ["on_sample_end"])
        self._recent: deque[Episode] = deque(maxlen=self.config.metrics_num_episodes_for_smoothing)
        self._counts: Counter[Any] = Counter()
        self._sampler: Sampler | None = None
        self._evaluated_episodes = 0
        self.make_env()
        self.make_module()

    def _make_columns(self, use: str, index: int = 0) -> Columns:
        context = EnvContext(
            self.prepared["shipped"][use], self.worker_index, vector_index=index, num_workers=self.num_workers
        )
        env = make_columns(self.config.env, context)
        env.horizon = self.prepared["front_problem" if use == "front" else "problem"]["horizon"]
        env.n_objectives = len(self.problem.objectives)
        return env

    def make_env(self) -> None:
        if self.config.in_evaluation:
            self.envs = [self.front_env]
        else:
            self.envs = [
                self._make_columns("training", i) for i in range(self.config.num_envs_per_env_runner)
            ]
        self.env, self._sampler = self.envs[0].env, None
        episodes.fire(self, "on_environment_created", env=self.env, env_context=self.config.env_config)

    @functools.cached_property
    def front_env(self) -> Columns:
        return self._make_columns("front")

    def make_module(self) -> None:
        self.use_modules(self.config.get_multi_rl_module_spec().build())

    def use_modules(self, multi_module: Any) -> None:
        """The local runner acts on the local learner's own modules, so nothing is copied between them."""
        self.multi_module, self.modules = multi_module, dict(multi_module.items())
        self.module = multi_module if self.problem.multi_agent else next(iter(self.modules.values()))
        self.policies, self._sampler = {}, None
        specs = self.config.policies if isinstance(self.config.policies, dict) else {}
        for module_id, module in self.modules.items():
            policy_class = getattr(specs.get(module_id), "policy_class", None) or self._policy_class
            self.policies[module_id] = policy_class.over(module, module_id)

    def _watcher(self, env: Columns, index: int) -> episodes.Watcher | None:
        return episodes.Watcher(self, env, index) if episodes.is_hooked(self) else None

    def _new_sampler(self) -> Sampler:
        # With the step count in its seed, a restarted runner does not repeat its first episodes.
        seed = seed_sequence(
            self.config, Purpose.SAMPLE, self.worker_index, self.num_env_steps_sampled_lifetime
        )
        watchers = [self._watcher(env, i) for i, env in enumerate(self.envs)]
        module_of = list(self.prepared["module_of"].values())
        env = self.envs[0]
        is_solo = len(self.envs) == 1 and type(env) is SingleAgentColumns
        is_solo &= not (watchers[0] or env.metrics_source)
        sampler_class = (is_solo and self.modules[module_of[0]].solo_sampler_class) or Sampler
        return sampler_class(self.envs, watchers, self.modules, module_of, seed, self.worker_index)

    def sample(
        self,
        *,
        num_timesteps: int | None = None,
        num_episodes: int | None = None,
        explore: bool | None = None,
        **kwargs: Any,
    ) -> list[MultiAgentBatch]:
        """Postprocessed fragments. Without exploration, the candidate policies play episodes in turn."""
        if num_timesteps is None and num_episodes is None:
            num_timesteps = self.config.fragment_steps()
        if self.config.in_evaluation or explore is False:
            return self._play_greedily(num_timesteps or 0, num_episodes or 0)
        if num_timesteps is not None:
            return [self._fragment(-(-num_timesteps // len(self.envs)))]
        goal, fragments = self._counts[keys.NUM_EPISODES] + (num_episodes or 0), []
        while self._counts[keys.NUM_EPISODES] < goal:
            fragments.append(self._fragment(1))
        return fragments

    def _fragment(self, steps: int) -> MultiAgentBatch:
        self._sampler = self._sampler or self._new_sampler()
        with paused_collector():
            batches = self._sampler.sample(steps)
        batches = {name: self.policies[name].postprocess_trajectory(batch) for name, batch in batches.items()}
        fragment = MultiAgentBatch(batches, steps * len(self.envs))
        self._count(fragment.env_steps(), self._sampler.take_episodes())
        if self._sample_end_hooked:
            episodes.fire(self, "on_sample_end", samples=[fragment])
        return fragment

    def _play_greedily(self, steps: int, count: int) -> list[MultiAgentBatch]:
        env = self.front_env
        first_seed = env_seed(seed_sequence(self.config, Purpose.EVALUATE, self.worker_index))
        modules = build_modules(self.prepared["module_spec"].rl_module_specs, self.multi_module.get_state())
        plans = candidate_plans(
            modules, self.prepared["module_of"], env, [first_seed], self.config.front_size
        )
        played: list[MultiAgentBatch] = []
        while len(played) < count or sum(each.env_steps() for each in played) < steps:
            self._evaluated_episodes += 1
            crew = Crew(
                modules, self.prepared["module_of"], env.agents, plans[self._evaluated_episodes % len(plans)]
            )
            outcome = play(
                env, crew, first_seed + self._evaluated_episodes, self.problem.gamma, self._watcher(env, 0)
            )
            self._count(outcome.steps, [(outcome.total.tolist(), outcome.steps, outcome.metrics)])
            played.append(MultiAgentBatch({}, outcome.steps))
        return played

    def execute(
        self, weights: Weights, plans: Sequence[np.ndarray], seeds: Sequence[int]
    ) -> list[list[Outcome]]:
        """Each plan's outcome on each seed, on the front's own env."""
        env, modules = self.front_env, build_modules(self.prepared["module_spec"].rl_module_specs, weights)
        crews = (Crew(modules, self.prepared["module_of"], env.agents, plan) for plan in plans)
        return [[play(env, crew, seed, self.problem.gamma) for seed in seeds] for crew in crews]

    def _count(self, env_steps: int, finished: Sequence[Episode]) -> None:
        self._recent.extend(finished)
        self._counts[keys.NUM_EPISODES] += len(finished)
        self._counts[keys.NUM_ENV_STEPS_SAMPLED] += env_steps

    def get_metrics(self) -> dict[str, Any]:
        episodes.log_episodes(self, self._recent)
        steps, finished = (
            self._counts.pop(keys.NUM_ENV_STEPS_SAMPLED, 0),
            self._counts.pop(keys.NUM_EPISODES, 0),
        )
        log = self.metrics.log_value
        log(keys.NUM_ENV_STEPS_SAMPLED, steps, reduce="sum")
        log(keys.NUM_ENV_STEPS_SAMPLED_LIFETIME, steps, reduce="lifetime_sum")
        log(keys.NUM_EPISODES, finished, reduce="sum")
        log(keys.NUM_EPISODES_LIFETIME, finished, reduce="lifetime_sum")
        for module_id, module in self.modules.items():  # by module: a city has too many agents to list
            agent_steps = steps * module.settings.agent_count
            log((keys.NUM_AGENT_STEPS_SAMPLED_LIFETIME, module_id), agent_steps, reduce="lifetime_sum")
        return self.metrics.reduce()

    def get_spaces(self) -> dict[str, tuple[gym.Space, gym.Space]]:
        spaces = {
            name: (module.observation_space, module.action_space) for name, module in self.modules.items()
        }
        env = self.envs[0]
        own = (env.observation_spaces[0], env.action_spaces[0])
        return {INPUT_ENV_SPACES: own, INPUT_ENV_SINGLE_SPACES: own, **spaces}

    def get_state(
        self, components: Any = None, *, not_components: Any = None, **kwargs: Any
    ) -> dict[str, Any]:
        state: dict[str, Any] = {keys.NUM_ENV_STEPS_SAMPLED_LIFETIME: self.num_env_steps_sampled_lifetime}
        if COMPONENT_RL_MODULE not in force_list(not_components):
            state[COMPONENT_RL_MODULE] = self.multi_module.get_state()
        if self._sampler is not None and components is None:
            state["sampling"] = {
                "worker_index": self.worker_index,
                "sampler": self._sampler.get_state(),
                "recent": list(self._recent),
            }
        return state

    def set_state(self, state: Any) -> None:
        state = ray.get(state) if isinstance(state, ray.ObjectRef) else state
        if (weights := state.get(COMPONENT_RL_MODULE)) is not None:
            self.multi_module.set_state(ray.get(weights) if isinstance(weights, ray.ObjectRef) else weights)
        steps = state.get(keys.NUM_ENV_STEPS_SAMPLED_LIFETIME, self.num_env_steps_sampled_lifetime)
        self.num_env_steps_sampled_lifetime = int(steps)
        sampling = state.get("sampling")
        # RLlib hands a restarted runner the local runner's state, whose episodes it must not copy.
        if sampling and sampling["worker_index"] == self.worker_index and not self.config.in_evaluation:
            self._sampler = self._new_sampler()
            self._sampler.set_state(sampling["sampler"])
            self._recent = deque(sampling["recent"], maxlen=self._recent.maxlen)

    def set_weights(self, weights: Weights) -> None:
        self.multi_module.set_state(weights)

    def get_ctor_args_and_kwargs(self) -> tuple[tuple, dict[str, Any]]:
        return (), {"config": self.config, "default_policy_class": self._policy_class}

    def assert_healthy(self) -> None:
        assert self.env is not None and self.modules

    def stop(self) -> None:
        for env in {*self.envs, vars(self).get("front_env", self.envs[0])}:
            env.env.close()
