"""What a front says is what its user gets."""

import random

import gymnasium as gym
import mo_gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation, TransformObservation

import rllib_pareto
from tests.envs import Endurance, Lottery, Noise, Tolls
from tests.helpers import (
    DEEP,
    DST,
    TABULAR,
    TINY_NETWORK,
    Corridor,
    RandomLayers,
    assert_same,
    build,
    episode_return,
    points,
    train,
    trained,
)

pytestmark = pytest.mark.usefixtures("ray_session")

JUNCTION = {
    "scenario": {"rows": 1, "columns": 1, "seconds": 400},
    "episode_seconds": 400,
    "decision_interval": 20,
}


def flows(*seeds):
    return [{"seed": seed} for seed in seeds]


@pytest.mark.parametrize(
    ("env_config", "config"),
    [({}, {}), ({}, {"mode": "target"}), ({"steps": 9, "source": "own"}, {})],
    ids=["default", "tracking", "out of the reach of random play"],
)
def test_pdqn_prefers_the_sure_thing_to_a_lottery(env_config, config):
    algorithm = trained("PDQN", Lottery, 2_500, env_config=env_config, front_snapshots=0, **config)
    assert points(algorithm.get_policy()) == [(1, 1)]
    assert "fresh" in algorithm.get_policy().front.scored_on
    assert algorithm.get_module().goals.max() < 2 or not algorithm.get_module().is_tracking


@pytest.mark.parametrize("name", TABULAR)
def test_a_table_takes_no_goal_from_a_lucky_episode(name):
    policy = trained(name, Lottery, 2_000).get_policy()
    assert points(policy) == [(1, 1)]
    assert name == "PQL" or not len(policy.module.archive)


def test_luck_that_is_drawn_in_the_reset_and_hidden_counts_as_randomness():
    class DrawnEarly(Lottery):
        def reset(self, *, seed=None, options=None):
            start = super().reset(seed=seed)
            self.ticket = self.np_random.random()
            return start

        def draw(self):
            return self.ticket

    assert build("PQL", DrawnEarly, env_config={"steps": 20}).env_info.is_stochastic
    assert not build("PQL", Corridor).env_info.is_stochastic


def test_noise_is_not_reported_as_a_front():
    def mean_hypervolumes(**config):
        results = [
            train(build("PQL", Noise, seed=seed, ref_point=[-1, -1], **config), 1)["pareto"]
            for seed in range(30)
        ]
        return [np.mean([each[key] for each in results]) for key in ("hypervolume", "latest_hypervolume")]

    assert mean_hypervolumes() == pytest.approx([1, 1], abs=0.06)
    assert mean_hypervolumes(front_episodes=10) == pytest.approx([1, 1], abs=0.3)


@pytest.mark.parametrize("name", TABULAR + DEEP)
@pytest.mark.parametrize(
    ("env", "env_config"), [("fruit-tree-v0", {}), (RandomLayers, {"world": 1})], ids=["fixed", "random"]
)
def test_the_last_result_is_the_checkpoint_s_front_and_new_episodes_agree(name, env, env_config, tmp_path):
    algorithm = build(name, env, env_config=env_config, front_size=16, **TINY_NETWORK if name in DEEP else {})
    results = [algorithm.train() for _ in range(3)]
    assert [each["pareto"]["env_steps"] for each in results] == [
        each["num_env_steps_sampled_lifetime"] for each in results
    ]
    policy = rllib_pareto.load_policy(algorithm.save_to_path(tmp_path), allow_imports=True)
    front = policy.front
    assert results[-1]["pareto"]["front"] == front.points.tolist()
    assert (front.scored_on == "the episode trained on") == (env == "fruit-tree-v0")
    new = rllib_pareto.evaluate(policy, episodes=100 if env_config else 1)
    assert (np.abs(new.points - front.points) <= 4 * np.hypot(new.stderr, front.stderr) + 1e-9).all()


def test_evaluation_flows_score_the_points_and_never_pick_them():
    def front(**streams):
        env_config = JUNCTION | {"objectives": ["waiting_ns", "waiting_ew"], "flows": flows(1, 2)} | streams
        policy = trained(
            "PDQN", "CityFlow", 600, env_config=env_config, lr=0.01, hidden_sizes=[8, 8]
        ).get_policy()
        return policy.front, policy

    first, policy = front(validation_flows=flows(3, 4), evaluation_flows=flows(5, 6, 7))
    second, _ = front(validation_flows=flows(3, 4), evaluation_flows=flows(8, 9, 10))
    np.testing.assert_array_equal(first.validation.points, second.validation.points)
    assert not np.array_equal(first.points, second.points) and first.stderr.all()
    assert first.scored_on == "3 episodes that neither trained nor picked the policies"
    for scored, seeds in ((first, (5, 6, 7)), (first.validation, (3, 4))):
        again = rllib_pareto.evaluate(policy, episodes=len(seeds), env_config={"flows": flows(*seeds)})
        np.testing.assert_allclose(again.points, scored.points)

    waits = [
        rllib_pareto.evaluate(policy, episodes=1, seed=seed).metrics["longest_wait"] for seed in range(3)
    ]
    assert first.metrics["longest_wait"].tolist() == np.max(waits, axis=0).tolist()
    assert "trained on" in front(validation_flows=flows(1, 2), evaluation_flows=flows(1, 2))[0].scored_on


def test_another_evaluation_env_only_scores():
    shifted = {"evaluation_config": {"env_config": {"factors": [-1, 1]}}}
    front = trained("PQL", Corridor, **shifted).get_policy().front
    assert front.points.tolist() == [
        [-1, -1],
        [-4, -2],
        [-9, -3],
    ]  # picking there would leave the first alone


@pytest.mark.parametrize("last_step", [3_000, 30_000])
def test_episodes_run_to_their_real_end(last_step):
    policy = trained("PQL", Endurance, env_config={"last_step": last_step}).get_policy()
    agent = policy.select(maximize="objective_0")
    collected = episode_return(agent, Endurance({"last_step": last_step}))
    assert (
        agent.point.tolist() == list(collected) == rllib_pareto.evaluate(agent, episodes=1).points[0].tolist()
    )
    greedy = trained(
        "ScalarizedQ", Endurance, env_config={"last_step": last_step}, weights=[1, 0]
    ).get_policy()
    assert (last_step, 0) in points(greedy)


@pytest.mark.parametrize("env_config", [{}, {"can_stop": False}])
def test_an_episode_without_end_has_no_return(env_config):
    with pytest.raises(ValueError, match="max_episode_steps"):
        trained("ScalarizedQ", Endurance, env_config=env_config, weights=[1, 0])
    limited = trained("ScalarizedQ", Endurance, env_config=env_config, weights=[1, 0], max_episode_steps=50)
    assert (50, 0) in points(limited.get_policy())


def test_a_policy_that_idles_for_ever_is_left_out_or_labelled():
    def front(weights):
        config = {"env_config": {"wage": -0.1}, "weights": weights, "archive": False}
        return trained("ScalarizedQ", Endurance, 1_500, **config).get_policy().front

    assert front([[0, 1], [1, 0]]).points.tolist() == [[0, -1]]
    assert "never ends" in front([0, 1]).scored_on


class Centred(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space, self.mean = gym.spaces.Box(-np.inf, np.inf, (2,)), np.zeros(2)

    def observation(self, observation):
        self.mean += 0.01 * (observation - self.mean)
        return np.float32(observation - self.mean)


@pytest.mark.parametrize("wrapper", [NormalizeObservation, Centred])
def test_an_env_that_remembers_earlier_episodes_is_refused(wrapper):
    rllib_pareto.register_env("remembering", lambda _: wrapper(mo_gymnasium.make(DST)))
    with pytest.raises(ValueError, match="update_running_mean = False"):
        build("PDQN", "remembering")


def test_fixed_normalisation_works_as_the_refusal_says(tmp_path):
    def make(_):
        env = NormalizeObservation(Corridor({"space": "floats"}))
        env.obs_rms.mean, env.update_running_mean = np.array([1.5]), False
        return env

    rllib_pareto.register_env("normalised", make)
    policy = rllib_pareto.load_policy(trained("PDQN", "normalised", 1_500).get_policy().save(tmp_path))
    assert episode_return(policy.select(target=[9, -3]), make({})) == (9, -3)


def test_changed_traffic_observations_get_the_general_encoder():
    def make(_):
        env = rllib_pareto.make_env("CityFlowSingle", JUNCTION)
        return TransformObservation(env, np.tanh, env.observation_space)

    rllib_pareto.register_env("squashed", make)
    algorithm = trained("PDQN", "squashed", 300, **TINY_NETWORK)
    assert algorithm.env_info.observation_format == "flat" and algorithm.env_info.continuing


def test_an_env_config_comes_back_as_it_was(tmp_path):
    extra = {"pair": (1, 2.5), "set": {3}, "limit": np.inf, "map": np.eye(2, dtype=np.int8), (0, 1): None}
    rllib_pareto.register_env("tolls", Tolls)
    trained("PQL", "tolls", env_config={"tolls": {1: 100}, "extra": extra}).get_policy().save(tmp_path)
    policy = rllib_pareto.load_policy(tmp_path)
    assert rllib_pareto.evaluate(policy).points.tolist() == [[0, 0], [1, -100]]
    assert repr(policy.solution.run.env_config["extra"]) == repr(extra)


@pytest.mark.parametrize("source", ["numpy", "python"])
def test_a_seed_repeats_a_run_on_the_global_generators_and_leaves_them_alone(source):
    def run(own_seed):
        np.random.seed(own_seed), random.seed(own_seed)
        algorithm = build("PQL", Lottery, env_config={"source": source})
        np.random.seed(own_seed), random.seed(own_seed)  # RLlib seeds them when it builds
        result = train(algorithm, 1_000)["pareto"]
        assert (np.random.random(), random.random()) == (
            np.random.RandomState(own_seed).random(),
            random.Random(own_seed).random(),
        )
        return algorithm.get_weights(), result["ref_point"], result["front"]

    for first, second in zip(run(1), run(2), strict=True):
        assert_same(first, second)


def test_a_discounted_known_front_is_compared_with_discounted_returns():
    known = mo_gymnasium.make(DST).unwrapped.pareto_front
    assert train(build("PQL", DST, reference_front=known(gamma=0.99)), 2_500)["pareto"]["igd"] < 1e-4
    with pytest.raises(ValueError, match=r"discounted by 0\.9,"):
        build("PQL", DST, reference_front=known(gamma=0.9))


class Hover(Endurance):
    """Like a lander: random play crashes at once, and a good policy burns fuel until the time limit."""

    max_episode_steps = 400

    def step(self, action):
        self.t += 1
        crashes = action != self.t % 2
        return 0, np.array([-100.0 if crashes else 0.5, -0.3]), crashes, False, {}


@pytest.mark.parametrize(
    ("env", "sensible"),
    [(Hover, [(200, -120)]), ("fishwood-v0", [(20, 0), (0, 180)])],
    ids=["hover", "fishwood"],
)
def test_every_sensible_policy_is_above_the_default_reference_point(env, sensible):
    assert (np.array(sensible) > build("PQL", env).env_info.ref_point).all()


def test_no_warning_blames_a_reference_point_that_the_user_never_set(recwarn):
    assert (
        build(
            "MOQ",
            DST,
            min_sample_timesteps_per_iteration=2,
            max_episode_steps=30,
            initial_values=[0, 0],
            seed=1,
        ).train()["pareto"]["hypervolume"]
        == 0
    )
    assert not [each for each in recwarn if "hypervolume" in str(each.message)]
    with pytest.warns(UserWarning, match="hypervolume is 0"):
        build("PQL", DST, ref_point=[200, -25]).train()


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["time", "reverse", "forward"]),
        ({"add_speed_objective": True, "merge_move_penalty": True}, ["time", "move", "speed"]),
    ],
)
def test_mountain_car_s_objectives_follow_its_options(options, names):
    assert (
        build("MOQ", "mo-mountaincar-v0", env_config=options, observation_bins=4).env_info.objectives == names
    )
