"""The search on whole episodes: ParetoES, PDQN's last stage and the pretrained front."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rllib_pareto
from rllib_pareto.algorithms.pdqn import search_start
from rllib_pareto.algorithms.pdqn.search_start import imitate
from rllib_pareto.algorithms.search import maths
from rllib_pareto.cli import main
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.sampling.recording import summed_rewards
from rllib_pareto.traffic.baselines import evaluate_controllers
from rllib_pareto.traffic.controllers import Demand
from rllib_pareto.traffic.engines.interface import Simulation
from tests.helpers import Corridor, assert_same, build, episode_return, points, train, trained

pytestmark = pytest.mark.usefixtures("ray_session")
SHORT = {"scenario": {"rows": 1, "columns": 2}, "episode_seconds": 300}
BUSY = {"scenario": {"rows": 1, "columns": 1, "vehicles_per_hour": 700, "peak": 0}, "episode_seconds": 600}
EARLY = {"search_after": 120, "num_steps_sampled_before_learning_starts": 30, "front_episodes": 2}


class Aim(gym.Env):
    """One step towards a random spot or its mirror image. Acting k times the spot costs ((1 ∓ k) spot)²."""

    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Box(-2, 2, (1,))

    def __init__(self, config=None):
        pass

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.spot = self.np_random.choice([-1.0, 1.0], 1).astype(np.float32)
        return self.spot, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.spot, -np.square(np.r_[action - self.spot, action + self.spot]), True, False, {}


class Dials(gym.Env):
    """One step. The sum of the action's numbers is paid in one objective and charged in the other."""

    observation_space = spaces.Discrete(1)

    def __init__(self, config):
        self.action_space = ACTIONS[config["space"]][0]

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        parts = action.values() if isinstance(action, dict) else action
        total = float(sum(np.sum(part) for part in parts))
        return 0, np.array([total, -total]), True, False, {}


ACTIONS = {  # with the least and the largest sum
    "multi_discrete": (spaces.MultiDiscrete([2, 3], start=[1, 0]), 1, 4),
    "multi_binary": (spaces.MultiBinary(3), 0, 3),
    "whole_box": (spaces.Box(-1, 2, (2,), np.int32), -2, 4),
    "tuple": (spaces.Tuple([spaces.Discrete(2, start=5), spaces.Box(0, 1, (1, 2))]), 5, 8),
    "dict": (spaces.Dict({"gear": spaces.Discrete(3), "pedal": spaces.Box(-1, 1, (1,))}), -1, 3),
}


def test_votes_and_closeness_by_hand():
    gains = np.array([1.0, -2, 100, 0])
    np.testing.assert_allclose(maths.votes(gains, np.ones(4)), np.tanh(gains / 4))  # the typical gain is 2
    far = np.array([1, 0.1, 0.1, 1])  # and here it is 1
    np.testing.assert_allclose(maths.votes(gains, far), far * np.tanh(gains / 2))
    closeness = maths.closeness(np.array([[0.0, 0], [2, 2]]), np.zeros((1, 2)), reach=2)
    np.testing.assert_allclose(closeness, [[1], [np.exp(-0.5)]])


def test_a_return_is_undiscounted_unless_postprocessing_lowers_a_discount():
    columns = dict.fromkeys(Fragment._fields)
    rows = {"rewards": np.array([[1.0], [10], [2], [20]]), "streams": np.array([0, 1, 0, 1])}
    fragment = Fragment(**columns | rows | {"discounts": np.array([0.8, 0.4, 0, 0])})
    assert summed_rewards(fragment, 0.8).tolist() == [1 + 2 + 10 + 20 / 2]


def test_continuous_actions_on_a_random_env_reach_the_whole_front(tmp_path):
    policy = rllib_pareto.load_policy(trained("ParetoES", Aim, 6_000).save_to_path(tmp_path))
    found = rllib_pareto.evaluate(policy, Aim(), episodes=40, seed=500).points
    assert np.sqrt(-found[1:-1]).sum(axis=1) == pytest.approx(2, abs=0.05)  # the true front
    assert found.max(axis=0).min() > -0.1 and len(found) >= 5  # an untrained policy has (-1, -1)
    agent, spot = policy.select(maximize="objective_0"), np.array([1], np.float32)
    np.testing.assert_array_equal(policy.compute_single_action(spot)[0], agent.act(spot))
    assert policy.compute_actions([spot, -spot])[0].shape == (2, 1)


@pytest.mark.parametrize("space", ACTIONS)
def test_any_action_space(space, tmp_path):
    algorithm, (_, least, most) = trained("ParetoES", Dials, env_config={"space": space}), ACTIONS[space]
    policy = rllib_pareto.load_policy(algorithm.save_to_path(tmp_path))
    assert (points(policy)[0], points(policy)[-1]) == ((least, -least), (most, -most))
    env = Dials({"space": space})
    assert episode_return(policy.select(maximize="objective_0"), env) == (most, -most)
    assert env.step(policy.compute_single_action(0)[0])[1][0] == most


def test_postprocessed_rewards_steer_the_search():
    algorithm = build("ParetoES", Aim)

    def only_the_first(batch):
        batch["rewards"] = batch["rewards"][:, [0, 0]]
        return batch

    algorithm.env_runner.policies["default_policy"].postprocess_trajectory = only_the_first
    train(algorithm, 2_000)
    model = algorithm.get_module().model
    spot = model.flatten([np.array([1], np.float32)])
    actions = [model.best_actions(model.action_scores(spot, each))[0] for each in model.preferences([], 9)]
    assert np.ravel(actions) == pytest.approx(1, abs=0.2)


def delay(policy, env_config):
    fastest = policy.select(minimize="mean_delay")
    return rllib_pareto.evaluate(fastest, "CityFlow", 20, 900, env_config).metrics["mean_delay"][0]


def test_each_end_of_a_traffic_front_improves_on_its_start_in_unseen_traffic():
    env_config = BUSY | {"objectives": ["waiting_ns", "waiting_ew"], "episode_seconds": 300}
    algorithm = build("ParetoES", "CityFlow", env_config=env_config)
    start = rllib_pareto.evaluate(algorithm.get_policy(), seed=900).points[0]
    train(algorithm, 30_000)
    ends = rllib_pareto.evaluate(algorithm.get_policy(), seed=900).points.max(axis=0)
    assert (ends / start < 0.85).all()  # returns are negated queues


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "protocol": "thesis",
            "objectives": ["waiting_ns", "waiting_ew", "max_wait"],
            "episode_seconds": 310,
        },
        {"detector_noise": 0.3, "detector_range": 80, "phase_order": "ring"},
    ],
)
def test_a_compiled_episode_is_the_one_that_the_agent_plays(changes, monkeypatch):
    separate = {"policies": {"1", "2"}, "policy_mapping_fn": lambda agent, *_, **__: agent[-3]}
    policy = trained("ParetoES", "CityFlow", env_config=SHORT | changes, **separate).get_policy()
    compiled, played = rllib_pareto.traffic.SignalControl.play, []
    monkeypatch.setattr(
        rllib_pareto.traffic.SignalControl, "play", lambda *args: played.append(1) or compiled(*args)
    )
    quick = rllib_pareto.evaluate(policy, episodes=2)
    monkeypatch.setattr(rllib_pareto.traffic.SignalControl, "can_play", False)
    stepwise = rllib_pareto.evaluate(policy, episodes=2)
    assert len(played) == 2 * len(policy.front)
    assert_same(quick.to_dict(), stepwise.to_dict())


def test_runners_do_not_change_the_result():
    local, remote = (
        trained("ParetoES", Aim, 100, min_sample_timesteps_per_iteration=50, num_env_runners=count)
        for count in (0, 2)
    )
    assert_same(local.get_weights(), remote.get_weights())
    assert_same(local.get_policy().front.to_dict(), remote.get_policy().front.to_dict())
    remote.stop()


def test_pdqn_hands_over_to_the_search_and_resumes_exactly_on_either_side(tmp_path):
    unbroken = build("PDQN", "CityFlow", env_config=SHORT, **EARLY)
    assert train(unbroken, 120)["learners"]["default_policy"]["generations"] == 0
    unbroken.save_to_path(tmp_path / "before")
    assert unbroken.train()["learners"]["default_policy"]["generations"] > 0
    unbroken.save_to_path(tmp_path / "after")
    unbroken.train()
    restored = rllib_pareto.PDQN.from_checkpoint(tmp_path / "after")
    for name in ("after", "before"):
        restored.restore_from_path(tmp_path / name)
        train(restored, unbroken.env_steps)
        assert_same(restored.get_weights(), unbroken.get_weights())
        assert_same(restored.get_policy().front.to_dict(), unbroken.get_policy().front.to_dict())
    policy = rllib_pareto.load_policy(restored.save_to_path(tmp_path / "end"))
    assert policy.solution.models(0)["default_policy"].spec.name == "PDQN/search"
    assert_same(*(rllib_pareto.evaluate(each, episodes=1).points for each in (policy, unbroken.get_policy())))


def test_the_search_starts_from_what_the_network_would_do(monkeypatch):
    model = build("PDQN", "CityFlow", env_config=BUSY, **EARLY).get_module().model
    task, random = rllib_pareto.traffic.SignalControl(BUSY), np.random.default_rng(0)
    seen = [task.step(random.integers(8, size=1))[0][0] for _ in range(120)]

    def shortest_queue(rows, _):  # the opposite of the rule from which a search starts by itself
        movements, serves, _ = rllib_pareto.traffic.observation.split(rows)
        return -np.einsum("nm,npm->np", movements[..., 0], serves)

    monkeypatch.setattr(model, "estimate", lambda rows: rows)
    monkeypatch.setattr(model, "action_scores", shortest_queue)
    searched, rows = model.searched, model.flatten(seen)
    wanted = model.masked(shortest_queue(rows, None), rows)

    def agreement():
        scores = searched.action_scores(searched.flatten(seen), searched.preferences([], 9)[0])
        return np.mean(
            wanted[np.arange(120), model.masked(scores, rows).argmax(axis=1)] == wanted.max(axis=1)
        )

    before = agreement()
    imitate(model, seen)
    assert before < 0.6 and agreement() > 0.9


def test_on_a_slow_env_a_poor_imitation_gives_way_to_the_pretrained_start_which_gets_a_front(monkeypatch):
    monkeypatch.setattr(Simulation, "is_slow", True)
    monkeypatch.setattr(
        search_start, "fit_choices", lambda slopes, *_: np.linspace(-90, 90, slopes.shape[-1])
    )
    algorithm = trained("PDQN", "CityFlow", 120, env_config=BUSY, **EARLY)
    assert algorithm.train()["learners"]["default_policy"]["generations"] == 0
    pretrained = rllib_pareto.pretrained("signals").module.population.averages
    np.testing.assert_allclose(algorithm.get_module().searched.population.averages, pretrained, atol=1e-5)
    assert algorithm.get_policy().solution.models(-1)["default_policy"].is_searching
    assert algorithm.train()["learners"]["default_policy"]["generations"] > 0


def test_the_pretrained_front_beats_a_rule_on_another_network_and_training_goes_on_from_it(capsys):
    env_config = {"scenario": {"rows": 2, "columns": 1, "seed": 7, "lanes": 2}, "episode_seconds": 900}
    policy = rllib_pareto.pretrained("signals")
    rules = evaluate_controllers(env_config, {str(share): Demand(share) for share in (0.3, 1)}, 20, 900)
    assert len(policy.front) > 2 and delay(policy, env_config) < 0.95 * rules.metrics["mean_delay"].min()
    for name in ("ParetoES", "PDQN"):
        config = {"initial_policy": "pretrained:signals", "search_step": 1e-9, "front_episodes": 1}
        weights = (
            trained(name, "CityFlow", 1, env_config=SHORT, **config).get_module().searched.population.averages
        )
        np.testing.assert_allclose(weights, policy.module.population.averages, atol=1e-5)
    assert main(["front", "pretrained:signals"]) == 0 and "mean_delay" in capsys.readouterr().out
    with pytest.raises(ValueError, match="Did you mean 'signals'"):
        rllib_pareto.pretrained("signal")
    with pytest.raises(ValueError, match="initial_policy has the objectives"):
        trained("ParetoES", Corridor, initial_policy="pretrained:signals")
    with pytest.raises(ValueError, match="needs `profile` observations"):
        delay(policy, SHORT | {"observation": "lanes"})
