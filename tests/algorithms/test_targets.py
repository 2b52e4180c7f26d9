"""Every learner's targets, on tiny arrays worked out by hand.

Each case has a masked action that would win, a step that terminates, and a discount other than gamma.
"""

import gymnasium as gym
import numpy as np
import pytest
import torch

from rllib_pareto.algorithms.adapters.stock_dqn import StockDQNModel
from rllib_pareto.algorithms.deep.updater import replay_rows, to_batch
from rllib_pareto.algorithms.deep_mosarsa.model import DeepMOSARSAModel
from rllib_pareto.algorithms.envelope.model import EnvelopeModel
from rllib_pareto.algorithms.hbmorl.model import HBMORLModel
from rllib_pareto.algorithms.moq.model import MOQModel
from rllib_pareto.algorithms.mosarsa.model import MOSARSAModel
from rllib_pareto.algorithms.pdqn.sampled import SampledModel
from rllib_pareto.algorithms.pdqn.surface import SurfaceModel
from rllib_pareto.algorithms.pql.model import PQLModel
from rllib_pareto.algorithms.scalarized_q.model import ScalarizedQModel
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.explorer import Transitions
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import ModelSpec
from rllib_pareto.core.preferences import GreedyTable

GAMMA = 0.5
ENV = EnvInfo(
    name="tiny", objectives=["a", "b"], ref_point=[0, 0], gamma=GAMMA, horizon=9, floor=[0, 0], ceiling=[5, 5]
)
SEED = np.random.SeedSequence(0)
MASKED = 2


def make(model_class, actions, **settings):
    parts = {"action_mask": gym.spaces.MultiBinary(actions), "state": gym.spaces.Discrete(2)}
    values = model_class.settings_class(**settings).filled(ENV).to_dict()
    return ModelSpec(model_class, gym.spaces.Dict(parts), gym.spaces.Discrete(actions), ENV, values).build()


def seen(model, state):
    return {"action_mask": (np.arange(model.n_actions) != MASKED).astype(np.int8), "state": state}


def fragment(model, steps, **extras):
    """Each step is (state, action, reward, next state, discount)."""
    states, actions, rewards, afters, discounts = map(np.array, zip(*steps, strict=True))
    zeros = np.zeros(len(steps), int)
    rows, next_rows = (model.flatten([seen(model, state) for state in each]) for each in (states, afters))
    return Fragment(
        rows,
        actions,
        1.0 * rewards,
        next_rows,
        discounts == 0,
        zeros > 0,
        zeros,
        zeros,
        1.0 * discounts,
        extras,
    )


def test_pql():
    model = make(PQLModel, 4)
    last = [(1, 0, (4, 0), 0, 0), (1, 1, (0, 2), 0, 0), (1, 3, (0, 1), 0, 0)]
    first = [(0, 0, (1, 1), 1, GAMMA), (0, 1, (1, 0), 1, 0), (0, 3, (0, 0), 1, 0.25)]
    model.updater_class(model, SEED).learn(fragment(model, first + last), 6)
    q_sets = [sorted(map(tuple, each)) for each in model.q_sets(seen(model, 0))]
    assert q_sets == [[(1, 2), (3, 1)], [(1, 0)], [], [(0, 0.5), (1, 0)]]

    explorer = model.explorer_class(model, 1, SEED, None)
    model.settings.epsilon = 1.0
    explorer.begin_fragment(1)
    assert {explorer.start([0], model.encode([seen(model, 0)]))[0] for _ in range(60)} == {0, 1, 3}


NEXT_Q = np.array([(4, 1), (0, 6), (5, 5), (1, 0), (2, 2)])
OWN_Q = np.array([4, 1.5])


@pytest.mark.parametrize(
    ("model_class", "settings", "worth"),
    [
        (MOQModel, {}, (4, 6)),
        (MOSARSAModel, {}, (2, 3)),  # the mean of the first, second and last
        (MOSARSAModel, {"bootstrap": "taken"}, None),
        (HBMORLModel, {}, (2, 2)),  # the episode's earlier vector covers (4, 1), which has the largest box
        (ScalarizedQModel, {"weights": [1, 1]}, (0, 6)),
        (ScalarizedQModel, {"weights": [1, 1], "scalarization": "chebyshev"}, (2, 2)),  # 3 from (5, 5)
    ],
    ids=["MOQ", "MOSARSA", "MOSARSA taken", "HBMORL", "linear", "Chebyshev"],
)
@pytest.mark.parametrize("discount", [GAMMA, 0.25, 0])
def test_q_vectors(model_class, settings, worth, discount):
    model = make(model_class, 5, lr=0.5, epsilon=0, **settings)
    before, after = model.encode([seen(model, 0), seen(model, 1)])
    model.values[before], model.values[after] = OWN_Q, NEXT_Q
    model.refresh_online_values(np.array([before, after]))

    explorer = model.explorer_class(model, 1, SEED, None)
    explorer.begin_fragment(1)
    explorer.start([0], [before])
    (taken,) = explorer.advance(Transitions([0], [before], [0], [[1, 1]], [after], [discount == 0], [False]))
    assert taken in (0, 1, 4)
    worth = NEXT_Q[taken] if worth is None else np.array(worth)
    if discount != 0.25:  # the explorer's own copy knows nothing of postprocessing
        np.testing.assert_allclose(model.online_values[before, 0, 0], (OWN_Q + 1 + discount * worth) / 2)

    steps = fragment(model, [(0, 0, (1, 1), 1, discount)], **explorer.end_fragment())
    model.updater_class(model, SEED).learn(steps, 1)
    np.testing.assert_allclose(model.q_values(seen(model, 0))[0], (OWN_Q + 1 + discount * worth) / 2)
    assert MASKED not in {explorer.start([0], [after])[0] for _ in range(30)}


@pytest.mark.parametrize(
    ("scalarization", "scores"), [("linear", [9, 6, 2, 6]), ("chebyshev", [-4, -10, -8, -6])]
)
def test_scalarisations(scalarization, scores):
    model = make(ScalarizedQModel, 5, weights=[2, 1], scalarization=scalarization)
    (state,) = model.encode([seen(model, 0)])
    model.values[state] = NEXT_Q
    found = model.exploration_scores([state], GreedyTable(0))[0]
    np.testing.assert_allclose(
        found[[0, 1, 3, 4]], scores, atol=0.11
    )  # the utopian point is 1% beyond (5, 5)


def batch_of(model):
    """The same step, with the discounts gamma, half of gamma and 0."""
    steps = [(0, 0, (1, 2), 1, discount) for discount in (GAMMA, GAMMA / 2, 0)]
    return to_batch(replay_rows(model, fragment(model, steps)), model.device)


def constant(outputs):
    return lambda features: torch.tensor(np.array(outputs), dtype=torch.float32).repeat(len(features), 1, 1)


def targets_of(model, outputs):
    model.network = constant(outputs)
    return model.targets(None, batch_of(model), np.random.default_rng(0))[0].numpy()


def test_pdqn_holding_weights():
    model = make(SurfaceModel, 3, mode="weights", directions=2, least_weight=0)
    assert model.weight_grid.tolist() == [[0, 1], [1, 0]]
    # R, then a height for each weight. The best for (0, 1) is 3 + 0.5 * 2, and for (1, 0) it is 2 + 0.5 * 8.
    targets = targets_of(model, [[2, 0, 6, 8], [0, 3, 2, 0], [9, 9, 9, 9]])
    np.testing.assert_allclose(targets, [[1, 2, 4, 6], [1, 2, 2, 3], [1, 2, 0, 0]])


def tracking_model():
    model = make(SurfaceModel, 3, directions=3)
    model.set_mode(is_tracking=True)
    model._set_directions(np.array([[0, 0], [1, -1], [-1, 1]]), top=np.array([99, 99]))
    # R, then the heights of {(2, 2)}, {0} and {(9, 9)}. The legal Q-sets are {(3, 1)} and {(0, 3)}.
    outputs = np.array([[2, 0, 2, 1, 1], [0, 3, 0, -1, -1], [9, 9, 9, 8, 8]]) - np.r_[0, 0, model.offsets]
    return model, outputs


def test_pdqn_tracking():
    model, outputs = tracking_model()
    heights = targets_of(model, outputs)[:, 2:] + model.offsets
    np.testing.assert_allclose(heights, [[1, 2, 1], [0.5, 0.5, 0.5], [0, -1, -1]])


def test_a_collected_return_bounds_the_target_from_below():
    model, outputs = tracking_model()
    model.network = constant(outputs)
    collected = torch.tensor(
        [[1 + GAMMA * 5, 2 + GAMMA * 1], [np.nan] * 2, [np.nan] * 2]
    )  # (5, 1) lies ahead
    wanted, _ = model.targets(None, batch_of(model)._replace(returns_to_go=collected), None)
    np.testing.assert_allclose(wanted[0, 2:].numpy() + model.offsets, [1, 2, 1])
    wanted, _ = model.targets(
        None, batch_of(model)._replace(returns_to_go=collected + 1), None
    )  # and now (7, 3)
    np.testing.assert_allclose(wanted[0, 2:].numpy() + model.offsets, [3, 4, 2])


@pytest.mark.parametrize(("sample", "expected"), [(1, [3, 1, -9]), (0, [4, 2, 0])])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_pdqn_with_the_published_estimator(sample, expected, order):
    """Each action's ND is the line a + b = c, so its Q-set is a + b = sum(R) + gamma c: 4, 3 and 18."""
    model = make(SampledModel, 3)
    model.worst, model.ramps = np.array(-9.0), lambda samples: samples
    model.network.last_objective = lambda states, samples: states - samples[..., 0]
    batch = batch_of(model)
    outputs = constant(np.array([[2, 0, 4], [0, 3, 0], [9, 9, 0]])[order])(batch.next_features)
    rewards, states = outputs[..., :2], outputs[..., 2:]
    values = model.backup(states, rewards, torch.full((3, 1, 1), float(sample)), batch)
    np.testing.assert_allclose(values[batch.next_rows, 0], expected)


def test_deep_mosarsa():
    model = make(DeepMOSARSAModel, 5)
    targets = targets_of(model, np.hstack([NEXT_Q, np.zeros((5, 2))]))  # the non-dominated mean is (2, 3)
    np.testing.assert_allclose(targets, [[2, 3.5, 1, 2], [1.5, 2.75, 1, 2], [1, 2, 1, 2]])


def test_envelope():
    class Corners:
        def normal(self, size):
            return np.broadcast_to(np.eye(2), size)

    def network(values):
        return lambda features, _: torch.tensor(values, dtype=torch.float32).repeat(len(features), 1, 1, 1)

    # By weights (1, 0) and (0, 1), then by action. Each weight's best vector is under the other's input.
    online = network([[[1, 0], [0, 6], [9, 9]], [[4, 0], [0, 2], [9, 9]]])
    model = make(EnvelopeModel, 3, sampled_weights=2, homotopy_steps=4)
    model.network, batch = network([[[7, 7], [4, 12], [9, 9]], [[8, 4], [7, 7], [9, 9]]]), batch_of(model)
    wanted, weights = model.targets(online, batch, Corners())
    np.testing.assert_allclose(wanted, [[[5, 4], [3, 8]], [[3, 3], [2, 5]], [[1, 2], [1, 2]]])
    # The terminal step's errors are (0, -2) and (3, -2): squares of 4 and 13, and utilities of 0 and 2.
    model.steps, last = 1, (each[2:] for each in (batch.features, batch.actions, wanted, weights))
    assert model.loss(online, *last).item() == pytest.approx(0.75 * 8.5 + 0.25 * 1)


def test_a_hosted_stock_dqn():
    class Fixed:
        def __init__(self, values):
            self.values = torch.tensor([values])

        def compute_q_values(self, batch):
            return {"qf_preds": self.values.repeat(len(batch["obs"]), 1)}

    model = make(StockDQNModel, 3, reward_weights=[1, 1])
    online, model.network, batch = Fixed([0.0, 1, 9]), Fixed([20.0, 8, 30]), batch_of(model)
    targets = model.targets(online, batch, None)
    # The online network picks the second action, worth 8. Huber's loss of an error e above 1 is e - 0.5.
    for row, target in enumerate([3 + 4, 3 + 2, 3]):
        parts = (each[row : row + 1] for each in (batch.features, batch.actions, *targets))
        assert model.loss(online, *parts).item() == pytest.approx(target - 0.5)
