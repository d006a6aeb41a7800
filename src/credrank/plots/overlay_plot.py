"""The forest plot of several fits at once."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from credrank._display import level
from credrank._scale import Scale
from credrank.data.labels import as_names
from credrank.errors import InputError
from credrank.plots.lettering import label
from credrank.plots.rows import Rows
from credrank.plots.scales import axis_label
from credrank.plots.sources import Source, as_ranking, chosen
from credrank.plots.style import BLUE, colours_for, updater_style

_MOST_FITS = 5


def overlay(
    sources: Mapping[Any, Source],
    top: int | None,
    players: Iterable[object] | None,
    prob: float,
    units: Scale,
    colors: Any,
    caption: bool | str,
    ax: Axes | None,
) -> Axes:
    """Give each fit a lane in every player's row, in the order of the first fit that has it."""
    if not 0 < len(sources) <= _MOST_FITS:
        raise InputError(f"A forest overlays 1 to {_MOST_FITS} fits, not {len(sources):,}.")
    names = as_names(list(sources), None, "fit")
    tables = [as_ranking(each).summary(prob, units.reference) for each in sources.values()]
    everyone = pd.Index([name for table in tables for name in table.index]).unique()
    shown = chosen(pd.DataFrame(index=everyone), top, players)
    styles = [{"color": BLUE, "marker": "o"}, *map(updater_style, range(len(names) - 1))]
    colours = colours_for(names, colors, [style["color"] for style in styles], "fit")
    rows, keys = Rows(ax, shown, pitch=8 + 7 * len(names), width=450), []
    rows.stripes()
    for name, table, lane, style, colour in zip(
        names, tables, rows.lanes(len(names)), styles, colours, strict=True
    ):
        own = units(table[["mean", "hdi_low", "hdi_high"]].reindex(shown.index))
        rows.bars(lane, own["hdi_low"], own["hdi_high"], label(name), [colour], 1.5)
        keys.append(
            rows.points(lane, own["mean"], label(name), 4.8, color=colour, marker=style["marker"])
        )
    rows.grid()
    rows.ax.xaxis.label.set(**rows.lettering)  # it may name the reference
    notes = [f"Means and {level(prob)} HDIs. Each fit is measured from its own reference."]
    if warned := [
        name for name, table in zip(names, tables, strict=True) if table.attrs["warnings"]
    ]:
        notes.append(f"Read this with the warnings of {len(warned)} of the fits.")
    return rows.finish(
        axis_label(units), keys, f"Posterior strength in {len(names)} fits", notes, caption
    )
