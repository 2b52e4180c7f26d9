"""Remote runners, evaluation runners and a remote learner."""

import pytest
import ray

import rllib_pareto
from rllib_pareto.rllib.remote import RemoteRunnerError
from tests.helpers import SMALL_FRONT, TABULAR, Corridor, assert_same, build, points, train, trained

pytestmark = pytest.mark.usefixtures("ray_session")


def test_remote_and_evaluation_runners_learn_and_hold_restored_weights(tmp_path):
    config = {
        "num_env_runners": 1,
        "evaluation_num_env_runners": 1,
        "evaluation_interval": 1,
        "evaluation_duration": 6,
    }
    algorithm = build("PQL", **config)
    algorithm.save_to_path(tmp_path / "empty")
    result = train(algorithm, 1_000)
    assert result["pareto"]["front"] == [list(point) for point in SMALL_FRONT]
    assert result["env_runners"]["num_env_steps_sampled_lifetime"] == 1_000
    assert result["evaluation"]["env_runners"]["objective_return_mean"]["treasure"] == 2
    algorithm.save_to_path(tmp_path / "full")
    for name, states in (("empty", 0), ("full", 13)):
        algorithm.restore_from_path(tmp_path / name)
        for group in (algorithm.env_runner_group, algorithm.eval_env_runner_group):
            (weights,) = group.foreach_env_runner(
                lambda runner: runner.module.get_state(), local_env_runner=False
            )
            assert len(weights["keys"]) == states
            assert_same(weights, algorithm.get_weights()["default_policy"])
    algorithm.stop()


@pytest.mark.parametrize("name", [*TABULAR[1:], "PDQN"])
def test_each_algorithm_learns_from_a_remote_runner(name):
    algorithm = trained(name, steps=3_000 if name == "PDQN" else 10_000, num_env_runners=1)
    assert {SMALL_FRONT[-1]} < set(points(algorithm.get_policy()))
    algorithm.stop()


def test_a_remote_learner_learns_what_a_local_one_does():
    remote = trained("PDQN", steps=1_000, num_learners=1)
    assert_same(remote.get_weights(), trained("PDQN", steps=1_000).get_weights())
    remote.stop()


def test_an_exception_in_a_remote_env_comes_back_with_its_traceback():
    algorithm = build("PQL", Corridor, env_config={"fault": "raises"}, num_env_runners=1)
    with pytest.raises(RemoteRunnerError, match=r"(?s)helpers\.py.*ZeroDivisionError"):
        algorithm.train()
    algorithm.stop()


def test_a_users_registration_is_kept():
    ray.tune.register_env("fishwood-v0", lambda config: Corridor())
    rllib_pareto.register()
    try:
        assert points(trained("PQL", "fishwood-v0").get_policy()) == list(Corridor.FRONT)
    finally:
        ray.tune.registry._global_registry.unregister("env_creator", "fishwood-v0")
        rllib_pareto.register()
