import numpy as np
import pytest

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.preferences import FixedRoute, Weights
from rllib_pareto.core.settings import Pace
from rllib_pareto.evaluation.candidates import Candidate, worth_trying
from rllib_pareto.evaluation.picking import Measure, distinct_best, pick
from rllib_pareto.evaluation.schedule import iteration_end


def test_real_trade_offs_stay_and_lucky_ones_go():
    line = np.stack([np.arange(9), -np.arange(9)], axis=1)[:, None]
    real, lucky, unpruned = [], [], []
    for noise in np.random.default_rng(0).normal(size=(50, 9, 25, 2)):
        shared = 50 * noise[0]  # what an episode gives to every policy says nothing about them
        real.append(len(distinct_best(2 * line + noise + shared)))
        lucky.append(len(distinct_best(noise + shared)))
        unpruned.append(len(distinct_best(noise.mean(axis=1, keepdims=True))))
    assert set(real) == {9}
    assert np.mean(lucky) < 1.5 and np.mean(unpruned) > 2.5  # nine random points have 2.8 non-dominated ones


def test_the_snapshot_that_adds_least_is_dropped():
    measures = [Measure(np.array([[1.0, 9], [9, 1], [5, 5], [5.1, 4.9]])[:, None], [0, 0])]
    assert pick(measures, [0, 0, 1, 2], snapshots=2, size=9, is_exact=True).tolist() == [0, 2, 1]
    assert pick(measures, [0] * 4, snapshots=1, size=2, is_exact=True).tolist() == [0, 1]


def test_a_policy_that_is_best_only_when_discounted_stays_and_counts_for_its_snapshot():
    totals = Measure(np.array([[9.0, 9], [8, 8], [9.1, 1], [7, 7]])[:, None], [0, 0])
    discounted = Measure(np.array([[2.0, 2], [5, 5], [1, 1], [4, 4]])[:, None], [0, 0])
    assert pick([totals], range(4), snapshots=4, size=9, is_exact=True).tolist() == [0, 2]
    assert pick([totals, discounted], range(4), snapshots=4, size=9, is_exact=True).tolist() == [1, 0, 2]
    assert pick([totals, discounted], range(4), snapshots=2, size=9, is_exact=True).tolist() == [1, 0]


@pytest.mark.parametrize(("front_steps", "count"), [(0, 38), (10**9, 20)])
def test_iterations_grow_with_the_cost_of_a_front_and_end_on_round_numbers(front_steps, count):
    env = EnvInfo(name="", objectives=[], ref_point=[], gamma=1, horizon=9, floor=[], ceiling=[])
    ends = [0]
    while ends[-1] < 100_000:
        ends.append(iteration_end(ends[-1], env, Pace(longest_iteration=50_000), front_steps, None))
    assert len(ends) - 1 == count
    assert {1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000} <= set(ends)


def test_a_table_s_iterations_outlast_even_a_front_without_episodes():
    env = EnvInfo(name="", objectives=[], ref_point=[], gamma=1, horizon=9, floor=[], ceiling=[])
    pace = Pace(longest_iteration=50_000, rollouts_per_step=0.05)
    assert iteration_end(30_000, env, pace, 0, None) == 40_000
    assert iteration_end(30_000, env, pace._replace(is_network=True), 0, None) == 35_000


def test_a_front_tries_every_new_route_and_never_nothing():
    old, new = (FixedRoute(np.array([action]), np.zeros(2)) for action in (0, 1))
    held, earlier = [Weights(np.ones(2)) for _ in range(3)], [Candidate({}, old)]
    assert worth_trying([*held, old, new], 1, 0.5, earlier) == [held[1], new]
    assert worth_trying([old], 1, 0.5, earlier) == [old]
