"""RLlib's episode callbacks, and the episode statistics in the results."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.callbacks.utils import make_callback
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.env.single_agent_episode import SingleAgentEpisode
from ray.rllib.utils import metrics as keys

from rllib_pareto.core.spaces import env_action
from rllib_pareto.envs.adapters import EnvAdapter, Step
from rllib_pareto.envs.rewards import VECTOR_REWARD
from rllib_pareto.sampling.env_copy import FinishedEpisode

OBJECTIVE_RETURN_MEAN = "objective_return_mean"
_EPISODE_HOOKS = ("on_episode_created", "on_episode_start", "on_episode_step", "on_episode_end")


def fire(runner: Any, hook: str, **arguments: Any) -> None:
    functions = getattr(runner.config, f"callbacks_{hook}")
    arguments |= {"env_runner": runner, "metrics_logger": runner.metrics}
    make_callback(hook, runner.callbacks, functions, kwargs=arguments)


def is_hooked(runner: Any, hooks: Sequence[str] = _EPISODE_HOOKS) -> bool:
    return any(
        getattr(runner.config, f"callbacks_{hook}")
        or any(getattr(type(each), hook) is not getattr(RLlibCallback, hook) for each in runner.callbacks)
        for hook in hooks
    )


class EpisodeListener:
    """Builds RLlib's episode objects for one env copy, as the registered env would give them."""

    def __init__(self, runner: Any, env: EnvAdapter, env_index: int) -> None:
        self.runner, self.env, self.env_index = runner, env, env_index
        self.is_muted = False

    def _fire(self, hook: str, **arguments: Any) -> None:
        if not self.is_muted:
            arguments |= {"env": self.env.env, "env_index": self.env_index, "rl_module": self.runner.module}
            fire(self.runner, hook, episode=self.episode, **arguments)

    def on_reset(self, observations: Sequence[Any]) -> None:
        module_of = self.runner.setup.run.module_of
        if self.env.multi_agent:
            self.episode = MultiAgentEpisode(agent_to_module_mapping_fn=lambda agent, _: module_of[agent])
            self._fire("on_episode_created")
            by_agent = dict(zip(self.env.agents, observations, strict=True))
            self.episode.add_env_reset(observations=by_agent, infos=self.env.infos)
        else:
            self.episode = SingleAgentEpisode()
            self._fire("on_episode_created")
            self.episode.add_env_reset(observations[0], self.env.infos)
        self._live = list(range(len(self.env.agents)))
        self._fire("on_episode_start")

    def on_step(self, actions: Sequence[int], step: Step) -> None:
        observations, vectors, terminated, ended, over = step
        env, parts = self.env, []
        for i in self._live:
            info = env.infos.get(env.agents[i], {}) if env.multi_agent else env.infos
            reward = float(self.runner.reward_weights @ vectors[i])
            info = {**info, VECTOR_REWARD: np.array(vectors[i])}
            cut = ended[i] and not terminated[i]
            parts.append(
                (
                    observations[i],
                    env_action(actions[i], env.first_actions[i]),
                    reward,
                    info,
                    terminated[i],
                    cut,
                )
            )
        if env.multi_agent:
            agents = [env.agents[i] for i in self._live]
            *data, stops, cuts = (
                dict(zip(agents, column, strict=True)) for column in zip(*parts, strict=True)
            )
            all_stop = over and not any(cuts.values())
            stops["__all__"], cuts["__all__"] = all_stop, over and not all_stop
            self.episode.add_env_step(*data, terminateds=stops, truncateds=cuts)
        else:
            *own, stop, cut = parts[0]
            self.episode.add_env_step(*own, terminated=stop, truncated=cut)
        self._live = [i for i in self._live if not ended[i]]
        self._fire("on_episode_step")
        if over:
            self._fire("on_episode_end", prev_episode_chunks=[])


def log_episodes(runner: Any, recent: deque[FinishedEpisode]) -> None:
    """Summarise here and log once: the logger costs more per value than a small env does per step."""
    if not recent:
        return
    vectors = np.array([episode.total for episode in recent])
    returns = vectors @ runner.reward_weights
    means: dict[Any, Any] = {
        keys.EPISODE_RETURN_MEAN: returns.mean(),
        keys.EPISODE_LEN_MEAN: np.mean([episode.steps for episode in recent]),
    }
    for name, mean in zip(runner.setup.env.objectives, vectors.mean(axis=0), strict=True):
        means[OBJECTIVE_RETURN_MEAN, name] = mean
    for name in recent[-1].metrics:
        means["metric_mean", name] = np.mean([each.metrics[name] for each in recent if name in each.metrics])
    for key, value in means.items():
        runner.metrics.log_value(key, float(value), reduce="mean", window=1)
    runner.metrics.log_value(keys.EPISODE_RETURN_MIN, float(returns.min()), reduce="min", window=1)
    runner.metrics.log_value(keys.EPISODE_RETURN_MAX, float(returns.max()), reduce="max", window=1)
