"""An exported policy acts as its agent does."""

import json

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest

import rllib_pareto
from rllib_pareto.core.preferences import FixedRoute, TargetReturn
from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.creation import make_adapter
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.export import Choice
from tests.helpers import DST, TINY_NETWORK, Corridor, Corridors, Thermostat, build, trained

pytestmark = pytest.mark.usefixtures("ray_session")
JUNCTION = {"scenario": {"rows": 1, "columns": 2}, "episode_seconds": 600}


def both_episodes(agent, path, env, env_config=None):
    """The agent's actions and the file's, at each step of one episode. The file's come from it alone."""
    description = json.loads(path.with_name(f"{path.name}.json").read_text())
    session, env = onnxruntime.InferenceSession(path), make_adapter(env, env_config)
    flattener, inputs = Flattener(env.observation_spaces[0]), description["inputs"]
    memory = {
        name: np.array([value] * len(env.agents), inputs[name]["type"])
        for name, value in description["at_episode_start"].items()
    }
    observations, is_over, own, exported = env.reset(3), False, [], []
    agent.reset()
    while not is_over:
        rows = np.array([*map(flattener.flat, observations)], np.float32)
        rows = rows.reshape(-1, *inputs["observation"]["shape"][1:])
        actions, *after = session.run(description["outputs"], {"observation": rows} | memory)
        memory = dict(zip(memory, after, strict=True))
        if env.multi_agent:
            chosen = list(agent.act(dict(zip(env.agents, observations, strict=True))).values())
        else:
            chosen = [agent.act(observations[0])]
        own.append(chosen)
        exported.append(actions)
        observations, *_, is_over = env.step([each - env.first_actions[0] for each in chosen])
    return np.array(own), np.array(exported)


def assert_acts_alike(agent, folder, env, env_config=None, /, **options):
    own, exported = both_episodes(agent, agent.export_onnx(folder / "a.onnx", **options), env, env_config)
    assert own.shape == exported.shape
    np.testing.assert_allclose(exported, own, rtol=1e-4, atol=1e-5)
    return own


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("PDQN", {"mode": "weights"}),
        ("PDQN", {"estimator": "sampled"}),
        ("PDQN", {"estimator": "sampled", "mode": "weights"}),
        ("DeepMOSARSA", {}),
        ("DeepMOSARSA", {"mode": "weights"}),
        ("Envelope", {}),
        ("ParetoES", {}),
    ],
)
def test_each_point_of_each_algorithm(name, config, tmp_path):
    env_config = {"space": "masked", "first_action": 3}
    config = config | ({} if name == "ParetoES" else TINY_NETWORK)
    policy = trained(name, Corridor, 1_000, env_config=env_config, **config).get_policy()
    for index in range(len(policy.front)):
        assert_acts_alike(policy.select(index=index), tmp_path, Corridor, env_config)


def test_tracked_targets_and_routes_on_deep_sea_treasure(tmp_path):
    solution = trained("PDQN", DST, 2_000, **TINY_NETWORK).get_policy().solution
    row = len(solution.front) - 1
    goals = solution.models(row)["default_policy"].goals
    route = FixedRoute(np.array([3, 0, 3, 2]), goals[-1])
    episodes = [
        assert_acts_alike(Agent(solution, Choice(row, each, goals[0])), tmp_path, DST).ravel().tolist()
        for each in (*map(TargetReturn, goals), route)
    ]
    assert episodes[-1][:4] == [3, 0, 3, 2]
    assert len(set(map(tuple, episodes[:-1]))) > 1


def test_an_image(tmp_path):
    policy = trained("PDQN", Corridor, 500, env_config={"space": "image"}, **TINY_NETWORK).get_policy()
    assert_acts_alike(policy.select(maximize="objective_0"), tmp_path, Corridor, {"space": "image"})


@pytest.mark.parametrize("name", ["ParetoActorCritic", "ParetoES"])
@pytest.mark.parametrize("high", [3.0, np.inf])
def test_continuous_actions(name, high, tmp_path):
    policy = trained(name, Thermostat, 1_500, env_config={"high": high}).get_policy()
    actions = assert_acts_alike(policy.select(maximize="comfort"), tmp_path, Thermostat, {"high": high})
    assert np.ptp(actions) > 0


def test_a_dict_of_actions_comes_as_one_row(tmp_path):
    class Levers(Corridor):
        def __init__(self, config=None):
            super().__init__()
            parts = {"a": gym.spaces.MultiDiscrete([2, 3], start=[1, 0]), "b": gym.spaces.MultiBinary(2)}
            self.action_space = gym.spaces.Dict(parts)

        def step(self, action):
            return 2, np.array([action["a"].sum(), action["b"].sum()], float), True, False, {}

    agent = trained("ParetoES", Levers).get_policy().select(weights=[1, 1])
    session = onnxruntime.InferenceSession(agent.export_onnx(tmp_path / "a.onnx"))
    assert session.run(None, {"observation": np.float32([[2]])})[0].tolist() == [[2, 2, 1, 1]]


def test_a_signal_network(tmp_path):
    config = {"num_steps_sampled_before_learning_starts": 30, "front_episodes": 1, "search_after": "never"}
    policy = trained("PDQN", "CityFlow", 240, env_config=JUNCTION, **config).get_policy()
    actions = assert_acts_alike(policy.select(minimize="mean_delay"), tmp_path, "CityFlow", JUNCTION)
    assert len(np.unique(actions)) > 2


def test_the_pretrained_controller_on_another_network_with_its_rules(tmp_path):
    env_config = {"scenario": {"rows": 2, "columns": 2}, "max_red": 90, "episode_seconds": 1_800}
    agent = rllib_pareto.pretrained("signals").select(minimize="mean_delay")
    assert_acts_alike(agent, tmp_path, "CityFlow", env_config, env="CityFlow", env_config=env_config)
    description = json.loads((tmp_path / "a.onnx.json").read_text())
    assert description["signal_rules"]["max_red"] == 90
    assert [len(each["greens"]) for each in description["intersections"]] == [8] * 4
    sizes = [np.prod(part["shape"]) for part in description["observation_layout"]["in_order"]]
    assert description["inputs"] == {"observation": {"shape": ["batch", sum(sizes)], "type": "float32"}}


def test_refusals_leave_files_alone(tmp_path):
    with pytest.raises(ValueError, match="is a table"):
        build("PQL").get_policy().select(index=0).export_onnx(tmp_path / "a.onnx")
    separate = {"policies": {"a", "b"}, "policy_mapping_fn": lambda agent, *_, **__: agent}
    policy = build("ParetoES", Corridors, **separate).get_policy()
    with pytest.raises(ValueError, match="export_onnx"):
        policy.export_model(tmp_path, onnx=17)
    agent, notes = policy.select(index=0), tmp_path / "notes.txt"
    with pytest.raises(ValueError, match="policy_id"):
        agent.export_onnx(tmp_path / "a.onnx")
    notes.write_text("mine")
    with pytest.raises(FileExistsError):
        agent.export_onnx(notes, policy_id="a")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("notes.txt", "mine")]
    policy.export_model(tmp_path, onnx=17)
    assert (tmp_path / "model.onnx").exists()
