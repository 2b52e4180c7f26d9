import numpy as np
import pytest

from rllib_pareto import Front
from rllib_pareto.pareto import maximum_utility_loss

KNOWN = [[0, 10], [6, 6], [10, 0]]


def test_utilities_follow_the_given_weights():
    front = Front([[0, 10], [8, 0]], ["a", "b"], discounted=[[0, 5], [2, 0]])
    weights = [[1, 0], [0.5, 0.5], [0, 1]]  # the front gets 8, 5 and 10, and the known one 10, 6 and 10
    values = front.indicators(KNOWN, weights=weights)
    assert (values["expected_utility"], values["maximum_utility_loss"]) == pytest.approx((23 / 3, 2))
    values = front.indicators(KNOWN, weights=weights, discounted=True)  # now it gets 2, 2.5 and 5
    assert (values["expected_utility"], values["maximum_utility_loss"]) == pytest.approx((9.5 / 3, 8))
    for one in ([2, 1], {"b": 1, "a": 2}, np.array([[2, 1]]), [{"a": 2, "b": 1}]):
        assert front.indicators(weights=one)["expected_utility"] == 16
    assert "maximum_utility_loss" not in front.indicators()


def test_the_default_grid_finds_the_loss_between_the_corners():
    # The even grid has the weights (i, 127 - i) / 127. At i = 63 the known front gets 6, and ours 640 / 127.
    assert maximum_utility_loss([[0, 10], [10, 0]], KNOWN) == pytest.approx(6 - 640 / 127)
    assert maximum_utility_loss(KNOWN, KNOWN) == 0


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2, 3], "each of the 2"),
        ([], "each of the 2"),
        ([[1, 0], [1, -1]], "at least 0"),
        ({"c": 1}, "'c'"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        Front(KNOWN, ["a", "b"]).indicators(weights=weights)


def test_a_utility_finds_a_point_that_no_weights_prefer():
    front = Front([[0, 10], [4, 4], [10, 0]], ["a", "b"])
    assert front.select(utility=min) == 1
    assert front.select(utility=lambda returns: returns[0] if returns[1] else -np.inf) == 1
    assert front.select(utility=min, at_least={"a": 5}) == 2
    assert front.select(utility=lambda returns: np.negative(returns, out=returns)[0]) == 0
    assert front.points[2].tolist() == [10, 0]


@pytest.mark.parametrize(
    ("utility", "message"),
    [
        ([1, 1], "give weights"),
        (lambda returns: returns, "one number"),
        (lambda returns: None, "one number"),
        (lambda returns: np.nan, r"\[0.0, 10.0\] it gave nan"),
        (lambda returns: -np.inf, "every point"),
    ],
)
def test_a_utility_that_ranks_nothing_is_refused(utility, message):
    with pytest.raises(ValueError, match=message):
        Front(KNOWN).select(utility=utility)


def test_episodes_stay_with_their_points():
    episodes = np.arange(8.0).reshape(2, 2, 2)
    means = episodes.mean(axis=1)
    front = Front(means, discounted=means / 2, episode_returns=episodes, episode_discounted=episodes / 2)
    assert front.take([1]).episode_returns.tolist() == [[[4, 5], [6, 7]]]
    assert front.as_discounted().episode_returns[0].tolist() == [[0, 0.5], [1, 1.5]]
    assert Front.concatenate([front, Front(**front.to_dict())]).episode_returns.shape == (4, 2, 2)
    assert Front.concatenate([front, Front(means)]).episode_returns is None
