"""The ranks that each player may hold."""

from collections.abc import Iterable

from matplotlib.axes import Axes

from credrank._display import level
from credrank._keywords import check_keywords
from credrank.plots.rows import RANK_REACH, Rows
from credrank.plots.sources import Source, as_ranking, chosen, extent, scope
from credrank.plots.style import BLUE, DOT, PALE_BLUE, span


@check_keywords()
def rank_intervals(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each player's marginal and simultaneous rank intervals.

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
    bounds = fit.rank_intervals(prob=prob).loc[table.index]
    rows = Rows(ax, table, width=450)
    rows.stripes()
    ends, keys = {}, []
    for kind, colour, width in (("simultaneous", PALE_BLUE, 8.5), ("marginal", BLUE, 4.0)):
        low, high = ends[kind] = bounds[[f"{kind}_low", f"{kind}_high"]].to_numpy().T
        name = f"{level(prob)} {kind}"
        keys.append(rows.bars(rows.y, low - RANK_REACH, high + RANK_REACH, name, colour, width))
    keys.append(rows.points(rows.y, table["rank"], "Rank", 4.6, **DOT))
    if rows.width > 400:
        for kind in ("marginal", "simultaneous"):
            rows.column(kind.capitalize(), list(map(span, *ends[kind])))
    rows.rank_axis(int(bounds.max(axis=None)))
    rows.grid()
    notes = [
        "A marginal interval holds one player's rank; the simultaneous ones hold all at once.",
        *scope(table),
    ]
    title = f"Rank intervals: {extent(fit, table)}"
    return rows.finish("Rank (1 is best)", keys[::-1], title, notes, caption)
