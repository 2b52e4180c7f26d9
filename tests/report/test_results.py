import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from rllib_pareto import Front, compare, load_policy, merge_fronts
from tests.helpers import SMALL, SMALL_FRONT, build
from tests.report.runs import logged, really_trained, validated


def test_the_merged_front_names_where_each_point_came_from(tmp_path):
    first = logged(tmp_path / "A_0", {1: [[9, 9]], 2: [[1, 5], [2, 2]]})
    second = logged(tmp_path / "B_0", {1: [[3, 3], [5, 1]]}, ref_point=(-1, 0))
    front = merge_fronts(tmp_path)
    assert front.points.tolist() == [[1, 5], [3, 3], [5, 1]]
    assert front.labels == [str(first), str(second), str(second)]
    assert front.hypervolume() == 2 * 5 + 2 * 3 + 2 * 1
    assert len(merge_fronts([first, str(first)])) == 2


def test_a_half_written_checkpoint_or_line_is_passed_over_with_a_warning(tmp_path, ray_session):
    trial = really_trained(tmp_path, "PQL", env=SMALL)
    later = shutil.copytree(trial / "checkpoint_000000", trial / "checkpoint_000001")
    next(later.glob("weights-*")).write_bytes(b"PK")
    (trial / "checkpoint_000002").mkdir()
    with (trial / "result.json").open("a") as results:
        results.write('{"pareto": {"fro')
    with pytest.warns(UserWarning, match="is damaged or incomplete, so the older checkpoint_000000") as said:
        front = merge_fronts(tmp_path)
    assert ["checkpoint_000002" in str(each.message) for each in said] == [True, False]
    assert list(map(tuple, front.points)) == SMALL_FRONT
    assert load_policy(front.labels[1]).select(target=front.points[1]).point.tolist() == [2, -3]
    shutil.rmtree(trial / "checkpoint_000000")
    with pytest.raises(ValueError, match="damaged"):
        merge_fronts(tmp_path)


def test_other_tasks_and_empty_folders_are_refused(tmp_path):
    with pytest.raises(ValueError, match="ParetoCallback"):
        merge_fronts(tmp_path)
    logged(tmp_path / "A_0", {1: [[1, 1]]}, env_config={"depth": 5})
    logged(tmp_path / "A_1", {1: [[1, 1]]}, env_config={"depth": 6})
    for function in (merge_fronts, compare):
        with pytest.raises(ValueError, match=r"do not compare.*5.*6"):
            function(tmp_path)


def test_means_and_intervals_use_one_reference_point(tmp_path):
    for seed, size in enumerate([1, 2, 3]):
        logged(tmp_path / f"A_{seed}", {10: [[1, 1]], 20 + seed: [[size, 1]]}, seed=seed)
    logged(tmp_path / "B_0", {10: [[2, 2]]}, ref_point=(0, -1))
    comparison = compare(tmp_path)
    table = comparison.table.set_index("group")
    assert comparison.ref_point == [0, -1]
    assert table["hypervolume"].to_dict() == {"A": 4, "B": 6}
    assert table["hypervolume_ci"]["A"] == pytest.approx(4.303 * 2 / 3**0.5, rel=1e-3)  # t(2) for 2, 4 and 6
    assert np.isnan(table["hypervolume_ci"]["B"])
    curve = comparison.curves.query("group == 'A'")
    assert curve["env_steps"].tolist() == [10, 20, 21, 22]
    assert curve["hypervolume"].tolist() == pytest.approx([2, 2, 8 / 3, 4])
    assert len(comparison.plot().axes[0].lines) == 2
    assert compare(tmp_path, ref_point=[0, 0], reference_front=[[2, 5]]).table["igd"][1] == 3


def test_the_results_of_train_loops_compare(ray_session):
    def run(name, seed):
        algorithm = build(name, seed=seed)
        return [algorithm.train() for _ in range(2)]

    runs = {"sets": [run("PQL", 0), run("PQL", 1)], "vectors": [run("MOQ", 0)]}
    table = compare(runs).table
    assert table[["group", "runs"]].values.tolist() == [["sets", 2], ["vectors", 1]]
    assert table["hypervolume"][1] == runs["vectors"][0][-1]["pareto"]["hypervolume"]


def test_groups_follow_the_settings_and_weights_pool(tmp_path):
    for i, lr in enumerate([0.1, 0.1, 0.2]):
        logged(tmp_path / f"A_{i}", {10: [[1, 1]]}, lr=lr)
    for i, point in enumerate([[1, 3], [3, 1]]):
        logged(tmp_path / f"DQN_{i}", {10: [point]}, env_config={"reward_weights": point})
    rows = compare(tmp_path).table[["group", "runs", "env_steps", "hypervolume"]].to_numpy().tolist()
    assert rows == [["A lr=0.1", 2, 10, 1], ["A lr=0.2", 1, 10, 1], ["DQN", 1, 20, 5]]
    assert compare(tmp_path, by="algorithm").table["runs"].tolist() == [3, 1]
    with pytest.raises(ValueError, match="Did you mean 'algorithm'"):
        compare(tmp_path, by="algoritm")


def test_a_resumed_trial_s_repeated_steps_replace_the_lost_ones(tmp_path):
    lost = (logged(tmp_path / "A_0", {1: [[1, 1]], 2: [[8, 8]], 3: [[9, 9]]}) / "result.json").read_text()
    results = logged(tmp_path / "A_0", {2: [[2, 2]]}) / "result.json"
    results.write_text(lost + results.read_text())
    assert compare(tmp_path).curves["hypervolume"].tolist() == [1, 4]


def test_names_stay_text_in_csv_and_latex(tmp_path):
    logged(tmp_path / "=SUM(1)&\\input{x}%_0", {1: [[1, 2]]})
    comparison, buffer = compare(tmp_path), io.StringIO()
    comparison.to_csv(buffer)
    (row,) = pd.read_csv(io.StringIO(buffer.getvalue())).to_dict("records")
    assert (row["group"][:5], row["hypervolume"], json.loads(row["ref_point"])) == ("'=SUM", 2, [0, 0])
    assert r"=SUM(1)\&\textbackslash{}input\{x\}\% & 1" in comparison.to_latex()


@pytest.mark.parametrize(("size", "panels"), [(1, 1), (2, 1), (3, 3), (6, 1)])
def test_a_plot_shows_every_objective(size, panels, tmp_path):
    names = [rf"cost $\oops{i}$" for i in range(size)]
    front = Front(np.eye(size), names, stderr=np.full((size, size), 0.1))
    figure = front.plot(
        others={"rule": np.zeros((1, size))}, reference_front=front, path=tmp_path / "front.svg"
    )
    assert len(figure.axes) == panels
    drawn = (tmp_path / "front.svg").read_text()
    assert all(f"oops{i}" in drawn for i in range(size))
    with pytest.raises(ValueError, match="rule has 7 objectives"):
        front.plot(others={"rule": np.zeros((1, 7))})


def test_validation_picks_the_points_and_other_episodes_score_them(tmp_path):
    validated(
        tmp_path / "A_0",
        [[1, 5], [5, 1]],
        [[1, 1], [4, 1]],
        [7, 8],
        [30, 20],
        env_config={"reward_weights": [0]},
    )
    validated(tmp_path / "A_1", [[1, 1]], [[9, 9]], [9], [10], env_config={"reward_weights": [1]})  # lucky
    front = merge_fronts(tmp_path)
    assert (front.points.tolist(), front.scored_on) == ([[1, 1], [4, 1]], "40 fresh episodes")
    comparison = compare(tmp_path)
    assert comparison.table[["hypervolume", "best_cost"]].to_numpy().tolist() == [[4, 30]]
    assert comparison.curves["hypervolume"].tolist() == [4]
    assert "Scored on 40 fresh episodes." in comparison.caption


def test_points_validated_on_other_traffic_do_not_oust_each_other(tmp_path):
    for i, (flow, picked) in enumerate([("light", [9, 9]), ("heavy", [2, 2]), ("heavy", [1, 1])]):
        env_config = {"validation_flows": [flow], "evaluation_flows": ["same"]}
        validated(tmp_path / f"A_{i}", [picked], [[i, i]], env="CityFlow", env_config=env_config)
    assert merge_fronts(tmp_path).points.tolist() == [[0, 0], [1, 1]]


def test_older_results_say_that_picking_may_flatter_them(tmp_path):
    logged(
        tmp_path / "A_0", {1: [[1, 2], [2, 1]]}, pareto={"metrics": [{"travel_time": 5}, {"travel_time": 4}]}
    )
    assert "may also have picked" in merge_fronts(tmp_path).scored_on
    assert "may also have picked" in compare(tmp_path).caption
    assert compare(tmp_path).table["best_travel_time"][0] == 4


@pytest.mark.parametrize(
    "config",
    [
        {"max_episode_steps": 20},
        {"evaluation_config": {"env_config": {"depth": 6}}},
        {"evaluation_config": {"max_episode_steps": 20}},
        {"env_config": {"depth": 5, "engine": "diesel"}},  # only traffic's engines give equal returns
    ],
)
def test_whatever_changes_the_returns_keeps_trials_apart(tmp_path, config):
    logged(tmp_path / "A_0", {1: [[1, 1]]}, env_config={"depth": 5})
    logged(
        tmp_path / "A_1",
        {1: [[1, 1]]},
        env_config={"depth": 4},
        evaluation_config={"env_config": {"depth": 5}},
    )
    assert len(compare(tmp_path).table) == 2
    logged(tmp_path / "A_2", {1: [[1, 1]]}, **{"env_config": {"depth": 5}} | config)
    with pytest.raises(ValueError, match="do not compare"):
        compare(tmp_path)


def test_a_checkpoint_alone_knows_its_episode_limit(tmp_path, ray_session):
    short = really_trained(tmp_path / "short", "PQL", env=SMALL, max_episode_steps=3)
    assert len(compare([short, short / "checkpoint_000000"], by="algorithm").table) == 1
    with pytest.raises(ValueError, match="do not compare"):
        compare(
            [short / "checkpoint_000000", really_trained(tmp_path, "PQL", env=SMALL) / "checkpoint_000000"]
        )


def test_no_source_is_dropped_in_silence(tmp_path):
    run = logged(tmp_path / "run/A_0", {1: [[1, 1]]}).parent
    (tmp_path / "theirs.csv").write_text("a,b\n2,2\n")
    (tmp_path / "empty").mkdir()
    for source, message in [
        (tmp_path / "theirs.csv", "theirs.csv is a file"),
        (tmp_path / "empty", "No trial has reported a front in .*empty"),
        (Front([[1, 1]]), "not Front"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare([run, source])
    logged(run / "A_1", {})
    with pytest.warns(UserWarning, match="left out: .*A_1"):
        compare(run)


def test_a_discounted_known_front_meets_the_discounted_returns(tmp_path):
    halved = {"discounted": [[2, 2]], "gamma": 0.5}
    logged(tmp_path / "A_0", {1: [[4, 4]]}, pareto=halved)
    for discounted, figures in {None: [16, 0], True: [4, 0], False: [16, 8**0.5]}.items():
        comparison = compare(tmp_path, reference_front=[[2, 2]], discounted=discounted)
        assert comparison.table[["hypervolume", "igd"]].to_numpy().tolist() == [figures]
        assert comparison.curves["hypervolume"].tolist() == figures[:1]
        assert ("discounted" in comparison.caption) == (discounted is not False)
    logged(tmp_path / "A_1", {1: [[4, 4]]}, pareto=halved | {"gamma": 0.9})
    with pytest.raises(ValueError, match=r"gammas \[0.5, 0.9\] do not compare"):
        compare(tmp_path, reference_front=[[2, 2]])
    logged(tmp_path / "A_1", {1: [[4, 4]]})
    with pytest.raises(ValueError, match="A_1 does not record them"):
        compare(tmp_path, discounted=True)
