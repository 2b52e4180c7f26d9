# PDQN with its defaults on Deep Sea Treasure.
# Expected: all 10 points, hypervolume 1155.
# Time: 24 CPU-seconds, plus start-up.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 20_000}
config:
  env: deep-sea-treasure-concave-v0
  seed: 0
