# One PDQN policy for 16 intersections, with the thesis's objectives and this data set's usual timing. It
# downloads hangzhou_4x4, and is scored on the hour that it trains on.
# Expected: a best travel time of about 315 s; docs/benchmarks.md has the run.
# Time: about 4 CPU-minutes.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 81_600}
config:
  env: CityFlow
  env_config:
    scenario: hangzhou_4x4
    protocol: thesis
    decision_interval: 15
    clearance: 5
    phases: 4
  seed: 100
