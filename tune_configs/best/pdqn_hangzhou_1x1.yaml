# PDQN on a real intersection. It downloads hangzhou_1x1, and is trained, picked and scored on separate fresh
# traffic.
# Expected: a best travel time about a sixth below the best rule's; docs/benchmarks.md has the runs.
# Time: about 90 seconds.
run: PDQN
stop: {time_total_s: 90}
config:
  env: CityFlow
  env_config:
    scenario: hangzhou_1x1
  seed: 100
