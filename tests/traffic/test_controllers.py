import json

import numpy as np
import pytest

from rllib_pareto.traffic.baselines import (
    best_controller,
    describe_settings,
    evaluate_controllers,
    run_episode,
    sweep,
    tune_controllers,
)
from rllib_pareto.traffic.controllers import (
    CONTROLLERS,
    Actuated,
    AdvancedMaxPressure,
    Demand,
    FixedTime,
    MaxPressure,
    MaxWave,
    OwnPlan,
    Sotl,
    Webster,
    act_on_observations,
    make_controller,
)
from rllib_pareto.traffic.plan_search import search_plans
from tests.traffic.crossroads import (
    EASTWARD,
    NORTHWARD,
    THESIS,
    car,
    grid_roadnet,
    node,
    stream,
    thesis_task,
    without_road,
    write,
)

SMALL = THESIS | {"scenario": {"rows": 1, "columns": 1}, "episode_seconds": 900}
BY_DIRECTION = SMALL | {"objectives": ["waiting_ns", "waiting_ew"]}


def changes(folder, flows, controller, seconds, roadnet=None, **env_config):
    """The (step, phase) at each change of the light."""
    task, shown = (
        thesis_task({"scenario": write(folder, flows, roadnet), "episode_seconds": seconds, **env_config}),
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
    task, controller, chosen = thesis_task({"episode_seconds": 600}), make_controller(name), set()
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
    task, asked = thesis_task({"scenario": config, "episode_seconds": 600}), []

    def spy(task, random):
        asked.append(make_controller(name)(task, random))
        return asked[-1]

    run_episode(task, spy)
    assert max(actions[0] for actions, _ in asked) < 5 < task.action_space.n


def test_a_front_point_is_the_episode_sum_of_the_mean_reward():
    task = thesis_task({"episode_seconds": 200})
    front, rewards = evaluate_controllers(task, ["demand"]), []
    observations = task.reset()
    for _ in range(10):
        observations, reward, _ = task.step(act_on_observations("demand", observations))
        rewards.append(reward.mean(axis=0))
    np.testing.assert_allclose(front.points, [sum(rewards)])
    np.testing.assert_allclose(front.discounted, [sum(0.8**t * reward for t, reward in enumerate(rewards))])
    assert (front.labels, front.metrics[0]) == (["demand"], task.metrics())


def test_control_matters_on_the_default_scenario():
    front = evaluate_controllers(THESIS, ["demand", "max_pressure", "fixed_time", "random"])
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


def test_own_plan_takes_each_lights_times_from_the_file(tmp_path):
    roadnet = grid_roadnet()
    phases = node(roadnet)["trafficLight"]["lightphases"]
    phases[1]["time"], phases[2]["time"], phases[3:] = 12, 7, []
    expected = [(0, 1), (12, 0), (15, 2), (22, 0), (25, 1), (37, 0)]
    assert changes(tmp_path, [], OwnPlan(), 40, roadnet=roadnet) == expected


def test_websters_cycle_and_splits_by_hand(tmp_path):
    # A queue leaves at 2.5 s a car, so the flow ratios are 1/3 and 1/6. Two greens lose 2 * (3 + 2) s, and
    # the cycle is (15 + 5) / (1 - 1/2) = 40 s. The other 30 s are shared 20 to 10.
    shown = changes(tmp_path, [stream(EASTWARD, 7.5), stream(NORTHWARD, 15)], Webster(), 3600, phases=4)
    assert shown[:7] == [(0, 1), (25, 0), (28, 2), (40, 0), (43, 1), (65, 0), (68, 2)]


def test_websters_offsets_make_a_green_wave(tmp_path):
    street = [*EASTWARD, "road_2_1_0", "road_3_1_0"]
    flows = [stream(street, 7), *(stream([f"road_{x}_0_1", f"road_{x}_1_1"], 7) for x in (1, 2, 3))]
    config = THESIS | {"scenario": write(tmp_path, flows, grid_roadnet(1, 3)), "objectives": ["waiting_ew"]}
    rules = {"wave": Webster(60), "together": Webster(60, offsets=False)}
    wave, together = evaluate_controllers(config, rules).metrics["mean_queue_ew"]
    assert wave < 0.5 * together


def test_actuated_ends_a_green_at_a_gap_or_at_its_maximum(tmp_path):
    waiting = [car(NORTHWARD)]
    assert changes(tmp_path, [car(EASTWARD)], Actuated(), 100) == [(0, 1)]  # nobody else waits
    # The last of these cars crosses the line in the 52nd second.
    platoon = [car(EASTWARD, time) for time in range(0, 21, 4)]
    assert changes(tmp_path, waiting + platoon, Actuated(gap=5), 60) == [(0, 1), (52, 0), (55, 2)]
    assert changes(tmp_path, waiting + platoon, Actuated(gap=5, max_green=45), 50)[1] == (45, 0)
    assert 31 < changes(tmp_path, waiting + platoon, Actuated(gap=1), 60)[1][0] < 40


@pytest.mark.parametrize(("moving", "switches"), [(1, True), (2, False)])
def test_advanced_mp_weighs_moving_cars_at_green_against_queues_at_red(tmp_path, moving, switches):
    flows = [car(NORTHWARD)] * 2 + [car(EASTWARD, 15)] * moving
    assert (len(changes(tmp_path, flows, AdvancedMaxPressure(), 60)) > 1) == switches


@pytest.mark.parametrize(("name", "seconds"), [("jinan_3x4", 256.6), ("hangzhou_4x4", 284.7)])
def test_advanced_mp_under_the_protocol_of_its_paper(reference, name, seconds):
    front = evaluate_controllers({"scenario": name, "protocol": "colight"}, ["advanced_mp"])
    assert front.metrics[0]["colight_travel_time"] == pytest.approx(seconds, rel=0.02)


def test_max_wave_sees_a_car_only_near_the_line(tmp_path):
    # The car is 60 m short of the line at 25 s, and 10 m at 30 s.
    shown = changes(tmp_path, [car(NORTHWARD)], MaxWave(), 33, decision_interval=5, clearance=1)
    assert shown == [(0, 1), (30, 0), (31, 2)]


def test_tuning_goes_by_the_validation_traffic_alone(tmp_path):
    for name, interval in (("light", 40), ("heavy", 3)):
        (tmp_path / name).write_text(json.dumps([stream(EASTWARD, interval), stream(NORTHWARD, interval)]))

    def tuned(validation, evaluation):
        flows = {"validation_flows": validation, "evaluation_flows": evaluation, "evaluation": True}
        task = thesis_task({"scenario": write(tmp_path, []), "phases": 2, "episode_seconds": 900, **flows})
        green_seconds = tune_controllers(task, ["fixed_time"])["fixed_time"].green_seconds
        assert task.stream == "evaluation"
        return green_seconds

    assert tuned("light", "heavy") == tuned("light", "light") <= 15 < 30 <= tuned("heavy", "light")


def test_the_best_rule_is_the_fastest_of_the_tuned_ones():
    task = thesis_task(SMALL | {"episode_seconds": 300})
    tuned = tune_controllers(task)
    front = evaluate_controllers(task, tuned)
    name = front.labels[front.metrics["travel_time"].argmin()]
    assert best_controller(task) == (name, tuned[name])
    assert (describe_settings(Demand(0.6)), describe_settings(Demand())) == ("share=0.6", "")
