import json

import gymnasium as gym
import numpy as np
import pytest
from torch import nn

import rllib_pareto
from rllib_pareto.algorithms.deep.best_episodes import returns_to_go, without_loops
from rllib_pareto.algorithms.deep.episode_sums import EpisodeSums
from rllib_pareto.algorithms.deep.replay import ReplayBuffer
from rllib_pareto.algorithms.deep.returns import TO_NEXT, StepLinks, stretches
from rllib_pareto.algorithms.deep.vector_updater import typical_change
from rllib_pareto.core.dominance import non_dominated_actions
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.traffic.baselines import evaluate_controllers
from tests.helpers import DST, TINY_NETWORK, Corridor, build, episode_return, points, train, trained
from tests.inventory import Inventory
from tests.traffic.crossroads import grid_roadnet, without_road

pytestmark = pytest.mark.usefixtures("ray_session")
ONE_JUNCTION = {"scenario": {"rows": 1, "columns": 1}, "episode_seconds": 1_200, "protocol": "thesis"}


class OwnEncoder(nn.Sequential):
    def __init__(self, space):
        super().__init__(nn.Linear(space.shape[0], 32), nn.Tanh(), nn.Linear(32, 32), nn.ReLU())


def test_small_maths():
    np.testing.assert_allclose(
        returns_to_go(np.array([[1.0, 0], [0, 2], [4, 0]]), [0.5] * 3), [[2, 1], [2, 2], [4, 0]]
    )
    assert without_loops([1, 2, 1, 3, 3, 4], np.array([[-1.0], [-1], [0], [-1], [2], [0]])) == [0, 3, 4, 5]
    q_values = np.array([[[1, 1], [1, 1], [0, 1], [9, 9]]])
    assert non_dominated_actions(q_values, np.array([[True, True, True, False]])).tolist() == [
        [True, True, False, False]
    ]


def test_the_units_of_a_cost_that_drifts_and_of_one_that_flickers():
    steps = np.arange(64)
    rewards = np.stack([steps, steps % 2], axis=1)
    np.testing.assert_allclose(typical_change(0 * steps, rewards, 0.75), [16, 4])  # the horizon is 4 steps


def test_the_unit_of_held_weights_counts_episodes_by_length_and_ignores_a_wild_one():
    sums = EpisodeSums()
    sums.add(np.ones((2, 3)) * [-1, 0, 0])
    assert sums.typical(otherwise=np.full(3, 7.0)).tolist() == [7, 7, 7]  # no episode has ended early
    for rewards in [[[-1, 0, 0]] * 2] * 9 + [[[-1, 0, 0]] * 40, [[-900, 3, 0]]]:
        sums.add(np.array(rewards, float))
    assert sums.typical(otherwise=np.full(3, 7.0)).tolist() == [40, 3, 7]


@pytest.mark.parametrize(("env", "is_dense"), [("mo-mountaincar-v0", False), ("mo-lunar-lander-v3", True)])
def test_dense_rewards_end_directed_exploration(env, is_dense):
    algorithm = build("PDQN", env, mode="weights", num_steps_sampled_before_learning_starts=10**6)
    algorithm.env_runner.sample(num_timesteps=4_000)
    directed = algorithm.env_runner._sampler.groups["default_policy"].explorer.directed
    directed.has_terminated, directed.windows[0] = True, (0, 10**6)
    assert directed.is_active(np.array([0])).tolist() == [not is_dense]


@pytest.mark.parametrize(
    ("env", "n_step"), [("mo-lunar-lander-v3", 3), ("resource-gathering-v0", 1), (Inventory, 1)]
)
def test_returns_span_several_steps_only_where_states_never_recur_and_episodes_end_early(env, n_step):
    algorithm = trained("PDQN", env, mode="weights", updates_per_step=0.01, front_size=1, **TINY_NETWORK)
    assert algorithm._on_learner(lambda learner: learner.updaters["default_policy"].regime.n_step) == n_step


def test_returns_follow_their_own_stream_across_fragments_and_stop_where_the_episode_or_the_replay_ends():
    streams, times = np.array([0, 1, 0, 1, 0, 1]), np.array([0, 7, 1, 0, 2, 1])
    rows = {"features": np.arange(6), "actions": np.arange(6), "next_features": 10 + np.arange(6)}
    rows |= {
        "rewards": np.array([[1], [9], [2], [3], [4], [5.0]]),
        "discounts": np.array([2, 0, 2, 1, 0, 2]) / 4,
    }
    whole, short = ReplayBuffer(6), ReplayBuffer(4)
    for replay in (whole, short):
        links = StepLinks()
        for part in (slice(3), slice(3, 6)):
            fragment = Fragment(*[None] * 6, times[part], streams[part], None, {})
            links.add(replay, fragment, {name: column[part] for name, column in rows.items()})
    assert whole.columns[TO_NEXT].tolist() == [2, 0, 2, 2, 0, 0]
    found = stretches(whole, np.arange(4), 3)
    assert found["features"].tolist() == found["actions"].tolist() == [0, 1, 2, 3]
    assert found["next_features"].tolist() == [14, 11, 14, 15]
    assert found["rewards"].ravel().tolist() == [1 + 1 + 1, 9, 2 + 2, 3 + 1.25]
    assert found["discounts"].tolist() == [0, 0, 0, 0.125]
    assert stretches(whole, np.array([0]), 2)["rewards"].tolist() == [[1 + 1]]
    assert stretches(short, np.arange(2, 6), 3)["next_features"].tolist() == [14, 15, 14, 15]


def test_the_replay_keeps_the_latest_rows_and_stops_growing():
    replay, rng = ReplayBuffer(5), np.random.default_rng(0)
    for first in range(0, 12, 3):
        replay.add({"x": np.arange(first, first + 3)})
    assert len(replay.columns["x"]) == 5
    assert set(replay.take(replay.draw(200, rng, latest=99))["x"]) == {7, 8, 9, 10, 11}
    assert set(replay.take(replay.draw(200, rng, latest=2))["x"]) == {10, 11}


def test_pdqn_finds_the_concave_part_of_deep_sea_treasure():
    """By its backup alone, since imitation and snapshots would find much of the front without it."""
    policy = trained("PDQN", DST, 10_000, rehearsal=0, front_snapshots=0).get_policy()
    assert policy.front.hypervolume() > 1_090  # the extremes give 762, and all ten 1,155


def test_self_imitation_outlives_a_small_replay():
    algorithm = trained("PDQN", Corridor, 2_500, replay_capacity=500, **TINY_NETWORK)
    before, after = (algorithm.train()["learners"]["default_policy"]["imitated_rows"] for _ in range(2))
    assert after > before


@pytest.mark.parametrize(
    "config",
    [
        {"estimator": "sampled"},
        {"target_reward_estimator": False},
        {"behaviour": "hypervolume", "exploration": "epsilon_greedy", "epsilon_min": 0.3},
    ],
)
def test_the_thesis_variants(config, tmp_path):
    policy = rllib_pareto.load_policy(trained("PDQN", Corridor, 2_000, **config).save_to_path(tmp_path))
    assert points(policy) == list(Corridor.FRONT)
    assert episode_return(policy.select(target=[4, -2]), Corridor()) == (4, -2)


def test_an_own_encoder_is_imported_only_when_allowed(tmp_path):
    encoder = "tests.algorithms.test_deep:OwnEncoder"
    trained("PDQN", Corridor, 2_000, encoder=encoder, env_config={"space": "floats"}).save_to_path(tmp_path)
    with pytest.raises(ValueError, match="allow_imports"):
        rllib_pareto.load_policy(tmp_path)
    policy = rllib_pareto.load_policy(tmp_path, allow_imports=True)
    assert episode_return(policy.select(maximize="objective_0"), Corridor({"space": "floats"})) == (9, -3)


@pytest.fixture(scope="module")
def signals():
    env_config = ONE_JUNCTION | {"objectives": ["waiting_ns", "waiting_ew"]}
    return trained("PDQN", "CityFlow", 4_000, env_config=env_config), env_config


def test_traffic_learns_a_trade_off_and_beats_a_fixed_plan(signals):
    algorithm, env_config = signals
    front = algorithm.get_policy().front
    assert algorithm.config.gamma == 0.8
    assert len(front) > 3
    assert (
        front.metrics["travel_time"].min()
        < evaluate_controllers(env_config, ["fixed_time"]).metrics[0]["travel_time"]
    )
    np.testing.assert_array_equal(
        rllib_pareto.evaluate(algorithm.get_policy(), episodes=1).points, front.points
    )


def test_traffic_learns_to_pay_for_a_switch_that_helps_only_later():
    """A switch gives no green within its own step, so a learner that does not look ahead never makes one."""
    env_config = ONE_JUNCTION | {"episode_seconds": 600, "decision_interval": 5, "clearance": 5}
    env_config["objectives"] = ["waiting", "switches"]

    def travel_time(**config):
        algorithm = build("PDQN", "CityFlow", env_config=env_config, front_snapshots=0, **config)
        return train(algorithm, 1_400)["traffic"]["travel_time"]

    rule = evaluate_controllers(env_config, ["max_pressure"]).metrics[0]["travel_time"]
    assert travel_time() < 1.03 * rule
    assert travel_time(gamma=0.01) > 1.5 * rule


def test_a_target_between_points_is_labelled_as_an_estimate_and_survives_a_save(signals, tmp_path):
    policy = signals[0].get_policy()
    agent = policy.select(target=0.6 * policy.front.points[0] + 0.4 * policy.front.points[1])
    assert agent.is_estimate
    assert not policy.select(target=policy.front.points[1]).is_estimate
    loaded = rllib_pareto.load_agent(agent.save(tmp_path))
    assert loaded.is_estimate
    np.testing.assert_array_equal(
        *(rllib_pareto.evaluate(each, episodes=1).points for each in (agent, loaded))
    )


def test_a_shared_policy_runs_another_network(signals):
    algorithm, env_config = signals
    other = env_config | {"scenario": {"rows": 2, "columns": 3}, "phases": 4}
    agent, env = (
        algorithm.get_policy().select(minimize="travel_time"),
        rllib_pareto.make_env("CityFlow", other),
    )
    observations, over = env.reset(seed=0)[0], False
    while not over:
        observations, _, _, truncated, _ = env.step(agent.act(observations))
        over = truncated["__all__"]
    assert (
        env.metrics()["travel_time"] < evaluate_controllers(other, ["fixed_time"]).metrics[0]["travel_time"]
    )


def test_three_and_four_arms_share_a_policy_that_picks_only_real_phases(tmp_path):
    roadnet = without_road(grid_roadnet(1, 2), "road_1_1_1", "road_1_2_3")
    vehicle = {"length": 5, "width": 2, "minGap": 2.5, "maxSpeed": 11, "headwayTime": 2}
    vehicle |= {"maxPosAcc": 2, "maxNegAcc": 4.5, "usualPosAcc": 2, "usualNegAcc": 4.5}
    flow = [{"vehicle": vehicle, "route": ["road_0_1_0", "road_1_1_0", "road_2_1_0"], "interval": 6}]
    for name, content in (("roadnet", roadnet), ("flow", flow)):
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    algorithm = build(
        "PDQN", "CityFlow", env_config={"scenario": str(tmp_path), "episode_seconds": 600}, **TINY_NETWORK
    )
    policy, legal = algorithm.get_policy(), []
    postprocess = policy.postprocess_trajectory

    def watch(batch):
        masks = policy.module.format.legal_actions(batch["obs"])
        assert not masks.all()
        legal.extend(masks[np.arange(len(masks)), batch["actions"]])
        return postprocess(batch)

    policy.postprocess_trajectory = watch
    assert train(algorithm, 450)["learners"]["default_policy"]["updates"] > 0
    assert all(legal)


class Combination(gym.Env):
    """Each right digit of a code pays, and a wrong one ends the episode. It shows nothing of the progress."""

    CODE = (2, 0, 0, 1, 2, 1, 0, 2, 2, 1)

    def __init__(self, config=None):
        self.observation_space, self.action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        is_right = action == self.CODE[self.place]
        self.place += 1
        # The observation differs at every step, but too little for a network to tell.
        seen, is_over = np.float32([1e-6 * self.place]), not is_right or self.place == len(self.CODE)
        return seen, np.array([is_right, -1.0]), is_over, False, {}


def test_mutants_find_a_route_that_chance_would_not_and_the_export_keeps_it(tmp_path):
    algorithm = trained("PDQN", Combination, 5_000, updates_per_step=0.05, **TINY_NETWORK)
    agent = rllib_pareto.load_policy(algorithm.save_to_path(tmp_path)).select(maximize="objective_0")
    assert agent.preference.actions.tolist() == list(Combination.CODE)  # one chance in 59,049
    assert episode_return(agent, Combination()) == episode_return(agent, Combination()) == (10, -10)


def test_updates_thin_out_in_a_long_run_unless_their_rate_is_set():
    def updates(**config):
        result = train(build("PDQN", Corridor, **TINY_NETWORK, **config), 1_000)
        return result["learners"]["default_policy"]["updates"]

    # From step 200: 0.5 * 800, and the integral of 0.5 * sqrt(200 / t).
    assert updates(updates_per_step=0.5) == pytest.approx(400, abs=15)
    assert updates(update_decay_steps=200) == pytest.approx(247, abs=15)
