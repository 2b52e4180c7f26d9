# One PDQN policy for 16 intersections, under the protocol of the CoLight papers. It downloads hangzhou_4x4,
# and like them is scored on the hour that it trains on.
# Expected: a colight_travel_time under Advanced-CoLight's; docs/benchmarks.md has the run.
# Time: about 150 seconds.
run: PDQN
stop: {time_total_s: 150}
config:
  env: CityFlow
  env_config:
    scenario: hangzhou_4x4
    protocol: colight
  seed: 100
