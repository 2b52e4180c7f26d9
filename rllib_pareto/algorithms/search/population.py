"""The policies under search: one for each weight vector of a grid, and on some envs the best trials."""

import functools
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.search import maths
from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import GreedyTable, Preference, Weights
from rllib_pareto.core.search_policy import SearchPolicy
from rllib_pareto.core.weight_grids import even_grid, mixture
from rllib_pareto.pareto.indicators import non_dominated_mask

_LEAST_WEIGHT = 0.05  # a cost with no weight at all is left to grow without bound
_REACH = 2.0  # in units of the noise: how far off a pair may be played and still inform a policy
_STEP_DECAY = 400  # pairs after which the step has fallen by the square root of 2
_FULL_STEP_PAIRS = 16  # more pairs in a generation make its step more exact, and no longer
_AVERAGED_SHARE = 0.125  # the policies on offer average over about this share of the generations so far
_SCALE_RATE = 0.05
_MOST_ELITES = 64
_MUTATION_SIZES = (0.5, 16.0)  # times the usual noise


class Trial(NamedTuple):
    """One episode's policy. Its noise comes from a seed, so a runner is sent only these three numbers."""

    centre: int  # a row of the grid's policies, or after them of the elites
    noise_seed: int
    size: float  # times the usual noise. The two trials of a pair have opposite signs.


class Population:
    def __init__(
        self, policy: SearchPolicy, settings: Any, objectives: int, seed: int, keeps_elites: bool
    ) -> None:
        self.policy, self.settings, self.seed, self.keeps_elites = policy, settings, seed, keeps_elites
        count = settings.search_policies or max(9, 2 * objectives + 4)
        self.grid = even_grid(objectives, count, _LEAST_WEIGHT)  # weights for the returns in units of `scale`
        self.noise_size = settings.search_noise * policy.noise_scale
        self.centres = np.tile(policy.start(np.random.default_rng(seed)), (len(self.grid), 1))
        self.averages = self.centres.copy()
        self.scale = np.zeros(objectives)  # how much the noise changes each return; 0 until it has
        self.elites, self.elite_returns = self.centres[:0], np.zeros((0, objectives))
        self.generation = 0
        self._mixture = functools.lru_cache(maxsize=256)(functools.partial(mixture, self.grid))

    @property
    def units(self) -> np.ndarray:
        return np.where(self.scale > 0, self.scale, 1.0)

    def preferences(self) -> list[Preference]:
        """Policies that have not yet parted are offered once."""
        weights = self.grid / self.units
        distinct = np.sort(np.unique(self.averages, axis=0, return_index=True)[1])
        held: list[Preference] = [Weights(row / row.sum()) for row in weights[distinct]]
        return held + [GreedyTable(index) for index in range(len(self.elites))]

    def parameters(self, preference: Any) -> np.ndarray:
        """Weights between those of the grid get a blend of their neighbours' parameters."""
        if isinstance(preference, Trial):
            vector = self._centre(preference.centre) + preference.size * self.noise_size * self._noise(
                preference
            )
        elif isinstance(preference, GreedyTable):
            vector = self.elites[preference.index]
        else:
            scaled = preference.vector * self.units
            vector = self._mixture(tuple((scaled / scaled.sum()).tolist())) @ self.averages
        return vector.astype(np.float32)

    def _centre(self, row: int) -> np.ndarray:
        return self.centres[row] if row < len(self.centres) else self.elites[row - len(self.centres)]

    def _noise(self, trial: Trial) -> np.ndarray:
        return np.random.default_rng([self.seed, trial.noise_seed]).normal(size=len(self.noise_size))

    def draw_trials(self, rng: np.random.Generator) -> list[Trial]:
        """The grid's policies take turns. Where there are elites, as many pairs again mutate those."""
        pairs, count = self.settings.search_pairs, len(self.centres)
        firsts = [((self.generation * pairs + pair) % count, 1.0) for pair in range(pairs)]
        if len(self.elites):
            sizes = np.exp(rng.uniform(*np.log(_MUTATION_SIZES), pairs))
            firsts += zip(
                (count + rng.integers(len(self.elites), size=pairs)).tolist(), sizes.tolist(), strict=True
            )
        seeds = rng.integers(2**31, size=len(firsts)).tolist()
        return [
            Trial(centre, seed, sign * size)
            for (centre, size), seed in zip(firsts, seeds, strict=True)
            for sign in (1, -1)
        ]

    def update(self, trials: list[Trial], returns: np.ndarray) -> None:
        """`returns` has a row for each trial of `draw_trials`."""
        if self.keeps_elites:
            self._keep_elites(trials, returns)
        pairs = self.settings.search_pairs
        firsts, differences = trials[: 2 * pairs : 2], (returns[::2] - returns[1::2])[:pairs]
        sizes = maths.typical_size(differences)
        rate = np.where(self.scale > 0, max(_SCALE_RATE, 1 / (1 + self.generation)), 1.0)
        self.scale = np.where(sizes > 0, self.scale + rate * (sizes - self.scale), self.scale)

        is_free = self.noise_size > 0
        places = self.centres[:, is_free] / self.noise_size[is_free]
        votes = maths.advantages(differences / self.units, self.grid)
        votes *= maths.closeness(places, places[[trial.centre for trial in firsts]], _REACH)
        self.centres = self.centres + self.step * self.noise_size * (votes @ [*map(self._noise, firsts)])
        self.generation += 1
        self.averages = self.averages + (self.centres - self.averages) / (
            1 + _AVERAGED_SHARE * (self.generation - 1)
        )

    @property
    def step(self) -> float:
        """It falls with the pairs played, not towards an end, so it suits a run of any length."""
        pairs = self.settings.search_pairs
        decay = 1 + self.generation * pairs / _STEP_DECAY
        return float(self.settings.search_step * np.sqrt(min(1, _FULL_STEP_PAIRS / pairs) / decay))

    def _keep_elites(self, trials: list[Trial], returns: np.ndarray) -> None:
        """A new trial replaces an elite that it ties with, so that elites drift across flat stretches."""
        parameters = np.vstack([*map(self.parameters, trials), self.elites])
        returns = np.vstack([returns, self.elite_returns])
        rows = np.flatnonzero(non_dominated_mask(returns))
        rows = rows[thinned_rows(returns[rows], _MOST_ELITES)]
        self.elites, self.elite_returns = parameters[rows], returns[rows]

    def start_from(self, other: "Population") -> None:
        """Take the other's policies for this grid's weights."""
        if other.averages.shape[1] != self.averages.shape[1] or len(other.scale) != len(self.scale):
            raise ValueError(
                "initial_policy differs from this run in its inputs, actions, objectives or search_hidden."
            )
        self.centres = np.array([other.parameters(Weights(row / other.units)) for row in self.grid], float)
        self.averages = self.centres.copy()

    def get_arrays(self) -> Arrays:
        names = ("centres", "averages", "scale", "elites", "elite_returns", "generation")
        return {name: np.array(getattr(self, name)) for name in names}

    def set_arrays(self, arrays: Arrays) -> None:
        if arrays["centres"].shape != self.centres.shape:
            raise ValueError(
                "These weights are for another search_policies, search_hidden or env than this run's."
            )
        self.centres, self.averages = arrays["centres"].copy(), arrays["averages"].copy()
        self.elites, self.elite_returns = arrays["elites"].copy(), arrays["elite_returns"].copy()
        self.scale, self.generation = arrays["scale"].copy(), int(arrays["generation"])
