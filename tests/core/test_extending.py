"""Algorithms written outside the package."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from ray.tune.experiment import experiment

import rllib_pareto
from rllib_pareto import registry
from rllib_pareto.algorithms.pdqn.surface import SurfaceModel
from rllib_pareto.core.actor import Actor
from rllib_pareto.core.explorer import Explorer
from tests.helpers import SMALL, SMALL_FRONT, TINY_NETWORK, Corridor, episode_return, points, train

pytestmark = pytest.mark.usefixtures("ray_session")
PROGRAMS = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/extending.md").read_text(), re.S
)


@pytest.fixture(autouse=True)
def own_registry(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "ALGORITHMS", dict(registry.ALGORITHMS))
    monkeypatch.setattr(experiment, "DEFAULT_STORAGE_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def run(program):
    exec(program, scope := {"__name__": "__main__"})
    return scope


def test_the_docs_variant_of_pdqn():
    scope = run(PROGRAMS[0])
    assert len(PROGRAMS[0].splitlines()) < 30
    assert type(scope["policy"].module.model) is scope["CautiousModel"]
    assert points(scope["policy"]) == SMALL_FRONT


def test_the_docs_new_algorithm():
    scope = run(PROGRAMS[1])
    assert {(1, -1), (3, -5)} <= set(points(scope["policy"]))
    assert episode_return(scope["agent"], scope["Cells"]({})) == (3, -5)


class ContraryModel(SurfaceModel):
    def action_scores(self, estimates, preference):
        return 0 * super().action_scores(estimates, preference) + [0, 1]


class Contrary(rllib_pareto.PDQN):
    model_class = ContraryModel


def test_a_subclass_loads_as_itself_or_not_at_all(tmp_path):
    algorithm = Contrary(config={"env": Corridor, "seed": 0, **TINY_NETWORK})
    algorithm.train()
    algorithm.get_policy().select(index=0).save(tmp_path)
    for load in (rllib_pareto.load_policy, rllib_pareto.load_agent):
        with pytest.raises(ValueError, match=r"ContraryModel.*allow_imports"):
            load(tmp_path)
    assert episode_return(rllib_pareto.load_agent(tmp_path, allow_imports=True), Corridor()) == (0, -8)

    manifest = tmp_path / "policy.json"
    for other, message in (
        ("test_extending:Gone", "cannot be imported"),
        ("test_extending:Path", "not a Model"),
    ):
        manifest.write_text(re.sub(r"test_extending:\w+", other, manifest.read_text()))
        with pytest.raises(ValueError, match=message):
            rllib_pareto.load_agent(tmp_path, allow_imports=True)


def test_a_subclass_that_only_postprocesses_loads_without_imports(tmp_path):
    class Logged(rllib_pareto.PQL):
        policy_class = type("LoggedPolicy", (rllib_pareto.PQLPolicy,), {})

    algorithm = Logged(config=rllib_pareto.PQLConfig().environment(SMALL).training(gamma=1))
    algorithm.train()
    assert type(algorithm.get_policy()) is Logged.policy_class
    assert points(rllib_pareto.load_policy(algorithm.save_to_path(tmp_path))) == SMALL_FRONT


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(ValueError, match="another name"):
        rllib_pareto.register_algorithm(type("PQL", (rllib_pareto.PQL,), {}))


class Dial(gym.Env):
    def __init__(self, config=None):
        self.observation_space, self.action_space = gym.spaces.Discrete(1), gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, np.array([action[0], 1 - action[0] ** 2], float), True, False, {}


class DialModel(rllib_pareto.Model):
    """Remembers every action with its reward, and repeats the best one for its weights."""

    action_spaces = (gym.spaces.Box,)

    class explorer_class(Explorer):
        def start(self, slots, observations):
            return [self.model.action_space.sample() for _ in slots]

        def advance(self, step):
            return list(step.actions)

    class updater_class(rllib_pareto.Updater):
        def learn(self, fragment, env_steps):
            self.model.seen = np.vstack([self.model.seen, np.hstack([fragment.actions, fragment.rewards])])

    class actor_class(Actor):
        def act(self, slots, observations):
            seen = self.model.seen
            return [seen[(seen[:, 1:] @ self.preference.vector).argmax(), :1]] * len(slots)

    def setup(self):
        self.seen = np.zeros((1, 3))
        self.action_space.seed(0)

    def preferences(self, starts, limit):
        return [rllib_pareto.Weights(np.array([share, 1 - share])) for share in (0.2, 0.5)]

    def get_arrays(self):
        return {"seen": self.seen.copy()}

    def set_arrays(self, arrays):
        self.seen = arrays["seen"].copy()


def test_there_is_room_for_continuous_actions(tmp_path):
    algorithm_type = rllib_pareto.register_algorithm(
        type("DialSearch", (rllib_pareto.ParetoAlgorithm,), {"model_class": DialModel})
    )
    algorithm = algorithm_type(config={"env": Dial, "seed": 0})
    train(algorithm, 1_000)
    policy = rllib_pareto.load_policy(algorithm.save_to_path(tmp_path))
    np.testing.assert_allclose(policy.front.points[:, 0], [0.125, 0.5], atol=0.01)  # w / (2 (1 - w))
    assert policy.select(index=1).act(0).shape == (1,)
    assert algorithm_type.from_checkpoint(tmp_path).train()["num_env_steps_sampled_lifetime"] == 1_500
