# Trains the front that `pretrained("signals")` loads, on generated traffic alone: a street of three
# intersections with long and short blocks, under light to heavy demand.
# To replace the shipped front, save this run's policy to rllib_pareto/fronts/signals.
# Expected: a front that beats the best tuned rule on 8 of the 9 named data sets; docs/benchmarks.md has them.
# Time: about 4 CPU-minutes.
run: ParetoES
stop: {num_env_steps_sampled_lifetime: 5_000_000}
config:
  env: CityFlow
  env_config:
    scenario: {rows: 1, columns: 3, spacing: [450, 200, 450]}
    flows:
      - {seed: 1, vehicles_per_hour: 200, imbalance: 0.5}
      - {seed: 2, vehicles_per_hour: 250, imbalance: 0, left_share: 0.25}
      - {seed: 3, vehicles_per_hour: 300, imbalance: 0.2, right_share: 0.3}
      - {seed: 4, vehicles_per_hour: 350, imbalance: 0.6, peak: 0.5}
      - {seed: 5, vehicles_per_hour: 400, imbalance: 0, left_share: 0.1, right_share: 0.3}
      - {seed: 6, vehicles_per_hour: 450, imbalance: 0.2, right_share: 0.25}
      - {seed: 7, vehicles_per_hour: 560, imbalance: 0, right_share: 0.03}
  front_interval: 5_000_000
  front_episodes: 60
  seed: 0
