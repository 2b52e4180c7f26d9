# PQL with its defaults on a random env with three objectives.
# Expected: the safe route worth (0, 1, 1), which dominates all others in undiscounted returns.
# Time: 2 CPU-seconds, plus start-up.
run: PQL
stop: {num_env_steps_sampled_lifetime: 100_000}
config:
  env: resource-gathering-v0
  seed: 0
