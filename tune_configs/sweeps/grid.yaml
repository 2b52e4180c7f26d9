# Both scalarisations at two discounts, on two seeds each.
# Expected: hypervolumes of 847 to 1099. The archive gives the linear learner points between the extremes.
# Time: 3 CPU-seconds, plus start-up.
run: ScalarizedQ
stop: {num_env_steps_sampled_lifetime: 30_000}
config:
  env: deep-sea-treasure-concave-v0
  scalarization: {grid_search: [linear, chebyshev]}
  gamma: {grid_search: [0.9, 1.0]}
  seed: {grid_search: [0, 1]}
