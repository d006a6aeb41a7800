"""The difference between a candidate and a baseline, against the margin."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from credrank._display import level, points
from credrank.decisions.difference import Diff
from credrank.errors import InputError
from credrank.plots.lettering import label
from credrank.plots.rows import Rows
from credrank.plots.style import BLUE, DOT, MUTED, WASH


def diff(source: Diff, *, caption: bool | str = True, ax: Axes | None = None) -> Axes:
    """Draw the candidate's lead over the baseline, with its interval and the margin.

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
    rows = Rows(ax, table, pitch=56 if len(table) == 1 else 14, width=520)
    lead, low, high = (100 * table[name] for name in ("difference", "low", "high"))
    name = f"{level(source.prob)}{' anytime' * source.anytime} interval"
    keys = [
        rows.points(rows.y, lead, "Difference", 6, zorder=3, **DOT),
        rows.bars(rows.y, low, high, name, BLUE, 3),
    ]
    margin = 100 * source.margin
    rows.ax.axvline(0, color=MUTED, linewidth=0.8, zorder=1)
    if margin:
        rows.ax.axvspan(-margin, margin, color=WASH, linewidth=0, zorder=0)
    band = [Patch(color=WASH, label=f"Margin, ±{margin:g}")] * bool(margin)
    reach = 1.1 * max(-low.min(), high.max(), margin)
    rows.ax.set_xlim(-reach, reach)
    rows.column("Baseline", [f"{score:.1%}" for score in table["baseline"]])
    rows.column("Candidate", [f"{score:.1%}" for score in table["candidate"]])
    rows.column("Difference", list(map(points, table["difference"])))
    rows.grid()
    notes = [source.notes[0], *["Read the diff's warnings."] * bool(source.warnings)]
    title = source.describe()
    for side in (source.baseline, source.candidate):
        title = title.replace(repr(side), label(side))
    axis = "Candidate less baseline, in points"
    return rows.finish(axis, [*keys, *band], title, notes, caption)
