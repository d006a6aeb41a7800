"""How each updater's rating of one player moved, against the posterior."""

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from credrank._display import level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.comparison.history import spans_dates
from credrank.comparison.result import compared_design
from credrank.plots.history_plot import history
from credrank.plots.lettering import label
from credrank.plots.panel import Panel
from credrank.plots.scales import anchor, date_axis
from credrank.plots.sources import Source, as_comparison, chosen, like_for_like, scope
from credrank.plots.style import BLUE, MUTED, WASH, updater_style


@check_keywords()
def trajectory(
    source: Source,
    player: object = None,
    *,
    prob: float = 0.95,
    scale: str = "log-odds",
    origin: float | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each updater's rating of one player, game by game, over the posterior's band.

    A log with dates gets a date axis, and a dynamic fit a band that moves, as in `history`.

    Parameters
    ----------
    source : Comparison, Fit or Ranking
        A fit is compared with the updaters at their defaults.
    player : str, optional
        By default, the one with the highest posterior mean.
    prob, scale, origin, caption, ax
        As in `forest`. Ratings are measured from the field's mean.

    Returns
    -------
    Axes
    """
    units, compared = Scale(scale, origin=origin), as_comparison(source)
    summary = compared.fit.summary(prob)
    table = summary.head(1) if player is None else chosen(summary, None, [player])
    name, row = table.index[0], table.iloc[0]
    design, title = compared_design(compared.fit), f"Ratings of {label(name)}"
    dated = spans_dates(design.data) and row["games"] > 0
    if dated and design.spec.dynamic:
        heading = title if caption is True else caption
        return history(compared, [name], prob=prob, **units.keywords, caption=heading, ax=ax)
    by_date = compared.history([name], **units.keywords) if dated else None
    panel = Panel(ax, 430, 170)
    ax = panel.ax
    ends = units(row["hdi_low"]), units(row["hdi_high"])
    keys = [
        ax.axhline(units(row["mean"]), color=BLUE, linewidth=1.2, label="Bayesian fit"),
        ax.axhspan(*ends, color=WASH, linewidth=0, zorder=0, label=f"{level(prob)} HDI"),
    ]
    for place, ratings in enumerate(compared.ratings.values()):
        if by_date is None:
            path = units(ratings.trajectory(scale="log-odds")[name])
        else:
            path = by_date[by_date["method"] == ratings.method].set_index("date")["rating"]
        # Only the final rating, which the tables give, gets a mark.
        style = updater_style(place)
        style.update(markevery=[-1], markersize=4.5, label=ratings.label)
        width = 0.8 if style["linestyle"] == "-" else 1.5
        keys += ax.plot(path.index, path.to_numpy(), linewidth=width, **style)
    ax.margins(x=0.015)
    if dated:
        date_axis(ax)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
        ax.xaxis.set_major_formatter(EngFormatter(sep="", usetex=False))
    ax.set_ylabel(f"Strength in {units.unit}\n({anchor(units)})", color=MUTED, fontsize=8)
    panel.grid("y")
    panel.left = 40
    notes = ["The Bayesian fit takes all games at once.", *like_for_like(compared)]
    notes += scope(table)
    return panel.finish(
        "Date" if dated else "Games in the whole field", keys, title, notes, caption
    )
