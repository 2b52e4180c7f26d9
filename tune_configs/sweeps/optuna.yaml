# Optuna's search for the largest hypervolume. It needs the extra: pip install 'rllib-pareto[optuna]'.
# Expected: a table of 12 trials, of which the best reach hypervolume 1153.
# Time: about a minute, mostly start-up.
run: HBMORL
stop: {num_env_steps_sampled_lifetime: 20_000}
num_samples: 12
search: optuna
max_concurrent_trials: 2
config:
  env: deep-sea-treasure-concave-v0
  seed: 0
  front_interval: 5_000
  lr: {loguniform: [0.01, 1]}
  epsilon: {uniform: [0, 0.5]}
