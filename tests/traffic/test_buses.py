"""Classes of vehicle, the generator's bus line, and CO2."""

import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import run_episode
from rllib_pareto.traffic.controllers import Demand
from rllib_pareto.traffic.observation import split
from rllib_pareto.traffic.scenario import load_scenario
from tests.traffic.crossroads import CAR, EASTWARD, NORTHWARD, car, stream, thesis_task, write

BUS = {"vehicle": CAR | {"class": "bus"}}
STREET = {"rows": 1, "columns": 3, "bus_headway": 300}


def test_each_class_has_its_own_delay_on_the_road_and_outside(tmp_path, engine):
    def delays(flows, objectives):
        config = {"scenario": write(tmp_path, flows), "engine": engine, "episode_seconds": 100}
        task = thesis_task(config | {"objectives": objectives})
        return sum(-20 * task.step([0])[1][0] for _ in range(5)), task.metrics()

    (alone,), unmarked = delays([stream(NORTHWARD, 1)], ["delay"])
    flows = [stream(NORTHWARD, 1) | BUS, stream(EASTWARD, 10)]
    (total, buses, cars), metrics = delays(flows, ["delay", "delay_bus", "delay_car"])
    assert metrics["waiting_to_enter"] > 50 and 15 < cars < 30  # ten cars lose about 2 s as they set off
    assert (buses, buses + cars) == pytest.approx((alone, total))
    assert (metrics["mean_delay_bus"], metrics["mean_delay_car"]) == pytest.approx((alone / 100, cars / 10))
    assert "mean_delay_car" not in unmarked


def test_a_controller_sees_the_class_that_an_objective_names(tmp_path):
    scenario = write(tmp_path, [car(EASTWARD) | BUS, car(NORTHWARD)])
    task = thesis_task({"scenario": scenario, "objectives": ["delay", "delay_bus"]})
    columns = [index for index, name in enumerate(task.layout.features) if name.startswith("class_")]
    seen = split(task.step([0])[0]).movements[0][:, columns]
    # The bus is 11 s from the line, between the marks at 6 and 15 s, and counts 8.
    assert seen[1] == pytest.approx([0, 8 * 4 / 9, 8 * 5 / 9, 0]) and seen.sum() == pytest.approx(8)
    assert task.objective_units["delay_bus"] == ("mean_delay_bus", "s")
    assert not any("bus" in name for name in thesis_task({"scenario": scenario}).layout.features)
    with pytest.raises(ValueError, match="bus_headway"):
        thesis_task({"objectives": ["delay_bus"]})


def test_the_bus_line_adds_to_the_cars_and_keeps_its_headway_in_fresh_traffic():
    with_buses, without = (
        load_scenario(STREET | {"bus_headway": each}).demand().flows for each in (300, None)
    )
    assert [flow for flow in with_buses if flow.vehicle.vehicle_class == "car"] == without
    task, timetables = SignalControl({"scenario": STREET}), []
    for seed in range(2):
        task.reset(seed)
        flows, times = task.simulation.demand.flows, {}
        for step, flow in task.simulation.state.trips[["step", "flow"]].tolist():
            if flows[flow].vehicle.vehicle_class == "bus":
                times.setdefault(flows[flow].route, []).append(step)
        assert sorted((route[0], route[-1]) for route in times) == [
            ("road_0_1_0", "road_3_1_0"),
            ("road_4_1_2", "road_1_1_2"),
        ]
        assert all(np.diff(each).tolist() == [300] * 11 for each in times.values())
        timetables.append(times)
    assert timetables[0] != timetables[1]


def test_co2_follows_from_fuel_on_every_lane():
    task = SignalControl({"scenario": STREET, "objectives": ["co2", "fuel"], "episode_seconds": 300})
    grams, _ = -run_episode(task, Demand()).sum(axis=0) * 5 * len(task.agents)
    metrics = task.metrics()
    assert (grams / 1000, metrics["co2"]) == pytest.approx([2.35 * metrics["fuel"]] * 2)
    assert task.objective_units["co2"] == ("co2", "kg")
