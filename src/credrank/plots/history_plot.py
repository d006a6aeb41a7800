"""Strengths over time."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from credrank._display import level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.errors import InputError
from credrank.plots.lettering import as_typed, label
from credrank.plots.panel import Panel
from credrank.plots.scales import anchor
from credrank.plots.sources import Source, as_ranking, chosen
from credrank.plots.style import BLUE, MUTED
from credrank.results.access import root_of
from credrank.results.fit import Fit

# After Okabe and Ito's palette, with dashes, so that no line is told by hue alone.
_COLOURS = BLUE, "#d55e00", "#009e73", "#b5588c", "#a67c00", "#1c2733"
_DASHES = "-", "--", "-.", ":", (0, (6, 1)), (0, (3, 1, 1, 1, 1, 1))
_USUAL_PLAYERS = 3


@check_keywords()
def history(
    source: Source,
    players: Iterable[object] | None = None,
    *,
    top: int | None = None,
    prob: float = 0.95,
    reference: object = "mean",
    scale: str = "log-odds",
    origin: float | None = None,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the strengths of a dynamic fit on a date axis, each with its band.

    Parameters
    ----------
    source : Fit, Ranking or Comparison
        A dynamic fit, or what `at`, `among` or `credrank.compare` made of one.
    players : str or iterable of str, optional
        Up to six players.
    top : int, optional
        Or else so many of the best; by default, three.
    prob, reference, scale, origin, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    ranking, units = as_ranking(source), Scale(scale, reference, origin)
    if not isinstance(fit := root_of(ranking), Fit):
        raise InputError("A history needs a fit by credrank.fit with dynamic=True.")
    usual = _USUAL_PLAYERS if top is None and players is None else top
    names = chosen(ranking.summary(prob), usual, players).index
    if len(names) > len(_COLOURS):
        raise InputError(f"A history shows up to {len(_COLOURS)} players, not {len(names):,}.")
    table = fit.history(names, prob=prob, **units.keywords)
    panel = Panel(ax, 470, 200)
    ax, keys = panel.ax, []
    for (name, rows), colour, dashes in zip(
        table.groupby("player", sort=False), _COLOURS, _DASHES, strict=False
    ):
        ax.fill_between(
            rows["date"], rows["hdi_low"], rows["hdi_high"], color=colour, alpha=0.14, linewidth=0
        )
        keys += ax.plot(
            rows["date"],
            rows["mean"],
            color=colour,
            linestyle=dashes,
            linewidth=1.4,
            marker="o",
            markersize=3,
            markevery=[-1],
            label=label(str(name)),
        )
    ax.margins(x=0.015)
    ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=4, maxticks=9))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, usetex=False))
    unit = f"Strength in {units.unit}", f"({anchor(units)})"
    ax.set_ylabel("\n".join(unit), color=MUTED, fontsize=8, **as_typed(unit))
    panel.grid("y")
    panel.left = 40
    notes = [f"Lines are posterior means, and bands {level(prob)} HDIs.", table.attrs["scope"]]
    return panel.finish("Date", keys, "Strength over time", notes, caption)
