"""Strengths over time."""

from collections.abc import Iterable, Mapping

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from credrank._display import level
from credrank._keywords import check_keywords
from credrank._scale import Scale
from credrank.comparison.result import Comparison
from credrank.errors import InputError
from credrank.plots.lettering import as_typed, label
from credrank.plots.panel import Panel
from credrank.plots.scales import anchor, date_axis
from credrank.plots.sources import Source, as_ranking, cautions, chosen, like_for_like
from credrank.plots.style import BLUE, MUTED, updater_style
from credrank.results.fit import Fit

# After Okabe and Ito's palette, with dashes, so that no line is told by hue alone.
_COLOURS = BLUE, "#d55e00", "#009e73", "#b5588c", "#a67c00", "#1c2733"
_DASHES = "-", "--", "-.", ":", (0, (6, 1)), (0, (3, 1, 1, 1, 1, 1))
_USUAL_PLAYERS, MOST_PLAYERS = 3, len(_COLOURS)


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
        A dynamic fit, or what `at`, `among` or `credrank.compare` made of one. A Comparison adds
        the updaters' ratings.
    players : str or iterable of str, optional
        Up to six players.
    top : int, optional
        Or else so many of the best; by default three or, with the updaters, one.
    prob, reference, scale, origin, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    ranking, units = as_ranking(source), Scale(scale, reference, origin)
    if not isinstance(fit := ranking.root, Fit):
        raise InputError("A history needs a fit by credrank.fit with dynamic=True.")
    few = 1 if isinstance(source, Comparison) else _USUAL_PLAYERS
    usual = few if top is None and players is None else top
    names = chosen(ranking.summary(prob), usual, players).index
    if len(names) > MOST_PLAYERS:
        raise InputError(f"A history shows up to {MOST_PLAYERS} players, not {len(names):,}.")
    table = fit.history(names, prob=prob, **ranking.context.where, **units.keywords)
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
    date_axis(ax)
    unit = f"Strength in {units.unit}", f"({anchor(units)})"
    ax.set_ylabel("\n".join(unit), color=MUTED, fontsize=8, **as_typed(unit))
    panel.grid("y")
    panel.left = 40
    notes = [f"Lines are posterior means, and bands {level(prob)} HDIs.", table.attrs["scope"]]
    if isinstance(source, Comparison):
        colours = dict(zip(table["player"].unique(), _COLOURS, strict=False))
        if len(keys) == 1:
            keys[0].set_label(f"Posterior of {keys[0].get_label()}")
        keys += _draw_updaters(ax, source, colours, units)
        notes[0] = f"Thick lines are posterior means, and bands {level(prob)} HDIs."
        notes += ["An updater's thin line draws on earlier ones alone.", *like_for_like(source)]
    return panel.finish("Date", keys, "Strength over time", notes + cautions(table), caption)


def _draw_updaters(
    ax: Axes, compared: Comparison, colours: Mapping[str, str], units: Scale
) -> list[Line2D]:
    """Draw each updater's lines with its own mark and, among several players, in their colours."""
    table, keys = compared.history(list(colours), **units.keywords), []
    for place, (method, ratings) in enumerate(compared.ratings.items()):
        style = updater_style(place)
        style.update(linewidth=0.6, linestyle="-", markersize=3.6, markevery=(0.04 * place, 0.16))
        for name, rows in table[table["method"] == method].groupby("player", sort=False):
            if len(colours) > 1:
                style["color"] = colours[name]
            style["label"] = f"{ratings.label}: {name}"
            ax.plot(rows["date"], rows["rating"], alpha=0.75, zorder=1.5, **style)
        style.update(label=ratings.label, markersize=4.5, markevery=None)
        style["color"] = MUTED if len(colours) > 1 else style["color"]
        keys.append(Line2D([], [], **style))
    return keys
