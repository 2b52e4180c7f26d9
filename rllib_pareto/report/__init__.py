"""Reading Tune's results: the front across trials, tables for papers, and the HTML report."""

from rllib_pareto.report.action_map import plot_action_map
from rllib_pareto.report.comparison import Comparison, compare
from rllib_pareto.report.merging import merge_fronts

__all__ = ["Comparison", "compare", "merge_fronts", "plot_action_map"]
