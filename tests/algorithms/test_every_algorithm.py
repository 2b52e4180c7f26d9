"""One suite over all algorithms."""

import gymnasium as gym
import numpy as np
import pytest
from ray.rllib.policy.policy import Policy

import rllib_pareto
from rllib_pareto.algorithms.tabular.model import TableModel
from tests.helpers import (
    DEEP,
    DST,
    SMALL,
    SMALL_FRONT,
    TABULAR,
    TINY_NETWORK,
    Corridor,
    Corridors,
    assert_same,
    build,
    episode_return,
    points,
    train,
    trained,
)

pytestmark = pytest.mark.usefixtures("ray_session")
stepwise = pytest.mark.parametrize("name", TABULAR + DEEP)
every = pytest.mark.parametrize("name", [*TABULAR, *DEEP, "ParetoES"])
JUNCTION = {"scenario": {"rows": 1, "columns": 2}, "episode_seconds": 600}


def small(name):
    return TINY_NETWORK if name in DEEP else {}


@every
def test_it_learns_and_each_saved_point_is_what_an_episode_returns(name, tmp_path):
    algorithm = build(name)
    untrained = algorithm.get_policy().front.points
    assert len(untrained) == 1
    result = train(algorithm, 3_000 if name in DEEP else 10_000)
    policy = rllib_pareto.load_policy(algorithm.save_to_path(tmp_path))
    assert type(policy) is getattr(rllib_pareto, f"{name}Policy")
    assert isinstance(policy, Policy)
    # HBMORL meets the nearest treasure's best route only by chance, on five seeds in six.
    others = [
        trained(name, steps=10_000, seed=seed).get_policy() for seed in range(1, 10 * (name == "HBMORL"))
    ]
    found = [set(points(each)) for each in (policy, *others)]
    assert all({SMALL_FRONT[-1]} < each for each in found)
    assert np.mean([each <= set(SMALL_FRONT) for each in found]) > 0.5
    for point in points(policy):
        assert episode_return(policy.select(target=point), rllib_pareto.make_env(SMALL)) == point
    logged = result["pareto"]
    assert rllib_pareto.pareto.hypervolume(logged["front"], logged["ref_point"]) == logged["hypervolume"]
    assert set(result["env_runners"]["objective_return_mean"]) == {"time", "treasure"}


@every
@pytest.mark.parametrize("env", ["resource-gathering-v0", "CityFlow"])
def test_a_seed_repeats_and_a_restored_run_continues_exactly(name, env, tmp_path):
    config = small(name) | {"front_episodes": 2, "front_size": 4}
    if env == "CityFlow":
        config["env_config"] = JUNCTION | ({"observation": "queues"} if name in TABULAR else {})
        config |= {"num_steps_sampled_before_learning_starts": 30} if name in DEEP else {}
        config |= {"observation_bins": [[3]]} if name in TABULAR else {}
    steps = 16_000 if name == "ParetoES" else 300 if env == "CityFlow" else 1_000
    unbroken = trained(name, env, steps, **config)
    first_half = trained(name, env, steps // 2, **config)
    restored = type(first_half).from_checkpoint(first_half.save_to_path(tmp_path))
    assert restored.env_steps < steps
    result = train(restored, steps)
    assert_same(restored.get_weights(), unbroken.get_weights())
    assert_same(restored.get_policy().front.to_dict(), unbroken.get_policy().front.to_dict())
    assert result["env_runners"]["num_env_steps_sampled_lifetime"] == unbroken.env_steps
    assert restored.iteration == unbroken.iteration
    with pytest.raises(AssertionError):
        assert_same(trained(name, env, steps, **config | {"seed": 1}).get_weights(), unbroken.get_weights())


@pytest.mark.parametrize("name", TABULAR)
@pytest.mark.parametrize("env", [DST, "resource-gathering-v0"])
def test_the_loop_for_a_lone_agent_does_what_the_general_one_does(name, env, monkeypatch):
    def run():
        algorithm = build(name, env, rollout_fragment_length=77, max_episode_steps=30, front_episodes=1)
        results = train(algorithm, 1_500)["env_runners"]
        copies = algorithm.env_runner.get_state()["sampling"]["sampler"]["copies"]
        return algorithm.get_weights(), results["objective_return_mean"], results["episode_len_mean"], *copies

    alone = run()
    monkeypatch.setattr(TableModel, "solo_sampler_class", None)
    for first, second in zip(alone, run(), strict=True):
        assert_same(first, second)


@pytest.mark.parametrize(
    ("name", "space"),
    [
        *(
            (name, space)
            for name in ("PQL", "MOSARSA")
            for space in ("discrete", "negative_box", "multi_discrete", "tuple", "floats")
        ),
        *(
            (name, space)
            for name in ("PDQN", "ParetoES")
            for space in ("discrete", "tuple", "floats", "image")
        ),
    ],
)
def test_observation_spaces_raw_and_as_make_env_gives_them(name, space, tmp_path):
    env_config = {"space": space, "first_action": 3}
    config = {"observation_bins": 3} if space == "floats" and name in TABULAR else {}
    algorithm = trained(name, Corridor, 1_500, env_config=env_config, **config)
    policy = rllib_pareto.load_policy(algorithm.get_policy().save(tmp_path))
    assert points(policy) == list(Corridor.FRONT)
    for env in (Corridor(env_config), rllib_pareto.make_env(Corridor, env_config)):
        assert episode_return(policy.select(target=[4, -2]), env) == (4, -2)


@every
def test_masked_actions_are_never_taken(name):
    class Strict(Corridor):
        def step(self, action):
            assert action == 1 or self.cell != 1
            return super().step(action)

    policy = trained(name, Strict, 1_000, env_config={"space": "masked"}, **small(name)).get_policy()
    assert set(points(policy)) <= {(1, -1), (9, -3)}


@every
@pytest.mark.parametrize("shared", [True, False])
def test_multi_agent_with_agents_that_finish_early(name, shared):
    separate = {"policies": {"a", "b"}, "policy_mapping_fn": lambda agent, *_, **__: agent}
    policy = trained(
        name, Corridors, 2_000, num_envs_per_env_runner=2, **({} if shared else separate)
    ).get_policy()
    assert policy.front.points[:, 0].max() == 9
    agent, env = policy.select(maximize="objective_0"), Corridors()
    observations, total = env.reset()[0], 0
    while env.agents:
        observations, rewards, *_ = env.step(agent.act({name: observations[name] for name in env.agents}))
        total += sum(rewards.values()) / 2
    np.testing.assert_array_equal(total, agent.point)


@pytest.mark.parametrize("name", ["PQL", "MOSARSA", "HBMORL", "ScalarizedQ", "PDQN", "ParetoES"])
def test_scale_and_sign_of_the_rewards_do_not_change_the_policies(name):
    def times(**env_config):
        return (
            trained(name, Corridor, 2_000, gamma=1, env_config=env_config)
            .get_policy()
            .front.points[:, 1]
            .tolist()
        )

    assert times() == times(factors=[1000, 1])
    if name in ("PQL", "PDQN"):  # these promise the whole front
        assert times(shift=-10)[:3] == [-1, -2, -3]  # never leaving, worth (0, -8), may follow


@stepwise
def test_values_bootstrap_through_truncation_only(name):
    algorithm, seen = build(name, Corridor, max_episode_steps=2, **small(name)), []
    policy = algorithm.get_policy()
    postprocess = policy.postprocess_trajectory
    policy.postprocess_trajectory = lambda batch: seen.append(postprocess(batch)) or seen[-1]
    algorithm.train()
    columns = {key: np.concatenate([batch[key] for batch in seen]) for key in seen[0]}
    assert columns["rewards"].shape == (500, 2)
    assert columns["truncateds"].any()
    assert (columns["discounts"][columns["truncateds"]] == 0.99).all()
    assert (columns["discounts"][columns["terminateds"]] == 0).all()


@pytest.mark.parametrize("name", TABULAR)
def test_every_mo_gymnasium_env_trains_or_names_the_remedy(name):
    trains = set()
    for env in rllib_pareto.envs.catalogue.builtin_names():
        is_dear = env == "minecart-rgb-v0" or env.startswith("mo-reacher")
        if env.startswith(("CityFlow", "mo-highway")) or (is_dear and name != "PQL"):
            continue  # a highway step takes up to a sixth of a second
        try:
            made = rllib_pareto.make_env(env)
        except ValueError:  # an extra is missing
            continue
        if not isinstance(made.action_space, gym.spaces.Discrete):
            continue
        config = {"front_size": 2, "front_episodes": 1, "max_episode_steps": 50}
        try:
            algorithm = trained(name, env, **config)
        except ValueError as error:
            assert "PDQN" in str(error)
            if "observation_bins" not in str(error):
                continue
            bins = 6 if made.observation_space.is_bounded() else [[0]]
            algorithm = trained(name, env, observation_bins=bins, **config)
        assert len(algorithm.get_module().numbers) <= 1_000  # memory follows the states seen
        trains.add(env)
    assert {
        "four-room-v0",
        "breakable-bottles-v0",
        "fishwood-v0",
        "mo-mountaincar-v0",
        "minecart-v0",
    } <= trains
