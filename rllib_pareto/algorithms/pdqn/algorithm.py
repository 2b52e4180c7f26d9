"""PDQN's RLlib classes."""

import math
from typing import Any

from rllib_pareto.algorithms.deep.algorithm import NetworkAlgorithm
from rllib_pareto.algorithms.pdqn.planning import PlanningModel
from rllib_pareto.algorithms.pdqn.sampled import SampledModel
from rllib_pareto.algorithms.pdqn.search_start import imitate_networks
from rllib_pareto.algorithms.pdqn.searching import SearchingModel
from rllib_pareto.algorithms.pdqn.surface import SurfaceModel
from rllib_pareto.algorithms.search.algorithm import SearchAlgorithm
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.model import Model
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy

_FRONT_EPISODES = 20  # about the fewest that pick and score a front on a random env


class PDQNConfig(ParetoConfig):
    pass


class PDQNPolicy(ParetoPolicy):
    pass


class PDQN(NetworkAlgorithm, SearchAlgorithm):
    model_class = SurfaceModel
    config_class = PDQNConfig
    policy_class = PDQNPolicy
    _shows_start = False  # this iteration only makes the front of the search's first policies

    @classmethod
    def model_for(cls, settings: Any, env: EnvInfo) -> type[Model]:
        is_own = cls.model_class is not SurfaceModel
        if is_own and settings.estimator == "sampled" and not issubclass(cls.model_class, SampledModel):
            raise ValueError(
                f'{cls.__name__} has a model of its own, so it cannot honour estimator="sampled".'
            )
        if is_own or settings.estimator == "sampled":
            return cls.model_class if is_own else SampledModel
        if settings.filled(env).search_after != "never":
            return SearchingModel
        plans = env.can_repeat and settings.rehearsal and settings.mode != "weights"
        return PlanningModel if plans else SurfaceModel

    def setup(self, config: ParetoConfig) -> None:
        super().setup(config)
        is_asked = self.config.search_after not in (None, "never") or self.config.initial_policy
        if is_asked and math.isinf(self._search_after):
            raise ValueError(
                "search_after and initial_policy need a search. There is none with search_after='never', a "
                "hosted module, a model of your own, or any but the surface estimator."
            )

    @property
    def _search_after(self) -> float:
        """A hosted module learns from single steps, which a search does not give."""
        models = [module.model for module in self.env_runner.modules.values()]
        if not all(isinstance(model, SearchingModel) for model in models):
            return math.inf
        return max(model.settings.search_after for model in models)

    @property
    def is_searching(self) -> bool:
        return all(
            getattr(module.model, "is_searching", False) for module in self.env_runner.modules.values()
        )

    def training_step(self) -> None:
        self._shows_start = False
        if not self.is_searching and self.env_steps >= self._search_after:
            models = [module.model for module in self.env_runner.modules.values()]
            if all(model.is_ready and not model.settings.initial_policy for model in models):
                self.env_steps += imitate_networks(self.env_runner)
                self._shows_start = self.env_info.is_slow
            for model in models:
                model.is_searching = True
        super().training_step()

    def _iteration_end(self) -> int:
        """Where the cheapest front would cost about as much as all the Q-learning, that is one iteration.

        On a slow env the search's start gets a front of its own, since its first generations take minutes.
        """
        end, env = super()._iteration_end(), self.env_info
        is_scheduled = (
            self.config.min_sample_timesteps_per_iteration or self.run_setup.settings.front_interval
        )
        if self.is_searching or math.isinf(self._search_after):
            return self.env_steps if self._shows_start and not is_scheduled else end
        has_long_episodes = env.continuing and _FRONT_EPISODES * env.horizon > self._search_after
        is_dear = env.is_stochastic and (has_long_episodes or env.is_slow)
        return int(self._search_after if is_dear and not is_scheduled else min(end, self._search_after))
