import io

import numpy as np
import pytest

from rllib_pareto.pareto import Front
from rllib_pareto.pareto.selection import best_row, blend
from rllib_pareto.pareto.tables import write_csv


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
