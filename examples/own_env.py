"""An env of your own: return a vector as the reward, with every entry to be maximised."""

import gymnasium as gym
import numpy as np

import rllib_pareto


class Delivery(gym.Env):
    """A van drives four legs, each slowly or fast. Speed saves two minutes, and costs most on hills."""

    objective_names = ("minutes", "fuel")

    def __init__(self, env_config):
        self.slopes = env_config.get("slopes", [1, 2, 4, 8])
        self.observation_space = gym.spaces.Discrete(len(self.slopes) + 1)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.leg = 0
        return self.leg, {}

    def step(self, is_fast):
        costs = np.array([3, 1 + self.slopes[self.leg]] if is_fast else [5, 1], dtype=float)
        self.leg += 1
        return self.leg, -costs, self.leg == len(self.slopes), False, {}


rllib_pareto.register_env("delivery", Delivery)
with rllib_pareto.local_ray():
    algorithm = (
        rllib_pareto.PQLConfig().environment("delivery").training(gamma=1).debugging(seed=0).build_algo()
    )
    algorithm.train()
    policy = algorithm.get_policy()
    algorithm.stop()

print(policy.front)
agent = policy.select(maximize="fuel", at_least={"minutes": -16})
print(f"The least fuel within 16 minutes: {rllib_pareto.evaluate(agent, episodes=1).points[0].tolist()}")
