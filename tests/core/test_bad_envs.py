"""Masks, bad observations, and envs of unusual size."""

import gymnasium as gym
import numpy as np
import pytest

from tests.envs import Wide
from tests.helpers import DEEP, TABULAR, TINY_NETWORK, Corridor, build, trained

pytestmark = pytest.mark.usefixtures("ray_session")


def small(name):
    return TINY_NETWORK if name in DEEP else {}


class Masked(Corridor):
    def __init__(self, config):
        super().__init__({"space": "masked"})
        self.is_stuck_later = config.get("stuck")

    def step(self, action):
        assert action == 1 or self.cell != 1
        observation, *rest = super().step(action)
        if self.is_stuck_later and self.steps > 300:
            observation["action_mask"][:] = 0
        return observation, *rest


def test_bins_leave_the_mask_alone():
    assert trained("PQL", Masked, observation_bins=[1, 1, 3]).get_policy().front.points[-1].tolist() == [
        9,
        -3,
    ]


@pytest.mark.parametrize("name", ["PQL", "MOSARSA", "HBMORL", "PDQN"])
def test_a_mask_that_allows_nothing_is_an_error(name):
    with pytest.raises(ValueError, match=r"Masked.*allows no action at step \d"):
        trained(name, Masked, env_config={"stuck": True}, **small(name))
    agent = trained(name, Masked, **small(name)).get_policy().select(index=0)
    with pytest.raises(ValueError, match="allows no action"):
        agent.act({"observations": 0, "action_mask": np.zeros(2, np.float32)})


class Blinded(Corridor):
    def step(self, action):
        observation, *rest = super().step(action)
        return observation * (np.nan if self.steps > 300 else 1), *rest


@pytest.mark.parametrize("name", ["PQL", "MOSARSA", "HBMORL", *DEEP])
def test_nan_in_an_observation_is_named(name):
    config = {"env_config": {"space": "floats"}} | (TINY_NETWORK if name in DEEP else {"observation_bins": 3})
    with pytest.raises(ValueError, match=r"Blinded' gave an observation with NaN at step \d"):
        trained(name, Blinded, **config)
    agent = trained(name, Corridor, **config).get_policy().select(index=0)
    with pytest.raises(ValueError, match="NaN"):
        agent.act(np.array([np.nan], np.float32))


@pytest.mark.parametrize("name", TABULAR + DEEP)
@pytest.mark.parametrize(
    "env_config", [{"objectives": 20}, {"actions": 1_000}], ids=["objectives", "actions"]
)
def test_wide_envs_train(name, env_config):
    brief = {"min_sample_timesteps_per_iteration": 240, "front_size": 64} | small(name)
    result = build(name, Wide, env_config=env_config, **brief).train()["pareto"]
    assert result["hypervolume"] > 0
    if name == "PQL":
        assert result["hypervolume_is_approximate"] == ("objectives" in env_config)


def test_too_many_actions_are_refused():
    class Vast(Corridor):
        def __init__(self, config):
            super().__init__()
            self.action_space = gym.spaces.Discrete(10**6)

    with pytest.raises(ValueError, match="limit is 10,000"):
        build("PDQN", Vast)
