"""ParetoActorCritic's RLlib classes."""

from rllib_pareto.algorithms.actor_critic.model import ActorCriticModel
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class ParetoActorCriticConfig(ParetoConfig):
    pass


class ParetoActorCriticPolicy(ParetoPolicy):
    pass


class ParetoActorCritic(ParetoAlgorithm):
    model_class = ActorCriticModel
    config_class = ParetoActorCriticConfig
    policy_class = ParetoActorCriticPolicy
