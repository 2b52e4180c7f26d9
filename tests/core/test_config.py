import numpy as np
import pytest
from ray.rllib.callbacks.callbacks import RLlibCallback

import rllib_pareto
from tests.helpers import DST, DST_FRONT, SMALL, Corridor, Corridors, build, points, train, trained

pytestmark = pytest.mark.usefixtures("ray_session")


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("PQL", {"ref_piont": [0, 0]}, "Did you mean 'ref_point'"),
        ("PQL", {"env": "deep-sea-treasure-concave"}, "Did you mean 'deep-sea-treasure-concave-v0'"),
        ("PQL", {"env": DST, "ref_point": [-25, 0]}, "every hypervolume 0"),
        ("PQL", {"ref_point": [0, 0, 0]}, "each of the 2 objectives"),
        ("PQL", {"objective_names": ["one"]}, "2 different names"),
        ("PQL", {"reference_front": [[1, 2, 3]]}, "3 objectives"),
        ("PQL", {"env": "mo-mountaincar-v0"}, "observation_bins"),
        ("PQL", {"env": "CityFlow"}, "queues"),
        ("PQL", {"env": "mo-mountaincarcontinuous-v0"}, "Discrete"),
        ("PQL", {"env": "CartPole-v1"}, "Return a vector"),
        ("PQL", {"lr": 0.5}, "cannot honour lr"),
        ("PQL", {"gamma": 1.5}, "gamma=1.5"),
        ("PQL", {"action_score": "volume"}, "action_score"),
        ("MOQ", {"num_learners": 2}, "one learner"),
        ("MOQ", {"enable_rl_module_and_learner": False}, "new API stack"),
        ("MOQ", {"_env_to_module_connector": lambda *_: []}, "no connectors"),
        ("MOQ", {"seed": -1}, "seed=-1"),
        ("MOQ", {"train_batch_size_per_learner": 8}, "no batches"),
        ("PDQN", {"num_gpus_per_env_runner": 1}, "Runners act on the CPU"),
        ("PDQN", {"evaluation_config": {"explore": True}}, "explore=True in evaluation_config"),
        ("PDQN", {"estimator": "sampled", "search_after": 10}, "surface estimator"),
        ("PDQN", {"initial_policy": "pretrained:signals", "search_after": "never"}, "need a search"),
        ("ParetoES", {"epsilon": 0.5}, "search_noise"),
        ("ParetoES", {"lr": 0.5}, "search_step"),
        ("PDQN", {"clip_rewards": True}, "postprocess_trajectory"),
        ("PDQN", {"model_config": {"fcnet_hiddens": [8]}}, "hidden_sizes"),
        ("PDQN", {"encoder": "no_such_module:Encoder"}, "Cannot import the encoder"),
    ],
)
def test_mistakes_are_named_before_training(name, config, message):
    with pytest.raises(ValueError, match=message):
        build(name, **config)


@pytest.mark.parametrize("fault", ["nan", "longer"])
def test_a_bad_reward_names_the_env_and_the_step(fault):
    with pytest.raises(ValueError, match=r"Corridor' gave the reward .* at step \d"):
        trained("PQL", Corridor, 1_000, env_config={"fault": fault})


def test_the_builder_form_with_arrays_and_a_known_front(tmp_path):
    config = rllib_pareto.PQLConfig().environment(DST).debugging(seed=0)
    algorithm = config.training(
        gamma=1, ref_point=np.array([0, -20]), reference_front=np.array(DST_FRONT)
    ).build_algo()
    result = train(algorithm, 3_000)["pareto"]
    assert (result["hypervolume"], result["igd"], result["gd"], result["gamma"]) == (1155 - 5 * 124, 0, 0, 1)
    assert rllib_pareto.load_policy(algorithm.save(str(tmp_path))).front.ref_point.tolist() == [0, -20]


def test_every_trial_gets_the_same_reference_point():
    assert len({tuple(build("MOQ", "fishwood-v0", seed=seed).env_info.ref_point) for seed in (1, 2)}) == 1


def test_envs_by_registered_name_and_by_import_path():
    rllib_pareto.register_env("corridor", Corridor)
    for env in ("corridor", "tests.helpers:Corridor"):
        assert points(trained("PQL", env).get_policy()) == list(Corridor.FRONT)
    env = rllib_pareto.make_env("corridor", {"reward_weights": [2, 1]})
    assert env.reset()[0].tolist() == [1, 0, 0, 0, 0]
    _, reward, _, _, info = env.step(0)
    assert (reward, info["vector_reward"].tolist()) == (1, [1, -1])


def test_front_interval_and_separate_counts():
    algorithm = build("PQL", front_interval=1_000)
    results = [algorithm.train() for _ in range(4)]
    assert [result["pareto"]["env_steps"] for result in results] == [500, 1_000, 1_000, 2_000]
    assert results[-1]["num_env_steps_sampled_lifetime"] == 2_000


def test_by_default_the_front_is_current_and_its_rollouts_are_few():
    logged = train(build("MOSARSA", DST), 60_000)["pareto"]
    assert logged["env_steps"] == 60_000
    assert logged["rollout_steps_lifetime"] < 60_000 / 4


def test_changing_rewards_in_postprocessing_changes_what_is_learned():
    class TimeIsFree(rllib_pareto.PQLPolicy):
        def postprocess_trajectory(self, batch, *args):
            batch["rewards"][:, 1] = 0
            return super().postprocess_trajectory(batch, *args)

    class Patient(rllib_pareto.PQL):
        policy_class = TimeIsFree

    algorithm = Patient(config={"env": SMALL, "seed": 0})
    algorithm.train()
    assert points(algorithm.get_policy()) == [(3, -5)]


@pytest.mark.parametrize("env", [Corridor, Corridors])
def test_episode_callbacks_fire(env):
    class Count(RLlibCallback):
        def on_episode_end(self, *, episode, metrics_logger, **_):
            metrics_logger.log_value("hooked_steps", len(episode), reduce="sum")
            metrics_logger.log_value("hooked_episodes", int(episode.is_done), reduce="sum")

    runners = build("PQL", env, callbacks=Count).train()["env_runners"]
    assert runners["hooked_episodes"] == runners["num_episodes"]
    assert 492 < runners["hooked_steps"] <= 500


def test_acting_through_rllib_needs_a_trade_off():
    algorithm = trained("PQL")
    with pytest.raises(ValueError, match=r"policy\.select"):
        algorithm.compute_single_action(np.array([0, 0]))
    algorithm.get_policy().select(target=[1, -1])
    assert algorithm.compute_single_action(np.array([0, 0])) == 1
    algorithm.get_policy().select(target=[3, -5])
    assert algorithm.get_policy().compute_actions(np.zeros((2, 2)))[0].tolist() == [3, 3]
