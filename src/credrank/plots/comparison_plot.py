"""The forest plot with the sequential updaters laid over it."""

from collections.abc import Iterable

from matplotlib.axes import Axes

from credrank._display import level
from credrank._keywords import check_keywords
from credrank.plots.rows import Rows
from credrank.plots.scales import Scale
from credrank.plots.sources import Source, as_comparison, chosen, extent, like_for_like, scope
from credrank.plots.style import BLUE, PALE_BLUE, WASH, updater_style


@check_keywords()
def comparison(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    scale: str = "log-odds",
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the posterior's intervals with the final Elo, TrueSkill and Glicko ratings over them.

    Parameters
    ----------
    source : Comparison, Fit or Ranking
        A fit is compared with the updaters at their defaults.
    top, players, prob, scale, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    units, compared = Scale(scale), as_comparison(source)
    fit = compared.fit
    table = chosen(fit.summary(prob), top, players)
    inner = fit.summary(0.5).loc[table.index]
    rows = Rows(ax, table, pitch=20, width=450)
    rows.stripes()
    keys = [
        rows.band(units(ends["hdi_low"]), units(ends["hdi_high"]), f"{level(mass)} HDI", colour)
        for ends, mass, colour in ((table, prob, WASH), (inner, 0.5, PALE_BLUE))
    ]
    tick = {"marker": "|", "markeredgewidth": 1.6, "color": BLUE}
    mean = rows.points(rows.y, units(table["mean"]), "Posterior mean", rows.band_width, **tick)
    keys = [mean, *keys[::-1]]
    lanes = rows.lanes(len(compared.ratings))
    for place, ratings in enumerate(compared.ratings.values()):
        rated = ratings.summary(scale="log-odds").query("games > 0")
        rating = units(rated["rating"].reindex(table.index))
        keys.append(rows.points(lanes[place], rating, ratings.label, 4.8, **updater_style(place)))
    rows.grid()
    title = f"The posterior and the updaters: {extent(fit, table)}"
    notes = like_for_like(compared) + scope(table)
    return rows.finish(units.label, keys, title, notes, caption)
