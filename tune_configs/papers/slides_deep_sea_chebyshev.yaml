# Chebyshev scalarisation on Deep Sea Treasure, as in the slides on HB-MORL. They give no settings, so these are ours.
# Expected: mean hypervolume 1121 with 8.8 points (the slides: 959.26 with 8).
# Time: under 2 CPU-seconds a seed, plus start-up.
run: ScalarizedQ
stop: {num_env_steps_sampled_lifetime: 60_000}
config:
  env: deep-sea-treasure-concave-v0
  ref_point: [0, -25]
  front_interval: 2_000
  initial_values: [125, 0]
  seed: {grid_search: [0, 1, 2, 3, 4]}
  lr: 0.1
  gamma: 0.9
  epsilon: 0.1
  scalarization: chebyshev
