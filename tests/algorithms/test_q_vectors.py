import numpy as np
import pytest

from tests.helpers import DST, Corridor, assert_same, build, points, trained

pytestmark = pytest.mark.usefixtures("ray_session")
THESIS = {"lr": 0.4, "gamma": 0.98, "epsilon": 1, "epsilon_decay": 0.996, "initial_values": [0, 0]}


def after_episodes(name, episodes, **config):
    algorithm = build(name, **config)
    while algorithm.train()["env_runners"]["num_episodes_lifetime"] < episodes:
        pass
    return algorithm.get_module()


def test_moq_reproduces_table_4_2():
    wall = (3 * 0.98**5, -1.98)
    expected = [wall, (1, -1), wall, (3 * 0.98**4, -(1 + 0.98 + 0.98**2))]
    np.testing.assert_allclose(after_episodes("MOQ", 3_600, **THESIS).q_values([0, 0]), expected, atol=1e-6)


def test_mosarsa_leaves_only_down_and_right():
    module = after_episodes("MOSARSA", 3_600, bootstrap="taken", terminal_lr=1, **THESIS)
    assert module.non_dominated_actions([0, 0]).tolist() == [False, True, False, True]


def test_linear_weights_find_only_the_extremes():
    policy = trained("ScalarizedQ", DST, 100_000, archive=False, front_snapshots=0, gamma=1).get_policy()
    assert points(policy) == [(1, -1), (124, -19)]


@pytest.mark.parametrize(("scalarization", "reaches"), [("chebyshev", True), ("linear", False)])
def test_only_chebyshev_weights_reach_the_concave_part(scalarization, reaches):
    config = {"scalarization": scalarization, "archive": False, "front_snapshots": 0, "gamma": 1}
    found = points(trained("ScalarizedQ", Corridor, 5_000, **config).get_policy())
    assert found == list(Corridor.FRONT if reaches else Corridor.FRONT[::2])


@pytest.mark.parametrize(("name", "steps", "least"), [("MOSARSA", 100_000, 1_000), ("HBMORL", 60_000, 1_050)])
def test_the_table_does_the_learning_not_the_evaluation(name, steps, least):
    assert trained(name, DST, steps).get_policy().front.hypervolume() > least
    assert trained(name, DST, 500).get_policy().front.hypervolume() < least / 2


@pytest.mark.parametrize(
    ("name", "config"), [("MOSARSA", {"bootstrap": "taken"}), ("HBMORL", {}), ("MOQ", {})]
)
def test_long_fragments_learn_exactly_what_single_steps_do(name, config):
    by_step, by_fragment = (trained(name, DST, 1_000, rollout_fragment_length=n, **config) for n in (1, 333))
    assert_same(by_step.get_weights(), by_fragment.get_weights())


def test_sarsa_follows_the_textbook_update_across_fragments():
    algorithm, steps = build("MOSARSA", bootstrap="taken", rollout_fragment_length=7, **THESIS), []
    policy = algorithm.get_policy()
    postprocess = policy.postprocess_trajectory
    policy.postprocess_trajectory = lambda batch: steps.extend(batch.rows()) or postprocess(batch)
    algorithm.train()
    q = np.zeros((4, 4, 4, 2))
    for step, following in zip(steps, [*steps[1:], {"actions": steps[-1]["next_actions"]}], strict=True):
        next_action = step["next_actions"] if step["truncateds"] else following["actions"]
        ahead = 0 if step["terminateds"] else q[(*step["new_obs"], next_action)]
        q[(*step["obs"], step["actions"])] += 0.4 * (
            step["rewards"] + 0.98 * ahead - q[(*step["obs"], step["actions"])]
        )
    np.testing.assert_allclose(algorithm.get_module().q_values([0, 0]), q[0, 0])
