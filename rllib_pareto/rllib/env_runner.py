"""The EnvRunner for single- and multi-agent envs. It returns columns, not episode objects."""

import functools
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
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

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.joint_policy import JointPolicy, Snapshot
from rllib_pareto.core.process import GlobalGenerators
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.envs.adapters import EnvAdapter, SingleAgentAdapter, Stream
from rllib_pareto.envs.creation import make_adapter
from rllib_pareto.envs.rewards import reward_weights
from rllib_pareto.evaluation.candidates import propose
from rllib_pareto.evaluation.rollouts import Request, Rollouts, patience, play, play_compiled
from rllib_pareto.pareto.outcomes import Outcome
from rllib_pareto.rllib import episodes
from rllib_pareto.rllib.batches import to_batch, to_fragment
from rllib_pareto.sampling.env_copy import FinishedEpisode
from rllib_pareto.sampling.recording import Recorder, summed_rewards
from rllib_pareto.sampling.sampler import Sampler


class ColumnarRunner(EnvRunner, Checkpointable):
    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self.worker_index: int = kwargs.get("worker_index") or 0
        self.num_env_steps_sampled_lifetime = 0
        self._policy_class: Any = kwargs.get("default_policy_class")
        self.setup = setup = self.config.run_setup
        self.pace = setup.settings.pace(setup.env)
        self.reward_weights = reward_weights(self.config.env_config, len(setup.env.objectives))
        self.callbacks = [callback() for callback in force_list(self.config.callbacks_class)]
        self._sample_end_hooked = episodes.is_hooked(self, ["on_sample_end"])
        self._recent: deque[FinishedEpisode] = deque(maxlen=self.config.metrics_num_episodes_for_smoothing)
        self._counts: Counter[Any] = Counter()
        self._sampler: Sampler | None = None
        self._evaluated_episodes = 0
        picking = self._rollouts(setup.env_configs.validation, setup.env)
        scoring = (
            picking
            if setup.env_configs.is_same_env
            else self._rollouts(setup.env_configs.evaluation, setup.run.env)
        )
        self.rollouts: dict[Stream, Rollouts] = {"validation": picking, "evaluation": scoring}
        self.make_env()
        self.make_module()

    def _make_adapter(self, env_config: dict[str, Any], index: int = 0) -> EnvAdapter:
        context = EnvContext(env_config, self.worker_index, vector_index=index, num_workers=self.num_workers)
        return make_adapter(self.config.env, context)

    def _rollouts(self, env_config: dict[str, Any], info: EnvInfo) -> Rollouts:
        make, run = functools.partial(self._make_adapter, env_config), self.setup.run
        return Rollouts(make, info, run.specs, run.module_of, self.pace.is_network)

    def make_env(self) -> None:
        count = 0 if self.config.in_evaluation else self.config.num_envs_per_env_runner
        self.envs = [self._make_adapter(self.setup.env_configs.training, i) for i in range(count)]
        for env in self.envs:
            env.horizon, env.n_objectives = self.setup.env.horizon, len(self.setup.env.objectives)
        self._first_env = (self.envs or self.rollouts["evaluation"].envs("evaluation"))[0]
        self.env, self._sampler = self._first_env.env, None
        episodes.fire(self, "on_environment_created", env=self.env, env_context=self.config.env_config)

    def make_module(self) -> None:
        self.use_modules(self.config.get_multi_rl_module_spec().build())

    def use_modules(self, multi_module: Any) -> None:
        """The local runner acts on the local learner's own modules, so nothing is copied between them."""
        self.multi_module, self.modules = multi_module, dict(multi_module.items())
        self.module = multi_module if self.setup.env.multi_agent else next(iter(self.modules.values()))
        self.policies, self._sampler = {}, None
        specs = self.config.policies if isinstance(self.config.policies, dict) else {}
        for module_id, module in self.modules.items():
            policy_class = getattr(specs.get(module_id), "policy_class", None) or self._policy_class
            self.policies[module_id] = policy_class.over(module, module_id)

    def _listener(self, env: EnvAdapter, index: int) -> episodes.EpisodeListener | None:
        return episodes.EpisodeListener(self, env, index) if episodes.is_hooked(self) else None

    def _new_sampler(self) -> Sampler:
        # With the step count in its seed, a restarted runner does not repeat its first episodes.
        seed = seed_sequence(
            self.setup.seed, Purpose.SAMPLE, self.worker_index, self.num_env_steps_sampled_lifetime
        )
        listeners = [self._listener(env, i) for i, env in enumerate(self.envs)]
        models = {module_id: module.model for module_id, module in self.modules.items()}
        choosers = {module_id: policy.training_actions for module_id, policy in self.policies.items()}
        env, model = self.envs[0], next(iter(models.values()))
        is_solo = len(self.envs) == 1 and type(env) is SingleAgentAdapter
        is_plain = not (listeners[0] or env.metrics_source or model.format.has_mask)
        sampler_class = (is_solo and is_plain and model.solo_sampler_class) or Sampler
        return sampler_class(
            self.envs, listeners, models, choosers, self.setup.run.module_of, seed, self.worker_index
        )

    def sample(
        self,
        *,
        num_timesteps: int | None = None,
        num_episodes: int | None = None,
        explore: bool | None = None,
        **kwargs: Any,
    ) -> list[MultiAgentBatch]:
        """Postprocessed fragments. Without exploration, the model's policies play episodes in turn."""
        if num_timesteps is None and num_episodes is None:
            num_timesteps = self.pace.fragment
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
        fragments, env_steps = self._sampler.sample(steps), steps * len(self.envs)
        self._count(env_steps, self._sampler.take_episodes())
        return self._postprocessed(fragments, env_steps)

    def _postprocessed(self, fragments: dict[str, Fragment], env_steps: int) -> MultiAgentBatch:
        batches = {
            module_id: self.policies[module_id].postprocess_trajectory(
                to_batch(fragment, self.setup.env.gamma)
            )
            for module_id, fragment in fragments.items()
        }
        batch = MultiAgentBatch(batches, env_steps)
        if self._sample_end_hooked:
            episodes.fire(self, "on_sample_end", samples=[batch])
        return batch

    def sample_episodes(self, runs: Sequence[tuple[Any, int]]) -> list[FinishedEpisode]:
        """A whole training episode for each preference and seed, with its return after postprocessing."""
        self._sampler = None  # any episode that it had begun is over
        with GlobalGenerators():
            return [self._whole_episode(i % len(self.envs), *run) for i, run in enumerate(runs)]

    def _whole_episode(self, index: int, preference: Any, seed: int) -> FinishedEpisode:
        """Its steps are kept only if a user's code asks for them, which rules out compiled code."""
        env, gamma, module_of = self.envs[index], self.setup.env.gamma, self.setup.run.module_of
        models = {module_id: module.model for module_id, module in self.modules.items()}
        policy, listener = JointPolicy(models, module_of, env.agents, preference), self._listener(env, index)
        is_recorded = self._sample_end_hooked or any(each.postprocesses for each in self.policies.values())
        recorder = Recorder(models, module_of, env.agents, listener) if is_recorded else None
        compiled = None if recorder or listener else play_compiled(env, policy, [seed], gamma)
        (outcome,) = compiled or [play(env, policy, seed, gamma, listener=recorder or listener)]
        episode = FinishedEpisode(outcome.total.tolist(), outcome.steps, outcome.metrics)
        self._count(outcome.steps, [episode])
        return episode._replace(total=self._recorded_return(recorder)) if recorder else episode

    def _recorded_return(self, recorder: Recorder) -> list[float]:
        info, batch = self.setup.env, self._postprocessed(recorder.fragments(), recorder.time)
        fragments = [to_fragment(rows, len(info.objectives)) for rows in batch.policy_batches.values()]
        total = np.sum([summed_rewards(fragment, info.gamma) for fragment in fragments], axis=0)
        return (total / len(self.envs[0].agents)).tolist()

    def _play_greedily(self, steps: int, count: int) -> list[MultiAgentBatch]:
        rollouts, module_of = self.rollouts["evaluation"], self.setup.run.module_of
        (env,), models = rollouts.envs("evaluation"), rollouts.models(self.multi_module.get_state())
        first_seed = env_seed(seed_sequence(self.setup.seed, Purpose.EVALUATE, self.worker_index))
        preferences = propose(
            models, module_of, env, range(first_seed, first_seed + 1), self.setup.settings.front_size
        )
        played: list[MultiAgentBatch] = []
        while len(played) < count or sum(each.env_steps() for each in played) < steps:
            number = self._evaluated_episodes = self._evaluated_episodes + 1
            policy = JointPolicy(models, module_of, env.agents, preferences[number % len(preferences)])
            with GlobalGenerators():
                outcome = play(
                    env,
                    policy,
                    first_seed + number,
                    self.setup.env.gamma,
                    patience(rollouts.info, True),
                    self._listener(env, 0),
                )
            self._count(
                outcome.steps, [FinishedEpisode(outcome.total.tolist(), outcome.steps, outcome.metrics)]
            )
            played.append(MultiAgentBatch({}, outcome.steps))
        return played

    def play(self, request: Request) -> list[list[Outcome]]:
        """Episodes for a front."""
        return self.rollouts[request.stream].run(request)

    def _count(self, env_steps: int, finished: Sequence[FinishedEpisode]) -> None:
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
            agent_steps = steps * module.model.spec.agent_count
            log((keys.NUM_AGENT_STEPS_SAMPLED_LIFETIME, module_id), agent_steps, reduce="lifetime_sum")
        return self.metrics.reduce()

    def get_spaces(self) -> dict[str, tuple[gym.Space, gym.Space]]:
        spaces = {
            name: (module.observation_space, module.action_space) for name, module in self.modules.items()
        }
        env = self._first_env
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
                "recent": list(map(tuple, self._recent)),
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
            self._recent = deque(map(FinishedEpisode._make, sampling["recent"]), maxlen=self._recent.maxlen)

    def set_weights(self, weights: Snapshot) -> None:
        self.multi_module.set_state(weights)

    def get_ctor_args_and_kwargs(self) -> tuple[tuple, dict[str, Any]]:
        return (), {"config": self.config, "default_policy_class": self._policy_class}

    def assert_healthy(self) -> None:
        assert self.env is not None and self.modules

    def stop(self) -> None:
        for env in self.envs:
            env.close()
        for rollouts in set(self.rollouts.values()):
            rollouts.close()
