# PDQN as published, on the thesis's intersection with its observation and objectives (Table 3.3). The
# length of the run is our choice. It downloads hangzhou_1x1, and is scored on the hour that it trains on.
# Expected: the thesis reports a travel time of 594.9 s. We have not run it to this length.
# Time: not measured.
run: PDQN
stop: {num_env_steps_sampled_lifetime: 27_000}
config:
  env: CityFlowSingle
  env_config:
    scenario: hangzhou_1x1
    protocol: thesis
    observation: queues
  seed: 0
  estimator: sampled
  sample_points: 16
  behaviour: hypervolume
  exploration: epsilon_greedy
  target_reward_estimator: false
