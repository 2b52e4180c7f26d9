"""The sampling loop for a table with one agent in one env, where a list per step costs as much as the env."""

from typing import Any

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.sampling.sampler import Sampler


class SoloSampler(Sampler):
    """Gives the fragments that `Sampler` gives, and has the same state."""

    def sample(self, steps: int) -> dict[str, SampleBatch]:
        self.begin_fragment(steps)
        (lane,), ((module_id, team),) = self.lanes, self.teams.items()
        env: Any = lane.env
        explorer: Any = team.explorer
        module: Any = team.module
        step_env, find, uniform = env.inner.step, module.find, explorer.rng.random
        (start, advance), rewards = explorer.steppers(), explorer.rewards
        shape, first_action = rewards.shape[1:], env.first_actions[0]
        (state,), (action,) = team.rows, self.actions
        states, actions, afters, ends, stops = [], [], [], [], []
        logged, last_row = 0, env.last_step - env.t - 1
        for row in range(steps):
            observation, reward, terminated, truncated, info = step_env(action + first_action)
            if type(reward) is not np.ndarray or reward.shape != shape:
                env.t = env.last_step - last_row + row
                reward = env.vector(reward, info)
            rewards[row] = reward
            if (after := find(observation)) is None:
                after, (start, advance) = module.add(observation), explorer.steppers()
            states.append(state)
            actions.append(action)
            afters.append(after)
            state, action = after, advance(row, 0, state, action, after, terminated, uniform())
            if terminated or truncated or row == last_row:
                ends.append(row)
                stops.append(terminated)
                lane.actions += actions[logged:]
                (observation,) = lane.reset()
                if (state := find(observation)) is None:
                    state, (start, advance) = module.add(observation), explorer.steppers()
                action, logged, last_row = start(0, state, uniform()), row + 1, row + env.last_step
        lane.actions += actions[logged:]
        self.observations, self.actions, explorer.rows_used = [observation], [action], steps

        ended, stopped = np.zeros((2, steps), bool)
        ended[ends], stopped[ends] = True, stops
        batch = team.batch(np.zeros(steps, int), states, actions, rewards, afters, stopped, ended)
        for row in np.flatnonzero(~np.isfinite(rewards.sum(axis=1))).tolist():
            env.t = batch[SampleBatch.T][row] + 1
            env.vector(rewards[row], {})  # for its error
        env.t = int(team.clocks[0])
        lane.note_rewards(rewards, ends)
        return {module_id: batch}
