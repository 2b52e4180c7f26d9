import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import evaluate_controllers, run_episode, sweep
from rllib_pareto.traffic.controllers import (
    CONTROLLERS,
    Demand,
    FixedTime,
    MaxPressure,
    Sotl,
    act_on_observations,
    make_controller,
)
from rllib_pareto.traffic.plan_search import search_plans
from tests.traffic.crossroads import EASTWARD, NORTHWARD, car, grid_roadnet, stream, without_road, write

SMALL = {"scenario": {"rows": 1, "columns": 1}, "episode_seconds": 900}
BY_DIRECTION = SMALL | {"objectives": ["waiting_ns", "waiting_ew"]}


def changes(folder, flows, controller, seconds, **env_config):
    """The (step, phase) at each change of the light."""
    task, shown = (
        SignalControl({"scenario": write(folder, flows), "episode_seconds": seconds, **env_config}),
        [],
    )
    task.watchers.append(lambda simulation: shown.append(int(simulation.phases[0])))
    run_episode(task, controller)
    return [(step, phase) for step, phase in enumerate(shown) if step == 0 or phase != shown[step - 1]]


def test_fixed_time_keeps_its_own_clock_and_skips_zeros(tmp_path):
    expected = [(0, 1), (7, 0), (10, 3), (35, 0), (38, 1), (45, 0), (48, 3)]
    assert changes(tmp_path, [], FixedTime([7, 0, 25, 0]), 60, phases=4) == expected


def test_sotl_waits_for_the_longest_green_unless_red_queues_grow(tmp_path):
    assert changes(tmp_path, [car(NORTHWARD)], Sotl(), 70) == [(0, 1), (60, 0), (63, 2)]
    (_, (step, _), _) = changes(tmp_path, [car(NORTHWARD)], Sotl(red_queue=0), 60)
    assert 31 < step < 40  # as the car halts at the stop line


def test_max_pressure_counts_vehicles_or_queues(tmp_path):
    assert changes(tmp_path, [car(NORTHWARD)], MaxPressure(), 40) == [(0, 1), (20, 0), (23, 2)]
    assert changes(tmp_path, [car(NORTHWARD)], MaxPressure(queues=True), 60) == [(0, 1), (40, 0), (43, 2)]
    assert changes(tmp_path, [car(NORTHWARD)], MaxPressure(min_green=5), 20) == [(0, 1), (5, 0), (8, 2)]


@pytest.mark.parametrize(
    ("controller", "switches"), [(Demand(0.4), True), (Demand(0.6), False), (Demand(0.6, {"ns": 2}), True)]
)
def test_demand_weighs_two_cars_at_green_against_three_at_red(tmp_path, controller, switches):
    flows = [car(EASTWARD)] * 2 + [car(NORTHWARD)] * 3
    assert (len(changes(tmp_path, flows, controller, 40)) > 1) == switches


@pytest.mark.parametrize("name", ["demand", "max_pressure"])
def test_rules_act_alike_on_observations(name):
    task, controller, chosen = SignalControl({"episode_seconds": 600}), make_controller(name), set()
    observations = task.reset()
    for _ in range(task.horizon):
        assert task.metrics()["waiting_to_enter"] < 3
        actions = act_on_observations(name, observations)
        if not task.metrics()["waiting_to_enter"]:  # classical max-pressure does not see these
            np.testing.assert_array_equal(actions, controller(task, None)[0])
        chosen.update(actions.tolist())
        observations, _, _ = task.step(actions)
    assert len(chosen) > 4


@pytest.mark.parametrize("name", CONTROLLERS)
def test_no_controller_picks_a_phase_that_is_not_there(tmp_path, name):
    roadnet = without_road(grid_roadnet(1, 2), "road_1_1_1", "road_1_2_3")
    config = write(tmp_path, [stream([*EASTWARD, "road_2_1_0"], 4)], roadnet)
    task, asked = SignalControl({"scenario": config, "episode_seconds": 600}), []

    def spy(task, random):
        asked.append(make_controller(name)(task, random))
        return asked[-1]

    run_episode(task, spy)
    assert max(actions[0] for actions, _ in asked) < 5 < task.action_space.n


def test_a_front_point_is_the_episode_sum_of_the_mean_reward():
    task = SignalControl({"episode_seconds": 200})
    front, rewards = evaluate_controllers(task, ["demand"]), []
    observations = task.reset()
    for _ in range(10):
        observations, reward, _ = task.step(act_on_observations("demand", observations))
        rewards.append(reward.mean(axis=0))
    np.testing.assert_allclose(front.points, [sum(rewards)])
    np.testing.assert_allclose(front.discounted, [sum(0.8**t * reward for t, reward in enumerate(rewards))])
    assert (front.labels, front.metrics[0]) == (["demand"], task.metrics())


def test_control_matters_on_the_default_scenario():
    front = evaluate_controllers()
    times = dict(zip(front.labels, front.metrics["travel_time"], strict=True))
    assert max(times["demand"], times["max_pressure"]) < 0.6 * min(times["fixed_time"], times["random"])


def test_random_traffic_gets_standard_errors():
    front = evaluate_controllers({"scenario": {"rows": 1, "lanes": 2}, "episode_seconds": 300}, ["demand"])
    assert (front.stderr > 0).all()


@pytest.mark.parametrize("name", ["demand", "max_pressure"])
def test_a_sweep_trades_one_direction_for_the_other(name):
    front = sweep(BY_DIRECTION, name, points=5)
    assert (front.labels[0], front.labels[-1]) == (f"{name} ns=1 ew=5", f"{name} ns=5 ew=1")
    assert front.points[0, 0] < front.points[-1, 0]
    assert front.points[0, 1] > front.points[-1, 1]


def test_plan_search_improves_on_its_first_generation_and_labels_rerun():
    first, later = (search_plans(BY_DIRECTION, population=10, generations=count) for count in (1, 8))
    reference = evaluate_controllers(BY_DIRECTION, {"": FixedTime(60)}).points[0] * 2
    assert later.hypervolume(reference) > first.hypervolume(reference)
    plan = FixedTime([int(time) for time in later.labels[0].split()[1].split("/")])
    np.testing.assert_array_equal(evaluate_controllers(BY_DIRECTION, {"": plan}).points[0], later.points[0])
