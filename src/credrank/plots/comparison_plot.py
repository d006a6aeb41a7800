"""The forest plot with the sequential updaters laid over it."""

from collections.abc import Iterable

from matplotlib.axes import Axes

from credrank._display import level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.comparison.result import compared_design
from credrank.comparison.settings import dynamic_note
from credrank.plots.forest_plot import inner_mass
from credrank.plots.rows import Rows
from credrank.plots.scales import axis_label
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
    reference: object = "mean",
    origin: float | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the posterior's intervals with the final Elo, TrueSkill and Glicko ratings over them.

    Parameters
    ----------
    source : Comparison, Fit or Ranking
        A fit is compared with the updaters at their defaults.
    top, players, prob, scale, origin, caption, ax
        As in `forest`.
    reference : "mean" or player
        As in `Comparison.summary`.

    Returns
    -------
    Axes
    """
    units, compared = Scale(scale, reference, origin), as_comparison(source)
    fit = compared.fit
    table = chosen(fit.summary(prob, reference), top, players)
    inner = fit.summary(inner_prob := inner_mass(prob), reference).loc[table.index]
    rows = Rows(ax, table, pitch=20, width=450)
    rows.stripes()
    keys = [
        rows.band(units(ends["hdi_low"]), units(ends["hdi_high"]), f"{level(mass)} HDI", colour)
        for ends, mass, colour in ((table, prob, WASH), (inner, inner_prob, PALE_BLUE))
    ]
    tick = {"marker": "|", "markeredgewidth": 1.6, "color": BLUE}
    mean = rows.points(rows.y, units(table["mean"]), "Bayesian fit", rows.band_width, **tick)
    keys = [mean, *keys[::-1]]
    lanes = rows.lanes(len(compared.ratings))
    final = compared.summary(prob, **units.keywords).loc[table.index]
    for place, (method, ratings) in enumerate(compared.ratings.items()):
        rating = final[method].where(ratings.summary()["games"] > 0)
        keys.append(rows.points(lanes[place], rating, ratings.label, 4.8, **updater_style(place)))
    rows.grid()
    rows.ax.xaxis.label.set(**rows.lettering)  # it may name the reference
    title = f"The Bayesian fit and the updaters: {extent(fit, table)}"
    notes = like_for_like(compared) + dynamic_note(compared_design(fit)) + scope(table)
    return rows.finish(axis_label(units), keys, title, notes, caption)
