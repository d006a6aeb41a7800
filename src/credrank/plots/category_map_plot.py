"""The heat map of players by categories."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.errors import check_choice
from credrank.plots.category_cells import (
    STANDS_OUT,
    category_extent,
    chosen_categories,
    headings,
    size_unit,
    triangles,
    with_categories,
)
from credrank.plots.cells import cell_width, draw_cells, ink_on
from credrank.plots.lettering import as_typed, text_width
from credrank.plots.rows import Rows
from credrank.plots.scales import axis_label
from credrank.plots.sources import Source, chosen, extent, scope
from credrank.plots.style import INK
from credrank.results.categories import FROM_THE_MEAN
from credrank.results.fit import Fit

_COLUMNS = {"strength": "mean", "deviation": "deviation"}
_RISING = LinearSegmentedColormap.from_list("rising", ["#f2f6fb", "#a3c4e8", "#2469b5", "#0b3263"])
_DIVERGING = ["#ad4e08", "#f2b377", "#fbe0c3", "#f0efec", "#d0e1f4", "#8fb8e3", "#1259a8"]
# In points: a cell that holds a number between two marks, and the least that does.
_CELL, _NUMBERED_CELL = 38, 30
_HEADING_FONT, _SLANT = 8, 55


@check_keywords()
def categories(
    source: Source,
    *,
    show: str = "strength",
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
    """Draw a heat map of players, best overall first, by categories.

    A triangle marks a clear departure from the player's overall level, and a ring a cell that is
    only predicted, since the player has no results there.

    Parameters
    ----------
    source : Fit or Comparison
        A fit with categories.
    show : {"strength", "deviation"}
        Colour by the strength in the category, or by that less the player's overall strength.
    categories : iterable of str, optional
        Show these, in this order. By default all, the largest first, up to 60.
    top, players, prob, scale, reference, origin, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    check_choice("show", show, _COLUMNS)
    fit, units = with_categories(source), Scale(scale, reference, origin)
    sizes, table = chosen_categories(fit, categories), chosen(fit.summary(prob), top, players)
    cells = fit.by_category(prob=prob, **units.keywords)
    return heat_map(fit, cells, table, sizes, show, units, caption=caption, ax=ax)


def heat_map(
    fit: Fit,
    cells: pd.DataFrame,
    table: pd.DataFrame,
    sizes: pd.Series,
    show: str,
    units: Scale,
    *,
    caption: bool | str,
    ax: Axes | None,
) -> Axes:
    """Draw the cells of `by_category` for some rows of the summary and some categories."""
    column, meaning = _COLUMNS[show], axis_label(units)
    if show == "deviation":
        meaning = f"Strength less the player's overall one, in {units.unit}"
    grid = cells.set_index(["player", "category"]).loc[
        pd.MultiIndex.from_product([table.index, sizes.index])
    ]
    values, marks, predicted = (
        grid[name].to_numpy().reshape(len(table), -1)
        for name in (column, "stands_out", "predicted")
    )
    count = len(sizes)
    rows = Rows(ax, table, pitch=15, width=max(60 + count * (_CELL if count <= 24 else 15), 400))
    _name_columns(rows, sizes)
    rows.ax.yaxis.set_zorder(3)  # or a cell hides the underscores of a name above it
    width = cell_width(rows, count)
    numbered = width >= _NUMBERED_CELL
    edges, colours = _classes(values, show)
    classes = np.digitize(values, edges)
    digits = min(units.digits, 1 if np.abs(values).max() >= 1 else 2)
    keys = draw_cells(
        rows,
        classes,
        colours,
        values if numbered else np.full(values.shape, np.nan),
        lambda value: _signed(value, f".{digits}f"),
        margin=12,
    )
    inks = np.array(list(map(ink_on, colours.values())))[classes]
    aside = min(0.5 - 4.5 / width, 19 / width) * numbered
    shapes = [(marks == kind, aside, *STANDS_OUT[kind]) for kind in STANDS_OUT]
    shapes.append((predicted, -aside, "o", "Predicted: no results"))
    signs = [_mark(rows, inks, *shape) for shape in shapes if shape[0].any()]
    notes = [
        f"Beside each category is its number of {size_unit(fit)}.",
        triangles(cells.attrs["prob"]),
        *[FROM_THE_MEAN] * (units.reference != "mean"),
        "Each category is informed by the others, and a small one is drawn toward the overall "
        "level.",
        *scope(table),
    ]
    subject = "Strength" if show == "strength" else "Departure from the overall level"
    title = f"{subject} in {category_extent(fit, sizes)}: {extent(fit, table)}"
    rows.ax.xaxis.label.set(**rows.lettering)  # it may name the reference
    return rows.finish(meaning, [*keys, *signs], title, notes, caption)


def _mark(
    rows: Rows,
    inks: NDArray[np.str_],
    where: NDArray[np.bool_],
    shift: float,
    marker: str,
    name: str,
) -> Line2D:
    """Put a solid triangle or an open ring in some cells, and return its key."""
    row, place = np.nonzero(where)
    ring, ink = marker == "o", inks[where].tolist()
    size = (3.8 if ring else 4.2) * min(1, rows.pitch / 12)
    style: dict[str, Any] = {"marker": marker, "label": name, "zorder": 3, "linewidths": 0.7}
    fill = "none" if ring else ink
    rows.ax.scatter(
        place + 1 + shift, rows.y[row], size**2, facecolors=fill, edgecolors=ink, **style
    )
    fill = "none" if ring else INK
    return Line2D([], [], ls="none", color=INK, marker=marker, ms=4.5, mfc=fill, label=name)


def _name_columns(rows: Rows, sizes: pd.Series) -> None:
    """Write the categories above their columns, at a slant unless they fit side by side."""
    names = headings(sizes)
    lettering = as_typed(names)
    widths = np.array([text_width(name, _HEADING_FONT, lettering["fontfamily"]) for name in names])
    width = cell_width(rows, len(names))
    style = {"fontsize": _HEADING_FONT, "color": INK, **lettering}
    rows.above = 20
    if widths.max() + 6 > width:
        shrink = min(1, width / 11)
        slant = {"rotation": _SLANT, "ha": "left", "rotation_mode": "anchor"}
        style.update(slant, fontsize=_HEADING_FONT * shrink)
        rise, run = (shrink * widths * part(np.radians(_SLANT)) for part in (np.sin, np.cos))
        rows.above = 16 + rise.max()
        rows.right = max((run - width * (np.arange(len(names))[::-1] + 0.5)).max(), 0)
    rows.ax.tick_params(axis="x", labeltop=True, labelbottom=False, length=0)
    rows.ax.set_xticks(range(1, len(names) + 1), names, **style)
    rows.ax.spines["bottom"].set_visible(False)


def _classes(values: NDArray[np.float64], show: str) -> tuple[NDArray[np.float64], dict[str, str]]:
    """Return round edges between the classes, and each class's name and colour."""
    if show == "deviation":
        # A few extreme cells would otherwise leave all others in the middle class.
        reach = max(np.quantile(np.abs(values), 0.98), 0.05)
        step = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, reach)[1]
        edges, colours = step * np.array([-5, -3, -1, 1, 3, 5]), _DIVERGING
    else:
        locator = MaxNLocator(8, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3)
        edges = np.asarray(locator.tick_values(values.min() - 0.01, values.max() + 0.01))[1:-1]
        colours = [to_hex(_RISING(at)) for at in np.linspace(0, 1, len(edges) + 1)]
    ends = [_signed(round(edge, 9), "g") for edge in edges]
    names = [f"Under {ends[0]}", *(f"{a} to {b}" for a, b in pairwise(ends)), f"Over {ends[-1]}"]
    return edges, dict(zip(names, colours, strict=True))


def _signed(value: float, layout: str) -> str:
    return format(value, "z" + layout).replace("-", "\N{MINUS SIGN}")
