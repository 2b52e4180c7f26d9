"""On a random env, a network's goals, bounds and self-imitation come from repeats, never from one episode."""

import gymnasium as gym
import numpy as np
import pytest

from rllib_pareto.algorithms.deep.routes import Route, chancy_steps
from tests.helpers import TINY_NETWORK, Corridor, build, train, trained
from tests.inventory import Inventory

pytestmark = pytest.mark.usefixtures("ray_session")


class HiddenLottery(gym.Env):
    """Odd actions walk down a corridor and even ones leave, so random play seldom gets to its end.

    There an even action pays (5, 5) with chance 0.1, and an odd one pays (1, 1).
    """

    LENGTH = 7

    def __init__(self, config=None):
        self.observation_space = gym.spaces.Discrete(self.LENGTH + 1)
        self.action_space = gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 0, {}

    def step(self, action):
        wins = self.np_random.random() < 0.1
        if self.cell < self.LENGTH:
            self.cell += 1
            return self.cell, np.zeros(2), action % 2 == 0, False, {}
        return self.cell, np.full(2, 1.0 if action % 2 else 5.0 * wins), True, False, {}


class NoisyCorridor(Corridor):
    def __init__(self, config):
        super().__init__()
        self.noise = config["noise"]

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward + self.np_random.normal(0, self.noise, 2), *rest


def models_in_training(env, steps):
    """The model after each fragment, since a lucky goal may last only a short while."""
    algorithm = build("PDQN", env, **TINY_NETWORK)
    for _ in range(steps // 20):
        for fragment in algorithm.env_runner.sample(num_timesteps=20):
            algorithm.learner_group.update(batch=fragment)
        yield algorithm.get_module()


def repeat(rewards, states=None):
    """The replay rows of an episode that terminates, with a discount of 1 and one objective."""
    return {
        "actions": np.zeros(len(rewards), int),
        "rewards": np.array(rewards, float)[:, None],
        "discounts": np.r_[np.ones(len(rewards) - 1), 0],
        "next_hashes": np.array(states or range(len(rewards))),
    }


def route(*rewards):
    returns = [np.cumsum(each[::-1])[::-1, None] for each in rewards]
    return Route(np.zeros(2, int), returns, [repeat(each) for each in rewards])


def test_one_lucky_repeat_adds_nothing_to_a_route():
    assert route([1], [1], [1], [101]).assured_return() == pytest.approx([1])  # 26 less 50 / 2


def test_imitation_takes_every_repeat_s_own_step_and_the_mean_of_what_follows():
    episode = route([1, 2], [1, 8], [-5], [3, 2]).mean_episode(keeps_rows=True)
    assert episode.returns_to_go[:, 0].tolist() == [3, 4]  # (3 + 9 - 5 + 5) / 4, and (2 + 8 + 2) / 3
    assert episode.rows["returns_to_go"][:, 0].tolist() == [5, 2, 5, 8, -5, 7, 2]


def test_small_noise_is_no_chance_worth_reacting_to():
    repeats = [repeat([1, 1, 1, 0], [0, 1, 2, 3]), repeat([1.1, 1, 1.1, 9], [0, 7, 8, 3])]
    assert chancy_steps(repeats, 10, has_whole_states=False).tolist() == [False, False, True, True]
    assert chancy_steps(repeats, 10, has_whole_states=True).tolist() == [False, True, True, True]


def test_a_win_in_a_hidden_lottery_never_becomes_a_goal_or_a_bound():
    for model in models_in_training(HiddenLottery, 4_000):
        assert not model.is_tracking or max(model.goals.max(), (model.top * model.scale).max()) < 4
    assert model.is_tracking
    np.testing.assert_allclose(model.goals, [[0.99**7] * 2])


@pytest.mark.parametrize("noise", [0, 0.1], ids=["draws to no effect", "slightly noisy"])
def test_a_nearly_repeatable_env_keeps_its_concave_front(noise):
    front = trained("PDQN", NoisyCorridor, 2_000, env_config={"noise": noise}).get_policy().front
    assert set(map(tuple, front.points.round())) == set(Corridor.FRONT)


def test_repeats_stop_and_weights_are_held_where_chance_acts_at_every_step():
    seen = [(model.is_tracking, len(model.route)) for model in models_in_training(Inventory, 1_000)]
    assert (False, 60) in seen and seen[-1] == (False, 0)
    assert not any(is_tracking for is_tracking, _ in seen)


@pytest.mark.parametrize(
    ("env", "share"), [("mo-lunar-lander-v3", 0.4), (Inventory, 0.05), (HiddenLottery, 0.05)]
)
def test_the_learning_rate_stays_up_only_for_fine_control(env, share):
    algorithm = build(
        "PDQN", env, lr=0.01, lr_decay_updates=1, front_episodes=1, front_size=2, **TINY_NETWORK
    )
    assert train(algorithm, 1_000)["learners"]["default_policy"]["lr"] == pytest.approx(0.01 * share)
