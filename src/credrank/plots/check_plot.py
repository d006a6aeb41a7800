"""Whether the favourites of a fit's own games won as often as it says."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from credrank._display import counted, level
from credrank._keywords import check_keywords
from credrank.errors import InputError, check_probability
from credrank.plots.panel import Panel
from credrank.plots.sources import Source, as_fit
from credrank.plots.style import BLUE, MUTED, PALE_BLUE


@check_keywords()
def check(
    source: Source, *, prob: float = 0.95, caption: bool | str = True, ax: Axes | None = None
) -> Axes:
    """Draw the predictive check: how often favourites won, by the chance that the fit gives them.

    Parameters
    ----------
    source : Fit or Comparison
        What to check.
    prob : float
        The mass of the bars.
    caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    reach = ndtri((1 + check_probability("prob", prob)) / 2)
    found = as_fit(source, "a predictive check").predictive_check()
    if (table := found.chances).empty:
        raise InputError("There is no decisive game to check.")
    panel, notes = Panel(ax, 350, 270), [found.describe()]
    ax, forecast, observed = panel.ax, table["forecast"], table["observed"]
    keys = ax.plot(forecast, observed, "o", color=BLUE, markersize=4.5, label="The games", zorder=3)
    if table["z"].count():
        # The fit has seen these games, so its favourites win a little more often than it says.
        centre = observed - table["z"] * table["sd"]
        least, most = (np.clip(centre + sign * reach * table["sd"], 0, 1) for sign in (-1, 1))
        name = f"{level(prob)} of replicated logs"
        ax.vlines(forecast, least, most, PALE_BLUE, linewidth=6, zorder=2)
        keys += ax.plot([], [], color=PALE_BLUE, linewidth=6, solid_capstyle="butt", label=name)
        notes.append("The bars allow for the fit having seen these games.")
    low = min(*ax.get_xlim(), *ax.get_ylim(), 0.48)
    ax.plot([low, 1], [low, 1], color=MUTED, linewidth=0.6, zorder=1)
    ax.set(xlim=(low, 1.01), ylim=(low, 1.01))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.4g}%")
    ax.set_ylabel("How often the favourite won", color=MUTED, fontsize=8)
    panel.grid("both")
    panel.left = 40
    notes.append(
        f"Each mark is a bin of the {counted(round(table['games'].sum()), 'decisive game')}."
    )
    return panel.finish(
        "The favourite's chance in the fit",
        keys,
        "Does the fit describe its games?",
        notes,
        caption,
    )
