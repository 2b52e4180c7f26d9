# ParetoES trades one street's queues against the other's at a busy generated intersection, as in the demo. It
# is trained, picked and scored on separate fresh traffic.
# Expected: docs/cli.md has the figures under "demo".
# Time: about 20 CPU-seconds, plus start-up.
run: ParetoES
stop: {num_env_steps_sampled_lifetime: 400_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650}
    objectives: [waiting_ns, waiting_ew]
  seed: 0
