# ParetoES trades delay against stops at a busy generated intersection, as in the demo. It is trained, picked
# and scored on separate fresh traffic.
# Expected: docs/cli.md has the figures under "demo".
# Time: about 20 CPU-seconds, plus start-up.
run: ParetoES
stop: {num_env_steps_sampled_lifetime: 1_000_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650}
  seed: 0
