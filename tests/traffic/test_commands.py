import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from rllib_pareto.cli import scenario
from rllib_pareto.cli.baselines import baselines
from rllib_pareto.traffic.baselines import evaluate_controllers

app = typer.Typer()
app.command()(baselines)
app.add_typer(scenario.app, name="scenario")


def invoke(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.cityflow_exact
def test_the_thesis_table(reference, tmp_path, engine):
    csv = tmp_path / "table.csv"
    options = ["--scenario", "hangzhou_1x1", "--protocol", "thesis", "--engine", engine, "--csv", csv]
    names = [word for name in ("fixed_time", "sotl", "max_pressure") for word in ("--controller", name)]
    invoke("baselines", *options, *([] if engine == "builtin" else [*names, "--no-tune"]))
    table = pd.read_csv(csv, index_col="controller")[["travel_time", "speed_score", "lane_exits", "finished"]]
    assert ("max_pressure tuned" in table.index) == (engine == "builtin")
    assert table.iloc[:3].round(4).T.to_dict("list") == {
        "fixed_time": [558.8368, 0.2180, 3313, 1655],
        "sotl": [304.3209, 0.2758, 3899, 1944],
        "max_pressure": [131.9104, 0.4245, 4327, 2156],
    }


def test_generate_check_and_run(tmp_path):
    folder, csv = tmp_path / "town", tmp_path / "table.csv"
    invoke("scenario", "generate", folder, "--rows", 1, "--columns", 3, "--seed", 4)
    assert "agents: 3\n" in invoke("scenario", "check", folder / "config.json")
    options = [
        "--controller",
        "demand",
        "--no-tune",
        "--sweep",
        2,
        "--generations",
        1,
        "--population",
        2,
        "--csv",
        csv,
    ]
    assert "max_pressure ns=1 ew=2" in invoke(
        "baselines", "--scenario", folder, "--protocol", "coordlight", "--episode-seconds", 200, *options
    )
    table = pd.read_csv(csv)
    expected = evaluate_controllers(
        {"scenario": {"rows": 1, "columns": 3, "seed": 4}, "protocol": "coordlight", "episode_seconds": 200},
        ["demand"],
    )
    assert table["return_delay"][0] == pytest.approx(expected.column("delay")[0])
    assert table["controller"].iloc[-1].startswith("fixed_time ")
    with pytest.raises(FileExistsError, match=r"roadnet\.json"):
        invoke("scenario", "generate", folder)


def test_baselines_replaces_a_file_only_when_forced(tmp_path):
    csv = tmp_path / "table.csv"
    csv.write_text("mine")
    with pytest.raises(FileExistsError, match="--force"):
        invoke("baselines", "--scenario", tmp_path / "never read", "--csv", csv)
    assert csv.read_text() == "mine"
    invoke("baselines", "--controller", "demand", "--episode-seconds", 20, "--csv", csv, "--force")
    assert pd.read_csv(csv)["controller"].tolist() == ["demand"]


@pytest.mark.parametrize("name", ["table.xlsx", "table.JSON", "table.tsv.gz"])
def test_baselines_refuses_a_name_that_promises_another_format(tmp_path, name):
    with pytest.raises(ValueError, match=r"writes CSV.*table\.csv"):
        invoke("baselines", "--episode-seconds", 20, "--csv", tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_check_warns_of_an_empty_scenario(tmp_path):
    invoke("scenario", "generate", tmp_path, "--vehicles-per-hour", 0)
    assert "warning: No vehicle" in invoke("scenario", "check", tmp_path)


def test_list_and_fetch_find_the_data_folder(tmp_path, monkeypatch):
    (tmp_path / "jinan_3x4").mkdir()
    (tmp_path / "[bold]mine").mkdir()
    monkeypatch.setenv("RLLIB_PARETO_DATA", str(tmp_path))
    assert {"hangzhou_1x1", "[bold]mine"} <= set(invoke("scenario", "list").split())
    assert f"{tmp_path}/jinan_3x4\nPlease cite: Schreiber" in invoke("scenario", "fetch", "jinan_3x4")
