import json

from tests.report.runs import logged


def test_the_commands_take_outside_fronts_and_weights(command, tmp_path):
    logged(tmp_path / "A_0", {10: [[4, 4]]}, pareto={"rollout_steps_lifetime": 5})
    for seed, width in enumerate([1, 3]):
        (tmp_path / f"seed={seed}.csv").write_text(f"a,b\n{width},5\n")
    others = ["--other", "GPI lr=1=seed=*.csv", "--other", "seed=0.csv"]
    columns = ["--indicator", "env_steps", "--indicator", "expected_utility", "--format", "latex"]
    table = command("compare", "A_0", *others, "--weights", "a=1", "--count-picking", *columns)
    assert r"A & 1 & 15 & \textbf{4} \\" in table
    assert r"GPI lr=1 & 2 & -- & 2 $\pm$ 13 \\" in table
    assert r"seed=0 & 1 & -- & 1 \\" in table
    weights = ["--weights", "1,0", "--weights", "0,2", "--reference-front", "seed=1.csv"]
    values = json.loads(command("front", "A_0", *weights, *others, "--plot", "f.svg", "--format", "json"))
    assert (values["indicators"]["expected_utility"], values["indicators"]["maximum_utility_loss"]) == (6, 2)
    assert "GPI lr=1" in (tmp_path / "f.svg").read_text()
    command("report", "A_0", *others, "--count-picking")
    page = (tmp_path / "report.html").read_text()
    assert "<td>GPI lr=1</td>" in page
    assert "Steps are env steps with those" in page
    assert "names no file" in command("compare", "A_0", "--other", "B=missing.csv", fails=True)
    assert "add --plot" in command("front", "A_0", *others, fails=True)
    assert "--format latex" in command("compare", "A_0", "--caption", fails=True)
