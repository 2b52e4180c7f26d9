# PDQN on a real intersection, with three objectives. It downloads hangzhou_1x1, trains on resampled
# variants of the recorded hour, and is scored on the hour itself.
# Expected: see docs/benchmarks.md for our runs on this data set.
# Time: see docs/benchmarks.md.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 18_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: hangzhou_1x1
    objectives: [waiting, max_wait, stops]
    flows: [{resample: 0}, {resample: 1}, {resample: 2}, {resample: 3}]
    evaluation_flows: [null]
  seed: 0
