"""Figures of a fit or a comparison. Each takes a matplotlib ``ax=`` and returns it."""

from credrank.plots.comparison_plot import comparison
from credrank.plots.forest_plot import forest

__all__ = ["comparison", "forest"]
