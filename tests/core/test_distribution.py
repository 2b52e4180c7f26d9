import numpy as np
import pytest
import torch
from ray.rllib.core.distribution.distribution import Distribution

from rllib_pareto import HypervolumeDistribution


def test_epsilon_greedy_shares_ties_and_skips_illegal_actions():
    choice = HypervolumeDistribution([2, 2, 1, -np.inf], epsilon=0.3, rng=0)
    assert isinstance(choice, Distribution)
    np.testing.assert_allclose(choice.probs, [0.45, 0.45, 0.1, 0])
    counts = np.bincount(choice.sample(sample_shape=(4000,)), minlength=4)
    np.testing.assert_allclose(counts / 4000, choice.probs, atol=0.03)
    assert counts[3] == 0
    assert choice.to_deterministic().sample() == 0


def test_boltzmann_on_tensors():
    choice = HypervolumeDistribution.from_logits(torch.tensor([[0.0, 2 * np.log(3)]]), temperature=2)
    assert choice.logp(torch.tensor([1])).item() == pytest.approx(np.log(0.75))
    assert choice.entropy().item() == pytest.approx(-0.25 * np.log(0.25) - 0.75 * np.log(0.75))
    assert choice.kl(choice).item() == 0


def test_q_sets_are_scored_by_hypervolume():
    choice = HypervolumeDistribution.from_q_sets([[(1, 4), (2, 3), (3, 2)], [(2, 4)]], (0, 0))
    assert choice.scores.tolist() == [9, 8]
