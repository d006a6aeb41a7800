"""The posterior density of each strength, as a ridge plot."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from credrank._display import level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.plots.rows import Rows
from credrank.plots.scales import axis_label
from credrank.plots.sources import Source, as_ranking, chosen, extent, scope
from credrank.plots.style import BLUE, GRID, PALE_BLUE

_BINS = 96


@check_keywords()
def densities(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    scale: str = "log-odds",
    reference: object = "mean",
    origin: float | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each player's posterior density, all to one height, with its HDI shaded.

    Parameters
    ----------
    source, top, players, prob, scale, reference, origin, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    fit, units = as_ranking(source), Scale(scale, reference, origin)
    table = chosen(fit.summary(prob, reference), top, players)
    draws = fit.draws(reference=reference)[table.index].to_numpy()
    rows = Rows(ax, table, pitch=19)
    peak = 0.86 * rows.depth
    for own, middle, row in zip(draws.T, rows.y, table.itertuples(), strict=True):
        floor = middle + peak / 2
        x, density = _density(own)
        inside = np.linspace(row.hdi_low, row.hdi_high, _BINS // 2)
        shaded = floor - peak * np.interp(inside, x, density)
        rows.ax.fill_between(units(inside), shaded, floor, color=PALE_BLUE, linewidth=0, zorder=2)
        rows.ax.plot(units(x), floor - peak * density, color=BLUE, linewidth=0.9)
    rows.ax.hlines(
        rows.y + peak / 2, 0, 1, GRID, linewidth=0.6, transform=rows.ax.get_yaxis_transform()
    ).set_zorder(1)
    rows.grid()
    rows.ax.locator_params("x", nbins=max(int((rows.width - rows.left) / 45), 3))
    rows.ax.xaxis.label.set(**rows.lettering)  # it may name the reference
    keys = [
        Line2D([], [], color=BLUE, linewidth=0.9, label="Density"),
        Patch(color=PALE_BLUE, linewidth=0, label=f"{level(prob)} HDI"),
    ]
    notes = ["Each density is scaled to the height of its row.", *scope(table)]
    title = f"Posterior densities: {extent(fit, table)}"
    return rows.finish(axis_label(units), keys, title, notes, caption)


def _density(draws: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Smooth a histogram by Scott's rule, and scale its peak to 1."""
    bandwidth = draws.std() * len(draws) ** -0.2
    if bandwidth == 0:  # the reference player, or a stuck chain
        return np.full(2, draws[0]), np.array([0.0, 1.0])
    ends = draws.min() - bandwidth, draws.max() + bandwidth
    counts, edges = np.histogram(draws, _BINS, ends)
    smooth = gaussian_filter1d(counts / 1.0, bandwidth / (edges[1] - edges[0]), mode="constant")
    return (edges[1:] + edges[:-1]) / 2, smooth / smooth.max()
