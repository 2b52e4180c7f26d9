"""Each built-in model's `action_scores`, for one preference."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from rllib_pareto.algorithms.pdqn import maths
from rllib_pareto.algorithms.search.network import SmallNetwork
from rllib_pareto.core.preferences import Weights
from rllib_pareto.onnx_export import traffic
from rllib_pareto.onnx_export.inputs import features, network_features


class Scored(NamedTuple):
    scores: torch.Tensor  # (rows, actions), or the outputs from which other actions are made
    rewards: torch.Tensor | None = None  # for tracking: (rows, actions, objectives), in units of `scale`


# They take the model, the rows, and the preference or, while tracking, each row's scaled target.
Scorer = Callable[[Any, torch.Tensor, Any], Scored]


def _surface(model: Any, rows: torch.Tensor, goal: Any) -> Scored:
    outputs = model.network(network_features(model, rows))
    if isinstance(goal, Weights):  # the scores are then linear in the outputs, with the model's own factors
        factors = model.action_scores(model.split(np.eye(model.network.outputs)[None]), goal)[0]
        return Scored((outputs.double() * torch.as_tensor(factors)).sum(dim=-1))
    rewards, heights, *_ = model.split(outputs)
    surfaces = model.tensor(model.directions) + (heights + model.tensor(model.offsets))[..., None]
    q_sets = rewards[:, :, None] + model.gamma * surfaces
    directions = maths.directions_of(goal)[:, None, None]
    return Scored((q_sets - directions).amin(dim=-1).amax(dim=-1), rewards)


def _sampled(model: Any, rows: torch.Tensor, goal: Any) -> Scored:
    inputs = network_features(model, rows)
    rewards, states = model.network.reward(inputs), model.network.state(inputs)
    if not isinstance(goal, Weights):
        return Scored(model.best_last(states, rewards, goal[:, None, :-1])[..., 0], rewards)
    weights, samples = model.tensor(goal.vector * model.scale), model.tensor(model.even_samples())
    last = model.network.last_objective(states, model.ramps(samples))
    ahead = (samples @ weights[:-1] + last * weights[-1]).amax(dim=-1)
    return Scored((rewards * weights).sum(dim=-1) + model.gamma * ahead)


def _deep_mosarsa(model: Any, rows: torch.Tensor, goal: Any) -> Scored:
    q_values, rewards = model.network(network_features(model, rows)).split(model.n_objectives, dim=-1)
    if isinstance(goal, Weights):
        return Scored((q_values.double() * torch.as_tensor(goal.vector * model.scale)).sum(dim=-1))
    leads = q_values[:, None] - q_values[:, :, None]  # of each rival over each action
    beats = (leads.amin(dim=-1) >= 0) & (leads.amax(dim=-1) > 0)
    if model.format.has_mask:
        beats = beats & model.format.legal_actions(rows)[:, None]
    distances = (q_values - goal[:, None]).square().sum(dim=-1).sqrt()
    return Scored((-distances).masked_fill(beats.float().amax(dim=-1) > 0, -1e30), rewards)


def _shares(weights: np.ndarray, rows: torch.Tensor) -> torch.Tensor:
    return torch.as_tensor(weights / weights.sum(), dtype=torch.float32).expand(rows.shape[0], -1)


def _envelope(model: Any, rows: torch.Tensor, goal: Weights) -> Scored:
    return Scored(model.network.utilities(features(model.inputs, rows), _shares(goal.vector, rows)))


def _actor(model: Any, rows: torch.Tensor, goal: Weights) -> Scored:
    inputs = model.standardiser(features(model.inputs, rows))
    return Scored(model.network(inputs, _shares(goal.vector * model.scale, rows))[0].tanh())


def _searched(model: Any, rows: torch.Tensor, goal: Any) -> Scored:
    policy, parameters = model.policy, torch.tensor(model.parameters(goal))
    if not isinstance(policy, SmallNetwork):
        return Scored(traffic.green_scores(parameters.reshape(policy.shape), rows))
    inputs = torch.cat([torch.ones_like(rows[:, :1]), features(policy.features, rows)], dim=1)
    inner, last = parameters[: policy.first], parameters[policy.first :]
    hidden = [(inputs @ inner.reshape(policy.inputs, -1)).tanh()] if policy.hidden else []
    return Scored(torch.cat([inputs, *hidden], dim=1) @ last.reshape(policy.inputs + policy.hidden, -1))


def _stock_dqn(model: Any, rows: torch.Tensor, goal: Any) -> Scored:
    if model.format.flattener.stock_space.shape != rows.shape[1:]:
        raise ValueError("A hosted stock DQN exports only where its observations are a vector of numbers.")
    return Scored(model.network.compute_q_values({"obs": rows})["qf_preds"])


# By the names in `registry.MODELS`.
SCORERS: dict[str, Scorer] = {
    "PDQN": _surface,
    "PDQN/routes": _surface,
    "PDQN/search": _surface,
    "PDQN/sampled": _sampled,
    "DeepMOSARSA": _deep_mosarsa,
    "Envelope": _envelope,
    "ParetoActorCritic": _actor,
    "ParetoES": _searched,
    "stock DQN": _stock_dqn,
}
