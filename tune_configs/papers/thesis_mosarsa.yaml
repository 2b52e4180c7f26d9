# Multi-table SARSA on the small map (the thesis's Algorithm 6 and Table 4.3).
# Expected: only down and right are non-dominated in the start state.
# Time: 1 CPU-second, plus start-up.
run: MOSARSA
stop: {env_runners/num_episodes_lifetime: 3_600}
config:
  env: small-deep-sea-treasure
  seed: 0
  lr: 0.4
  terminal_lr: 1
  gamma: 0.98
  epsilon: 1
  epsilon_decay: 0.996
  initial_values: [0, 0]
  bootstrap: taken
