"""The forest plot with a panel for each category."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from credrank._display import chance, level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.errors import InputError
from credrank.plots.category_cells import (
    STANDS_OUT,
    category_extent,
    chosen_categories,
    headings,
    size_unit,
    triangles,
    with_categories,
)
from credrank.plots.lettering import as_typed
from credrank.plots.rows import Rows
from credrank.plots.scales import axis_label
from credrank.plots.sources import MOST_ROWS, Source, chosen, scope
from credrank.plots.style import BLUE, DOT, INK, SLATE, span
from credrank.results.categories import FROM_THE_MEAN

_TOP = 5


@check_keywords()
def category_forest(
    source: Source,
    *,
    categories: Iterable[object] | None = None,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    scale: str = "log-odds",
    reference: object = "mean",
    origin: float | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a forest plot for each category, one under another on a shared scale.

    Parameters
    ----------
    source, categories
        As in `categories`.
    top : int, optional
        Show the best so many of each category. By default, five.
    players : iterable of str, optional
        Show these players in every panel instead.
    prob, scale, reference, origin, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    fit, units = with_categories(source), Scale(scale, reference, origin)
    sizes, overall = chosen_categories(fit, categories), fit.summary(prob, reference)
    if players is None:
        top = _TOP if top is None else top
    named = chosen(overall, top, players).index
    each = len(named)
    if (count := len(sizes) * (each + 1)) > MOST_ROWS:
        raise InputError(
            f"{each:,} players in each of {len(sizes):,} categories take {count:,} rows, and a "
            f"plot holds {MOST_ROWS}. Show fewer with categories=, top= or players=."
        )
    cells = fit.by_category(prob=prob, reference=reference).set_index("player")
    kept = cells["rank"] <= each if players is None else cells.index.isin(named)
    table = pd.concat([cells[kept & (cells["category"] == name)] for name in sizes.index])
    # What the games cannot compare is a matter of the whole fit, not of one category.
    table = table.assign(games=overall["games"])
    table.attrs = overall.attrs
    # Each panel opens with a row that is blank but for its heading.
    body = np.arange(count) % (each + 1) > 0
    flags = table.filter(["games", "group", "predicted"]).reset_index()
    flags = flags.set_axis(np.flatnonzero(body)).astype(object).reindex(range(count))
    blank = {"player": "", "games": 1, "group": 1, "predicted": False}
    flags = flags.apply(lambda column: column.where(body, blank[column.name])).infer_objects()
    rows = Rows(ax, flags.set_index("player"), pitch=13, width=450)
    y, names = rows.y[body], headings(sizes, 60)
    heading = {"fontsize": rows.font, "fontweight": "bold", "color": INK, **as_typed(names)}
    for row, name in zip(range(0, count, each + 1), names, strict=True):
        rows.shade(row, row, zorder=1.8)  # over the grid
        place = rows.ax.get_yaxis_transform()
        rows.ax.text(0.01, row, name, heading, transform=place, va="center_baseline")
    colours = [BLUE if tier == 1 else SLATE for tier in table["tier"]]
    low, high, mean = (units(table[name].to_numpy()) for name in ("hdi_low", "hdi_high", "mean"))
    tick = {"marker": "|", "markeredgewidth": 1.3, "color": "#ad4e08"}
    keys = [
        rows.bars(y, low, high, f"{level(prob)} HDI", colours, 1.6),
        rows.points(y, units(overall["mean"][table.index]), "Overall level", 8, **tick),
    ]
    for kind, (marker, name) in {"": ("o", "Mean"), **STANDS_OUT}.items():
        if (marked := (table["stands_out"] == kind).to_numpy()).any():
            style = {"marker": marker, "color": INK} if kind else DOT
            keys.append(rows.points(y[marked], mean[marked], name, 5 if kind else 4.2, **style))
    columns = {
        f"{level(prob)} rank,\nmarginal": (300, map(span, table["rank_low"], table["rank_high"])),
        "P(best)": (400, map(chance, table["p_best"])),
    }
    for name, (room, texts) in columns.items():
        if rows.width > room:
            rows.column(name, [next(texts) if filled else "" for filled in body])
    rows.grid()
    rows.ax.xaxis.label.set(**rows.lettering)  # it may name the reference
    notes = [
        f"Beside each category is its number of {size_unit(fit)}. Ranks are among all "
        f"{len(overall):,} players, and a category's first tier is blue.",
        triangles(prob),
        *[FROM_THE_MEAN] * (reference != "mean"),
        *scope(table),
    ]
    who = f"{len(overall):,} players"
    if each < len(overall):
        who = f"{'top ' * (players is None)}{each:,} of {who}"
    title = f"Strength in {category_extent(fit, sizes)}: {who}"
    return rows.finish(axis_label(units), keys, title, notes, caption)
