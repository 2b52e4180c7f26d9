# PDQN trades waiting against stops at a busy generated intersection, as in the demo. It is scored on traffic
# that it does not train on.
# Expected: hypervolume 222,728, and a best travel time of 99.0 s against max_pressure's 105.0 s.
# Time: 33 CPU-seconds, plus start-up.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 12_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650, seconds: 1800}
    episode_seconds: 1800
    objectives: [waiting, stops]
    flows: [{seed: 1}, {seed: 2}, {seed: 3}, {seed: 4}, {seed: 5}, {seed: 6}, {seed: 7}, {seed: 8}]
    validation_flows: [{seed: 11}, {seed: 12}, {seed: 13}]
    evaluation_flows: [{seed: 100}, {seed: 101}, {seed: 102}, {seed: 103}, {seed: 104},
                       {seed: 105}, {seed: 106}, {seed: 107}, {seed: 108}, {seed: 109}]
  ref_point: [-8000, -100]
  seed: 0
