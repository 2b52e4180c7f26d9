"""One Tune experiment with PQL and with stock DQN under several weights, and the front of them all.

The small map's treasures lie on a line, so weights find its two ends. PQL also finds the one between.
"""

from ray import tune

import rllib_pareto

STEPS = "num_env_steps_sampled_lifetime"
shared = {"env": "small-deep-sea-treasure", "seed": 0, "gamma": 0.95}
dqn = {
    "callbacks": rllib_pareto.ParetoCallback,
    "env_config": {"reward_weights": tune.grid_search([[0.1, 0.3], [1.0, 0.05]])},
    "lr": 2e-3,
    "epsilon": [[0, 1.0], [1_000, 0.3]],
    "num_steps_sampled_before_learning_starts": 100,
    "target_network_update_freq": 50,
    "min_sample_timesteps_per_iteration": 250,
}
experiments = [
    tune.Experiment(
        "beside_dqn",
        name,
        config=shared | own,
        stop={STEPS: 500},
        checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
    )
    for name, own in {"PQL": {}, "DQN": dqn}.items()
]
with rllib_pareto.local_ray():
    analysis = tune.run(experiments, metric="pareto/hypervolume", mode="max", verbose=0)

for trial in analysis.trials:
    print(trial.trainable_name, trial.config.get("env_config", ""), trial.last_result["pareto"]["front"])
comparison = rllib_pareto.compare(analysis)
print(comparison)
front = rllib_pareto.merge_fronts(analysis)
for point, checkpoint in zip(front.points.tolist(), front.labels, strict=True):
    print(point, checkpoint)
