import sys

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, parallel_to_aec

from rllib_pareto import evaluate, load_policy, make_env, register_env
from rllib_pareto.envs.creation import make_adapter
from tests.helpers import points, trained


class Harvest(ParallelEnv):
    """Action 0 picks apples and action 1 pears. `early` terminates after a step; `late` is cut after two."""

    metadata = {"name": "harvest"}  # noqa: RUF012
    objective_names = ("apples", "pears")
    render_mode = None

    def __init__(self, crop=1, info=None):
        self.possible_agents, self.crop, self.info = ["early", "late"], crop, info or {}

    def observation_space(self, agent):
        return gym.spaces.Discrete(3)

    def action_space(self, agent):
        return gym.spaces.Discrete(2)

    def reward_space(self, agent):
        return gym.spaces.Box(0, self.crop if agent == "early" else 2 * self.crop, (2,))

    def reset(self, seed=None, options=None):
        self.agents, self.t = list(self.possible_agents), 0
        return dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, self.info)

    def step(self, actions):
        assert list(actions) == self.agents
        self.t += 1
        self.agents = ["late"] if self.t == 1 else []
        return (
            dict.fromkeys(actions, self.t),
            {agent: self.crop * np.eye(2)[action] for agent, action in actions.items()},
            {agent: agent == "early" for agent in actions},
            dict.fromkeys(actions, self.t == 2),
            {agent: {} for agent in actions},
        )


class Configured(Harvest):
    def __init__(self, config):
        super().__init__(config["crop"])


def parallel_env(crop=1):
    return BaseParallelWrapper(Harvest(crop))


def keywords(**options):
    return Harvest(**options)


register_env("harvest", keywords)


@pytest.mark.parametrize(
    "env", [Harvest, Configured, parallel_env, "harvest", lambda config: Harvest(config["crop"])]
)
def test_every_way_to_name_the_env_gives_it_its_config(env):
    config = {"crop": 4, "reward_weights": [1, 0.5]}
    adapter = make_adapter(env, config)
    assert adapter.attribute("objective_names") == ("apples", "pears")
    assert adapter.attribute("reward_space").high.tolist() == [8, 8]
    assert adapter.reset(0) == [0, 0]
    assert adapter.step([0, 1]) == ([1, 1], [[4, 0], [0, 4]], [True, False], [True, False], False)
    assert adapter.step([0, 0]) == ([1, 2], [[0, 0], [4, 0]], [False, False], [True, True], True)

    stock = make_env(env, config)
    stock.reset(seed=0)
    _, rewards, terminated, _, infos = stock.step({"early": 0, "late": 1})
    assert (rewards, infos["late"]["vector_reward"].tolist()) == ({"early": 4, "late": 2}, [0, 4])
    assert (terminated["__all__"], stock.agents) == (False, ["late"])
    _, _, terminated, truncated, _ = stock.step({"late": 0})
    assert (terminated["__all__"], truncated["__all__"]) == (False, True)


def test_a_parallel_env_trains_and_its_saved_policy_runs(ray_session, tmp_path):
    algorithm = trained("ScalarizedQ", Harvest, env_config={"crop": 2}, ref_point=[-1, -1])
    policy = load_policy(algorithm.get_policy().save(tmp_path / "policy"), allow_imports=True)
    assert {(3, 0), (0, 3)} <= set(points(policy))  # three crops of 2, shared by two agents
    agent = policy.select(maximize="pears")
    assert evaluate(agent, episodes=1).points.tolist() == [[0, 3]]
    assert evaluate(agent, Harvest(crop=4), episodes=1).points.tolist() == [[0, 6]]
    assert evaluate(agent, f"{__name__}:parallel_env", 1, env_config={"crop": 6}).points.tolist() == [[0, 9]]


@pytest.mark.parametrize("make", [make_adapter, make_env])
def test_envs_that_cannot_train_name_the_remedy(make, monkeypatch):
    with pytest.raises(ValueError, match=r"Harvest was built as a turn-based.*parallel_env"):
        make(lambda config: parallel_to_aec(Harvest()), {})
    with pytest.raises(ValueError, match="unexpected keyword argument 'corp'"):
        make(Harvest, {"corp": 2})
    with pytest.raises(ValueError, match="Dict with the key 'action_mask'"):
        make(Harvest, {"info": {"action_mask": [1, 0]}}).reset()
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(ValueError, match=r"pip install 'rllib-pareto\[pettingzoo\]'"):
        make("pettingzoo:ParallelEnv", {})
