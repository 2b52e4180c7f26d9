import gymnasium as gym
import numpy as np

from rllib_pareto import evaluate
from rllib_pareto.envs.catalogue import create_named
from tests.helpers import SMALL, SMALL_FRONT, trained


class Tips(gym.Wrapper):
    """Adds the episode's seed to the treasure."""

    def reset(self, *, seed=None, options=None):
        self.tip = seed
        return super().reset(seed=seed)

    def step(self, action):
        observation, reward, terminated, *rest = super().step(action)
        return observation, reward + np.array([self.tip * terminated, 0]), terminated, *rest


def test_a_utility_chooses_and_evaluate_lists_every_episode(ray_session):
    policy = trained("PQL", steps=2_000, gamma=0.9).get_policy()
    agent = policy.select(utility=lambda returns: -abs(returns[1] + 3))
    assert tuple(agent.point) == SMALL_FRONT[1]
    outcome = evaluate(agent, Tips(create_named(SMALL, {})), episodes=3, seed=4)
    assert outcome.episode_returns.tolist() == [[[6, -3], [7, -3], [8, -3]]]
    discounted = [[0.81 * treasure, -2.71] for treasure in (6, 7, 8)]
    np.testing.assert_allclose(outcome.episode_discounted, [discounted])
    assert tuple(agent.select(utility=sum).point) == SMALL_FRONT[0]
    assert evaluate(policy, episodes=2).episode_returns.shape == (len(policy.front), 2, 2)
