# Random search, in which ASHA stops the trials whose hypervolume lags.
# Expected: the best trials reach hypervolume 1105, and lagging ones stop after 5,000 steps. Which ones stop
#   depends on the order in which trials report.
# Time: about a minute, mostly start-up.
run: HBMORL
stop: {num_env_steps_sampled_lifetime: 45_000}
num_samples: 6
asha: {grace_period: 5_000, reduction_factor: 3}
config:
  env: deep-sea-treasure-concave-v0
  seed: 0
  front_interval: 5_000
  lr: {loguniform: [0.01, 1]}
  epsilon: {uniform: [0, 0.5]}
