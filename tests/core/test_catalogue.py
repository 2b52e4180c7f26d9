"""MO-Gymnasium's envs, with their conventions."""

import sys

import pytest

import rllib_pareto
from rllib_pareto import Front
from rllib_pareto.envs import catalogue
from tests.helpers import build


def test_every_env_that_installs_has_a_name_for_each_objective():
    names = [name for name in catalogue.builtin_names() if not name.startswith(("CityFlow", "mo-supermario"))]
    assert len(names) >= 40
    for name in names:
        env = catalogue.create_named(name, {}).unwrapped
        size, known = len(env.reward_space.low), catalogue.conventions(name, env)
        assert len(set(known.objectives)) == size, name
        assert {len(point) for point in known[1:] if point} <= {size}, name


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mo_gymnasium.envs.lunar_lander.lunar_lander", None)
    with pytest.raises(ValueError, match=r"pip install 'rllib-pareto\[box2d\]'"):
        rllib_pareto.make_env("mo-lunar-lander-v3")


def test_discounted_returns_have_the_literature_s_reference_point_unless_one_is_given(ray_session):
    config = {"env": "mo-halfcheetah-v5", "max_episode_steps": 20, "front_episodes": 1}
    front = build("ParetoActorCritic", **config).get_policy().front
    assert front.objectives == ["speed", "energy"]
    ((speed, energy),) = front.discounted
    for each in (front, Front(**front.to_dict()), Front.concatenate([front.take([0])])):
        assert each.indicators(discounted=True)["hypervolume"] == pytest.approx(
            (speed + 100) * (energy + 500)
        )
    given = build("ParetoActorCritic", ref_point=[-7, -9], **config).get_policy().front
    assert given.as_discounted().ref_point.tolist() == [-7, -9]
