# Pareto Q-learning on Deep Sea Treasure, with the settings of the thesis's chapter 3.
# Expected: 6 of the 10 points, hypervolume 281. As in the thesis, it never reaches the farthest treasures.
# Time: 4 CPU-seconds, plus start-up.
run: PQL
stop: {env_runners/num_episodes_lifetime: 35_000}
config:
  env: deep-sea-treasure-concave-v0
  seed: 0
  gamma: 0.96
  ref_point: [0, -25]
  exploration: epsilon_greedy
  epsilon: 1
  epsilon_decay: 0.999
