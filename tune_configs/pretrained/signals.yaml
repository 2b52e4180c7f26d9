# Trains the front that `pretrained("signals")` loads, on generated traffic alone: a street of three
# intersections with long and short blocks, from nearly empty to saturated.
# To replace the shipped front, save this run's policy to rllib_pareto/fronts/signals.
# Expected: a front that beats the best tuned rule on most named data sets; docs/benchmarks.md has them.
# Time: about 5 CPU-minutes.
run: ParetoES
stop: {num_env_steps_sampled_lifetime: 4_000_000}
config:
  env: CityFlow
  env_config:
    scenario: {rows: 1, columns: 3, spacing: [450, 110, 250]}
    flows:
      - {seed: 1, vehicles_per_hour: 100}
      - {seed: 2, vehicles_per_hour: 200, imbalance: 0.7}
      - {seed: 3, vehicles_per_hour: 250, imbalance: 0, left_share: 0.1, right_share: 0.3}
      - {seed: 4, vehicles_per_hour: 350, left_share: 0.3}
      - {seed: 5, vehicles_per_hour: 400, imbalance: 0.1, left_share: 0.1, right_share: 0.3}
      - {seed: 6, vehicles_per_hour: 450, imbalance: 0.5, peak: 0.6}
      - {seed: 7, vehicles_per_hour: 550, imbalance: 0.1, right_share: 0}
      - {seed: 8, vehicles_per_hour: 700, imbalance: 0}
  seed: 0
