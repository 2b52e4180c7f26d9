import numpy as np
import pytest

import rllib_pareto
from rllib_pareto import pareto
from tests.helpers import DST, DST_FRONT, SMALL_FRONT, RandomLayers, points, trained

pytestmark = pytest.mark.usefixtures("ray_session")


@pytest.mark.parametrize(("env", "steps"), [(DST, 2_500), ("deep-sea-treasure-mirrored-v0", 5_000)])
@pytest.mark.parametrize("gamma", [0.99, 1])
def test_the_whole_deep_sea_front(env, steps, gamma):
    assert points(trained("PQL", env, steps, gamma=gamma).get_policy()) == DST_FRONT


def test_every_leaf_of_the_fruit_tree(tmp_path):
    trained("PQL", "fruit-tree-v0", 2_000, env_config={"depth": 5}).get_policy().save(tmp_path)
    front = rllib_pareto.load_policy(tmp_path).front
    assert front.to_dataframe().shape == (32, 6)
    assert front.to_dataframe().shape == (32, 6)
    assert front.hypervolume() == pytest.approx(8808.42, abs=0.01)


@pytest.mark.parametrize("score", ["hypervolume", "cardinality", "pareto"])
def test_the_papers_exploration_with_each_score(score):
    config = {"action_score": score, "exploration": "epsilon_greedy", "epsilon": 1, "epsilon_decay": 0.999}
    algorithm = trained("PQL", steps=5_000, gamma=1, **config)
    assert points(algorithm.get_policy()) == SMALL_FRONT
    module = algorithm.get_module()
    assert sorted(map(tuple, module.q_sets([0, 0])[3])) == [(2, -3), (3, -5)]
    assert module.non_dominated_actions([0, 0]).tolist() == [False, True, False, True]


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_the_safe_route_of_resource_gathering(gamma):
    assert points(trained("PQL", "resource-gathering-v0", 100_000, gamma=gamma).get_policy()) == [(0, 1, 1)]


@pytest.mark.parametrize("world", [0, 1, 2])
def test_under_chance_estimates_executions_and_the_true_front_agree(world):
    env_config = {"world": world}
    truth = pareto.non_dominated(RandomLayers(env_config).every_return())
    policy = trained(
        "PQL", RandomLayers, 30_000, gamma=1, env_config=env_config, front_interval=10**6
    ).get_policy()
    executed = rllib_pareto.evaluate(policy, RandomLayers, episodes=600, seed=1, env_config=env_config)
    estimates = np.array([each.vector for each in policy.solution.preferences])
    assert policy.front.stderr.any()
    assert (np.abs(executed.points - estimates) <= 4 * executed.stderr + 0.15).all()
    assert pareto.gd(estimates, truth) < 0.25
    assert pareto.hypervolume(estimates, (0, 0)) == pytest.approx(pareto.hypervolume(truth, (0, 0)), rel=0.03)


def test_sets_stay_within_their_cap():
    config = {"env_config": {"world": 0}, "max_set_size": 3}
    assert (
        trained("PQL", RandomLayers, 2_000, **config).train()["learners"]["default_policy"]["largest_set"]
        == 3
    )


def test_a_running_agent_can_change_its_target():
    policy, env = trained("PQL", DST, 2_500).get_policy(), rllib_pareto.make_env(DST)
    agent, observation = policy.select(target=[124, -19]), env.reset()[0]
    for step in range(1, 20):
        observation, _, terminated, _, info = env.step(agent.act(observation))
        if step == 2:
            agent.select(target=[16, -9])
        if terminated:
            break
    assert (info["vector_reward"][0], step) == (16, 9)


def test_a_front_replays_only_what_training_has_changed():
    algorithm = trained("PQL", DST, 2_500)
    spent = algorithm.train()["pareto"]["rollout_steps_lifetime"]
    assert algorithm.train()["pareto"]["rollout_steps_lifetime"] == spent

    weights = algorithm.get_weights()
    weights["default_policy"]["pool"][:, -1] = 1  # every vector now says "down"
    changed = algorithm.fronts.evaluate(weights, algorithm.env_steps, 0)
    assert changed.solution.front.points.tolist() == [[1, -1]]
