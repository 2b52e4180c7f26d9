import json
from collections import Counter

import pytest

from rllib_pareto.cli import main
from rllib_pareto.cli.experiments import read_experiment
from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import evaluate_controllers
from rllib_pareto.traffic.scenario import load_scenario
from rllib_pareto.traffic.scenario.counts.building import Arms, build_flow
from rllib_pareto.traffic.scenario.counts.cells import span
from rllib_pareto.traffic.scenario.counts.greens import plan_greens
from rllib_pareto.traffic.scenario.counts.lanes import describe, lanes_of
from rllib_pareto.traffic.scenario.counts.reading import read_counts
from rllib_pareto.traffic.task.checking import check_scenario

HEADER = "approach,left,through,right"
TEE = f"{HEADER}\nnorth,0,1200,80\nsouth,100,420,0\nwest,70,0,50\n"
TEE_RATES = {
    ("north", "through"): 1200,
    ("north", "right"): 80,
    ("south", "left"): 100,
    ("south", "through"): 420,
    ("west", "left"): 70,
    ("west", "right"): 50,
}
CROSS = f"{HEADER},lanes\nN,10,200,30,1\nE,40,150,60,L TR\nS,70,180,90,2\nW,20,110,50,\n"


@pytest.fixture
def read(tmp_path):
    def counts(content, **options):
        (tmp_path / "counts.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_counts(tmp_path / "counts.csv", **options)

    return counts


@pytest.mark.parametrize(
    "sheet",
    [
        TEE,
        *(TEE.replace(",", separator) for separator in (";", "\t", " | ", "   ")),
        TEE.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        TEE.replace(",", "\t").encode("utf-16"),
        f"Z\N{LATIN SMALL LETTER A WITH DIAERESIS}hlung; Main St, 2024,,\n,,,\n{TEE}".encode("cp1252"),
        f"{TEE}Total,170,1620,130\n\nCounted by hand,,,\n",
        f"{TEE},170,1620,130\n",
        f"{HEADER}\nN,,1200,80\nE,,,\nS,100,420\nW,70,-,50\n",
        TEE.replace("1200", '"1,200"'),
        TEE.replace(",", ";").replace("1200", "1.200").replace("80", "80,0"),
        TEE.replace("420", "4.2E+02"),
        TEE.replace("left", "Left veh/hour").replace("west", "# east,1,2,3\nWest (Mill Lane)"),
        f"{HEADER}\nnorth,0.000,1200.000,80.000\nsouth,100.000,420.000,0.000\nwest,70.000,0.000,50.000\n",
        ",Right turn (veh/h),Thru,Left,Total\nEB,50,0,70,120\n"
        "Northbound,0,420,100,520\nfrom north,80,1 200,0,1280\n",
    ],
)
def test_however_it_is_saved_a_sheet_says_the_same(read, sheet):
    counts = read(sheet)
    assert counts.periods == [("", 3600, TEE_RATES)]
    assert {side: describe(lanes) for side, lanes in counts.lanes.items()} == {
        "north": "T T R",
        "south": "L T",
        "west": "L R",
    }


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("a,b\n1,2\n", "needs a header"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (TEE.replace("1200", "1,200"), "line 2 has 5 cells"),
        (TEE.replace("1200", '"12,000"'), "line 2: '12,000' reads as more"),
        (TEE.replace("420", "-420"), "line 3: '-420' is not a count"),
        (TEE.replace("420", "#REF!"), "line 3: '#REF!' is not a count"),
        (TEE.replace("west", "Main St"), "line 4: 'Main St' is not an approach"),
        (TEE.replace("west", "#REF!"), "line 4: '#REF!' is not an approach"),
        (TEE.replace("approach", "direction"), "comes from or where it goes"),
        (
            TEE.replace("north,0", "north,5"),
            "line 2 has left traffic from the north to the east, which has no row",
        ),
        (f"{TEE}north,0,5,5\n", "lines 2 and 5 both count"),
        (f"{HEADER},left\nN,1,1,1,1\n", "2 columns for `left`"),
        (f"{HEADER}\nN,0,5,0\nS,0,5,0\n", "three or four arms, but it has 2"),
        (CROSS.replace("L TR", "L T"), "line 3: there is right traffic"),
        (CROSS.replace("L TR", "TR L"), "cross"),
        (CROSS.replace("L TR", "L/TR"), "should be a number from 1 to 9"),
        (f"{HEADER},period\nN,0,0,5,a\nW,0,0,5,a\nS,5,0,0,a\nN,0,0,5,b\n", "'b' has no row for the south"),
        (f"{HEADER},period\nN,0,5,5,7:00-8:00\nW,,,\nS,,,\nN,0,5,5,7:45-8:00\n", "overlap"),
        (f"{HEADER},period,lanes\nN,0,5,5,a,1\nW,,,\nS,,,\nN,0,5,5,b,2\n", "other lanes than on line 2"),
    ],
)
def test_an_ambiguous_sheet_gets_a_message(read, sheet, message):
    with pytest.raises(ValueError, match=f"counts.csv: .*{message}"):
        read(sheet)


def test_counts_that_are_left_out_are_named(read):
    with pytest.warns(UserWarning, match="'U-turn' is left out"):
        assert read(TEE.replace("right", "right,U-turn").replace("80", "80,3")).periods[0].rates == TEE_RATES


@pytest.mark.parametrize(
    ("label", "minutes"),
    [
        ("07:15", (435, None)),
        ("05.03.2024 07:15:00", (435, None)),
        ("0700-0715", (420, 15)),
        ("PM peak 4:30 to 5:30 p.m.", (990, 60)),
        ("11:45 AM - 12:00 PM", (705, 15)),
        ("12:45-1:00", (765, 15)),
        ("23:45-00:00", (1425, 15)),
        ("06:00-19:00", (360, 780)),
    ],
)
def test_times_of_day(label, minutes):
    assert span(label) == tuple(each and 60 * each for each in minutes)


@pytest.mark.parametrize(
    "sheet",
    [
        f"time,{HEADER}\n7:00,N,0,30,3\n,S,0,0,0\n,W,0,0,6\n,Total,0,30,9\n7:15,N,0,60,0\n,S,9,0,0\n,W,0,0,6\n"
        "Total,N,0,90,3\n,S,9,0,0\n",
        f"{HEADER},start,end\nN,0,30,3,7:00,7:15\n,0,60,0,7:15,7:30\nS,0,0,0,7:00,7:15\n,9,0,0,7:15,7:30\n"
        "W,0,0,6,7:00,7:15\n,0,0,6,7:15,7:30\n",
        f"7:00\n{HEADER}\nN,0,30,3\nS,0,0,0\nW,0,0,6\n\n7:15\n{HEADER}\nN,0,60,0\nS,9,0,0\nW,0,0,6\n"
        "Totals\nN,0,90,3\nS,9,0,0\nW,0,0,12\n",
    ],
)
def test_periods_follow_one_another(read, sheet):
    flows = build_flow(read(sheet, per_period=True), Arms())
    windows = Counter((*flow.route, flow.start_time // 300) for flow in flows)
    by_route = {flow.route: [windows[*flow.route, window] for window in range(6)] for flow in flows}
    assert by_route == {
        ("from_north", "to_south"): [10, 10, 10, 20, 20, 20],
        ("from_north", "to_west"): [1, 1, 1, 0, 0, 0],
        ("from_south", "to_west"): [0, 0, 0, 3, 3, 3],
        ("from_west", "to_south"): [2] * 6,
    }
    assert len(flows) == 114
    with pytest.warns(UserWarning, match="read as vehicles an hour"):
        hourly = read(sheet)
    assert len(build_flow(hourly, Arms())) == 22 + 1 + 2 + 3  # a quarter of 90, 3, 9 and 12, each rounded
    first = read(sheet, per_period=True, labels=[hourly.periods[0].label])
    assert (len(build_flow(first, Arms())), first.lanes["south"]) == (39, [("left",)])


def test_a_number_of_lanes_is_shared_out_by_traffic():
    rates = {"left": 300, "through": 500, "right": 50}
    expected = ["LTR", "LT TR", "L T R", "L T T R", "L L T T R"]
    assert [describe(lanes_of(str(number), rates)) for number in range(1, 6)] == expected
    assert describe(lanes_of("l|lt|r", {"through": 1, "right": 1})) == "T R"


@pytest.mark.parametrize(
    ("sheet", "greens"),
    [
        (TEE, ["nt st", "wl", "sl st"]),
        (CROSS, ["nl nr nt sl sr st", "er et wt", "el wl", "nl nr nt", "el er et", "sl sr st", "wl wt"]),
    ],
)
def test_greens_keep_shared_lanes_together_and_crossing_streets_apart(read, sheet, greens):
    planned = plan_greens(read(sheet).lanes)
    assert [" ".join(sorted(side[0] + turn[0] for side, turn in green)) for green in planned] == greens


def test_a_junction_where_nothing_crosses_is_refused(read):
    with pytest.raises(ValueError, match="nothing to decide"):
        plan_greens(read(f"{HEADER}\nN,0,5,5\nS,0,5,0\nW,0,0,5\n").lanes)


def test_the_command_writes_a_scenario_that_runs_with_the_counted_demand(tmp_path, capsys):
    (sheet := tmp_path / "counts.txt").write_text(CROSS)
    arguments = ["scenario", "from-counts", str(sheet), "--out", str(folder := tmp_path / "junction")]
    assert main(arguments) == 0
    assert "south        70      180       90  LT TR" in capsys.readouterr().out
    routes = Counter(tuple(flow["route"]) for flow in json.loads((folder / "flow.json").read_text()))
    assert [routes["from_east", f"to_{side}"] for side in ("south", "west", "north")] == [40, 150, 60]
    summary = check_scenario(folder / "config.json")
    assert (summary.facts["vehicles in 3600 s"], summary.facts["greens per agent"], summary.warnings) == (
        1010,
        [7],
        [],
    )

    task = SignalControl(read_experiment(folder / "train.yaml").config["env_config"])
    (metrics,) = evaluate_controllers(task, ["max_pressure"], episodes=1).metrics
    assert task.is_fresh
    assert 960 < metrics["finished"] <= 1010  # all but those of about the last two minutes
    assert main(arguments) == 1
    assert "exists already" in capsys.readouterr().err
    with pytest.raises(ValueError, match=r"rllib-pareto scenario from-counts .*counts\.txt --out DIR"):
        load_scenario(sheet)
