# PQL with its defaults on Deep Sea Treasure.
# Expected: all 10 points, hypervolume 1155.
# Time: 2 CPU-seconds, plus start-up.
run: PQL
stop: {num_env_steps_sampled_lifetime: 2_500}
config:
  env: deep-sea-treasure-concave-v0
  seed: 0
