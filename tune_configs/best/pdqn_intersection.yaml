# PDQN trades delay against stops at a busy generated intersection, by Q-learning alone. It is trained,
# picked and scored on separate fresh traffic.
# Expected: about seven points, the fastest a little behind the tuned `webster`.
# Time: about 40 CPU-seconds, plus start-up.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 12_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: {rows: 1, columns: 1, vehicles_per_hour: 650, seconds: 1800}
    episode_seconds: 1800
    decision_interval: 20
  seed: 0
