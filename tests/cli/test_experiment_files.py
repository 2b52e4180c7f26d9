import json

import pytest

from rllib_pareto import registry
from rllib_pareto.cli.experiments import read_experiment

CLEAN = """\
run: MOQ
stop: {num_env_steps_sampled_lifetime: 5000}
config:
  env: small-deep-sea-treasure
  lr: 0.001
  seed: 10
  ref_point: null
"""


def read(tmp_path, content, *overrides):
    (tmp_path / "run.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_experiment(tmp_path / "run.yaml", overrides)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace("0.001", lr) for lr in ("1e-3", "1E-3", "1.0e-3", ".001", "+1e-03")),
        *(CLEAN.replace("5000", steps) for steps in ("5_000", "5e3", "5000.0", "'5000'")),
        CLEAN.replace("10", "010"),
        CLEAN.replace("null", "None"),
        CLEAN.replace("\n", "  # a comment\r\n"),
        CLEAN.replace("  lr: 0.001", "  <<: {lr: 0.001}"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_a_file_as_people_type_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, CLEAN)


def test_overrides(tmp_path):
    experiment = read(
        tmp_path, CLEAN, "lr=2e-3", "config.seed=4", "env_config.a.b=[1, 2]", "stop={time_total_s: 9}"
    )
    assert experiment.stop == {"time_total_s": 9}
    assert (experiment.config["lr"], experiment.config["seed"]) == (0.002, 4)
    assert experiment.config["env_config"] == {"a": {"b": [1, 2]}}


def test_paths_start_from_the_file(command, tmp_path):
    (tmp_path / "study/town").mkdir(parents=True)
    (tmp_path / "study/known.csv").touch()
    config = "config: {env: CityFlow, env_config: {scenario: town}, reference_front: known.csv}"
    experiment = read(tmp_path / "study", CLEAN.split("config")[0] + config)
    assert experiment.config["env_config"]["scenario"] == str(tmp_path / "study/town")
    assert experiment.config["reference_front"] == str(tmp_path / "study/known.csv")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 40))
WIDE_GRID = [
    f"{key}={{grid_search: {list(range(1, 30))}}}" for key in ("seed", "front_size", "front_episodes")
]


@pytest.mark.parametrize(
    ("content", "overrides", "message"),
    [
        (CLEAN + "  lr: 0.5\n", [], "line 8: the key 'lr' is already given on line 5"),
        (CLEAN.replace("  lr", "\tlr"), [], "not tabs"),
        (CLEAN.replace("config", "confg"), [], "Did you mean 'config'"),
        (CLEAN.replace("sampled_", ""), [], "Did you mean 'num_env_steps_sampled_lifetime'"),
        (CLEAN.replace("0.001", "0,001"), [], "lr='0,001'"),
        (CLEAN.replace("5000", "5,000"), [], "5,000 is two numbers"),
        (CLEAN.replace("5000", "5,500"), [], "stop key 500"),
        (CLEAN.replace("MOQ", "!!python/name:os.system"), [], "line 1"),
        ("", [], "should hold the keys"),
        ("# caf\xe9".encode("cp1252"), [], "not UTF-8"),
        (LAUGHS, [], "more than 100,000 values"),
        ("#" * 300_000, [], "larger than"),
        (CLEAN, ["gama=0.9"], "Did you mean 'gamma'"),
        (CLEAN, ["run=DQN", "gama=0.9"], "Did you mean 'gamma'"),
        (CLEAN, ["run=DQN", "gamma=0,9"], "is text"),
        (CLEAN, ["run=nowhere:Mine"], "Cannot import the algorithm"),
        (CLEAN, ["run=MOQQ"], "Did you mean 'MOQ'"),
        (CLEAN, ["env=small-deep-sea"], "Did you mean 'small-deep-sea-treasure'"),
        (CLEAN, ["env_config.depth=3"], "depth"),
        (CLEAN, ["ref_point=[-25, 0]"], "every hypervolume 0"),
        (CLEAN, ["seed"], "key=value"),
        (CLEAN, ["seed=[0, 1]"], "seed"),
        (CLEAN, ["seed={gridsearch: [0, 1]}"], "Did you mean 'grid_search'"),
        (CLEAN, ["lr={grid_search: [0.1, 7]}"], "lr=7"),
        (CLEAN, ["lr={uniform: [1, 0]}"], "[lowest, highest]"),
        (CLEAN, ["stop={}"], "stop"),
        (CLEAN.replace("5000", "20.000"), [], "line 2: 20.000 could mean 20 or 20 thousand"),
        (CLEAN, ["stop.training_iteration=20.000"], "Write 20 or 20_000"),
        (CLEAN.replace("5000", "2.500"), [], "whole number"),
        (CLEAN, ["stop={time_total_s: nan}"], "finite"),
        (CLEAN, ["seed=-1"], ">= 0 - at `$.seed`"),
        (CLEAN, ["asha={grace_period: 9000}"], "grace_period"),
        (CLEAN, WIDE_GRID, "24,389 trials"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_a_mistake_gives_one_line_and_leaves_nothing(command, tmp_path, content, overrides, message):
    (tmp_path / "run.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert message in command("train", "run.yaml", *overrides, fails=True)
    assert not (tmp_path / "runs").exists()


def test_check_prints_the_experiment(command, tmp_path):
    (tmp_path / "run.yaml").write_text(CLEAN)
    assert json.loads(command("train", "run.yaml", "lr=1e-2", "--check"))["config"]["lr"] == 0.01
    assert not (tmp_path / "runs").exists()


def test_an_algorithm_of_one_s_own(command, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "ALGORITHMS", dict(registry.ALGORITHMS))
    (tmp_path / "my_algorithm.py").write_text("import rllib_pareto\nclass Mine(rllib_pareto.MOQ): pass")
    (tmp_path / "run.yaml").write_text(CLEAN.replace("MOQ", "my_algorithm:Mine"))
    assert json.loads(command("train", "run.yaml", "--check"))["run"] == "Mine"
