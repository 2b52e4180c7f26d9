# PDQN on a real intersection, under the thesis's protocol. It downloads hangzhou_1x1, and is scored on the
# hour that it trains on.
# Expected: a best travel time under 107 s; docs/benchmarks.md has the runs.
# Time: about 5 CPU-minutes.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 126_000}
config:
  env: CityFlow
  env_config:
    scenario: hangzhou_1x1
    protocol: thesis
  seed: 100
