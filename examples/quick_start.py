"""Train once, get the whole front, pick a trade-off and run it."""

from ray import tune

import rllib_pareto

ENV = "deep-sea-treasure-concave-v0"

with rllib_pareto.local_ray():
    analysis = tune.run(
        "PQL",
        config={"env": ENV, "seed": 0},
        stop={"num_env_steps_sampled_lifetime": 2_500},
        metric="pareto/validation_hypervolume",
        mode="max",
        checkpoint_at_end=True,
        verbose=0,
    )

policy = rllib_pareto.load_policy(analysis.best_checkpoint)
print(policy.front)

agent = policy.select(maximize="treasure", at_least={"time": -14})
env = rllib_pareto.make_env(ENV)
observation, _ = env.reset(seed=0)
agent.reset()
total, is_over = 0, False
while not is_over:
    observation, _, terminated, truncated, info = env.step(agent.act(observation))
    total, is_over = total + info["vector_reward"], terminated or truncated
print(f"The most treasure within 14 steps: {total.tolist()}")
