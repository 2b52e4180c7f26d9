"""Besides training the network, this finds its units, its mode and its goals."""

from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.best_episodes import BestEpisodes, returns_to_go, shortened
from rllib_pareto.algorithms.deep.episode_sums import EpisodeSums
from rllib_pareto.algorithms.deep.repeat_check import RepeatCheck
from rllib_pareto.algorithms.deep.routes import NO_ROUTE, RouteTrials
from rllib_pareto.algorithms.deep.updater import ONE_STEP, Regime, ReplayUpdater
from rllib_pareto.algorithms.deep.whole_episodes import WholeEpisodes
from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.pareto.indicators import non_dominated

_UPDATES_BETWEEN_FITS = 100
_SCALE_SLACK = 1.3  # a new scale unsettles every estimate, so small changes are not worth it
_STARTS, _MOST_GOALS = 8, 32
_FEWEST_STRETCHES = 8
_FINE_CONTROL = Regime(n_step=3, least_lr_share=0.4, least_effort=0.5)
_STATES_COMPARED, _NEW_STATES_SHARE = 1_000, 0.9


def _mean_change(runs: list[np.ndarray], steps: int) -> np.ndarray:
    """Of the sum of so many rewards, from one stretch to the next."""
    sums = [run[: len(run) - len(run) % steps].reshape(-1, steps, run.shape[1]).sum(axis=1) for run in runs]
    changes = np.concatenate([np.abs(np.diff(each, axis=0)) for each in sums])
    return changes.sum(axis=0) / max(len(changes), 1)


def typical_change(streams: np.ndarray, rewards: np.ndarray, gamma: float) -> np.ndarray:
    """How much each objective's sum over the discount's horizon varies. It depends little on the policy.

    Values then keep their size however finely time is cut. Random play averages out a cost that each action
    sets afresh, whereas a policy can keep it up, so the least is a single step's change that lasts.
    """
    runs = [rewards[streams == stream] for stream in np.unique(streams)]
    steps = max(1, min(round(1 / max(1 - gamma, 1e-9)), max(map(len, runs)) // _FEWEST_STRETCHES))
    typical = np.maximum(_mean_change(runs, steps), steps * _mean_change(runs, 1))
    largest = np.abs(rewards).max(axis=0)
    return np.where(typical > 0, typical, np.where(largest > 0, largest, 1.0))


class VectorUpdater(ReplayUpdater):
    saved = (
        *ReplayUpdater.saved,
        "episodes",
        "best",
        "trials",
        "repeats",
        "fitted_at",
        "first_rewards",
        "starts",
        "imitated_rows",
        "sums",
    )

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed, device)
        may_imitate = model.imitation_share > 0 and self.settings.mode != "weights"
        self.episodes, self.sums = WholeEpisodes(), EpisodeSums()
        # The best episodes as they were played, and the best routes as their repeats went.
        self.best = BestEpisodes(model.n_objectives, may_imitate and not model.has_luck)
        self.trials = RouteTrials(model, may_imitate, self.rng)
        self.repeats = RepeatCheck()
        self.fitted_at = self.imitated_rows = 0
        self.first_rewards: list[tuple[np.ndarray, np.ndarray]] = []
        self.starts: list[np.ndarray] = []  # the latest first observations

    @property
    def _runs_trials(self) -> bool:
        model = self.model
        may_track = model.env.can_repeat and self.settings.mode != "weights"
        return model.has_luck and may_track and not self.trials.are_futile

    @property
    def trusts_routes(self) -> bool:
        """Whether taking an episode's actions again may give much the same return."""
        has_an_end = self.best.has_terminated or self.settings.mode == "target"
        return (self._runs_trials and has_an_end) or not self.model.has_luck

    @property
    def _trusted(self) -> BestEpisodes | None:
        """The episodes that goals, bounds and imitation may come from."""
        if not self.model.has_luck:
            return self.best
        return self.trials.best if self._runs_trials and self.trials.leaders else None

    def _is_fine_control(self) -> bool:
        """Whether weights are held on a task whose states never recur, and whose end the policy decides.

        With no route to follow, all progress must come from the updates. The end lies far ahead, and one
        step changes a value by less than the network's errors.
        """
        model = self.model
        if model.is_tracking or model.env.continuing or not self.sums.lengths_vary:
            return False
        latest = np.arange(self.replay.added - min(len(self.replay), _STATES_COMPARED), self.replay.added)
        states = self.replay.columns["next_hashes"][latest % self.replay.capacity]
        return len(np.unique(states)) > _NEW_STATES_SHARE * len(states)

    def observe(self, fragment: Fragment, rows: Arrays, is_warm: bool) -> bool:
        model = self.model
        if model.env.continuing and not model.is_ready:
            self.first_rewards.append((fragment.streams, fragment.rewards))
        if model.needs_returns:
            self._note_episodes(fragment, rows)
        if not is_warm or (model.needs_returns and not len(self.best.archive)):
            return False
        has_news = self._source().is_changed or not self._trusted
        is_due = model.needs_returns and has_news and self.updates >= self.fitted_at + _UPDATES_BETWEEN_FITS
        if not model.is_ready or is_due or (model.is_tracking and not self._should_track()):
            self._fit()
        self.regime = _FINE_CONTROL if self._is_fine_control() else ONE_STEP
        return True

    def _note_episodes(self, fragment: Fragment, rows: Arrays) -> None:
        model = self.model
        self.best.has_terminated |= bool(fragment.terminated.any())
        self.starts = [*self.starts, *fragment.observations[fragment.times == 0]][-_STARTS:]
        # An agent's rewards also depend on what the others do, so there repeats prove nothing.
        if not (model.has_luck or model.env.multi_agent) and self.repeats.contradicts(fragment):
            model.rewards_varied, self.repeats = True, RepeatCheck()
        for played in self.episodes.add(fragment, rows):
            self.sums.add(played.rewards)
            short = shortened(played)
            returns = returns_to_go(short.rewards, short.discounts)
            self.best.add(returns, short.rows)
            if self._runs_trials and played.route:
                self.trials.add_repeat(played)
            elif self._runs_trials:
                self.trials.propose(short, returns[0])
        is_wanted = self._runs_trials and self.trusts_routes
        model.route = self.trials.route_to_repeat() if is_wanted else NO_ROUTE

    def _should_track(self) -> bool:
        if self.settings.mode != "auto":
            return self.settings.mode == "target"
        return self.best.has_terminated and not self.model.env.continuing and self._trusted is not None

    def _source(self) -> BestEpisodes:
        """The episodes that give the units. Lucky ones will do for that, if there are no others."""
        return self._trusted or self.best

    def _fit(self) -> None:
        model, best = self.model, self._source()
        if best.is_changed or not (model.is_ready and model.is_tracking and self._should_track()):
            landmarks = np.concatenate([np.zeros((1, model.n_objectives)), *best.landmarks()])
            self._fit_scale(landmarks)
            model.set_mode(self._should_track())
            model.fit(landmarks / model.scale, self.online, self.rng)
        if model.is_tracking:
            model.goals = best.archive.points if self._trusted else self._expected_goals()
        model.is_ready, best.is_changed, self.fitted_at = True, False, self.updates

    def _fit_scale(self, landmarks: np.ndarray) -> None:
        model = self.model
        if not model.env.continuing:
            spans = np.ptp(landmarks, axis=0)
            spans = np.where(spans > 0, spans, np.array(model.env.ceiling) - model.reference)
            spans = spans if self._should_track() else self.sums.typical(spans)
            is_off = np.maximum(spans / model.scale, model.scale / spans) > _SCALE_SLACK
            model.scale = np.where(is_off | (not model.is_ready), spans, model.scale)
            # There is something new to learn, unless the news is only another lucky episode.
            if self._trusted or is_off.any():
                self.decay_from = self.updates
        elif not model.is_ready:
            streams, rewards = map(np.concatenate, zip(*self.first_rewards, strict=True))
            model.scale = typical_change(streams, rewards, model.gamma)
            self.first_rewards = []

    def _expected_goals(self) -> np.ndarray:
        """The network's own estimates for the first observations, since the best episodes were lucky."""
        model = self.model
        if not self.starts:
            return model.goals
        rows = np.array(self.starts)
        q_sets = model.q_sets(model.estimate(rows))[model.format.legal_actions(rows)]
        goals = non_dominated(q_sets.reshape(-1, model.n_objectives) * model.scale)
        return goals[thinned_rows(goals, _MOST_GOALS)]

    def sample(self, minibatches: int) -> Arrays:
        """Self-imitation: each minibatch ends with rows of the best episodes."""
        rows, model, size = super().sample(minibatches), self.model, self.settings.batch_size
        count, trusted = int(size * model.imitation_share) * model.is_tracking, self._trusted
        if not (count and trusted) or (best := trusted.sample(minibatches * count, self.rng)) is None:
            return rows
        rows["returns_to_go"] = np.full((minibatches * size, model.n_objectives), np.nan, np.float32)
        is_imitated = np.arange(minibatches * size) % size >= size - count
        for name, column in best.items():
            rows[name][is_imitated] = column
        self.imitated_rows += minibatches * count
        return rows

    def statistics(self) -> dict[str, float]:
        return super().statistics() | {
            "is_tracking": self.model.is_tracking,
            "imitated_rows": self.imitated_rows,
        }
