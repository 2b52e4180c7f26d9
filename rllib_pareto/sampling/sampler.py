"""The sampling loop: all agents of all env copies step together, with one explorer call per module."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numba import njit
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.core.model import STREAM, ParetoModule
from rllib_pareto.core.seeds import env_seed
from rllib_pareto.envs.adapters import Columns, Step

_STEPS_BETWEEN_SEEDS = 256  # seeding an env costs as much as several small steps

# Mean return over the agents, length, and the env's own metrics.
Episode = tuple[list[float], int, dict[str, float]]


class Lane:
    """One copy of the env. Its state is a seed and the actions since, so any seeded env can be restored."""

    def __init__(self, env: Columns, first_slot: int, seed: int, watcher: Any) -> None:
        self.env, self.watcher = env, watcher
        self.slots = range(first_slot, first_slot + len(env.agents))
        self.next_seed = self.seed = seed
        self.actions: list[int] = []
        self.rewards: list[list[float]] = []  # of the episode so far
        self.episodes: list[Episode] = []
        self._longest_log = _STEPS_BETWEEN_SEEDS * len(env.agents)

    def reset(self, reseed: bool = False) -> Sequence[Any]:
        seed = None
        if reseed or len(self.actions) >= self._longest_log:
            seed = self.seed = self.next_seed
            self.actions = []
        self.next_seed += 1  # counting episodes keeps traffic flows in turn
        observations = self.env.reset(seed)
        if self.watcher:
            self.watcher.on_reset(observations)
        return observations

    def step(self, actions: Sequence[int]) -> Step:
        step = self.env.step(actions)
        self.actions += actions
        self.rewards += step[1]
        if self.watcher:
            self.watcher.on_step(actions, step)
        if step[4]:
            total = [sum(column) / len(self.slots) for column in zip(*self.rewards, strict=False)]
            self.episodes.append((total, self.env.t, self.env.metrics()))
            self.rewards = []
        return step

    def note_rewards(self, rewards: np.ndarray, ends: list[int]) -> None:
        """For a lone agent's steps that bypassed `step`. `ends` are the rows that ended an episode."""
        if ends:
            bounds = np.r_[0, np.array(ends) + len(self.rewards) + 1]
            finished = np.vstack([*self.rewards, rewards[: ends[-1] + 1]])
            totals, lengths = np.add.reduceat(finished, bounds[:-1]), np.diff(bounds)
            self.episodes += zip(totals.tolist(), lengths.tolist(), repeat({}))
            self.rewards, rewards = [], rewards[ends[-1] + 1 :]
        self.rewards += rewards.tolist()

    def get_state(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "next_seed": self.next_seed,
            "actions": np.array(self.actions, int).reshape(-1, len(self.slots)),
            "t": self.env.t,
        }

    def replay(self, state: dict[str, Any]) -> Sequence[Any] | None:
        """The current observations, or None if the env did not repeat itself."""
        if self.watcher:
            self.watcher.muted = True
        self.next_seed, self.rewards = state["seed"], []
        observations, logged = self.reset(reseed=True), state["actions"].tolist()
        for actions in logged:
            observations, *_, over = self.step(actions)
            if over:
                observations = self.reset()
        self.next_seed, self.episodes = state["next_seed"], []
        if self.watcher:
            self.watcher.muted = False
        return observations if self.env.t == state["t"] else None


@njit(cache=True)
def _count_steps(slots: np.ndarray, ended: np.ndarray, clocks: np.ndarray) -> np.ndarray:
    steps = np.empty(len(slots), np.int64)
    for row, slot in enumerate(slots):
        steps[row] = clocks[slot]
        clocks[slot] = 0 if ended[row] else clocks[slot] + 1
    return steps


class Team:
    """The slots of one module, numbered from 0 within the team, and what they have done in this fragment."""

    def __init__(
        self, module: ParetoModule, members: list[int], seed: np.random.SeedSequence, runner: int
    ) -> None:
        self.module, self.members = module, members
        self.slots = list(range(len(members)))
        self.explorer = module.explorer_class(module, len(members), seed)
        self.first_stream = runner * len(members)
        self.clocks = np.zeros(len(members), np.int64)
        self.rows: list[Any] = [None] * len(members)
        self.steps: list[tuple] = []

    def start(self, slots: list[int], observations: Sequence[Any]) -> list[int]:
        rows = self.module.encode(observations)
        self.rows = list(self.rows)
        for slot, row in zip(slots, rows, strict=True):
            self.rows[slot] = row
        return self.explorer.start(slots, rows)

    def advance_all(self, actions: Sequence[int], step: Step) -> list[int]:
        observations, rewards, terminated, ended, _ = step
        rows, self.rows = self.rows, self.module.encode(observations)
        self.steps.append((self.slots, rows, actions, rewards, self.rows, terminated, ended))
        return self.explorer.advance(self.slots, rows, actions, rewards, self.rows, terminated)

    def advance_some(self, actions: Sequence[int], step: Step, idle: set[int], chosen: list[int]) -> None:
        """Like `advance_all`, for a team that is not everyone or has members whose episode is over."""
        slots = [slot for slot in self.slots if self.members[slot] not in idle]
        if not slots:
            return
        members = [self.members[slot] for slot in slots]
        columns: list[list[Any]] = [[each[i] for i in members] for each in (actions, *step[:4])]
        taken, observations, rewards, terminated, ended = columns
        rows, next_rows = [self.rows[slot] for slot in slots], self.module.encode(observations)
        self.steps.append((slots, rows, taken, rewards, next_rows, terminated, ended))
        following = self.explorer.advance(slots, rows, taken, rewards, next_rows, terminated)
        self.rows = list(self.rows)
        for slot, row, action in zip(slots, next_rows, following, strict=True):
            self.rows[slot], chosen[self.members[slot]] = row, action

    def fragment(self) -> SampleBatch | None:
        if not self.steps:
            self.explorer.end_fragment()
            return None
        columns = (list(chain.from_iterable(column)) for column in zip(*self.steps, strict=True))
        slots, rows, actions, listed, next_rows, stops, ends = columns
        self.steps = []
        rewards = np.fromiter(chain.from_iterable(listed), float).reshape(len(listed), -1)
        terminated, ended = np.array(stops, bool), np.array(ends, bool)
        return self.batch(np.array(slots), rows, actions, rewards, next_rows, terminated, ended)

    def batch(
        self,
        slots: np.ndarray,
        rows: list[Any],
        actions: list[int],
        rewards: np.ndarray,
        next_rows: list[Any],
        terminated: np.ndarray,
        ended: np.ndarray,
    ) -> SampleBatch:
        return SampleBatch(
            {
                SampleBatch.OBS: self.module.stack(rows),
                SampleBatch.ACTIONS: np.fromiter(actions, np.int64, len(actions)),
                SampleBatch.REWARDS: rewards,
                SampleBatch.NEXT_OBS: self.module.stack(next_rows),
                SampleBatch.TERMINATEDS: terminated,
                SampleBatch.TRUNCATEDS: ended & ~terminated,
                SampleBatch.T: _count_steps(slots, ended, self.clocks),
                STREAM: slots + self.first_stream,
                **self.explorer.end_fragment(),
            }
        )


class Sampler:
    def __init__(
        self,
        envs: Sequence[Columns],
        watchers: Sequence[Any],
        modules: dict[str, ParetoModule],
        module_of: Sequence[str],
        seed: np.random.SeedSequence,
        runner: int,
    ) -> None:
        agents = len(module_of)
        self.lanes = [
            Lane(env, i * agents, env_seed(seed.spawn(1)[0]), watcher)
            for i, (env, watcher) in enumerate(zip(envs, watchers, strict=True))
        ]
        members: dict[str, list[int]] = {module_id: [] for module_id in modules}
        for slot in range(agents * len(envs)):
            members[module_of[slot % agents]].append(slot)
        self.teams = {name: Team(modules[name], members[name], seed.spawn(1)[0], runner) for name in modules}
        self.observations: Any = [None] * (agents * len(envs))
        self.actions = [0] * len(self.observations)
        self.idle: set[int] = set()
        self.started = False

    def _start(self, lane: Lane, reseed: bool = False) -> None:
        observations, lane.rewards = lane.reset(reseed), []
        first, stop = lane.slots.start, lane.slots.stop
        self.idle.difference_update(lane.slots)
        if len(self.lanes) == len(self.teams) == 1:
            (team,) = self.teams.values()
            self.observations, self.actions = observations, team.start(team.slots, observations)
            return
        self.observations, self.actions = list(self.observations), list(self.actions)
        self.observations[first:stop] = observations
        for team in self.teams.values():
            slots = [slot for slot in team.slots if first <= team.members[slot] < stop]
            members = [team.members[slot] for slot in slots]
            for i, action in zip(
                members, team.start(slots, [self.observations[i] for i in members]), strict=True
            ):
                self.actions[i] = action

    def _step_all(self, actions: list[int]) -> Step:
        self.ending = []
        merged: tuple[list, ...] = ([], [], [], [])
        for lane in self.lanes:
            *parts, over = lane.step(actions[lane.slots.start : lane.slots.stop])
            for column, part in zip(merged, parts, strict=True):
                column.extend(part)
            if over:
                self.ending.append(lane)
        return merged[0], merged[1], merged[2], merged[3], bool(self.ending)

    def begin_fragment(self, steps: int) -> None:
        for team in self.teams.values():
            team.explorer.begin_fragment(steps * len(team.slots))
            if self.started:  # new weights may have renumbered a table's states
                team.rows = list(team.module.encode([self.observations[i] for i in team.members]))
        if not self.started:
            for lane in self.lanes:
                self._start(lane, reseed=True)
            self.started = True

    def sample(self, steps: int) -> dict[str, SampleBatch]:
        """Step every env copy `steps` times. Rows are in time order, so slots are interleaved."""
        self.begin_fragment(steps)
        teams = list(self.teams.values())
        self.ending = self.lanes
        step_envs = self.lanes[0].step if len(self.lanes) == 1 else self._step_all
        can_idle, advance_all = len(self.lanes[0].slots) > 1, teams[0].advance_all
        for _ in range(steps):
            actions = self.actions
            step = step_envs(actions)
            self.observations = step[0]
            if len(teams) == 1 and not self.idle:
                self.actions = advance_all(actions, step)
            else:
                self.actions = list(actions)
                for team in teams:
                    team.advance_some(actions, step, self.idle, self.actions)
            if can_idle and any(step[3]):
                self.idle = {slot for slot, ended in enumerate(step[3]) if ended}
            if step[4]:
                for lane in self.ending:
                    self._start(lane)
        fragments = {module_id: team.fragment() for module_id, team in self.teams.items()}
        return {module_id: batch for module_id, batch in fragments.items() if batch is not None}

    def take_episodes(self) -> list[Episode]:
        episodes = [episode for lane in self.lanes for episode in lane.episodes]
        for lane in self.lanes:
            lane.episodes = []
        return episodes

    def get_state(self) -> dict[str, Any]:
        return {
            "lanes": [lane.get_state() for lane in self.lanes],
            "actions": list(self.actions),
            "idle": sorted(self.idle),
            "explorers": {module_id: team.explorer.get_state() for module_id, team in self.teams.items()},
            "clocks": {module_id: team.clocks.copy() for module_id, team in self.teams.items()},
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Carry on mid-episode if the envs repeat themselves from a seed, or else start new episodes."""
        if len(state["lanes"]) != len(self.lanes):
            return
        replayed = [lane.replay(each) for lane, each in zip(self.lanes, state["lanes"], strict=True)]
        if any(observations is None for observations in replayed):
            return
        self.observations = [observation for each in replayed for observation in each]  # type: ignore[union-attr]
        self.actions, self.idle, self.started = list(state["actions"]), set(state["idle"]), True
        for module_id, team in self.teams.items():
            team.explorer.set_state(state["explorers"][module_id])
            team.clocks = state["clocks"][module_id].copy()
