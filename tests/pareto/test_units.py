import json

import numpy as np
import pytest

from rllib_pareto.pareto import Front
from rllib_pareto.pareto.outcomes import Outcome, summarise
from rllib_pareto.pareto.selection import best_row

UNITS = {"delay": ("mean_delay", "s"), "fuel": ("fuel", "l")}


@pytest.fixture
def front():
    """Three points with 30, 40 and 70 s of delay and 9, 8 and 7 l of fuel. The episodes differ by 2 s."""
    outcomes = [
        [
            Outcome.of(np.array([[-100.0 * seconds, -10.0 * fuel]]), 1, {"mean_delay": seconds, "fuel": fuel})
            for seconds in (delay - 1, delay + 1)
        ]
        for delay, fuel in ((30, 9), (40, 8), (70, 7))
    ]
    return summarise(outcomes, ["delay", "fuel"], units=UNITS)


def test_people_choose_by_the_metrics(front):
    assert best_row(front, minimize="mean_delay") == best_row(front, maximize="delay") == 0
    assert best_row(front, minimize="metric_fuel", at_most={"mean_delay": 45}) == 1
    assert best_row(front, target={"mean_delay": 42, "metric_fuel": 7.9}) == 1
    assert best_row(front, maximize="fuel", at_most={"delay": -3500}, at_least={"delay": -5000}) == 1


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"minimize": "delay"}, "worst point.*minimize='mean_delay'"),
        ({"minimize": "fuel"}, "worst point.*minimize='metric_fuel'"),
        ({"at_most": {"delay": 45}}, "bound nothing.*'mean_delay'"),
    ],
)
def test_an_objective_taken_for_its_cost_is_an_error(front, request_, message):
    with pytest.raises(ValueError, match=message):
        best_row(front, **request_)
    best_row(Front(front.points, front.objectives), **request_)  # other envs' returns may be anything


def test_tables_show_the_metrics_also_after_a_round_trip(front):
    copy = Front(**json.loads(json.dumps(Front.concatenate([front.take([2]), front.take([0])]).to_dict())))
    assert copy.to_plain_dataframe().to_dict("list") == {
        "mean_delay": [70, 30],
        "metric_fuel": [7, 9],
        "mean_delay_stderr": [1, 1],
        "metric_fuel_stderr": [0, 0],
    }
    assert "-7000" not in repr(copy)
    assert copy.to_dataframe()["delay"].tolist() == [-7000, -3000]


def test_a_plot_has_plain_units_unless_some_points_lack_them(front):
    (plain,), (mixed,) = front.plot().axes, front.plot(reference_front=[[-2000, -70]]).axes
    assert (plain.get_xlabel(), plain.get_ylabel()) == ("mean_delay (s)", "metric_fuel (l)")
    assert plain.lines[0].get_xdata().tolist() == [30, 40, 70]
    assert (mixed.get_xlabel(), mixed.lines[0].get_xdata()[0]) == ("delay", -3000)
