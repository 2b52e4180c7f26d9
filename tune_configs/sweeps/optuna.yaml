# Optuna's search for the largest hypervolume. It needs the extra: pip install 'rllib-pareto[optuna]'.
# Expected: a table of 12 trials by hypervolume. We have not run it at this size; the same space gives up to
#   1153 in sweeps/asha.yaml.
# Time: not measured.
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
