"""Our result keys for stock algorithms, so that one Tune experiment can rank them beside ours."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns as Keys
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME

from rllib_pareto.core.env_info import probe
from rllib_pareto.core.seeds import env_seed
from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.adapters import Columns
from rllib_pareto.envs.creation import make_columns
from rllib_pareto.envs.rewards import VECTOR_REWARD
from rllib_pareto.evaluation.rollouts import play, summarise
from rllib_pareto.rllib import broadcast as shipping
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.env_runner import ColumnarRunner
from rllib_pareto.rllib.episodes import OBJECTIVE_RETURN_MEAN
from rllib_pareto.rllib.results import front_results
from rllib_pareto.rllib.runtime import private as compat
from rllib_pareto.rllib.setup import reference_points

SETTINGS = ("ref_point", "objective_names", "reference_front", "front_episodes")
_EPISODES_UNDER_CHANCE = 10


class _GreedyCrew:
    """A stock algorithm's modules, acting without exploration."""

    def __init__(self, algorithm: Any, env: Columns) -> None:
        config = algorithm.config
        self.flatteners = [Flattener(space) for space in env.observation_spaces]
        self.members: dict[Hashable, list[int]] = {}
        for i, agent in enumerate(env.agents):
            module_id = (
                config.policy_mapping_fn(agent, MultiAgentEpisode())
                if config.is_multi_agent
                else DEFAULT_MODULE_ID
            )
            self.members.setdefault(module_id, []).append(i)
        self.modules = {module_id: algorithm.get_module(module_id) for module_id in self.members}

    def reset(self) -> None:
        pass

    def act(self, observations: Sequence[Any], absent: Any) -> list[int]:
        actions = np.zeros(len(observations), int)
        for module_id, members in self.members.items():
            inputs = torch.from_numpy(np.array([self.flatteners[i].stock(observations[i]) for i in members]))
            outputs = self.modules[module_id].forward_inference({Keys.OBS: inputs})
            actions[members] = (
                outputs[Keys.ACTIONS]
                if Keys.ACTIONS in outputs
                else outputs[Keys.ACTION_DIST_INPUTS].argmax(-1)
            )
        return actions.tolist()


class ParetoCallback(RLlibCallback):
    """Executes a stock algorithm's greedy policy after each iteration and reports it as a front of one point.

    It reads `ref_point`, `objective_names`, `reference_front` and `front_episodes` from the config, where
    given. It also seeds the replay, so that a run repeats. On our own algorithms it does nothing.
    """

    def on_algorithm_init(self, *, algorithm: Any, **kwargs: Any) -> None:
        if isinstance(algorithm, ParetoAlgorithm):
            return
        config = algorithm.config
        if compat.custom_connectors(config):
            raise ValueError(
                "ParetoCallback runs the policy without connectors, so it cannot score one that has them."
            )
        if config.seed is not None and hasattr(algorithm.local_replay_buffer, "rng"):
            algorithm.local_replay_buffer.rng = np.random.default_rng(config.seed)  # RLlib leaves it unseeded
        self.env = make_columns(config.env, shipping.ship(config, None)["front"])
        self.problem = probe(self.env, config.gamma, config.get("objective_names"), config.get("ref_point"))
        self.reference_front = reference_points(config.get("reference_front"), self.problem.objectives)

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
        problem, config, steps = self.problem, algorithm.config, int(result[NUM_ENV_STEPS_SAMPLED_LIFETIME])
        if numbered := result.get(ENV_RUNNER_RESULTS, {}).get(OBJECTIVE_RETURN_MEAN):
            result[ENV_RUNNER_RESULTS][OBJECTIVE_RETURN_MEAN] = {
                name: numbered[str(i)] for i, name in enumerate(problem.objectives)
            }
        episodes = (config.get("front_episodes") or _EPISODES_UNDER_CHANCE) if problem.is_random else 1
        first = env_seed(np.random.SeedSequence([config.seed or 0, steps]))
        seeds = range(first, first + -(-episodes // problem.variants) * problem.variants)
        crew = _GreedyCrew(algorithm, self.env)
        with torch.inference_mode():
            front = summarise(
                [[play(self.env, crew, seed, problem.gamma) for seed in seeds]],
                problem,
                exact=not problem.is_random,
            )
        result |= front_results(front, problem, self.reference_front, steps)
