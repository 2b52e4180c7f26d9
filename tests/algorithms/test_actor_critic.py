"""ParetoActorCritic: its maths, and what the shared suite checks of the others, on continuous actions."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from ray.rllib.env.multi_agent_env import make_multi_agent
from torch.distributions import Normal, TanhTransform, TransformedDistribution

import rllib_pareto
from rllib_pareto.algorithms.actor_critic.networks import ActionRange
from rllib_pareto.algorithms.actor_critic.updater import draw
from tests.helpers import SMALL, Thermostat, assert_same, build, episode_return, train, trained

pytestmark = pytest.mark.usefixtures("ray_session")
NAME = "ParetoActorCritic"
QUICK = {"num_steps_sampled_before_learning_starts": 200, "train_batch_size_per_learner": 32}


def test_a_drawn_action_s_entropy_is_that_of_a_squashed_gaussian():
    means, deviations, noise = torch.tensor([[0.0, 2.0, -1.0], [1.0, 0.1, 2.0], [0.5, -1.0, 0.2]])
    actions, entropies = draw((means, deviations.log()), noise)
    squashed = TransformedDistribution(Normal(means, deviations), TanhTransform())
    constant = np.log(4 * np.sqrt(2 * np.pi))
    torch.testing.assert_close(actions, (means + deviations * noise).tanh())
    torch.testing.assert_close(entropies + noise**2 / 2 + constant, -squashed.log_prob(actions))


def test_actions_span_their_bounds_or_reach_a_thousand():
    low, high = np.float32([2, 5, -np.inf, -np.inf, 7]), np.float32([6, np.inf, 1, np.inf, 7])
    action_range = ActionRange(gym.spaces.Box(low, high))
    ends = action_range.to_actions(np.array([[-1.0], [1.0]]))
    np.testing.assert_allclose(ends, [[2, 5, -999, -1000, 7], [6, 1005, 1, 1000, 7]])
    middle = action_range.to_squashed(action_range.to_actions(np.array([[0.3]])))
    np.testing.assert_allclose(middle, [[0.3] * 4 + [0]], atol=1e-6)


def test_it_learns_a_front_whose_saved_points_are_what_episodes_return(tmp_path):
    """Heat costs at once and warms only from the next step on, so only looking ahead buys any."""
    algorithm = trained(NAME, Thermostat, 5_000, env_config={"factors": [1_000, 1]}, **QUICK)
    policy = rllib_pareto.load_policy(algorithm.save_to_path(tmp_path))
    assert type(policy) is rllib_pareto.ParetoActorCriticPolicy
    comfort, energy = (policy.front.points / [1_000, 1]).T
    # The first step's comfort is -4 in any case. Heating by h for nine steps adds -9 (2 - h)^2, for -9 h^2.
    assert comfort.max() > -5 and energy.max() > -0.5 and len(comfort) > 5
    assert (comfort + energy).max() > -4 - 9 - 9 - 1.5
    for index in (0, len(comfort) - 1):
        agent = policy.select(index=index)
        returned = episode_return(agent, Thermostat({"factors": [1_000, 1]}))
        np.testing.assert_allclose(returned, agent.point, rtol=1e-4, atol=1e-4)
    observations = np.float32([[0.5, 1]])
    greedy = policy.compute_actions(observations)[0]
    np.testing.assert_array_equal(greedy[0], agent.act(observations[0]))
    assert len({policy.compute_actions(observations, explore=True)[0].item() for _ in range(20)}) > 1


def test_a_seed_repeats_and_a_restored_run_continues_exactly(tmp_path):
    config = QUICK | {
        "env": "water-reservoir-v0",
        "front_episodes": 1,
        "front_size": 3,
        "max_episode_steps": 70,
    }
    unbroken, first_half = trained(NAME, steps=1_000, **config), trained(NAME, steps=500, **config)
    restored = type(first_half).from_checkpoint(first_half.save_to_path(tmp_path))
    train(restored, 1_000)
    assert_same(restored.get_weights(), unbroken.get_weights())
    assert_same(restored.get_policy().front.to_dict(), unbroken.get_policy().front.to_dict())
    with pytest.raises(AssertionError):
        assert_same(trained(NAME, steps=1_000, seed=1, **config).get_weights(), unbroken.get_weights())


@pytest.mark.parametrize("shared", [True, False])
def test_multi_agent(shared):
    separate = {"policies": {"0", "1"}, "policy_mapping_fn": lambda agent, *_, **__: str(agent)}
    env, config = make_multi_agent(Thermostat), QUICK | ({} if shared else separate)
    algorithm = trained(NAME, env, 1_500, env_config={"num_agents": 2}, num_envs_per_env_runner=2, **config)
    assert algorithm.get_policy().front.points[:, 0].max() > -12  # without heat it is -40
    actions = algorithm.get_policy().select(index=0).act({0: np.float32([0, 0]), 1: np.float32([1, 1])})
    assert [Thermostat().action_space.contains(each) for each in actions.values()] == [True, True]


def test_a_remote_runner_acts_with_the_learned_weights():
    algorithm = build(NAME, Thermostat, num_env_runners=1, **QUICK)
    assert train(algorithm, 1_500)["pareto"]["best"]["comfort"] > -12
    (scale,) = algorithm.env_runner_group.foreach_env_runner(
        lambda each: each.module.scale, local_env_runner=False
    )
    np.testing.assert_allclose(scale, algorithm.get_module().scale, rtol=0.2)
    algorithm.stop()


def test_copies_of_the_env_run_side_by_side_unless_their_number_is_set_or_they_are_dear():
    class Slow(Thermostat):
        is_slow = True

    builds = build(NAME, Thermostat), build(NAME, Thermostat, num_envs_per_env_runner=1), build(NAME, Slow)
    assert [len(each.env_runner.envs) for each in builds] == [10, 1, 1]


def test_a_remote_learner_trains_the_actor():
    algorithm = build(NAME, Thermostat, num_learners=1, **QUICK)
    assert train(algorithm, 1_500)["pareto"]["best"]["comfort"] > -12
    algorithm.stop()


def test_each_kind_of_action_names_its_algorithm():
    with pytest.raises(ValueError, match="Use PDQN"):
        build(NAME, SMALL)
    with pytest.raises(ValueError, match="Use ParetoActorCritic"):
        build("PDQN", Thermostat)
    with pytest.raises(ValueError, match="entropy_weight"):
        build(NAME, Thermostat, epsilon=0.5)
