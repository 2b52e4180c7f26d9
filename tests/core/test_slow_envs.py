"""Finding out that an env is slow, on a clock that only the env's steps move."""

import types

import pytest

from rllib_pareto.envs import random_play
from tests.helpers import Thermostat, build

pytestmark = pytest.mark.usefixtures("ray_session")


@pytest.mark.parametrize(
    ("first", "later", "declared", "is_slow"),
    [(0.02, 0.02, None, True), (60, 0.001, None, False), (0.02, 0.02, False, False), (0, 0, True, True)],
)
def test_an_env_is_slow_by_its_typical_step_unless_it_says_otherwise(
    monkeypatch, first, later, declared, is_slow
):
    now = [0.0]
    monkeypatch.setattr(random_play, "time", types.SimpleNamespace(perf_counter=lambda: now[0]))

    class Timed(Thermostat):
        is_slow = declared

        def step(self, action):
            now[0] += later if now[0] else first
            return super().step(action)

    algorithm = build("ParetoActorCritic", Timed)
    assert algorithm.env_info.is_slow == is_slow
    assert len(algorithm.env_runner.envs) == (1 if is_slow else 10)
