# Five seeds of MOSARSA. `rllib-pareto compare` gives their mean and interval.
# Expected: a hypervolume of 1130.
# Time: 6 CPU-seconds, plus start-up.
run: MOSARSA
stop: {num_env_steps_sampled_lifetime: 100_000}
config:
  env: deep-sea-treasure-concave-v0
  seed: {grid_search: [0, 1, 2, 3, 4]}
