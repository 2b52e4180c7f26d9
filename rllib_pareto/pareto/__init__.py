"""Pareto fronts and their indicators. Every objective is maximised, and the objective axis is last."""

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import (
    cardinality,
    expected_utility,
    gd,
    generalised_spread,
    hypervolume,
    hypervolume_is_approximate,
    igd,
    maximum_utility_loss,
    non_dominated,
    non_dominated_mask,
    rss_gd,
    rss_igd,
    simplex_weights,
    sparsity,
)

__all__ = [
    "Front",
    "cardinality",
    "expected_utility",
    "gd",
    "generalised_spread",
    "hypervolume",
    "hypervolume_is_approximate",
    "igd",
    "maximum_utility_loss",
    "non_dominated",
    "non_dominated_mask",
    "rss_gd",
    "rss_igd",
    "simplex_weights",
    "sparsity",
]
