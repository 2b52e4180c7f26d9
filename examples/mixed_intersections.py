"""One run on a street of three intersections: one uses PDQN, one stock DQN, and one the max-pressure rule."""

from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

import rllib_pareto
from rllib_pareto.traffic.baselines import evaluate_controllers

STEPS = 1_800
POLICY_OF = {"intersection_1_1": "pdqn", "intersection_2_1": "dqn", "intersection_3_1": "rule"}
env_config = {
    "scenario": {"rows": 1, "columns": 3},
    "episode_seconds": 900,
    "phases": 4,
    "decision_interval": 20,  # long decisions are quicker to learn
}
modules = {
    "dqn": RLModuleSpec(
        module_class=DefaultDQNTorchRLModule,
        model_config={"fcnet_hiddens": [64], "reward_weights": [0.02, 0.02]},
    ),
    "rule": RLModuleSpec(module_class=rllib_pareto.RuleModule, model_config={"controller": "max_pressure"}),
}
config = (
    rllib_pareto.PDQNConfig()
    .environment("CityFlow", env_config=env_config)
    .multi_agent(policies=set(POLICY_OF.values()), policy_mapping_fn=lambda agent, *_, **__: POLICY_OF[agent])
    .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
    .debugging(seed=0)
)
with rllib_pareto.local_ray():
    algorithm = config.build_algo()
    before = algorithm.get_policy().front.metrics["travel_time"].min()
    while algorithm.train()["num_env_steps_sampled_lifetime"] < STEPS:
        pass
    after = algorithm.get_policy().front.metrics["travel_time"].min()
    algorithm.stop()

print("Travel time on traffic that was not trained on:")
print(f"mixed: {before:.1f} s untrained, {after:.1f} s trained")
rules = evaluate_controllers(env_config, ["random", "fixed_time", "max_pressure"])
for name, seconds in zip(rules.labels, rules.metrics["travel_time"], strict=True):
    print(f"{name} everywhere: {seconds:.1f} s")
