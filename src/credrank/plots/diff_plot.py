"""The difference between a candidate and a baseline, against the margin."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from credrank._display import level, points
from credrank.data import on_any_scale
from credrank.decisions.difference import Diff
from credrank.decisions.wording import chief_categories
from credrank.errors import InputError
from credrank.plots.lettering import label
from credrank.plots.rows import Rows
from credrank.plots.style import BLUE, DOT, MUTED, WASH

_MOST_ROWS = 60
_NARROW = 400  # points; in less, the columns would leave the intervals no room


def diff(source: Diff, *, caption: bool | str = True, ax: Axes | None = None) -> Axes:
    """Draw the candidate's lead over the baseline, with its interval and the margin.

    With categories, a row for each follows the overall one, up to 60 of them.

    Parameters
    ----------
    source : Diff
        What `credrank.diff` returned.
    caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    if not isinstance(source, Diff):
        raise InputError(
            f"plots.diff draws what credrank.diff returns, not a {type(source).__name__}."
        )
    table = pd.DataFrame([source.summary()], ["Overall"]).infer_objects()
    table["verdict"], rest = source.verdict, list[str]()
    if divided := source.data.categories is not None:
        categories, rest = chief_categories(source, _MOST_ROWS)
        table = pd.concat([table, categories])
    rows = Rows(ax, table, pitch=14 if divided else 56, width=580 if divided else 520)
    lead, low, high = (100 * table[name] for name in ("difference", "low", "high"))
    name = f"{level(source.prob)}{' anytime' * source.anytime} interval"
    keys = [
        rows.points(rows.y, lead, "Difference", 6, zorder=3, **DOT),
        rows.bars(rows.y[:1], low.iloc[:1], high.iloc[:1], name, BLUE, 3),
    ]
    if divided:
        joint = f"Joint {name}s"
        keys.append(rows.bars(rows.y[1:], low.iloc[1:], high.iloc[1:], joint, BLUE, 1.5))
        rows.ax.axhline(0.5, color=MUTED, linewidth=0.6)
    margin = 100 * source.margin
    rows.ax.axvline(0, color=MUTED, linewidth=0.8, zorder=1)
    if margin:
        rows.ax.axvspan(-margin, margin, color=WASH, linewidth=0, zorder=0)
    band = [Patch(color=WASH, label=f"Margin, ±{margin:g}")] * bool(margin)
    reach = 1.1 * max(-low.min(), high.max(), lead.abs().max(), margin)
    rows.ax.set_xlim(-reach, reach)
    percent = "{:.1%}".format
    columns = {"baseline": percent, "candidate": percent} if rows.width > _NARROW else {}
    for column, write in (columns | {"difference": points}).items():
        rows.column(column.title(), ["" if pd.isna(v) else write(v) for v in table[column]])
    if divided and columns:
        rows.column("Verdict", list(table["verdict"]))
    rows.grid()
    notes = [source.notes[0], *rest, *["Read the diff's warnings."] * bool(source.warnings)]
    title = source.describe()
    for side in (source.baseline, source.candidate):
        title = title.replace(repr(side), label(side))
    axis = "Candidate less baseline, in points" + " of win share" * on_any_scale(source.data)
    return rows.finish(axis, [*keys, *band], title, notes, caption)
