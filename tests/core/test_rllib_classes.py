"""The RLlib classes do the jobs that their names promise."""

import functools
import warnings

import numpy as np
import pytest
import ray
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core.columns import Columns

import rllib_pareto
from rllib_pareto import HypervolumeDistribution, Weights
from rllib_pareto.core.preferences import GreedyTable
from rllib_pareto.registry import algorithm_class
from rllib_pareto.rllib.learner import ParetoLearner
from rllib_pareto.rllib.module import ParetoModule
from rllib_pareto.rllib.runtime import private
from tests.helpers import (
    DEEP,
    DST,
    SMALL,
    TABULAR,
    TINY_NETWORK,
    Corridor,
    RandomLayers,
    build,
    train,
    trained,
)

pytestmark = pytest.mark.usefixtures("ray_session")


def small(name):
    return TINY_NETWORK if name in DEEP else {}


@pytest.mark.parametrize("name", DEEP)
def test_training_goes_through_the_module_the_distribution_and_the_learner(name, monkeypatch):
    calls = []

    def count(owner, method):
        original = getattr(owner, method)
        monkeypatch.setattr(
            owner, method, lambda *args, **kwargs: calls.append(method) or original(*args, **kwargs)
        )

    for owner, method in (
        (ParetoModule, "forward_exploration"),
        (HypervolumeDistribution, "sample"),
        (ParetoLearner, "update"),
    ):
        count(owner, method)
    trained(name, **TINY_NETWORK, **({} if name == "Envelope" else {"exploration": "epsilon_greedy"}))
    assert calls.count("update") == 500 / 20
    assert calls.count("forward_exploration") == calls.count("sample") >= 500


@pytest.mark.parametrize("name", TABULAR + DEEP)
@pytest.mark.parametrize(
    ("env", "env_config"), [(DST, {}), (RandomLayers, {"world": 0})], ids=["fixed", "random"]
)
def test_compute_actions_forward_inference_and_the_agent_choose_alike(name, env, env_config):
    policy = trained(
        name, env, 1_500 if name in DEEP else 10_000, env_config=env_config, **small(name)
    ).get_policy()
    env = rllib_pareto.make_env(env, env_config)
    for row in range(len(policy.front)):
        agent, (observation, _), is_over = policy.select(index=row), env.reset(seed=row), False
        while not is_over:
            action, _, extras = policy.compute_single_action(observation)
            assert action == agent.act(observation) == extras[Columns.ACTION_DIST_INPUTS].argmax()
            observation, _, terminated, truncated, _ = env.step(action)
            is_over = terminated or truncated


def test_a_module_scores_for_the_preference_that_it_is_given():
    module = trained("PDQN", Corridor, 1_500, mode="weights").get_module()
    for weights, action in (([1.0, 0], 1), ([0, 1.0], 0)):
        outputs = module.forward_inference(
            {Columns.OBS: np.array([2]), "preference": Weights(np.array(weights))}
        )
        distribution = module.get_inference_action_dist_cls().from_logits(outputs[Columns.ACTION_DIST_INPUTS])
        assert distribution.sample().tolist() == [action]
    with pytest.raises(ValueError, match="preference"):
        module.forward_inference({Columns.OBS: np.array([2])})


@pytest.mark.parametrize("name", TABULAR)
def test_a_table_draws_in_compiled_code_what_the_distribution_would(name):
    algorithm = trained(name, DST, 2_000, epsilon=0.3, **{"weights": [1, 2]} if name == "ScalarizedQ" else {})
    module, starts = algorithm.get_module(), [np.array([0, 0])] * 2_000
    explorer = module.explorer_class(module.model, 1, np.random.SeedSequence(0), None)
    explorer.begin_fragment(1)
    drawn = [explorer.start([0], module.encode([start]))[0] for start in starts]
    scores = module.forward_exploration({Columns.OBS: starts[:1], "preference": GreedyTable(0)})
    expected = HypervolumeDistribution(scores[Columns.ACTION_DIST_INPUTS][0], epsilon=0.3).probs
    np.testing.assert_allclose(np.bincount(drawn, minlength=4) / len(drawn), expected, atol=0.04)


def test_compute_actions_explores_only_when_asked():
    policy = trained("PQL", epsilon=1.0).get_policy()
    policy.select(target=[1, -1])
    assert set(policy.compute_actions(np.zeros((99, 2)))[0]) == {1}
    policy.reset()
    assert set(policy.compute_actions(np.zeros((99, 2)), explore=True)[0]) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", TABULAR + DEEP)
def test_every_learner_honours_the_discounts_of_postprocessing(name):
    """At a discount of 0.1, leaving the corridor at once dominates going on."""

    class Impatient(algorithm_class(name).policy_class):
        def postprocess_trajectory(self, batch, *args):
            batch = super().postprocess_trajectory(batch, *args)
            batch["discounts"] = batch["discounts"] * 0.1
            return batch

    algorithm_type = type("Impatient", (algorithm_class(name),), {"policy_class": Impatient})
    plain = {"archive": False} if name in ("HBMORL", "ScalarizedQ") else {}
    algorithm = algorithm_type(config={"env": Corridor, "seed": 0, "front_snapshots": 0, **plain})
    assert train(algorithm, 1_500)["pareto"]["front"] == [[1, -1]]


def test_postprocessing_that_breaks_the_discounts_is_named():
    algorithm = build("PQL")
    algorithm.get_policy().postprocess_trajectory = lambda batch: (
        batch.update(discounts=2 + batch["discounts"]) or batch
    )
    with pytest.raises(ValueError, match="from 0 to 1"):
        algorithm.train()


@pytest.mark.parametrize("name", ["PQL", "PDQN"])
def test_no_deprecation_warning_reaches_users(name, tmp_path, caplog):
    ray.util.debug._logged.clear()  # Ray shows each only once
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        algorithm = trained(name, SMALL, **small(name))
        algorithm.save_to_path(tmp_path)
        type(algorithm).from_checkpoint(tmp_path).train()
        rllib_pareto.load_policy(tmp_path).select(index=0)
    messages = [str(each.message) for each in caught] + caplog.messages
    assert [message for message in messages if "deprecat" in message.lower()] == []


@pytest.mark.parametrize("name", private.RAY_NAMES)
def test_ray_still_has_each_private_name_that_we_use(name):
    root, *path = name.split(".")
    functools.reduce(getattr, path, {"ray": ray, "config": AlgorithmConfig()}[root])
