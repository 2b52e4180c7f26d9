import numpy as np
import pytest

from rllib_pareto.pareto import Front
from rllib_pareto.report import verdict
from rllib_pareto.report.page import write_report
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.trials import by_task
from rllib_pareto.traffic.baselines import best_controller, evaluate_controllers
from tests.report.runs import logged

RULE = np.array([90.0, 100, 110])


@pytest.mark.parametrize(
    ("learned", "sentence"),
    [
        ([100, 110, 120], "lost: it is 10.0% slower"),
        ([85, 95, 105], "won: it is 5.0% faster"),
        ([80, 100, 117], "within chance"),
    ],
)
def test_won_lost_or_level(learned, sentence):
    assert sentence in verdict.compare_times(np.array(learned), RULE)


def test_a_gridlock_is_told_with_the_vehicles_kept_out():
    rows = [{"gridlocked": 1, "waiting_to_enter": 900}, {"gridlocked": 0, "waiting_to_enter": 100}]
    episodes = Front([[0], [0]], metrics=rows)
    assert verdict.jams("It", episodes) == [
        "It gridlocked in 50% of the episodes. On average 500 vehicles never entered."
    ]
    assert verdict.jams("It", episodes.take([1])) == []


@pytest.mark.parametrize(
    ("sizes", "since"),
    [([1, 5, 5, 5.01], 360), ([5, 5, 4, 3], 100), ([1, 2, 5, 5], None), ([5, 5, 5, 6], None)],
)
def test_a_run_that_gained_nothing_in_its_second_half_says_so(tmp_path, sizes, since):
    logged(
        tmp_path / "A_0",
        {step: [[size, 1]] for step, size in zip((100, 360, 50_000, 81_000), sizes, strict=True)},
    )
    said = f"The run stopped improving: the front of step 81,000 is not 1% better than that of step {since}."
    assert verdict.stalling(read_trials(tmp_path)) == ([said] if since else [])


def traffic_trial(folder, env_config, travel_time=100, **pareto):
    pareto = {"metrics": [{"travel_time": travel_time}], **pareto}
    logged(
        folder,
        {1: [[-1, -1]]},
        (-9, -9),
        ("pressure", "waiting"),
        pareto,
        env="CityFlow",
        env_config=env_config,
    )


def test_a_result_without_an_export_is_set_beside_the_best_rule_too(tmp_path):
    env_config = {"scenario": {"rows": 1, "columns": 1}, "episode_seconds": 200, "protocol": "thesis"}
    name, rule = best_controller(env_config)
    seconds = evaluate_controllers(env_config, {name: rule}).metrics[0]["travel_time"]
    traffic_trial(tmp_path / "DQN_0", env_config, 2 * seconds, scored_on="one episode")
    figures, outcome = verdict.beside_best_rule(read_trials(tmp_path))
    assert f"{seconds:.1f} s under the best tuned rule ({name}" in figures
    assert outcome == "The run lost: it is 100.0% slower."
    page = write_report(tmp_path, tmp_path / "report.html").read_text()
    assert f"<b>100.0% slower</b> than {name}" in page and "traffic that also picked both" in page


def test_trials_compare_only_under_one_protocol_and_older_ones_are_thesis(tmp_path):
    configs = [{}, {"protocol": "field", "max_red": 120}, {"max_red": None}, {"protocol": "thesis"}]
    for number, env_config in enumerate(configs):
        traffic_trial(tmp_path / f"A_{number}", env_config, scored_on="some episodes")
    traffic_trial(tmp_path / "A_4", {})
    tasks = by_task(read_trials(tmp_path))
    assert [[trial.folder.name[-1] for trial in trials] for trials in tasks] == [
        ["0", "1"],
        ["2"],
        ["3", "4"],
    ]
