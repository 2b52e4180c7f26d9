"""The public name of the search for fixed-time plans."""

from rllib_pareto.traffic.baselines.plan_search import search_plans

__all__ = ["search_plans"]
