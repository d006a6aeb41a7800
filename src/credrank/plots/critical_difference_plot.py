"""Mean ranks, joined where the test of all pairs finds no difference."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from credrank._display import counted, level
from credrank._keywords import check_keywords
from credrank._options import flag
from credrank.errors import InputError
from credrank.plots.rows import Rows
from credrank.plots.sources import Source, as_ranking, chosen, extent, scope
from credrank.plots.style import BLUE, DOT, SLATE

_LANE = 0.5  # the height of a bar's lane, in rows


@check_keywords()
def critical_difference(
    source: Source,
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a critical-difference diagram of scores that were read with ``better=``.

    Players stand at their mean ranks. A bar joins neighbours among which `Ranking.clearly_above`
    marks no pair, so no one difference of ranks is critical for all of them.

    Parameters
    ----------
    source, top, players, prob, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    fit = as_ranking(source)
    if "mean_rank" not in (summary := fit.summary(prob)):
        raise InputError(
            f"The diagram needs mean ranks, which come with scores read with {flag('better')}. "
            "For other data, forest shows the tiers."
        )
    picked = chosen(summary, top, players)
    table = picked.dropna(subset="mean_rank").sort_values("mean_rank", kind="stable")
    if table.empty:
        raise InputError("None of these players has a score, so none has a mean rank.")
    above = fit.clearly_above(prob=prob, players=table.index).to_numpy()
    apart, ranks = above | above.T, table["mean_rank"].to_numpy()
    runs = _runs(apart)
    ends = ranks[np.array(runs, int).reshape(-1, 2)]
    left, right = max(np.floor(ranks[0]), 1) - 0.5, np.ceil(ranks[-1]) + 0.5
    reach = (right - left) / 100  # so that a bar between equal ranks still shows
    lanes = _lanes(ends, 4 * reach)
    head = _LANE * (max(lanes, default=0) + 1.5)

    rows = Rows(ax, table, width=450)
    if rows.sheet is not None:
        rows.height += head * rows.pitch
    rows.ax.set_ylim(len(table) - 0.5, -0.5 - head)
    rows.ax.hlines(rows.y, left, ranks, SLATE, linewidth=0.6)
    rows.ax.vlines(ranks, -0.5 - head, rows.y, SLATE, linewidth=0.6)
    name = f"No clear difference at {level(prob)}"
    heights = -0.5 - head + _LANE * (np.array(lanes) + 1)
    bars = rows.bars(heights, ends[:, 0] - reach, ends[:, 1] + reach, name, BLUE, 4.0)
    dots = rows.points(rows.y, ranks, "Mean rank", 4.6, **DOT)
    rows.column("Mean\nrank", [f"{rank:.2f}" for rank in ranks])
    rows.rank_axis(int(right))
    rows.ax.set_xlim(left, right)

    joined = apart | np.eye(len(table), dtype=bool)
    for first, last in runs:
        joined[first : last + 1, first : last + 1] = True
    notes = ["The bars come from one test of all pairs of strengths."]
    if others := (~joined).sum() // 2:
        notes.append(f"It also leaves open {counted(others, 'pair')} that no bar can join.")
    if turned := np.tril(above).sum():
        notes.append(
            f"Warning: in {counted(turned, 'pair')}, the one with the worse mean rank is clearly "
            "stronger. Mean ranks depend on who took part and, over trials, on the size of wins."
        )
    if idle := len(picked) - len(table):
        notes.append(f"Left out {counted(idle, 'player')} with no scores.")
    title = f"Critical differences: {extent(fit, picked)}"
    return rows.finish("Mean rank (1 is best)", [dots, bars], title, notes + scope(table), caption)


def _runs(apart: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the first and the last of each longest run of players in which no two are apart."""
    runs: list[tuple[int, int]] = []
    last = 0
    for first in range(len(apart)):
        last = max(last, first)
        while last + 1 < len(apart) and not apart[first : last + 1, last + 1].any():
            last += 1
        if last > (max(first, runs[-1][1]) if runs else first):
            runs.append((first, last))
    return runs


def _lanes(ends: NDArray[np.float64], gap: float) -> list[int]:
    """Put each bar in the first lane that has room for it."""
    reached: dict[int, float] = {}
    lanes = []
    for low, high in ends:
        lane = next((at for at, end in reached.items() if end + gap < low), len(reached))
        reached[lane] = high
        lanes.append(lane)
    return lanes
