# Stock PPO on the task of best/pdqn_intersection.yaml, for one weighting.
# Expected: one point, (-7770, -61), with a travel time of 178 s. PDQN's front dominates it.
# Time: 270 CPU-seconds on a busy machine, plus start-up.
run: PPO
stop: {num_env_steps_sampled_lifetime: 18_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650, seconds: 1800}
    episode_seconds: 1800
    objectives: [waiting, stops]
    flows: [{seed: 1}, {seed: 2}, {seed: 3}, {seed: 4}, {seed: 5}, {seed: 6}, {seed: 7}, {seed: 8}]
    validation_flows: [{seed: 11}, {seed: 12}, {seed: 13}]
    evaluation_flows: [{seed: 100}, {seed: 101}, {seed: 102}, {seed: 103}, {seed: 104},
                       {seed: 105}, {seed: 106}, {seed: 107}, {seed: 108}, {seed: 109}]
    reward_weights: [0.005, 0.25]
  ref_point: [-8000, -100]
  seed: 0
  gamma: 0.8
  lr: 5e-4
  lambda_: 0.9
  num_env_runners: 0
  train_batch_size_per_learner: 900
  num_epochs: 8
