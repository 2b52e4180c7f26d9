"""The policies under search: one for each weight vector of a grid, and on some envs the best trials."""

import functools
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.search import maths
from rllib_pareto.algorithms.search.elites import Elites
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import GreedyTable, Preference, Weights
from rllib_pareto.core.search_policy import SearchPolicy
from rllib_pareto.core.weight_grids import even_grid, mixture

_LEAST_WEIGHT = 0.02  # a cost with no weight at all is left to grow without bound
# In units of the noise: how far off a pair may be played and still inform a policy. With much more, the ends
# of the front follow the slopes in its middle and overshoot.
_REACH = 0.7
_STEP_DECAY = 400  # pairs after which the step has fallen by the square root of 2
_FULL_STEP_PAIRS = 16  # more pairs in a generation make its step more exact, and no longer
_AVERAGED_SHARE = 0.125  # the policies on offer average over about this share of the generations so far
_PAIRS_PER_BLEND, _MOST_BLENDS = 300, 17
_SEEDS = 2**31
_SCALE_RATE = 0.05
_LEAST_MUTATION, _MOST_MUTATION = 0.5, 16.0  # times the usual noise


class Trial(NamedTuple):
    """One episode's policy. Its noise comes from a seed, so a runner is sent only a few numbers."""

    centre: int  # a row of the grid's policies, or after them of the elites
    noise_seed: int
    size: float  # times the usual noise. The two trials of a pair have opposite signs.
    episode: int  # trials with the same number meet the same episode


class Population:
    def __init__(self, model: Any, policy: SearchPolicy) -> None:
        self.settings, self.seed = model.settings, model.spec.seed
        env, objectives = model.env, model.n_objectives
        count = self.settings.search_policies or min(objectives**2 + 1, 3 * objectives + 1)
        self._set_grid(even_grid(objectives, count, _LEAST_WEIGHT))
        self.noise_size = self.settings.search_noise * policy.noise_scale
        self.first_centres = np.tile(policy.start(np.random.default_rng(self.seed)), (len(self.grid), 1))
        self.restart(self.first_centres)
        self.scale = np.zeros(objectives)  # how much the noise changes each return; 0 until it has
        self.agreement = np.zeros(len(self.grid))  # of each row's weighted sum with the headline metric
        self.generation = 0
        is_random = env.is_stochastic or env.rewards_vary
        # Replays are dear, and only choices among a few actions make the flat stretches that need them.
        # On a continuing task, the best trial has merely fitted the accidents of one long episode.
        self.keeps_elites = not env.continuing and (model.n_actions > 0 or not is_random)
        self.elites = Elites(len(self.noise_size), objectives, are_replayed=is_random)

    def _set_grid(self, grid: np.ndarray) -> None:
        """Weights for the returns in units of `scale`. They are stored, so no later default moves them."""
        self.grid, self._mixture = grid, functools.lru_cache(maxsize=256)(functools.partial(mixture, grid))

    def restart(self, centres: np.ndarray) -> None:
        """`centres` are searched, a row for each weight vector. Their running `averages` are on offer."""
        self.centres, self.averages = centres, centres.copy()

    @property
    def units(self) -> np.ndarray:
        return np.where(self.scale > 0, self.scale, 1.0)

    def preferences(self) -> list[Preference]:
        """Policies that have not yet parted are offered once. A long run can afford blends of them too."""
        distinct = np.sort(np.unique(self.averages, axis=0, return_index=True)[1])
        blends = min(self.generation * self.settings.search_pairs // _PAIRS_PER_BLEND, _MOST_BLENDS)
        finer = even_grid(self.grid.shape[1], blends, _LEAST_WEIGHT)[: blends * (len(distinct) > 1)]
        weights = np.vstack([self.grid[distinct], finer]) / self.units
        held: list[Preference] = [Weights(row / row.sum()) for row in weights]
        return held + [GreedyTable(index) for index in range(len(self.elites))]

    def parameters(self, preference: Any) -> np.ndarray:
        """Weights between those of the grid get a blend of their neighbours' parameters."""
        if isinstance(preference, Trial):
            change = preference.size * self.noise_size * self._noise(preference)
            vector = self._centre(preference.centre) + change
        elif isinstance(preference, GreedyTable):
            vector = self.elites.parameters[preference.index]
        else:
            scaled = preference.vector * self.units
            vector = self._mixture(tuple((scaled / scaled.sum()).tolist())) @ self.averages
        return vector.astype(np.float32)

    def _centre(self, row: int) -> np.ndarray:
        elite = row - len(self.centres)
        return self.centres[row] if elite < 0 else self.elites.parameters[elite]

    def _noise(self, trial: Trial) -> np.ndarray:
        return np.random.default_rng([self.seed, trial.noise_seed]).normal(size=len(self.noise_size))

    def draw_trials(self, rng: np.random.Generator) -> list[Trial]:
        """The pairs, and then the trials that compete to be elites.

        The grid's policies take turns. If the env has a headline metric, every other pair goes to the policy
        whose weights agree best with it: that is the end of the front that people look at first.
        """
        pairs = self.settings.search_pairs
        turns = self.generation * pairs + np.arange(pairs)
        centres = turns % len(self.grid)
        if self.agreement.any():
            centres = np.where(turns % 2, turns // 2 % len(self.grid), self.agreement.argmax())
        trials = [
            Trial(int(centres[pair]), seed, sign, pair)
            for pair, seed in enumerate(rng.integers(_SEEDS, size=pairs).tolist())
            for sign in (1.0, -1.0)
        ]
        return trials + self._contenders(rng, len(trials), pairs) if self.keeps_elites else trials

    def _contenders(self, rng: np.random.Generator, mutants: int, episode: int) -> list[Trial]:
        """Mutants of the elites and of one of the grid's policies, then the parents that have no score."""
        count = len(self.grid)
        parents = [self.generation % count, *range(count, count + len(self.elites))]
        sizes = _LEAST_MUTATION * (_MOST_MUTATION / _LEAST_MUTATION) ** rng.random(mutants)
        drawn = zip(rng.choice(parents, mutants), rng.integers(_SEEDS, size=mutants), sizes, strict=True)
        unscored = parents if self.elites.are_replayed else parents[:1]
        return [
            *(Trial(int(parent), int(seed), float(size), episode) for parent, seed, size in drawn),
            *(Trial(parent, 0, 0.0, episode) for parent in unscored),
        ]

    def update(self, trials: list[Trial], returns: np.ndarray, headlines: np.ndarray) -> None:
        """`returns` and `headlines` have a row for each trial of `draw_trials`."""
        paired = 2 * self.settings.search_pairs
        if contenders := trials[paired:]:
            self.elites.compete(np.array([*map(self.parameters, contenders)]), returns[paired:])
        differences = returns[:paired:2] - returns[1:paired:2]
        self._follow_pairs(trials[:paired:2], differences, headlines[:paired:2] - headlines[1:paired:2])
        span = 1 + _AVERAGED_SHARE * self.generation
        self.averages = self.averages + (self.centres - self.averages) / span
        self.generation += 1

    def _follow_pairs(self, firsts: list[Trial], differences: np.ndarray, headline_rises: np.ndarray) -> None:
        """Each argument has a row for each pair: its first trial, and what that got more than the second."""
        is_free = self.noise_size > 0
        places = self.centres[:, is_free] / self.noise_size[is_free]
        closeness = maths.closeness(places, places[[trial.centre for trial in firsts]], _REACH)
        self._follow_scale(differences, closeness)
        gains = self.grid / self.units @ differences.T
        self.agreement = self.agreement - np.tanh(gains) @ np.sign(headline_rises)
        votes = np.array([maths.votes(*rows) for rows in zip(gains, closeness, strict=True)])
        self.centres = self.centres + self.step * self.noise_size * (votes @ [*map(self._noise, firsts)])

    def _follow_scale(self, differences: np.ndarray, closeness: np.ndarray) -> None:
        """With a headline metric, the units are those near its policy: a far end must not inflate them."""
        counts = closeness[self.agreement.argmax()] if self.agreement.any() else np.ones(len(differences))
        sizes = np.array([maths.typical_size(column, counts) for column in differences.T])
        rate = np.where(self.scale > 0, max(_SCALE_RATE, 1 / (1 + self.generation)), 1.0)
        self.scale = np.where(sizes > 0, self.scale + rate * (sizes - self.scale), self.scale)

    @property
    def step(self) -> float:
        """It falls with the pairs played, not towards an end, so it suits a run of any length."""
        pairs = self.settings.search_pairs
        decay = 1 + self.generation * pairs / _STEP_DECAY
        return float(self.settings.search_step * np.sqrt(min(1, _FULL_STEP_PAIRS / pairs) / decay))

    def start_from(self, other: "Population") -> None:
        """Take the other's policies for this grid's weights."""
        if other.averages.shape[1] != self.averages.shape[1] or len(other.scale) != len(self.scale):
            raise ValueError(
                "initial_policy differs from this run in its inputs, actions, objectives or search_hidden."
            )
        self.restart(np.array([other.parameters(Weights(row / other.units)) for row in self.grid], float))

    def get_arrays(self) -> Arrays:
        arrays = {
            name: np.array(getattr(self, name))
            for name in ("grid", "centres", "averages", "scale", "agreement", "generation")
        }
        return arrays | {"elites": self.elites.parameters.copy(), "elite_returns": self.elites.returns.copy()}

    def set_arrays(self, arrays: Arrays) -> None:
        if arrays["centres"].shape != self.centres.shape:
            raise ValueError(
                "These weights are for another search_policies, search_hidden or env than this run's."
            )
        self._set_grid(arrays["grid"].copy())
        self.centres, self.averages = arrays["centres"].copy(), arrays["averages"].copy()
        self.elites.parameters, self.elites.returns = arrays["elites"].copy(), arrays["elite_returns"].copy()
        self.scale, self.agreement = arrays["scale"].copy(), arrays["agreement"].copy()
        self.generation = int(arrays["generation"])
