"""Figures of a fit or a comparison. Each takes a matplotlib ``ax=`` and returns it."""

from credrank.plots.calibration_plot import calibration
from credrank.plots.category_forest_plot import category_forest
from credrank.plots.category_map_plot import categories
from credrank.plots.check_plot import check
from credrank.plots.comparison_plot import comparison
from credrank.plots.critical_difference_plot import critical_difference
from credrank.plots.density_plot import densities
from credrank.plots.diff_plot import diff
from credrank.plots.effects_plot import effects
from credrank.plots.forest_plot import forest
from credrank.plots.frontier_plot import frontier
from credrank.plots.history_plot import history
from credrank.plots.judges_plot import judges
from credrank.plots.order_plot import order_sensitivity
from credrank.plots.pairwise_plot import pairwise
from credrank.plots.rank_interval_plot import rank_intervals
from credrank.plots.rank_probability_plot import rank_probabilities
from credrank.plots.settling_plot import settling
from credrank.plots.trajectory_plot import trajectory

__all__ = [
    "calibration",
    "categories",
    "category_forest",
    "check",
    "comparison",
    "critical_difference",
    "densities",
    "diff",
    "effects",
    "forest",
    "frontier",
    "history",
    "judges",
    "order_sensitivity",
    "pairwise",
    "rank_intervals",
    "rank_probabilities",
    "settling",
    "trajectory",
]
