"""The matrix of the chance that one player is stronger than another."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from credrank._display import level
from credrank._keywords import check_keywords
from credrank.plots.cells import draw_cells
from credrank.plots.rows import Rows
from credrank.plots.sources import Source, as_ranking, chosen, extent, groups, scope

_STEPS = [0.9, 0.6, 0.4, 0.1]
_COLOURS = {
    "Clearly above": "#1259a8",
    "Over 90%": "#8fb8e3",
    "60\N{EN DASH}90%": "#d0e1f4",
    "40\N{EN DASH}60%": "#f0efec",
    "10\N{EN DASH}40%": "#fbe0c3",
    "Under 10%": "#f2b377",
    "Clearly below": "#ad4e08",
    "Prior alone": "#c3c9d0",
}
_ABOVE, _BELOW, _PRIOR = 0, 6, 7


@check_keywords()
def pairwise(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the probability that the row's strength exceeds the column's.

    The darkest cells are the pairs that the test of all pairs at once tells apart.

    Parameters
    ----------
    source, top, players, prob, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    fit = as_ranking(source)
    table = chosen(fit.summary(prob), top, players)
    count = len(table)
    draws = np.ascontiguousarray(fit.draws()[table.index].to_numpy().T)
    chances = np.array([np.count_nonzero(own > draws, axis=1) for own in draws]) / draws.shape[1]
    above = fit.clearly_above(prob=prob, players=table.index).to_numpy()
    classes = np.select(
        [np.eye(count, dtype=bool), above, above.T, groups(table)[:, None] != groups(table)],
        [-1, _ABOVE, _BELOW, _PRIOR],
        1 + np.digitize(chances, _STEPS),
    )
    rows = Rows(ax, table, pitch=16, width=np.clip(19 * count + 50, 360, 640))
    names = [text.get_text() for text in rows.ax.get_yticklabels()]
    named = count * (max(map(len, names)) + 2) * 5.5 < rows.width - rows.left
    if named:
        rows.ax.set_xticks(range(1, count + 1), names, **rows.lettering)
    else:
        rows.column("Rank", list(map(str, table["rank"])))
        step = 1 if rows.width - rows.left > 16 * count else 5 if count <= 100 else 10
        ticks = np.unique([1, *range(step, count + 1, step)])
        rows.ax.set_xticks(ticks, list(map(str, table["rank"].iloc[ticks - 1])))
    # In a large matrix, a wall of ">99" would bury the pairs that are in doubt.
    silent = (classes < 0) | ((above | above.T) & (count > 10))
    keys = draw_cells(rows, classes, _COLOURS, np.where(silent, np.nan, chances))
    notes = [f"A clear difference passes the {level(prob)} test of all pairs at once."]
    title = f"Probability that the row is stronger: {extent(fit, table)}"
    xlabel = "Opponent" if named else "Opponent, by rank"
    return rows.finish(xlabel, keys, title, notes + scope(table), caption)
