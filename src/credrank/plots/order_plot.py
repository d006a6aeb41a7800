"""How far the order of the games moves each updater's result."""

from collections.abc import Iterable

from matplotlib.axes import Axes

from credrank._display import level
from credrank._keywords import check_keywords
from credrank._scale import SCALES, Scale
from credrank.errors import check_choice
from credrank.plots.rows import RANK_REACH, Rows
from credrank.plots.scales import axis_label
from credrank.plots.sources import Source, as_comparison, chosen, extent, like_for_like, scope
from credrank.plots.style import WASH, updater_style


@check_keywords()
def order_sensitivity(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    shuffles: int = 20,
    prob: float = 0.95,
    scale: str = "rank",
    origin: float | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each updater's range over shuffles of the same games, on the posterior's interval.

    Parameters
    ----------
    source : Comparison, Fit or Ranking
        A fit is compared with the updaters at their defaults.
    shuffles : int
        The number of random orders.
    scale : {"rank", "log-odds", "elo"}
        Show ranks, or ratings on one of the scales of `forest`, from the field's mean.
    top, players, prob, origin, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    check_choice("scale", scale, ("rank", *SCALES))
    compared, ranked = as_comparison(source), scale == "rank"
    table = chosen(compared.fit.summary(prob), top, players)
    spread = compared.order_sensitivity(shuffles=shuffles, prob=prob, per_player=True)
    units = Scale("log-odds" if ranked else scale, origin=origin)
    columns = ["rank", "rank_low", "rank_high"] if ranked else ["rating", "low", "high"]
    values = units(spread[columns])
    rows = Rows(ax, table, pitch=23, width=450)
    rows.stripes()
    _, low, high = values.loc["posterior"].loc[table.index].to_numpy().T
    kind, reach = ("marginal", RANK_REACH) if ranked else ("HDI", 0)
    keys = [rows.band(low - reach, high + reach, f"Bayesian {level(prob)} {kind}", WASH)]
    lanes = rows.lanes(len(compared.ratings))
    for place, (method, ratings) in enumerate(compared.ratings.items()):
        own = values.loc[method].loc[table.index[table["games"] > 0]].reindex(table.index)
        given, low, high = own.to_numpy().T
        style = updater_style(place)
        key = rows.bars(lanes[place], low, high, ratings.label, style["color"], 1.2)
        rows.points(lanes[place], given, f"{ratings.label} in the given order", 4.6, **style)
        key.set(marker=style["marker"], markersize=4.6, markeredgewidth=0)
        keys.append(key)
    if ranked:
        rows.rank_axis(int(values.loc[:, table.index, :].max(axis=None)))
    rows.grid()
    notes = [
        how_to_read(shuffles, prob),
        *([] if ranked else like_for_like(compared)),
        *scope(table),
    ]
    title = f"What the order of games does: {extent(compared.fit, table)}"
    return rows.finish(
        "Rank (1 is best)" if ranked else axis_label(units), keys, title, notes, caption
    )


def how_to_read(shuffles: int, prob: float) -> str:
    """Say what the lines are; of a few shuffles, a central range leaves none out."""
    part = "all" if shuffles * (1 - prob) < 2 else f"the central {level(prob)} of"
    return (
        f"A line spans {part} {shuffles} shuffles of the same games, and its mark is the result "
        "in the given order. A shuffle also undoes any real change over time."
    )
