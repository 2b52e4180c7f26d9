"""The sampling loop for a table with one agent in one env, where a list per step costs as much as the env."""

from typing import Any

import numpy as np

from rllib_pareto.core.explorer import Transitions
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.sampling.sampler import Sampler


class NaNObservationError(ValueError):
    """An observation cannot be turned into a key."""


class SoloSampler(Sampler):
    """Gives the fragments that `Sampler` gives, and has the same state."""

    def _collect(self, steps: int) -> dict[str, Fragment]:
        (copy,), ((module_id, group),) = self.copies, self.groups.items()
        env: Any = copy.env
        explorer: Any = group.explorer
        model: Any = group.model
        step_env, find, uniform = env.inner.step, model.find, explorer.rng.random
        (start, advance), rewards = explorer.steppers(), explorer.rewards
        shape, first_action = rewards.shape[1:], env.first_actions[0]
        (state,), (action,) = group.encoded, self.actions
        states, actions, afters, ends, stops = [], [], [], [], []
        logged, last_row = 0, env.last_step - env.t - 1
        for row in range(steps):
            observation, reward, terminated, truncated, info = step_env(action + first_action)
            if type(reward) is not np.ndarray or reward.shape != shape:
                env.t = env.last_step - last_row + row
                reward = env.vector(reward, info)
            rewards[row] = reward
            try:
                after = find(observation)
            except NaNObservationError:
                env.t = env.last_step - last_row + row
                env.check_observation(env.flattener, observation, True)  # its error names the step
                raise
            if after is None:
                after, (start, advance) = model.add(observation), explorer.steppers()
            states.append(state)
            actions.append(action)
            afters.append(after)
            state, action = after, advance(row, 0, state, action, after, terminated, uniform())
            if terminated or truncated or row == last_row:
                ends.append(row)
                stops.append(terminated)
                copy.actions += actions[logged:]
                (observation,) = copy.reset()
                if (state := find(observation)) is None:
                    state, (start, advance) = model.add(observation), explorer.steppers()
                action, logged, last_row = start(0, state, uniform()), row + 1, row + env.last_step
        copy.actions += actions[logged:]
        self.observations, self.actions, explorer.rows_used = [observation], [action], steps

        ended, stopped = np.zeros((2, steps), bool)
        ended[ends], stopped[ends] = True, stops
        columns: Any = np.zeros(steps, int), states, np.fromiter(actions, np.int64, steps), rewards, afters
        fragment = group.fragment(Transitions._make([*columns, stopped, ended]))
        for row in np.flatnonzero(~np.isfinite(rewards.sum(axis=1))).tolist():
            env.t = fragment.times[row] + 1
            env.vector(rewards[row], {})  # its error names the step
        env.t = int(group.clocks[0])
        copy.note_rewards(rewards, ends)
        return {module_id: fragment}
