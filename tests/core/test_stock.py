"""Stock RLlib on our env names."""

import numpy as np
import pytest
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig

from rllib_pareto import ParetoCallback
from tests.helpers import DST, SMALL, assert_same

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


def small_ppo(config_class, env, **model):
    config = config_class().environment(env).debugging(seed=0).callbacks(ParetoCallback)
    return config.env_runners(num_env_runners=0).rl_module(model_config={"fcnet_hiddens": [16], **model})


def test_the_callback_scores_a_recurrent_policy():
    config = small_ppo(PPOConfig, DST, use_lstm=True, lstm_cell_size=8, max_seq_len=8)
    algorithm = config.training(
        train_batch_size_per_learner=128, minibatch_size=64, num_epochs=1
    ).build_algo()
    ((_, time),) = algorithm.train()["pareto"]["front"]
    assert -100 <= time <= -1


def test_the_callback_scores_the_learner_s_weights_and_not_the_local_runner_s():
    algorithm = small_ppo(APPOConfig, SMALL).env_runners(num_env_runners=1).build_algo()
    (callback,), weights = algorithm.callbacks, algorithm.learner_group.get_weights()["default_policy"]
    for action, point in ((1, [1, -1]), (0, [0, -100])):  # always down, and always up
        bias = [name for name in weights if name.startswith("pi.") and name.endswith("bias")][-1]
        algorithm.learner_group.set_weights(
            {"default_policy": weights | {bias: 100 * np.eye(4, dtype="f")[action]}}
        )
        result = {"num_env_steps_sampled_lifetime": 0}
        callback.on_train_result(algorithm=algorithm, result=result)
        assert result["pareto"]["front"] == [point]
    algorithm.stop()
