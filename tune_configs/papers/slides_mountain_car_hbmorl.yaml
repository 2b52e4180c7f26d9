# Hypervolume-based Q-learning on mountain car, as in the slides on HB-MORL. They give no settings, so these are ours.
# Expected: hypervolume 0, since no greedy policy reaches the goal. This does not reproduce the slides, where
#   it does best. docs/algorithms/hbmorl.md says why.
# Time: about 7 CPU-seconds a seed, plus start-up.
run: HBMORL
stop: {num_env_steps_sampled_lifetime: 200_000}
config:
  env: mo-mountaincar-v0
  ref_point: [-200, -200, -200]
  observation_bins: 12
  front_interval: 25_000
  initial_values: [0, 0, 0]
  seed: {grid_search: [0, 1, 2]}
  lr: 0.1
  gamma: 0.99
  epsilon: 0.1
