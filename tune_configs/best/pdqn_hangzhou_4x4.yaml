# One PDQN policy for 16 intersections, under the protocol that is usual for this data set. It downloads
# hangzhou_4x4, and is scored on the hour that it trains on.
# Expected: see docs/benchmarks.md for our runs on this data set.
# Time: see docs/benchmarks.md.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 7_200}
config:
  env: CityFlow
  env_config:
    scenario: hangzhou_4x4
    decision_interval: 15
    clearance: 5
    phases: 4
  seed: 0
