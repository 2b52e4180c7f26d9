# PDQN as published, on Deep Sea Treasure. Here one learning rate serves both estimators; the thesis gives
# the reward estimator 1e-3.
# Expected: the thesis's front is close for the near treasures only. We have not run it to this length.
# Time: not measured.
run: PDQN
stop: {env_runners/num_episodes_lifetime: 35_000}
config:
  env: deep-sea-treasure-concave-v0
  seed: 0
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
  target_reward_estimator: false
