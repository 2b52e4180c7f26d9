"""Stock RLlib on our env names."""

import pytest
from ray.rllib.algorithms.dqn import DQNConfig

from rllib_pareto import ParetoCallback
from tests.helpers import DST, assert_same

pytestmark = pytest.mark.usefixtures("ray_session")


@pytest.mark.parametrize("env", [DST, "CityFlow", "CityFlowSingle", "breakable-bottles-v0"])
def test_stock_dqn_trains(env):
    traffic = {"scenario": {"rows": 1, "columns": 1}, "episode_seconds": 400}
    config = DQNConfig().environment(env, env_config=traffic if env.startswith("City") else {})
    config.training(num_steps_sampled_before_learning_starts=20).reporting(
        min_sample_timesteps_per_iteration=60
    )
    if env == "CityFlow":
        config.multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        config.training(
            replay_buffer_config={
                "type": "MultiAgentPrioritizedEpisodeReplayBuffer",
                "capacity": 1_000,
                "alpha": 0.6,
                "beta": 0.4,
            }
        )
    algorithm = config.build_algo()
    assert algorithm.train()["learners"]["shared" if env == "CityFlow" else "default_policy"]["qf_loss"] > 0
    algorithm.stop()


def test_with_our_callback_a_seeded_stock_dqn_repeats():
    def weights():
        config = DQNConfig().environment(DST).debugging(seed=3).callbacks(ParetoCallback)
        config.training(num_steps_sampled_before_learning_starts=20)
        algorithm = config.reporting(min_sample_timesteps_per_iteration=40).build_algo()
        algorithm.train()
        return algorithm.get_weights()

    assert_same(weights(), weights())
