# Stock DQN on the task of best/pdqn_intersection.yaml: a trial, and one point, for each weighting.
# Expected: three points. We have not run it to this length under the `field` protocol.
# Time: about 100 CPU-seconds a trial, plus start-up.
run: DQN
stop: {num_env_steps_sampled_lifetime: 4_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650, seconds: 1800}
    episode_seconds: 1800
    decision_interval: 20
    reward_weights: {grid_search: [[0.01, 0], [0.005, 0.5], [0.001, 1]]}
  seed: 0
  gamma: 0.8
  lr: 1e-3
  epsilon: [[0, 1.0], [2_000, 0.03]]
  num_steps_sampled_before_learning_starts: 200
  target_network_update_freq: 100
  replay_buffer_config: {type: EpisodeReplayBuffer}
