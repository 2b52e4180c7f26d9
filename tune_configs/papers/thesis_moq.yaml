# Multi-table Q-learning on the small map (the thesis's Algorithm 5 and Table 4.2).
# Expected: the start state of Table 4.2, in which up is wrongly non-dominated.
# Time: 1 CPU-second, plus start-up.
run: MOQ
stop: {env_runners/num_episodes_lifetime: 3_600}
config:
  env: small-deep-sea-treasure
  seed: 0
  lr: 0.4
  gamma: 0.98
  epsilon: 1
  epsilon_decay: 0.996
  initial_values: [0, 0]
