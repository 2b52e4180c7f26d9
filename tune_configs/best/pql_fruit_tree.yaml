# PQL with its defaults on six objectives.
# Expected: all 64 leaves, hypervolume 12575.87.
# Time: 1 CPU-second, plus start-up.
run: PQL
stop: {num_env_steps_sampled_lifetime: 5_000}
config:
  env: fruit-tree-v0
  env_config: {depth: 6}
  seed: 0
