# The thesis's section 4.1: PDQN as published, with and without a target copy of the reward estimator.
# Expected: the thesis saw no gain, and 2.5% more time. We have not run it to this length.
# Time: not measured.
run: PDQN
stop: {env_runners/num_episodes_lifetime: 10_000}
config:
  env: deep-sea-treasure-concave-v0
  seed: {grid_search: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
  target_reward_estimator: {grid_search: [false, true]}
  gamma: 0.99
  ref_point: [0, -25]
  estimator: sampled
  sample_points: 16
  behaviour: hypervolume
  exploration: epsilon_greedy
  epsilon: 1
  epsilon_decay: 0.9999
  epsilon_min: 0
  lr: 1e-4
