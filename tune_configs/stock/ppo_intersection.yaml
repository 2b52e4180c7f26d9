# Stock PPO on the task of best/pdqn_intersection.yaml, for one weighting.
# Expected: one point. We have not run it to this length under the `field` protocol.
# Time: about 5 CPU-minutes.
run: PPO
stop: {num_env_steps_sampled_lifetime: 18_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650, seconds: 1800}
    episode_seconds: 1800
    decision_interval: 20
    reward_weights: [0.005, 0.25]
  seed: 0
  gamma: 0.8
  lr: 5e-4
  lambda_: 0.9
  num_env_runners: 0
  train_batch_size_per_learner: 900
  num_epochs: 8
