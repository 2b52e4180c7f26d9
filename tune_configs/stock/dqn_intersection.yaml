# Stock DQN on the task of best/pdqn_intersection.yaml: a trial, and one point, for each weighting.
# Expected: for the first weighting (-4259, -147), with a travel time of 137 s. PDQN's front dominates
#   it. We have not run the others to the end.
# Time: 100 CPU-seconds a trial, plus start-up.
run: DQN
stop: {num_env_steps_sampled_lifetime: 4_000}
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
    reward_weights: {grid_search: [[0.01, 0], [0.005, 0.5], [0.001, 1]]}
  ref_point: [-8000, -100]
  seed: 0
  gamma: 0.8
  lr: 1e-3
  epsilon: [[0, 1.0], [2_000, 0.03]]
  num_steps_sampled_before_learning_starts: 200
  target_network_update_freq: 100
  replay_buffer_config: {type: EpisodeReplayBuffer}
