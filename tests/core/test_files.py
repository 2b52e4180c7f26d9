"""Checkpoints and exports. tests/fixtures holds some from every released format; never rewrite them."""

import json
import pickle
import pkgutil
import shutil
from pathlib import Path

import numpy as np
import pyarrow.fs
import pytest
import torch
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.policy.policy import Policy

import rllib_pareto
from rllib_pareto.inference import export
from rllib_pareto.registry import algorithm_class
from tests.helpers import (
    SMALL,
    SMALL_FRONT,
    TABULAR,
    TINY_NETWORK,
    Corridor,
    assert_same,
    build,
    episode_return,
    points,
    trained,
)

pytestmark = pytest.mark.usefixtures("ray_session")
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def saved(tmp_path):
    return Path(trained("PQL").save_to_path(tmp_path / "checkpoint"))


@pytest.mark.parametrize(
    "archive",
    sorted(FIXTURES.glob("format_*/*.tar.xz")),
    ids=lambda path: f"{path.parent.name}/{path.name[:-7]}",
)
def test_stored_files_open_collect_their_front_and_train_on(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path, filter="data")
    policy = rllib_pareto.load_policy(tmp_path)
    front, run = policy.front, policy.solution.run
    assert type(policy) is algorithm_class(run.algorithm).policy_class
    collected = rllib_pareto.evaluate(policy, episodes=20 if run.env.is_stochastic else run.env.variants)
    errors = np.hypot(collected.stderr, front.stderr) * run.env.is_stochastic
    assert np.isclose(collected.points, front.points, rtol=1e-7, atol=3 * errors).all()
    for module_id, each in Policy.from_checkpoint(str(tmp_path)).items():
        assert (
            points(each) == points(policy)
            and each.get_weights().keys() == policy.solution.snapshots[0][module_id].keys()
        )

    algorithm = algorithm_class(run.algorithm).from_checkpoint(tmp_path)
    before = algorithm.get_weights()
    kept = algorithm.get_policy().front
    assert kept.hypervolume(front.ref_point - 1e3) >= front.hypervolume(front.ref_point - 1e3) * (1 - 1e-3)
    assert algorithm.train()["num_env_steps_sampled_lifetime"] > policy.solution.env_steps
    with pytest.raises(AssertionError):
        assert_same(before, algorithm.get_weights())
    assert points(rllib_pareto.load_policy(algorithm.save_to_path(tmp_path))) == points(
        algorithm.get_policy()
    )


def test_traffic_files_of_format_1_mean_the_thesis_protocol(tmp_path):
    shutil.unpack_archive(FIXTURES / "format_1" / "PDQN_traffic.tar.xz", tmp_path, filter="data")
    policy, algorithm = rllib_pareto.load_policy(tmp_path), rllib_pareto.PDQN.from_checkpoint(tmp_path)
    env_config = dict(policy.solution.run.env_config)
    assert env_config.pop("protocol") == algorithm.config.env_config["protocol"] == "thesis"
    assert algorithm.env_info.ref_point == policy.front.ref_point.tolist()
    with pytest.raises(ValueError, match="worst point"):
        policy.select(minimize="waiting_ns")
    with pytest.raises(ValueError, match="thesis"):
        rllib_pareto.evaluate(policy, "CityFlow", 1, env_config=env_config)
    with pytest.raises(ValueError, match="thesis"):
        build("PDQN", "CityFlow", env_config=env_config).restore_from_path(tmp_path)


def test_the_names_in_a_format_1_checkpoint_from_tune_are_found():
    """Such a checkpoint holds Ray's subclass of the algorithm, with its methods and their annotations."""
    methods = """_execute _iteration_steps _learn _on_learner _push_weights _sample _weights evaluate setup
        compute_single_action get_auto_filled_metrics get_checkpointable_components get_policy get_state
        restore_from_path save_to_path set_state set_weights step training_step"""
    names = ["rollouts:Outcome", "policy:ParetoPolicy", "config:ParetoConfig"]
    for name in [*names, *(f"algorithm:ParetoAlgorithm.{method}" for method in methods.split())]:
        assert callable(pkgutil.resolve_name(f"rllib_pareto.core.{name}"))


@pytest.mark.parametrize("name", [*TABULAR, "PDQN", "DeepMOSARSA"])
def test_format_1_on_the_small_map_is_kept_exactly(name, tmp_path):
    shutil.unpack_archive(FIXTURES / "format_1" / f"{name}.tar.xz", tmp_path, filter="data")
    policy = rllib_pareto.load_policy(tmp_path)
    for point in points(policy):
        assert episode_return(policy.select(target=point), rllib_pareto.make_env(SMALL)) == point
    algorithm = algorithm_class(name).from_checkpoint(tmp_path)
    assert algorithm.get_policy().front.hypervolume() >= policy.front.hypervolume() > 24  # untrained: 24
    assert algorithm.train()["num_env_steps_sampled_lifetime"] == policy.solution.env_steps + 500


def test_rllib_s_own_loader_opens_format_1(tmp_path):
    shutil.unpack_archive(FIXTURES / "format_1" / "PDQN.tar.xz", tmp_path, filter="data")
    assert Algorithm.from_checkpoint(str(tmp_path)).train()["num_env_steps_sampled_lifetime"] == 1_500


def test_a_save_never_replaces_what_is_not_an_export(saved, tmp_path):
    algorithm = trained("MOQ")
    agent, foreign = algorithm.get_policy().select(index=0), tmp_path / "iam"
    foreign.mkdir()
    (foreign / "policy.json").write_text('{"Statement": []}')
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for save, folder in ((agent.save, saved), (agent.save, foreign), (algorithm.save_to_path, foreign)):
        with pytest.raises(FileExistsError, match="another folder"):
            save(folder)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert agent.save(tmp_path / "agent") == agent.save(tmp_path / "agent")


def test_loading_a_network_seeds_none_of_the_caller_s_generators(tmp_path, monkeypatch):
    trained("PDQN", **TINY_NETWORK).save_to_path(tmp_path)
    seeded, before = [], torch.get_rng_state()
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    rllib_pareto.load_policy(tmp_path).select(index=0)
    assert not seeded and torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("capacity", [100, 900])
def test_a_restored_run_has_its_own_replay_capacity(capacity, tmp_path):
    trained("PDQN", replay_capacity=300, **TINY_NETWORK).save_to_path(tmp_path)
    algorithm = build("PDQN", replay_capacity=capacity, **TINY_NETWORK)
    algorithm.restore_from_path(tmp_path)
    assert algorithm.train()["learners"]["default_policy"]["replay_size"] == min(capacity, 300 + 500)


def test_the_export_alone_is_enough_and_rllib_finds_the_policy(saved):
    assert points(Policy.from_checkpoint(str(saved))["default_policy"]) == SMALL_FRONT
    for path in saved.rglob("*.pkl"):
        path.unlink()
    assert points(rllib_pareto.load_policy(saved)) == SMALL_FRONT


def test_a_newer_export_or_checkpoint_says_to_upgrade(saved):
    manifest, state = saved / "policy.json", saved / "algorithm_state.pkl"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    state.write_bytes(pickle.dumps(pickle.loads(state.read_bytes()) | {"format_version": 99}))
    for load in (rllib_pareto.load_policy, rllib_pareto.PQL.from_checkpoint):
        with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
            load(saved)


@pytest.mark.parametrize("damage", ["cut", "flip"])
@pytest.mark.parametrize("pattern", ["policy.json", "weights-*.npz", "algorithm_state.pkl"])
def test_damage_is_named(saved, pattern, damage):
    (path,) = saved.glob(pattern)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content if damage == "flip" else content[: len(content) // 3])
    with pytest.raises(ValueError, match="damaged"):
        (rllib_pareto.PQL.from_checkpoint if path.suffix == ".pkl" else rllib_pareto.load_policy)(saved)


@pytest.mark.parametrize("rewrite", [{"parse_int": float}, {"parse_int": str}])
def test_an_export_whose_numbers_changed_type_is_called_damaged(saved, rewrite):
    manifest = saved / "policy.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text(), **rewrite)))
    with pytest.raises(ValueError, match="damaged"):
        rllib_pareto.load_policy(saved)


def test_a_failed_save_leaves_the_old_checkpoint_and_other_files(saved, monkeypatch):
    (saved / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()}
    later = trained("PQL", steps=1_000)
    with monkeypatch.context() as patch:
        patch.setattr(export, "write_files", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            later.save_to_path(saved)
    assert {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()} == before
    later.save_to_path(saved)
    assert rllib_pareto.load_policy(saved).solution.env_steps == 1_000
    assert (saved / "notes.txt").read_text() == "mine"
    assert len(list(saved.glob("*.npz"))) == 1


def test_a_checkpoint_on_another_file_system_restores(tmp_path):
    elsewhere = pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())
    trained("PQL").save_to_path("runs/first", filesystem=elsewhere)
    assert points(rllib_pareto.PQL.from_checkpoint("runs/first", elsewhere).get_policy()) == SMALL_FRONT
    assert points(rllib_pareto.load_policy(tmp_path / "runs/first")) == SMALL_FRONT


def test_new_weights_leave_a_loaded_front_as_it_is(saved):
    policy = rllib_pareto.load_policy(saved)
    policy.set_weights(build("PQL").get_policy().get_weights())
    assert list(map(tuple, rllib_pareto.evaluate(policy, episodes=1).points)) == SMALL_FRONT


def test_a_saved_agent_keeps_its_trade_off(saved, tmp_path):
    rllib_pareto.load_policy(saved).select(target=[2, -3]).save(tmp_path / "agent")
    np.testing.assert_array_equal(
        rllib_pareto.evaluate(rllib_pareto.load_agent(tmp_path / "agent")).points, [(2, -3)]
    )
    with pytest.raises(ValueError, match="select"):
        rllib_pareto.load_agent(saved)


def test_an_export_cannot_make_us_import_its_env(tmp_path):
    trained("PQL", "tests.helpers:Corridor").save_to_path(tmp_path)
    with pytest.raises(ValueError, match="allow_imports"):
        rllib_pareto.evaluate(rllib_pareto.load_policy(tmp_path))
    trusted = rllib_pareto.load_policy(tmp_path, allow_imports=True)
    np.testing.assert_array_equal(rllib_pareto.evaluate(trusted).points, Corridor.FRONT)


def test_points_saved_on_another_env_are_not_carried_over(tmp_path):
    trained("HBMORL", Corridor, env_config={"factors": [100, 1]}).save_to_path(tmp_path)
    poorer = trained("HBMORL", Corridor)
    poorer.restore_from_path(tmp_path)
    assert poorer.get_policy().front.points.max() <= 9
