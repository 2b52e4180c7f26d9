"""SUMO's own scenarios. The tests with the `engine` fixture run CityFlow's on SUMO too."""

import gzip
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import rllib_pareto
from rllib_pareto.cli.experiments import read_experiment
from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import evaluate_controllers, run_episode
from rllib_pareto.traffic.controllers import Demand, OwnPlan
from rllib_pareto.traffic.engines.sumo.lights import Lights
from rllib_pareto.traffic.engines.sumo.simulation import SumoSimulation
from rllib_pareto.traffic.scenario import absolute, load_scenario, pack
from rllib_pareto.traffic.sumo import worker
from rllib_pareto.traffic.sumo.programs import Program, Stage
from rllib_pareto.traffic.task.checking import check_scenario
from tests.traffic.town import BEGIN, SECONDS, run, write_map, write_town


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def field(town):
    with closing(SignalControl({"scenario": town, "objectives": ["delay", "delay_bus", "co2"]})) as task:
        yield task


def sumo_processes():
    """Those that this process has started."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it may just have ended
            is_child = f"PPid:\t{os.getpid()}\n" in (process / "status").read_text()
            if is_child and worker.__file__ in (process / "cmdline").read_text():
                found.add(int(process.name))
    return found


def episode(task, seed, controller=None):
    return run_episode(task, controller or Demand(), seed).tolist(), task.metrics()


@pytest.mark.parametrize("step", [1, 0.5])
def test_own_plan_gives_the_trip_output_of_plain_sumo(town, tmp_path, step):
    config = shutil.copytree(town.parent, tmp_path / "town") / town.name
    config.write_text(config.read_text().replace("</time>", f'<step-length value="{step}"/></time>'))
    files = sorted(config.parent.iterdir())
    ours = evaluate_controllers({"scenario": config, "protocol": "resco"}, ["own_plan"], 1, seed=5).metrics[0]
    assert sorted(config.parent.iterdir()) == files  # neither the summary nor the detector was written

    options = (
        "--seed 5 --time-to-teleport -1 --no-step-log --device.emissions.probability 1 --tripinfo-output"
    )
    more = ["--tripinfo-output.write-unfinished", "--tripinfo-output.write-undeparted", "--precision=4"]
    run("sumo", tmp_path, "-c", config, *options.split(), "trips.xml", *more)
    output = ElementTree.parse(tmp_path / "trips.xml")
    # SUMO also lists the vehicles that are due at the very end, which no step has seen.
    trips = [
        each.attrib
        for each in output.iter("tripinfo")
        if float(each.get("depart")) + float(each.get("departDelay")) > -1
    ]

    def mean(key, trips):
        return np.mean([float(trip[key]) + float(trip["departDelay"]) for trip in trips])

    assert (
        ours["spawned"] == len(trips)
        and min(ours["waiting_to_enter"], ours["running"], ours["finished"]) > 10
    )
    assert ours["mean_delay"] == pytest.approx(mean("timeLoss", trips), rel=1e-4)
    assert ours["travel_time"] == pytest.approx(mean("duration", trips), rel=1e-4)
    buses = [trip for trip in trips if trip["vType"] == "coach"]
    assert ours["mean_delay_bus"] == pytest.approx(mean("timeLoss", buses), rel=1e-4)
    emitted = sum(float(each.get("CO2_abs")) for each in output.iter("emissions"))
    assert ours["co2"] == pytest.approx(emitted / 1e6, rel=0.02)


def test_the_lights_keep_their_own_times_and_permitted_turns(field, monkeypatch):
    told, changes = [], Lights.changes
    monkeypatch.setattr(Lights, "changes", lambda *each: told.extend(result := changes(*each)) or result)
    field.reset(0)
    for action in [0] * 4 + [1] * 4:
        field.step([action, 0])
    assert field.agents == ["A", "BC"]
    steps, shown = zip(*((step, letters) for step, light, letters in told if light == "A"), strict=True)
    # netconvert gives pedestrians 5 s to clear. The yellow is that of the second program, and all red is 2 s.
    assert steps == (0, 20, 25, 30, 32)
    vehicles = shown[0][:16]
    assert set(vehicles) == set("Ggr") and "G" in shown[0][16:]
    assert shown[1:4] == tuple(
        each.ljust(len(shown[0]), "r") for each in (vehicles, re.sub("[Gg]", "y", vehicles), "")
    )
    assert [new == "r" for new in shown[4][:16]] == [old != "r" for old in vehicles]


def program(*phases, crossings=0):
    stages = [Stage(float(each.split()[0]), each.split()[1]) for each in phases]
    return Program("light", stages, [True] * (len(stages[0].letters) - crossings) + [False] * crossings)


def test_greens_and_clearances_of_a_program():
    lefts = program("30 Ggr", "3 ygr", "2 rgr", "6 rGr", "4 ryr", "30 rrG", "3 rry", "1 uur")
    assert lefts.greens == [0, 3, 5]
    # The left turn stays green only for the green that the program has next.
    assert lefts.clearance(0, "Ggr", [False, True, False], 5)[:2] == [(3, "ygr"), (2, "rgr")]
    assert lefts.clearance(0, "Ggr", [False] * 3, 5)[:2] == [(3, "yyr"), (2, "rrr")]
    scramble = program("30 Grr", "3 yrr", "10 rrG", "2 rrr", "30 rGr", "30 Grr", crossings=1)
    assert scramble.greens == [0, 4]
    assert [each.letters for each in scramble.clearance(0, "Grr", [False] * 3, 15)][:3] == [
        "yrr",
        "rrG",
        "rrr",
    ]
    assert [each.letters for each in scramble.clearance(0, "Grr", [False] * 3, 4)] == ["yrr", "rrr"]
    assert program("30 Gr", "30 rG").clearance(0, "Gr", [False] * 2, 3)[0] == (3, "yr")


def test_detectors_and_rules_see_past_a_lane_of_a_metre(town):
    with closing(SignalControl({"scenario": town, "max_red": 60})) as task:
        short, before = (task.network.lane_ids.index(lane) for lane in ("K-A_1", "P-K_1"))
        junction, frames, seen = task.junctions[0], task.record(), []
        from_the_west = [links[0].lane == short for links in junction.movements]
        side_street = np.array(junction.serves)[:, from_the_west].any(axis=1).argmin()
        for _ in range(task.horizon):
            task.step([side_street, 0])
            seen.append((task.readings.queued[short], task.simulation.lane_counts(queued_only=True)[before]))
    assert all(detected >= standing for detected, standing in seen) and max(seen)[1] > 3
    reds = [
        len([*run]) for is_green, run in groupby(each.green[short] for each in frames[60:]) if not is_green
    ]
    assert 40 < max(reds) <= 60 + 15  # a red begins a little before anyone waits at it
    assert 45 < task.metrics()["longest_red"] <= 60 and task.metrics()["shortest_green"] >= 5


def test_an_episode_depends_on_its_seed_alone_and_its_costs_add_up(field):
    rewards, metrics = first = episode(field, 1)
    assert episode(field, 2) != first
    assert episode(field, 2, OwnPlan())[1]["switches_per_hour"] > 0
    assert episode(field, 1) == first
    delay, bus_delay, grams = -np.sum(rewards, axis=0) * 5 * len(field.agents)
    assert delay == pytest.approx(metrics["mean_delay"] * metrics["spawned"])
    assert bus_delay == pytest.approx(metrics["mean_delay_bus"] * SECONDS / 100)
    assert 1 < grams / 1000 / metrics["co2"] < 1.5  # the objective charges those that wait outside too


def test_running_ahead_changes_nothing(field, monkeypatch):
    ahead = episode(field, 4)
    monkeypatch.setattr(SumoSimulation, "expect", lambda simulation, steps: None)
    assert episode(field, 4) == ahead


def test_fresh_traffic_keeps_rates_and_timetables(town):
    scenario = load_scenario(town)
    routes = ElementTree.fromstring(scenario.demand({"resample": 1}, SECONDS).document.content)
    periods = {flow.get("id"): flow.get("period") for flow in routes.iter("flow")}
    rates = [float(periods[name][4:-1]) for name in ("east", "left", "full")]
    assert rates == pytest.approx([500 / 3600, 200 / 3600, 0.5]) and (periods["bus"], periods["west"]) == (
        "100",
        None,
    )
    times = {int(trip.get("id")[1:]): float(trip.get("depart")) - BEGIN for trip in routes.iter("trip")}
    assert [*times.values()] == sorted(times.values()) and [*times] != sorted(times)
    assert all(time // 300 == 15 * number // 300 for number, time in times.items())


def test_resco_gives_each_stream_its_own_seeds(town):
    task, seeds = SignalControl({"scenario": town, "protocol": "resco"}), []
    for stream in ("training", "validation", "evaluation"):
        task.use_stream(stream)
        task.reset(7)
        seeds.append(task.simulation.sumo_seed)
        assert task.simulation.demand.document == task.scenario.flow and task.stream_data(stream) is None
    assert len(set(seeds)) == 3 and seeds[-1] == 7
    assert (task.longest_clearance, task.horizon) == (3, SECONDS / 10)


def test_every_controller_runs_and_is_drawn(field):
    front = evaluate_controllers(field, episodes=1)
    delays = dict(zip(front.labels, front.metrics["mean_delay"], strict=True))
    assert delays["demand"] < delays["random"] and front.metrics["finished"].min() > 10
    frames = field.record()
    episode(field, 0)
    field.watchers.clear()
    poses = np.concatenate([frame.poses for frame in frames])
    # netconvert moves the street to y = 150, and the side streets to these x.
    from_a_street = np.abs(np.column_stack([poses[:, 1] - 150, poses[:, :1] - [150, 300, 450, 485]])).min(
        axis=1
    )
    assert len(poses) > 5000 and from_a_street.max() < 6
    signalised = {lane["id"] for lane in field.geometry()["lanes"] if lane["signalised"]}
    assert {"K-A_1", "B-C_1"} <= signalised and not {"W-P_1", "C-E_1"} & signalised


def test_a_packed_scenario_runs_beside_the_original_without_its_files(town, field, tmp_path):
    folder = shutil.copytree(town.parent, tmp_path / "town")
    files = {
        "roadnet": "town.net.xml.gz",
        "flow": "types.rou.xml,traffic.rou.xml.gz",
        "additional": ["town.add.xml"],
    }
    config = {"scenario": files, "episode_seconds": SECONDS, "objectives": field.objectives}
    packed = pack(absolute(config, folder))
    shutil.rmtree(folder)
    with closing(SignalControl(packed)) as other:
        assert other.scenario.inputs(None).option("begin", 0) == BEGIN  # the first vehicle's hour
        field.reset(3), other.reset(3)
        for step in range(30):
            np.testing.assert_array_equal(*(task.step([step // 8 % 2] * 2)[0] for task in (field, other)))
        assert field.metrics() == other.metrics()


def test_a_sumo_that_dies_is_an_error_and_none_is_left(town):
    before, task = sumo_processes(), SignalControl({"scenario": town})
    for seed in range(2):  # each draws its own traffic, and they share one process
        task.reset(seed)
        task.step([0, 0])
    (child,) = sumo_processes() - before
    folder = Path(Path(f"/proc/{child}/cmdline").read_text().split("\0")[-2])
    os.kill(child, signal.SIGKILL)
    with pytest.raises(RuntimeError, match=r"SUMO died \(signal 9\).*town"):
        task.step([0, 0])
    assert not Path(f"/proc/{child}").exists() and not folder.exists()
    with pytest.raises(RuntimeError, match="reset"):
        task.step([0, 0])
    task.reset(0)
    task.step([0, 0])
    task.close()
    assert sumo_processes() == before


def test_sumo_ends_with_its_parent(tmp_path):
    """A parent that is killed does nothing but close the pipe."""
    result = subprocess.run([sys.executable, "-P", worker.__file__, tmp_path], input=b"", timeout=60)
    assert result.returncode == 0 and not tmp_path.exists()


def test_bad_input_names_its_cause(town, tmp_path, monkeypatch):
    def refusal(scenario, **config):
        with pytest.raises(ValueError) as error:
            SignalControl({"scenario": scenario, **config})
        return str(error.value)

    net, lost = town.with_name("town.net.xml.gz"), tmp_path / "lost.rou.xml"
    lost.write_text('<routes><trip id="t" depart="100" from="W-P" to="nowhere"/></routes>')
    assert "'nowhere'" in refusal({"roadnet": net, "flow": lost})
    assert "not a SUMO network" in refusal({"roadnet": lost, "flow": lost})
    assert "route files" in refusal(net)
    assert 'engine="sumo"' in refusal(town, engine="builtin")
    assert "'tram'" in refusal(town, objectives=["delay_tram"])
    assert "Only a SUMO network" in refusal(None, clearance=None)
    (tmp_path / "cut.net.xml").write_bytes(gzip.decompress(net.read_bytes())[:5000])
    assert "cut.net.xml: not valid XML" in refusal(tmp_path)
    for name in ("map.osm", "export.xml", "map.osm.pbf"):
        write_map(tmp_path / name)
        assert "netconvert --osm-files" in refusal(tmp_path / name)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"rllib-pareto\[sumo\]"):
        SignalControl({"scenario": town})


def test_the_recipe_leads_from_a_map_to_a_front(tmp_path, ray_session):
    (recipe,) = re.findall(
        r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/sumo.md").read_text(), re.DOTALL
    )
    write_map(tmp_path / "map.osm")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["bash", "-ec", recipe], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    summary = check_scenario(tmp_path / "town", 200)
    assert (summary.facts["agents"], summary.warnings) == (1, []) and summary.facts["vehicles in 200 s"] > 50

    config = read_experiment(tmp_path / "town/train.yaml", ["env_config.episode_seconds=200"]).config
    before = sumo_processes()
    algorithm = rllib_pareto.ParetoES(config=config | {"front_episodes": 2, "search_pairs": 2})
    algorithm.train()
    front = algorithm.get_policy().front
    algorithm.stop()
    assert sumo_processes() <= before
    own_plan = evaluate_controllers(config["env_config"], ["own_plan"], 2).metrics["mean_delay"][0]
    assert 0 < front.metrics["mean_delay"].min() < own_plan
