"""ParetoES is the search alone."""

from typing import Any, ClassVar

from rllib_pareto.algorithms.search.model import SearchModel
from rllib_pareto.algorithms.search.settings import PACE, SearchSettings
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.settings import Pace

_NO_GRADIENT = "There is no gradient. Set search_step."
_NO_RANDOM_ACTIONS = "The search explores by changing parameters. Set search_noise."


class ParetoESSettings(SearchSettings):
    refused: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("lr", "grad_clip"), _NO_GRADIENT),
        **dict.fromkeys(("epsilon", "epsilon_decay", "epsilon_min", "temperature"), _NO_RANDOM_ACTIONS),
        "num_gpus_per_learner": "The work is in the episodes. Add num_env_runners.",
        "rollout_fragment_length": "A generation is whole episodes. Set search_pairs.",
    }

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        """On a continuing task the averaged policies improve steadily, and an old one wins only by luck."""
        return {"front_snapshots": 0 if env.continuing else 4}

    def pace(self, env: EnvInfo) -> Pace:
        return PACE.suited_to(env)


class ParetoESModel(SearchModel):
    settings_class = ParetoESSettings
