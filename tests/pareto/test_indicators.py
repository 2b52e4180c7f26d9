import itertools
import math
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rllib_pareto import pareto
from rllib_pareto.algorithms.pdqn.maths import heights, union_heights
from rllib_pareto.core.dominance import non_dominated_actions
from rllib_pareto.pareto import sets
from tests.helpers import DST_FRONT

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
point_sets = st.integers(1, 4).flatmap(
    lambda size: st.lists(st.lists(st.integers(-1, 4), min_size=size, max_size=size), min_size=1, max_size=9)
)


@quick
@given(point_sets)
def test_both_hypervolumes_count_the_unit_cells_covered(rows):
    points = np.array(rows, float)
    cells = itertools.product(range(1, 5), repeat=points.shape[1])
    covered = sum((points >= cell).all(axis=1).any() for cell in cells)
    assert pareto.hypervolume(points, np.zeros(points.shape[1])) == pytest.approx(covered)
    assert sets.volume(points, np.zeros(points.shape[1])) == pytest.approx(covered)


@quick
@given(point_sets)
def test_dominance_agrees_with_its_definition(rows):
    points = np.array(rows, float)
    expected = [not any((other >= row).all() and (other > row).any() for other in points) for row in points]
    assert pareto.non_dominated_mask(points, keep_equal=True).tolist() == expected
    assert non_dominated_actions(points[None], np.ones((1, len(points)), bool))[0].tolist() == expected
    distinct = sorted({tuple(row) for row in points[expected]})
    assert sorted(map(tuple, pareto.non_dominated(points))) == distinct
    merged, count = np.zeros((len(points) + 1, points.shape[1])), 0
    for row in points:
        merged[count] = row
        count = sets.admit_last(merged, count, np.zeros(points.shape[1]))
    assert sorted(map(tuple, merged[:count])) == distinct


@quick
@given(point_sets)
def test_added_volume_is_the_gain_in_hypervolume(rows):
    points = np.array(rows, float)
    origin, others = np.zeros(points.shape[1]), pareto.non_dominated(points[1:]) if rows[1:] else points[:0]
    gain = sets.volume(points, origin) - sets.volume(points[1:], origin)
    assert sets.added_volume(np.ascontiguousarray(others), points[0], origin) == pytest.approx(gain)


def test_thinning_keeps_the_extremes_then_the_widest_gap():
    points = np.array([[0, 10], [1, 9], [5, 5], [9, 1], [10, 0]], float)
    assert sets.thin(points, 3, np.ones(2)).tolist() == [4, 0, 2]


def test_published_figures():
    assert pareto.hypervolume([(1, 4), (2, 3), (3, 2)], (0, 0)) == 9
    assert pareto.hypervolume(DST_FRONT, (0, -25)) == 1155
    extremes = [DST_FRONT[0], DST_FRONT[-1]]
    assert pareto.rss_igd(extremes, DST_FRONT) == pytest.approx(0.128, abs=5e-4)
    assert pareto.generalised_spread(extremes, DST_FRONT) == pytest.approx(0)


def test_indicators_by_hand():
    known, found = [(0, 4), (4, 0)], [(0, 1)]
    assert pareto.gd(found, known) == 3
    assert pareto.igd(found, known) == pytest.approx((3 + 17**0.5) / 2)
    assert pareto.sparsity([(0, 4), (1, 2), (4, 0)]) == (1 + 9 + 4 + 4) / 2
    assert pareto.expected_utility(known, [(1, 0), (0.5, 0.5)]) == 3
    assert pareto.cardinality([(1, 1), (1, 1), (0, 0)]) == 1


def test_nan_and_a_reference_of_the_wrong_length_are_refused():
    with pytest.raises(ValueError, match="row 1"):
        pareto.hypervolume([(1, 1), (np.nan, 2)], (0, 0))
    with pytest.raises(ValueError, match="each of the 2 objectives"):
        pareto.hypervolume([(1, 1)], (0, 0, 0))


@pytest.mark.parametrize("objectives", [2, 3])
def test_compiled_surface_backup_matches_its_formula(objectives):
    rng = np.random.default_rng(0)
    rewards, surfaces, directions = (
        rng.normal(size=shape).astype(np.float32)
        for shape in [(4, 3, objectives), (4, 3, 5), (5, objectives)]
    )
    legal = np.tile([True, False, True], (4, 1))
    q_sets = (rewards[:, :, None] + 0.9 * (directions + surfaces[..., None]))[:, [0, 2]].reshape(4, 1, 10, -1)
    compiled = union_heights(
        rewards, surfaces, legal, np.ones(len(legal), "f"), np.float32(0.9), tuple(directions.T.copy())
    )
    np.testing.assert_allclose(compiled, heights(q_sets, directions[:, None]), atol=1e-5)
    assert heights(np.array([[3.0, 1.0], [0.0, 5.0]]), np.array([1.0, -1.0])) == 2


@pytest.mark.parametrize(("objectives", "high"), [(8, 4), (10, 3), (14, 2), (20, 2)])
def test_many_objectives_get_a_quick_labelled_estimate(objectives, high):
    """Every way to put `high` twos among ones covers the unit cells that have at most so many twos."""
    units = np.logspace(-3, 3, objectives)
    places = itertools.combinations(range(objectives), high)
    points = np.array([1 + np.isin(range(objectives), each) for each in places]) * units
    exact = sum(math.comb(objectives, count) for count in range(high + 1)) * units.prod()
    front = pareto.Front(points - 5, ref_point=[-5] * objectives)
    pareto.Front([(1, 1)]).indicators([(1, 1)])  # the imports are not to be timed
    start = time.process_time()
    values = front.indicators(front)
    assert time.process_time() - start < 2
    assert values["hypervolume"] == pytest.approx(exact, rel=0.02) and values["hypervolume_is_approximate"]
    assert pareto.hypervolume(front.points[::-1], front.ref_point) == values["hypervolume"]


def test_points_that_add_nothing_do_not_make_the_hypervolume_approximate():
    points = np.arange(-20, 31)[:, None] * np.ones(20) / 30
    assert not pareto.hypervolume_is_approximate(points, np.zeros(20))
    assert pareto.hypervolume(points, np.zeros(20)) == 1
