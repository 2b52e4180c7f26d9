"""What PDQN and DeepMOSARSA have in common: estimates of vector returns, in units found from data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.algorithms.deep import encoders
from rllib_pareto.algorithms.deep.acting import NetworkExplorer, NetworkPilot
from rllib_pareto.algorithms.deep.base import NetworkModule, ReplayUpdater
from rllib_pareto.algorithms.deep.features import Features
from rllib_pareto.algorithms.deep.networks import Trainee
from rllib_pareto.algorithms.deep.returns import BestEpisodes
from rllib_pareto.core.model import STREAM, Arrays
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import simplex_weights

_UPDATES_BETWEEN_FITS = 100
_SCALE_SLACK = 1.3  # a new scale unsettles every estimate, so small changes are not worth it
_MOST_PREFERENCES = 32


class VectorUpdater(ReplayUpdater):
    saved = (*ReplayUpdater.saved, "best", "fitted_at", "first_rewards")

    def __init__(self, module: "VectorModule", learner: Any, seed: np.random.SeedSequence) -> None:
        super().__init__(module, learner, seed)
        self.best = BestEpisodes(module.gamma)
        self.fitted_at = 0
        self.first_rewards: list[tuple[np.ndarray, np.ndarray]] = []

    def prepare(self, batch: SampleBatch, is_warm: bool) -> bool:
        module, best = self.module, self.best
        if module.problem.continuing and not module.is_ready:
            self.first_rewards.append((batch[STREAM], batch[SampleBatch.REWARDS]))
        if not module.is_ready or module.needs_returns:
            first_row = self.replay.added - len(batch)
            best.add(
                batch,
                first_row,
                self.replay.columns["next_hashes"][
                    np.arange(first_row, self.replay.added) % self.replay.capacity
                ],
            )
        if not is_warm or (module.needs_returns and not best.trails):
            return False
        if not module.is_ready or (
            best.is_changed
            and module.needs_returns
            and self.updates >= self.fitted_at + _UPDATES_BETWEEN_FITS
        ):
            self._fit()
        return True

    def sample(self, batches: int) -> Arrays:
        rehearsed = self.module.rehearsed_rows
        if not rehearsed:
            return super().sample(batches)
        rows = self.draw(batches).reshape(batches, -1)
        best, returns = self.best.sample(batches * rehearsed, self.rng)
        is_kept = (best >= self.replay.added - self.replay.capacity).reshape(batches, -1)
        reached = np.full((*rows.shape, self.module.n_objectives), np.nan, np.float32)
        rows[:, -rehearsed:][is_kept], reached[:, -rehearsed:][is_kept] = (
            best[is_kept.ravel()],
            returns[is_kept.ravel()],
        )
        return self.replay.take(rows.ravel()) | {"reached": reached.reshape(rows.size, -1)}

    def _fit(self) -> None:
        module, best = self.module, self.best
        trails = np.concatenate([np.zeros((1, module.n_objectives)), *best.landmarks()])
        if not module.problem.continuing:
            spans = np.ptp(trails, axis=0)
            spans = np.where(spans > 0, spans, np.array(module.problem.ceiling) - module.reference)
            is_off = np.maximum(spans / module.scale, module.scale / spans) > _SCALE_SLACK
            module.scale = np.where(is_off | (not module.is_ready), spans, module.scale)
            self.decay_from = self.updates  # there is something new to learn
        elif not module.is_ready:
            module.scale = _typical_change(*map(np.concatenate, zip(*self.first_rewards, strict=True)))
            self.first_rewards = []
        mode = self.settings.mode
        module.tracks = mode == "target" or (
            mode == "auto" and best.has_terminated and not module.problem.continuing
        )
        module.goals = best.returns if best.trails else module.goals
        module.fit(trails / module.scale, self.trainee, self.rng)
        module.is_ready, best.is_changed, self.fitted_at = True, False, self.updates


def _typical_change(streams: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """The mean change of each reward from step to step, which depends little on how good the policy is."""
    order = np.argsort(streams, kind="stable")
    changes = np.abs(np.diff(rewards[order], axis=0))[np.diff(streams[order]) == 0]
    typical = changes.sum(axis=0) / max(len(changes), 1)
    largest = np.abs(rewards).max(axis=0)
    return np.where(typical > 0, typical, np.where(largest > 0, largest, 1.0))


class VectorModule(NetworkModule):
    """Networks work in units of `scale`. Arguments and results here are in the env's units."""

    explorer_class = NetworkExplorer
    updater_class = VectorUpdater
    pilot_class = NetworkPilot

    def setup(self) -> None:
        super().setup()
        self.scale = np.ones(self.n_objectives)
        self.goals = np.zeros((1, self.n_objectives))  # the best discounted returns met in training
        self.tracks = self.is_ready = False
        if self.inputs.image_shapes and not self.settings.encoder:
            self.storage_type = np.float16

    def make_encoder(self) -> encoders.Encoder:
        self.inputs = Features(self.flattener, are_counts=bool(self.problem.traffic))
        if self.settings.encoder:
            return encoders.OwnEncoder(self.settings.encoder, self.observation_space, self.flattener.size)
        if self.problem.traffic == "lanes":
            return encoders.PhaseEncoder(self.problem.movement_features, self.settings.hidden_sizes)
        return encoders.StateEncoder(self.inputs, self.settings.hidden_sizes)

    def features(self, observations: np.ndarray) -> np.ndarray:
        if self.settings.encoder or self.problem.traffic == "lanes":
            return np.require(observations, np.float32, "W")
        return self.inputs(observations)

    @property
    def needs_returns(self) -> bool:
        return not self.problem.continuing or self.settings.mode == "target"

    @property
    def rehearsed_rows(self) -> int:
        """How many rows of each batch come from the best episodes."""
        return 0

    def fit(self, returns_to_go: np.ndarray, trainee: Trainee, rng: np.random.Generator) -> None:
        """Adapt to the scaled returns-to-go of the best episodes, whose first row is zero."""

    def goal_scores(self, observations: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How well each action serves each row's return-to-go (rows, actions), and its estimated reward."""
        raise NotImplementedError

    def weight_scores(self, observations: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Shape (rows, actions), for one row of weights or one per observation."""
        raise NotImplementedError

    def behaviour_scores(self, observations: np.ndarray, aims: np.ndarray) -> np.ndarray:
        return (
            self.goal_scores(observations, aims)[0] if self.tracks else self.weight_scores(observations, aims)
        )

    def volumes(self, q_sets: np.ndarray) -> np.ndarray:
        """Hypervolumes (rows, actions) of scaled Q-sets (rows, actions, points, objectives)."""
        reference = self.reference / self.scale
        return np.array(
            [
                [sets.capped_volume(q_set, reference) for q_set in row]
                for row in q_sets.astype(float, order="C")
            ]
        )

    def scaled_preferences(self) -> np.ndarray:
        count = min(self.settings.directions * (self.n_objectives - 1), _MOST_PREFERENCES)
        grid = simplex_weights(self.n_objectives, count)
        least = self.settings.least_weight
        return (grid + least) / (1 + least * self.n_objectives)

    def preferences(self) -> np.ndarray:
        weights = self.scaled_preferences() / self.scale
        return weights / weights.sum(axis=1, keepdims=True)

    def interpret(self, plan: np.ndarray) -> np.ndarray:
        """The plan's goal or weights. Another agent's module may have proposed it in the other mode."""
        is_goal, vector = bool(plan[0]), plan[1:]
        if is_goal == self.tracks:
            return vector
        return 1 / self.scale if is_goal else self.goals[(self.goals @ vector).argmax()]

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        vectors = self.goals if self.tracks else self.preferences()
        if self.tracks:
            vectors = vectors[sets.thin(vectors, limit, self.scale)]
        elif not self.is_ready:  # an untrained network's policies are not worth a rollout each
            vectors = vectors[:1]
        return [np.r_[float(self.tracks), vector] for vector in vectors]

    @property
    def plans_blend(self) -> bool:
        return not self.tracks

    def get_arrays(self) -> Arrays:
        own = {"scale": self.scale, "goals": self.goals, "flags": np.array([self.tracks, self.is_ready])}
        return super().get_arrays() | {name: array.copy() for name, array in own.items()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self.scale, self.goals = arrays["scale"].copy(), arrays["goals"].copy()
        self.tracks, self.is_ready = arrays["flags"].tolist()
