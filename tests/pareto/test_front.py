import io

import numpy as np
import pytest

from rllib_pareto import make_env
from rllib_pareto.pareto import Front
from rllib_pareto.pareto.selection import best_row, blend
from rllib_pareto.pareto.tables import write_csv
from tests.helpers import DST, DST_FRONT


@pytest.fixture
def front():
    metrics = [{"cost": 3}, {"cost": 1}, {"cost": 2}]
    return Front([(1, -1), (50, -14), (124, -19)], ["treasure", "time"], (0, -25), metrics=metrics)


@pytest.mark.parametrize(
    ("request_", "row"),
    [
        ({"target": [55, -13]}, 1),
        ({"target": {"time": -1, "treasure": 0}}, 0),
        ({"weights": [1, 10]}, 0),
        ({"weights": {"treasure": 1}}, 2),
        ({"maximize": "treasure", "at_least": {"time": -14}}, 1),
        ({"minimize": "cost", "at_least": {"treasure": 60}}, 2),
        ({"maximize": "time", "at_most": {"cost": 2}}, 1),
        ({"index": -1}, 2),
    ],
)
def test_selection(front, request_, row):
    assert best_row(front, **request_) == row


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "one of target"),
        ({"target": [1, 2], "weights": [1, 1]}, "one of target"),
        ({"target": [1]}, "each of the 2"),
        ({"weights": [-1, 1]}, "at least 0"),
        ({"maximize": "tresure"}, "Did you mean 'treasure'"),
        ({"maximize": "TREASURE"}, "Did you mean 'treasure'"),
        ({"maximize": "time", "at_least": {"treasure": 200}}, r"nearest, \[124.0, -19.0\]"),
    ],
)
def test_bad_requests(front, request_, message):
    with pytest.raises(ValueError, match=message):
        best_row(front, **request_)


def test_a_target_between_two_points_blends_them(front):
    assert blend(front, 1, [68.5, -15.25]) == (2, pytest.approx(0.25))
    assert blend(front, 1, [50, -14]) == (1, 0)


def test_a_swapped_reference_point_is_not_silent(front):
    with pytest.warns(UserWarning, match="no point is above"):
        assert front.hypervolume((-25, 0)) == 0


def test_a_front_beyond_the_known_one_is_shown_as_it_is(front):
    values = front.indicators([(1, -2), (0, -20)])
    assert values["hypervolume"] == 24 + 49 * 11 + 74 * 6
    assert values["igd"] == 1


def test_round_trip_and_table(front):
    again = Front(**front.to_dict())
    assert again.to_dataframe().equals(front.to_dataframe())
    assert list(again.to_dataframe()) == ["treasure", "time", "cost"]
    np.testing.assert_array_equal(again.metrics["cost"], [3, 1, 2])


def test_text_stays_text_in_a_spreadsheet():
    written = io.StringIO()
    write_csv(Front([(-1,)], ["=A1"], labels=["@run"]).to_dataframe(), written)
    assert written.getvalue().split() == ["'=A1,label", "-1.0,'@run"]


def test_rows_are_picked_by_validation_and_keep_their_scores():
    front = Front([(2, 2), (1, 1), (9, 9)], validation=Front([(1, 3), (3, 1), (1, 1)]))
    assert front.non_dominated().points.tolist() == [[1, 1], [2, 2]]


@pytest.fixture
def perfect():
    """Deep Sea Treasure's whole front, and the env's own lists of it."""
    listed = make_env(DST).unwrapped.pareto_front
    discounted = [(gold * 0.99 ** (-time - 1), -(1 - 0.99**-time) / 0.01) for gold, time in DST_FRONT]
    return Front(DST_FRONT, ref_point=(0, -25), discounted=discounted), listed


@pytest.mark.parametrize(("gamma", "discounted"), [(0.99, True), (0.99, None), (1, None), (1, False)])
def test_a_perfect_front_is_at_no_distance(perfect, gamma, discounted):
    front, listed = perfect
    values = front.indicators(listed(gamma), discounted)
    assert values["igd"] == pytest.approx(0, abs=1e-5)
    assert values["distances_are_discounted"] == (gamma < 1)
    assert (values["hypervolume"] == 1155) == (not discounted)


def test_a_discounted_known_front_is_recognised_from_part_of_it_or_through_noise(perfect):
    front, listed = perfect
    assert front.take([0, 3]).indicators(listed(0.99))["gd"] == pytest.approx(0, abs=1e-5)
    assert Front(front.points, discounted=front.discounted + 0.05).matches_discounted(listed(0.99))
    assert front.indicators(listed(0.99), discounted=False)["igd"] > 4
    # Discounting shrinks a poor policy's costs, which brings it nearer to the plain front.
    assert not Front([(124, -21)], discounted=[(123, -19)]).matches_discounted(listed(1))
    with pytest.raises(ValueError, match="does not record its discounted"):
        Front(DST_FRONT).indicators(discounted=True)
