"""Greedy episodes, played to their real end."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.joint_policy import JointPolicy, Snapshot, build_models
from rllib_pareto.core.model import Model, ModelSpec
from rllib_pareto.core.preferences import Preference
from rllib_pareto.core.process import (
    GlobalGenerators,
    one_torch_thread,
    paused_collector,
    seed_global_generators,
)
from rllib_pareto.envs.adapters import NO_LIMIT, EnvAdapter, Stream
from rllib_pareto.envs.probe import LONGEST_EPISODE, never_ends
from rllib_pareto.pareto.outcomes import Outcome

_SIDE_BY_SIDE_AGENTS = 8


def _outcome(env: EnvAdapter, rewards: np.ndarray, gamma: float) -> Outcome:
    """From the rewards, (steps, agents, objectives), of the episode that has just ended."""
    agents = rewards.shape[1]
    return Outcome.of(rewards.sum(axis=1) / agents if agents > 1 else rewards[:, 0], gamma, env.metrics())


class _Episode:
    """Where the env sets no limit, it is given up after `patience` steps whose later half gained nothing."""

    def __init__(self, env: EnvAdapter, seed: int, patience: int, listener: Any = None) -> None:
        self.env, self.listener = env, listener
        self.patience = patience if env.horizon == NO_LIMIT else NO_LIMIT
        self.observations = env.reset(seed)
        self.absent: Sequence[bool] | None = None
        self.rewards: list[list[float]] = []  # a row for each agent at each step
        self.steps = 0
        self.is_over = self.has_stalled = False
        if listener:
            listener.on_reset(self.observations)

    def step(self, actions: Sequence[Any]) -> None:
        step = self.env.step(actions)
        self.observations, rewards, _, ended, self.is_over = step
        self.rewards += rewards
        self.steps += 1
        self.absent = ended if any(ended) else None
        if self.listener:
            self.listener.on_step(actions, step)
        if self.steps % self.patience == 0 and not self.is_over:
            later_half = self.rewards[-self.patience // 2 * len(rewards) :]
            self.is_over = self.has_stalled = np.max(later_half) <= 0
            if not self.has_stalled and self.steps >= LONGEST_EPISODE:
                raise never_ends(self.env.name)

    def outcome(self, gamma: float) -> Outcome:
        rewards = np.array(self.rewards, dtype=float).reshape(self.steps, len(self.env.agents), -1)
        outcome = _outcome(self.env, rewards, gamma)
        return outcome._replace(is_finished=False) if self.has_stalled else outcome


def play(
    env: EnvAdapter,
    policy: Any,
    seed: int,
    gamma: float,
    patience: int = LONGEST_EPISODE,
    listener: Any = None,
) -> Outcome:
    """One episode of a `JointPolicy`, or of anything with its `reset` and `act`."""
    episode = _Episode(env, seed, patience, listener)
    policy.reset()
    while not episode.is_over:
        episode.step(policy.act(episode.observations, episode.absent))
    return episode.outcome(gamma)


def play_compiled(
    env: EnvAdapter, policy: JointPolicy, seeds: Sequence[int], gamma: float
) -> list[Outcome] | None:
    """The same as `play` gives, if the env can run this policy itself."""
    if not env.can_play_compiled:
        return None
    policies: list[Any] = [actor.model.compiled_policy(actor.preference) for actor in policy.actors]
    if any(each is None or each.shape != policies[0].shape for each in policies):
        return None
    policy_of = np.zeros(len(policy.agents), np.int64)
    for number, members in enumerate(policy.members):
        policy_of[members] = number
    return [_outcome(env, env.play_compiled(seed, np.array(policies), policy_of), gamma) for seed in seeds]


def _play_side_by_side(
    envs: Sequence[EnvAdapter], policy: JointPolicy, seeds: Sequence[int], gamma: float, patience: int
) -> list[Outcome]:
    """An episode in each copy of the env, with one forward pass a step for them all."""
    episodes = [_Episode(env, seed, patience) for env, seed in zip(envs, seeds, strict=True)]
    agents = len(envs[0].agents)
    while running := [(i, episode) for i, episode in enumerate(episodes) if not episode.is_over]:
        absent = [flag for each in episodes for flag in each.absent or [each.is_over] * agents]
        observations = [observation for each in episodes for observation in each.observations]
        actions = policy.act(observations, absent if any(absent) else None)
        for i, episode in running:
            episode.step(actions[i * agents : (i + 1) * agents])
    return [episode.outcome(gamma) for episode in episodes]


def play_seeds(
    envs: Sequence[EnvAdapter],
    policy_for: Callable[[list[Hashable]], JointPolicy],
    seeds: range,
    gamma: float,
    patience: int = LONGEST_EPISODE,
) -> list[Outcome]:
    """One policy's episodes, on all the copies of the env. They stop at the first that stalls."""
    agents, outcomes = envs[0].agents, list[Outcome]()
    alone = policy_for(agents)
    if compiled := play_compiled(envs[0], alone, seeds, gamma):
        return compiled
    for first in range(0, len(seeds), len(envs)):
        batch = seeds[first : first + len(envs)]
        with paused_collector():
            if len(batch) == 1:
                outcomes.append(play(envs[0], alone, batch[0], gamma, patience))
            else:
                outcomes += _play_side_by_side(
                    envs[: len(batch)], policy_for(agents * len(batch)), batch, gamma, patience
                )
        if not all(outcome.is_finished for outcome in outcomes[first:]):
            break
    return outcomes


def useful_copies(info: EnvInfo, agents: int, is_network: bool) -> int:
    """How many episodes to play side by side."""
    return max(1, _SIDE_BY_SIDE_AGENTS // agents) if is_network and info.has_cheap_copies else 1


def for_scoring(env: EnvAdapter, info: EnvInfo) -> EnvAdapter:
    """The env, with no truncation but the limit that it or the user set."""
    env.horizon = info.horizon if info.has_time_limit else NO_LIMIT
    env.n_objectives = len(info.objectives)
    return env


def patience(info: EnvInfo, can_stall: bool) -> int:
    """The first stalled episode runs very long, to be sure that the env has no limit of its own."""
    return min(max(info.horizon // 10, 1), LONGEST_EPISODE) if can_stall else LONGEST_EPISODE


class Request(NamedTuple):
    """Episodes to play with the policies of one snapshot."""

    stream: Stream
    snapshot: Snapshot
    runs: Sequence[tuple[Preference, range]]  # each policy's seeds
    can_stall: bool  # an episode has been seen to go on for ever, so a stalled one need not run as long


class Rollouts:
    """Plays requests on its own copies of one env, which it builds as it needs them."""

    def __init__(
        self,
        make: Callable[[], EnvAdapter],
        info: EnvInfo,
        specs: Mapping[str, ModelSpec],
        module_of: Mapping[Hashable, str],
        is_network: bool,
    ) -> None:
        self._make, self.info, self.specs, self.module_of = make, info, specs, module_of
        self._envs: list[EnvAdapter] = []
        self._built: tuple[Snapshot | None, dict[str, Model]] = None, {}
        self._generators = GlobalGenerators()  # far dearer to make than to seed
        self.copies = useful_copies(info, len(module_of), is_network)

    def envs(self, stream: Stream, count: int = 1) -> list[EnvAdapter]:
        self._envs += [for_scoring(self._make(), self.info) for _ in range(count - len(self._envs))]
        for env in self._envs[:count]:
            env.use_stream(stream)
        return self._envs[:count]

    def models(self, snapshot: Snapshot) -> dict[str, Model]:
        if self._built[0] is not snapshot:
            self._built = snapshot, build_models(self.specs, snapshot)
        return self._built[1]

    def run(self, request: Request) -> list[list[Outcome]]:
        models, can_stall, results = self.models(request.snapshot), request.can_stall, []
        envs = self.envs(request.stream, min(self.copies, max(len(seeds) for _, seeds in request.runs)))
        with one_torch_thread(), self._generators:
            seed_global_generators(0)
            for preference, seeds in request.runs:
                policy_for = functools.partial(JointPolicy, models, self.module_of, preference=preference)
                results.append(
                    play_seeds(envs, policy_for, seeds, self.info.gamma, patience(self.info, can_stall))
                )
                can_stall |= not all(outcome.is_finished for outcome in results[-1])
        return results

    def close(self) -> None:
        for env in self._envs:
            env.close()
