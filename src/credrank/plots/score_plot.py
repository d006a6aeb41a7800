"""The forest plot in the scores' own units."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from credrank._display import in_own_units, level
from credrank.plots.rows import Rows
from credrank.plots.sources import cautions, chosen
from credrank.plots.style import BLUE, DOT, colours_for, span
from credrank.results.ranking import Ranking


def score_forest(
    fit: Ranking,
    top: int | None,
    players: Iterable[object] | None,
    prob: float,
    colors: Any,
    caption: bool | str,
    ax: Axes | None,
) -> Axes:
    """Draw the scores that can be compared, with their intervals."""
    whole = fit.scores(prob=prob)
    table = chosen(ranked := comparable_scores(whole), top, players)
    by_player = colours_for(list(whole.index), colors, [BLUE] * len(whole), "player")
    colours = list(pd.Series(by_player, whole.index)[table.index])
    rows = Rows(ax, table, width=450)
    rows.stripes()
    bars = {"New questions": ("", 1.3), "A rerun": ("rerun_", 4.6)}
    keys = [
        rows.bars(rows.y, table[f"{kind}low"], table[f"{kind}high"], name, colours, width)
        for name, (kind, width) in bars.items()
        if f"{kind}low" in table
    ]
    keys.insert(0, rows.points(rows.y, table["score"], "Score", 3.8, **DOT))
    written = "{:.1%}".format if whole.attrs["shares"] else in_own_units
    rows.column("Score", list(map(written, table["score"])))
    if rows.width > 300:
        rows.column(f"{level(prob)}\nrank", list(map(span, table["rank_low"], table["rank_high"])))
    rows.grid()
    name = score_axis(rows.ax.xaxis, whole.attrs)
    notes = [whole.attrs["scope"], whole.attrs["notes"][0], *cautions(whole)]
    if left := len(whole) - len(ranked):
        notes.append(f"Not shown: {left:,} with other questions than most, or none.")
    shown = f"{len(table):,} of " * (len(table) < len(whole))
    return rows.finish(name, keys, f"{name}: {shown}{len(whole):,} players", notes, caption)


def comparable_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the players that have ranks."""
    return table.dropna(subset="rank_low").astype({"rank_low": int, "rank_high": int})


def score_axis(axis: Any, about: Mapping[Any, Any]) -> str:
    """Mark shares in percent, and return the score's name."""
    if about["shares"]:
        axis.set_major_formatter(PercentFormatter(1))
    return about["score"] if about["score"].startswith("pass") else about["score"].capitalize()
