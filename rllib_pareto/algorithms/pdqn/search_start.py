"""The start of PDQN's search: small policies fitted to the choices of the network."""

import contextlib
import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from rllib_pareto.algorithms.pdqn.searching import SearchingModel
from rllib_pareto.algorithms.search.algorithm import stored_search
from rllib_pareto.core.joint_policy import JointPolicy, group_by_module
from rllib_pareto.core.preferences import Weights
from rllib_pareto.core.process import GlobalGenerators, one_torch_thread
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.envs.adapters import Step
from rllib_pareto.evaluation.rollouts import play
from rllib_pareto.pareto.outcomes import Outcome

_ROWS, _MOST_EPISODES = 3_000, 8
_PULL = 1e-3  # towards the policy's usual start, which so decides what the episodes say nothing about
_ITERATIONS = 50


class _Observations:
    """Listens to episodes, and keeps every step's observations."""

    def __init__(self) -> None:
        self.steps: list[Sequence[Any]] = []

    def on_reset(self, observations: Sequence[Any]) -> None:
        self.steps.append(copy.deepcopy(observations))

    def on_step(self, actions: Sequence[Any], step: Step) -> None:
        if not any(step.ended):
            self.on_reset(step.observations)


def fit_choices(slopes: np.ndarray, scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The change of the parameters under which a softmax of the scores best predicts the chosen actions.

    `scores` is (rows, actions), and `slopes` (rows, actions, parameters) says how each parameter moves them.
    """
    rows, flat = np.arange(len(chosen)), slopes.reshape(-1, slopes.shape[-1])

    def loss_and_gradient(change: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(scores + (flat @ change).reshape(scores.shape), axis=1)
        errors = np.exp(log_chances)
        errors[rows, chosen] -= 1
        loss = _PULL / 2 * change @ change - log_chances[rows, chosen].mean()
        return loss, _PULL * change + errors.ravel() @ flat / len(rows)

    return minimize(
        loss_and_gradient,
        np.zeros(flat.shape[1]),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _ITERATIONS},
    ).x


def imitate(model: SearchingModel, observations: Sequence[Any]) -> None:
    """Fit each of the population's policies to the network's policy for the same weights."""
    population, policy = model.searched.population, model.searched.policy
    network_rows, rows = model.flatten(observations), policy.flatten(observations)
    estimates, start = model.estimate(network_rows), population.centres[0].astype(np.float32)
    outputs = policy.outputs(start, rows)
    # The scores are linear in the last layer, and at the start no other parameter moves them.
    moves = np.diag(policy.noise_scale).astype(np.float32)
    slopes = np.stack([policy.outputs(start + move, rows) - outputs for move in moves], axis=-1)
    matters = slopes.any(axis=(0, 1))
    slopes, scores = slopes[..., matters].astype(float), model.masked(outputs, network_rows)
    centres = []
    for weights in model.grid_weights(population.grid):
        chosen = model.masked(model.action_scores(estimates, Weights(weights)), network_rows).argmax(axis=1)
        centres.append(start + fit_choices(slopes, scores, chosen) @ moves[matters])
    model.searched.restart(np.array(centres))


def _start_without_imitation(model: SearchingModel, module_id: str) -> None:
    """From the pretrained policies if they fit, and else from where ParetoES starts."""
    searched = model.searched
    searched.restart(searched.population.first_centres)
    if model.format.pretrained_search:
        pretrained = stored_search(model.format.pretrained_search, module_id)
        with contextlib.suppress(ValueError):  # they are for other objectives, or of another size
            searched.start_from(pretrained)


def _keep_better_start(models: Mapping[str, SearchingModel], play_searched: Callable[[], Outcome]) -> int:
    """The imitations stay only if they win one episode. Returns the env steps taken."""
    imitations = {name: model.searched.population.centres for name, model in models.items()}
    imitated = play_searched()
    for name, model in models.items():
        _start_without_imitation(model, name)
    rival = play_searched()
    if ((imitated.total - rival.total) / next(iter(models.values())).scale).sum() > 0:
        for name, model in models.items():
            model.searched.restart(imitations[name])
    return imitated.steps + rival.steps


def imitate_networks(runner: Any) -> int:
    """Let the networks play a few greedy episodes, and imitate them there. Returns the env steps taken."""
    env, setup, seen = runner.envs[0], runner.setup, _Observations()
    models, module_of = {name: module.model for name, module in runner.modules.items()}, setup.run.module_of
    members = group_by_module(env.agents, module_of)
    wanted, first_seed = (
        _ROWS / min(map(len, members.values())),
        env_seed(seed_sequence(setup.seed, Purpose.SEARCH)),
    )
    policy = JointPolicy(models, module_of, env.agents, Weights(1 / next(iter(models.values())).scale))
    steps, rng = 0, np.random.default_rng(first_seed)
    searched = {name: model.searched for name, model in models.items()}

    def play_searched() -> Outcome:
        equal_weights = Weights(np.ones(len(setup.env.objectives)))
        return play(
            env, JointPolicy(searched, module_of, env.agents, equal_weights), first_seed, setup.env.gamma
        )

    with one_torch_thread(), GlobalGenerators():
        for seed in range(first_seed, first_seed + _MOST_EPISODES):
            if steps < wanted:
                steps += play(env, policy, seed, setup.env.gamma, listener=seen).steps
        for name, model in models.items():
            own = [step[agent] for step in seen.steps for agent in members[name]]
            imitate(model, [own[row] for row in rng.permutation(len(own))[:_ROWS]])
        if setup.env.is_slow:  # there are too few episodes for a search to make up for a poor start
            steps += _keep_better_start(models, play_searched)
    return steps
