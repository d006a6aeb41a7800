"""The forest plot of the posterior strengths."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from credrank._display import chance, level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.errors import InputError
from credrank.plots.overlay_plot import overlay
from credrank.plots.rows import Rows
from credrank.plots.scales import axis_label
from credrank.plots.score_plot import score_forest
from credrank.plots.sources import Source, as_ranking, chosen, extent, scope
from credrank.plots.style import BLUE, DOT, SLATE, colours_for, span

# Past this, the field is wide beside its intervals, and marks lie far from their names.
_MANY_ROWS = 40


def inner_mass(prob: float) -> float:
    """Return the mass of the thick bar, which must leave the outer interval showing."""
    return 0.5 if prob > 0.5 else prob / 2


@check_keywords()
def forest(
    source: Source | Mapping[Any, Source],
    *,
    top: int | None = None,
    players: Iterable[object] | None = None,
    prob: float = 0.95,
    scale: str = "log-odds",
    reference: object = "mean",
    origin: float | None = None,
    simultaneous: bool = False,
    colors: Any = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each player's strength with its 50% and 95% HDIs, rank interval and tier.

    Parameters
    ----------
    source : Fit, Ranking or Comparison
        What to draw. A mapping of names to up to five of them overlays their means and HDIs.
    top : int, optional
        Show only the best so many. By default all are shown, up to 400.
    players : iterable of str, optional
        Show these players instead.
    prob : float
        The mass of the outer interval and the rank intervals, and the level of the tiers. At 0.5
        or less, the inner interval has half of this mass.
    scale : {"log-odds", "elo", "accuracy"}
        "elo" gives 400 points for each tenfold rise in the odds. "accuracy" draws `Fit.scores`.
    reference : "mean", player or None
        What strengths are measured from, as in `Fit.summary`.
    origin : float, optional
        The reference's rating on the Elo scale; by default, 1500.
    simultaneous : bool
        Print the rank intervals that hold for all players at once instead of the marginal ones.
    colors : colour or mapping, optional
        One of matplotlib's for all, or one for some players or, in an overlay, fits.
    caption : bool or str
        A text replaces the title. False leaves out the title and the notes, for a paper whose
        own caption says the same.
    ax : Axes, optional
        Where to draw. By default, a new figure that is sized to fit.

    Returns
    -------
    Axes
    """
    if scale == "accuracy":
        if isinstance(source, Mapping) or simultaneous or (reference, origin) != ("mean", None):
            raise InputError(
                "scale='accuracy' draws one fit, with no reference, origin or simultaneous ranks."
            )
        return score_forest(as_ranking(source), top, players, prob, colors, caption, ax)
    units = Scale(scale, reference, origin)
    if isinstance(source, Mapping):
        if simultaneous:
            raise InputError("An overlay has no rank intervals, so simultaneous cannot apply.")
        return overlay(source, top, players, prob, units, colors, caption, ax)
    whole = (fit := as_ranking(source)).summary(prob, reference, simultaneous=simultaneous)
    table = chosen(whole, top, players)
    usual = [BLUE if tier == 1 else SLATE for tier in whole["tier"]]
    by_player = dict(
        zip(whole.index, colours_for(list(whole.index), colors, usual, "player"), strict=True)
    )
    inner_prob = inner_mass(prob)
    inner = fit.summary(inner_prob, reference).loc[table.index]
    many = len(table) > _MANY_ROWS
    rows = Rows(ax, table, width=700 if many else 450)
    tiers = table["tier"].to_numpy()
    colours = [by_player[name] for name in table.index]
    keys = [
        rows.bars(
            rows.y, units(ends.hdi_low), units(ends.hdi_high), f"{level(mass)} HDI", colours, width
        )
        for ends, mass, width in ((table, prob, 1.3), (inner, inner_prob, 4.6))
    ]
    mean = rows.points(rows.y, units(table["mean"]), "Mean", 3.8, **DOT)
    starts = np.r_[np.flatnonzero(np.diff(tiers, prepend=0)), len(tiers)]
    for first, after in zip(starts[:-1:2], starts[1::2], strict=True):
        rows.shade(first, after - 1)
    rows.column("Tier", list(map(str, tiers)))
    if rows.width > 300:
        ranks = list(map(span, table["rank_low"], table["rank_high"]))
        rows.column(f"{level(prob)} rank,\n{table.attrs['rank_intervals']}", ranks)
    if rows.width > 400:
        rows.column("P(best)", list(map(chance, table["p_best"])))
    rows.grid("both" if many and not rows.stacked else "x")
    rows.ax.xaxis.label.set(**rows.lettering)  # it may name the reference
    notes = ["A test of all pairs at once cannot tell the players of one tier apart."]
    title = f"Posterior strength: {extent(fit, table)}"
    return rows.finish(axis_label(units), [mean, *keys[::-1]], title, notes + scope(table), caption)
