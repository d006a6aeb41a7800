"""The heat map of the chance that each player holds each rank."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from credrank._display import chance
from credrank._keywords import check_keywords
from credrank.plots.cells import draw_cells
from credrank.plots.rows import Rows
from credrank.plots.sources import Source, as_ranking, chosen, extent, scope
from credrank.uncertainty.ranks import rank_draws

_STEPS = [0.02, 0.05, 0.1, 0.25, 0.5]
_COLOURS = {
    "Under 2%": "#eaf1f9",
    "2\N{EN DASH}5%": "#cfe0f3",
    "5\N{EN DASH}10%": "#a3c4e8",
    "10\N{EN DASH}25%": "#669fd8",
    "25\N{EN DASH}50%": "#2469b5",
    "Over 50%": "#0b3263",
}


@check_keywords()
def rank_probabilities(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the chance that each player holds each rank.

    Ranks run to that of the last player shown, and a column gives the chance of any lower one.

    Parameters
    ----------
    source, top, players, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    fit = as_ranking(source)
    table = chosen(fit.summary(), top, players)
    worst = int(table["rank"].max())
    draws = fit.draws()
    ranks = rank_draws(draws.to_numpy())[:, draws.columns.get_indexer(table.index)]
    counts = [np.bincount(own, minlength=worst + 1)[1 : worst + 1] for own in ranks.T]
    chances = np.array(counts) / len(ranks)
    rows = Rows(ax, table, pitch=15, width=np.clip(19 * worst + 50, 330, 640))
    if worst < len(fit.players):
        rows.column("Lower", list(map(chance, (ranks > worst).mean(axis=0))))
    classes = np.where(chances > 0, np.digitize(chances, _STEPS), -1)
    keys = draw_cells(rows, classes, _COLOURS, np.where(chances >= 0.01, chances, np.nan))
    rows.rank_axis(worst)
    if not rows.stacked:
        rows.grid("y")
    notes = ["Each row shares one player's 100% among the ranks.", *scope(table)]
    title = f"Probability of each rank: {extent(fit, table)}"
    return rows.finish("Rank (1 is best)", keys, title, notes, caption)
