"""Our result keys for stock algorithms, so that one Tune experiment can rank them beside ours."""

import functools
from typing import Any

import numpy as np
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME

from rllib_pareto.core.process import GlobalGenerators
from rllib_pareto.core.seeds import root_seed
from rllib_pareto.envs.adapters import EnvAdapter, Stream
from rllib_pareto.envs.creation import make_adapter
from rllib_pareto.envs.probe import probe
from rllib_pareto.envs.rewards import VECTOR_REWARD
from rllib_pareto.evaluation.episode_sets import EpisodeSet, describe, is_one_set
from rllib_pareto.evaluation.rollouts import for_scoring, patience, play
from rllib_pareto.pareto.front import Front
from rllib_pareto.rllib import broadcast
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.env_runner import ColumnarRunner
from rllib_pareto.rllib.episodes import OBJECTIVE_RETURN_MEAN
from rllib_pareto.rllib.known_front import known_front
from rllib_pareto.rllib.results import front_results
from rllib_pareto.rllib.runtime import private
from rllib_pareto.rllib.stock_policy import StockPolicy

SETTINGS = ("ref_point", "objective_names", "reference_front", "front_episodes", "max_episode_steps")
_EPISODES_IF_STOCHASTIC = 10


class ParetoCallback(RLlibCallback):
    """Runs a stock algorithm's greedy policy after each iteration and reports it as a front of one point.

    It reads `ref_point`, `objective_names`, `reference_front`, `front_episodes` and `max_episode_steps`
    from the config, where given. It also seeds the replay, so that a run repeats. On our own algorithms it
    does nothing.
    """

    def on_algorithm_init(self, *, algorithm: Any, **kwargs: Any) -> None:
        if isinstance(algorithm, ParetoAlgorithm):
            return
        config = algorithm.config
        if private.custom_connectors(config):
            raise ValueError(
                "ParetoCallback runs the policy without connectors, so it cannot score one that has them."
            )
        if config.seed is not None and hasattr(algorithm.local_replay_buffer, "rng"):
            algorithm.local_replay_buffer.rng = np.random.default_rng(config.seed)  # RLlib leaves it unseeded
        configs, self.can_stall = broadcast.env_configs(config), False
        seed = root_seed(config.seed)
        self.is_same_env = configs.is_same_env
        self.streams: dict[Stream, tuple[EnvAdapter, EpisodeSet]] = {}
        given = config.get("objective_names"), config.get("ref_point"), config.get("max_episode_steps")
        env: Any = None
        for stream in ("validation", "evaluation"):
            if env is None or not self.is_same_env:
                make = functools.partial(make_adapter, config.env, getattr(configs, stream))
                env = make()
                self.info = probe(env, make, stream, config.gamma, *given)
            self.streams[stream] = for_scoring(env, self.info), EpisodeSet.of(env, self.info, stream, seed)
        self.known_front = known_front(config.get("reference_front"), env, self.info)

    def on_episode_end(
        self,
        *,
        episode: Any,
        env_runner: Any,
        metrics_logger: Any,
        prev_episode_chunks: Any = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(env_runner, ColumnarRunner):
            return
        total: Any = 0.0
        for chunk in [*(prev_episode_chunks or ()), episode]:
            for part in chunk.agent_episodes.values() if isinstance(chunk, MultiAgentEpisode) else [chunk]:
                for info in part.get_infos()[1:]:  # the first belongs to the reset, or to the chunk before
                    total = total + np.asarray(info[VECTOR_REWARD], dtype=float)
        agents = len(episode.agent_ids) if isinstance(episode, MultiAgentEpisode) else 1
        window = env_runner.config.metrics_num_episodes_for_smoothing
        for i, value in enumerate(total / agents):  # one by one, or the logger would average the objectives
            metrics_logger.log_value(
                (OBJECTIVE_RETURN_MEAN, str(i)), float(value), reduce="mean", window=window
            )

    def on_train_result(self, *, algorithm: Any, result: dict[str, Any], **kwargs: Any) -> None:
        if isinstance(algorithm, ParetoAlgorithm):
            return
        if numbered := result.get(ENV_RUNNER_RESULTS, {}).get(OBJECTIVE_RETURN_MEAN):
            result[ENV_RUNNER_RESULTS][OBJECTIVE_RETURN_MEAN] = {
                name: numbered[str(i)] for i, name in enumerate(self.info.objectives)
            }
        (_, picking), (_, scoring) = self.streams.values()
        front = self._front(algorithm, "evaluation")
        # There is one point to pick, but Tune and `merge_fronts` choose among trials.
        if not is_one_set(picking, scoring, self.is_same_env):
            front.validation = self._front(algorithm, "validation")
        result |= front_results(
            front, self.info, self.known_front, int(result[NUM_ENV_STEPS_SAMPLED_LIFETIME])
        )

    def _front(self, algorithm: Any, stream: Stream) -> Front:
        (env, episode_set), outcomes = self.streams[stream], []
        env.use_stream(stream)
        policy = StockPolicy(algorithm, env)
        episodes = episode_set.whole(algorithm.config.get("front_episodes") or _EPISODES_IF_STOCHASTIC)
        with GlobalGenerators():
            for seed in range(episode_set.first_seed, episode_set.first_seed + episodes):
                outcomes.append(play(env, policy, seed, self.info.gamma, patience(self.info, self.can_stall)))
                self.can_stall |= not outcomes[-1].is_finished
        front = self.info.front_of([outcomes])
        picking_env, picking = self.streams["validation"]
        has_stalled = not all(outcome.is_finished for outcome in outcomes)
        front.scored_on = describe(
            episodes,
            episode_set,
            picking_env.stream_data("training"),
            picking.data,
            self.is_same_env,
            has_stalled,
        )
        return front
