"""Quality against cost."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from credrank._display import chance, level
from credrank._keywords import check_keywords
from credrank.plots.lettering import as_typed, label, text_width
from credrank.plots.panel import Panel
from credrank.plots.score_plot import score_axis
from credrank.plots.sources import Source, as_ranking, cautions
from credrank.plots.style import BLUE, GRID, INK, MUTED, PALE_BLUE, SLATE
from credrank.results.frontier import on_frontier

_LIKELY, _MOST_NAMED, _NAME = 0.05, 12, 7.5


@check_keywords()
def frontier(
    source: Source,
    *,
    budget: float | None = None,
    prob: float = 0.95,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each player's score against its cost, and name those that may be on the frontier.

    Parameters
    ----------
    source : Fit, Ranking or Comparison
        What to draw. Its data needs ``cost=``.
    budget : float, optional
        A cost to mark.
    prob, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    table = as_ranking(source).frontier(budget, prob=prob)
    panel, about = Panel(ax, 520, 290), table.attrs
    ax, likely, keys = panel.ax, table["p_frontier"] >= _LIKELY, []
    kinds = [(likely, "May be on the frontier", BLUE, PALE_BLUE), (~likely, "Others", SLATE, GRID)]
    for marks, name, colour, pale in kinds:
        if len(own := table[marks]):
            ax.vlines(own["cost"], own["score_low"], own["score_high"], pale, linewidth=1.2)
            ax.hlines(own["score"], own["cost_low"], own["cost_high"], pale, linewidth=1.2)
            keys += ax.plot(own["cost"], own["score"], "o", color=colour, markersize=4, label=name)
    quality = table["score"].to_numpy() * (-1 if about["better"] == "lower" else 1)
    edge = table[on_frontier(quality[None], table["cost"].to_numpy()[None])[0]]
    ax.step(edge["cost"], edge["score"], where="post", color=BLUE, linewidth=0.8, zorder=1)
    if budget is not None:
        ax.axvline(budget, color=MUTED, linewidth=0.8, linestyle="--")
        keys.append(Line2D([], [], color=MUTED, linewidth=0.8, linestyle="--", label="Budget"))
    if 0 < 8 * table["cost"].min() < table["cost"].max():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.margins(x=0.06, y=0.08)
    ax.set_ylabel(score_axis(ax.yaxis, about), color=MUTED, fontsize=8)
    panel.left = 36
    panel.grid("both")
    _name(panel, table.sort_values("p_frontier", ascending=False), min(likely.sum(), _MOST_NAMED))
    unit = "Cost" if about["cost"] is None else f"Mean of {label(about['cost'])!r} for a question"
    ax.xaxis.label.set(**as_typed([unit]))
    notes = [
        f"Bars are {level(prob)} intervals. Beside a name is the chance that no other player is "
        "both better and no dearer.",
        about["scope"],
        *cautions(table),
    ]
    return panel.finish(unit, keys, f"Quality and cost: {len(table):,} players", notes, caption)


def _name(panel: Panel, table: pd.DataFrame, count: int) -> None:
    """Put each of the first names at the nearest place that no other has taken."""
    ax, room = panel.ax, np.array([panel.width - panel.left - 20, panel.height])
    ax.autoscale_view()
    places = (ax.transData + ax.transAxes.inverted()).transform(table[["cost", "score"]]) * room
    taken: list[Any] = [(x - 3, x + 3, y) for x, y in places]
    for (name, row), (x, y) in zip(table.head(count).iterrows(), places, strict=False):
        text = f"{label(str(name), int(room[0] / 12))} {chance(row['p_frontier'])}"
        width = text_width(text, _NAME)
        tries = [
            (start, y + rise)
            for rise in (8, -8, 19, -19, 30, -30, 41, -41, 52, -52, 63, -63)
            for start in (x - 5 - width, x + 5, np.clip(x - width / 2, 0, room[0] - width))
            if 0 <= start <= room[0] - width and 4 < y + rise < room[1] - 4
        ]
        for start, height in tries:
            if all(
                start > b or start + width < a or abs(height - at) > 7.5 + 2 * (b - a > 6)
                for a, b, at in taken
            ):
                taken.append((start, start + width, height))
                ax.annotate(
                    text,
                    (row["cost"], row["score"]),
                    (start - x, height - y),
                    textcoords="offset points",
                    va="center",
                    fontsize=_NAME,
                    color=INK,
                    arrowprops={
                        "arrowstyle": "-",
                        "color": MUTED,
                        "linewidth": 0.4,
                        "shrinkA": 0,
                        "relpos": (np.clip((x - start) / width, 0, 1), 0.5),
                    },
                    in_layout=False,
                    **as_typed([text]),
                )
                break
