"""One Tune experiment with PQL and with stock DQN under several weights, and the front of them all.

DQN needs a run for each trade-off. PQL finds all three of the small map's in one.
"""

from ray import tune

import rllib_pareto

STEPS = "num_env_steps_sampled_lifetime"
shared = {"env": "small-deep-sea-treasure", "seed": 0, "gamma": 0.9}
dqn = {
    "callbacks": rllib_pareto.ParetoCallback,
    "env_config": {"reward_weights": tune.grid_search([[0.1, 0.3], [1.0, 0.05]])},
    "lr": 2e-3,
    "epsilon": [[0, 1.0], [2_000, 0.8]],
    "num_steps_sampled_before_learning_starts": 400,
    "target_network_update_freq": 100,
    "min_sample_timesteps_per_iteration": 400,
    "rollout_fragment_length": 4,
    "replay_buffer_config": {"type": "EpisodeReplayBuffer"},
}
experiments = [
    tune.Experiment(
        "beside_dqn",
        name,
        config=shared | own,
        stop={STEPS: 1_600},
        checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
    )
    for name, own in {"PQL": {}, "DQN": dqn}.items()
]
with rllib_pareto.local_ray():
    analysis = tune.run(experiments, metric="pareto/validation_hypervolume", mode="max", verbose=0)

for trial in analysis.trials:
    print(trial.trainable_name, trial.config.get("env_config", ""), trial.last_result["pareto"]["front"])
comparison = rllib_pareto.compare(analysis)
print(comparison)
front = rllib_pareto.merge_fronts(analysis)
for point, checkpoint in zip(front.points.tolist(), front.labels, strict=True):
    print(point, checkpoint)
