"""Stock DQN and PPO train on our envs as they are, and `ParetoCallback` gives them our result keys."""

from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig

import rllib_pareto
from rllib_pareto.traffic.baselines import evaluate_controllers

ENV_CONFIG = {
    "protocol": "thesis",  # no signal rules help the learners, so all that they gain is their own
    "scenario": {"rows": 1, "columns": 1},
    "episode_seconds": 600,
    "phases": 4,
    "observation": "lanes",  # a third of the default's size, and enough for so short a run
    "reward_weights": [0.02, 0.02],  # stock networks learn best from rewards near 1
    "flows": [{"seed": seed} for seed in range(1, 9)],
    "evaluation_flows": [{"seed": 0}],
}
dqn = DQNConfig().training(
    lr=1e-3,
    epsilon=[[0, 1.0], [600, 0.05]],
    num_steps_sampled_before_learning_starts=100,
    target_network_update_freq=50,
    replay_buffer_config={"type": "EpisodeReplayBuffer"},
)
ppo = PPOConfig().training(
    lr=1e-3, lambda_=0.7, train_batch_size_per_learner=300, num_epochs=5, minibatch_size=100
)


def train(config, steps):
    """The mean travel time after each iteration."""
    config.environment("CityFlowSingle", env_config=ENV_CONFIG).training(gamma=0.8).debugging(seed=0)
    config.env_runners(num_env_runners=0).reporting(min_sample_timesteps_per_iteration=100)
    algorithm = config.callbacks(rllib_pareto.ParetoCallback).build_algo()
    results = [algorithm.train()]
    while results[-1]["num_env_steps_sampled_lifetime"] < steps:
        results.append(algorithm.train())
    algorithm.stop()
    return [result["traffic"]["travel_time"] for result in results]


with rllib_pareto.local_ray():
    travel_times = {"DQN": train(dqn, 1_200), "PPO": train(ppo, 3_000)}

print("Travel time on traffic that was not trained on:")
for name, seconds in travel_times.items():
    print(f"{name}: {seconds[0]:.1f} s after the first iteration, {seconds[-1]:.1f} s after the last")
rules = evaluate_controllers(ENV_CONFIG, ["random", "fixed_time", "max_pressure"])
for name, seconds in zip(rules.labels, rules.metrics["travel_time"], strict=True):
    print(f"{name}: {seconds:.1f} s")
