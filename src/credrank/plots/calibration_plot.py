"""Whether held-out forecasts came true as often as they said."""

from typing import Any

from matplotlib.axes import Axes

from credrank._display import counted, level
from credrank._keywords import check_keywords
from credrank.comparison.held_out import label_of
from credrank.plots.panel import Panel
from credrank.plots.sources import Source, as_comparison
from credrank.plots.style import BLUE, MUTED, updater_style

_EVENTS = {"win": "the favourite wins", "tie": "the game is tied"}


@check_keywords()
def calibration(
    source: Source,
    *,
    outcome: str = "win",
    tuned: bool = True,
    bins: int = 10,
    prob: float = 0.95,
    by: str | None = None,
    folds: int = 5,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each method's forecasts of held-out games against how often they came true.

    Parameters
    ----------
    source : Comparison, Fit or Ranking
        The model is fitted again for each fold, unless a Comparison has already held these out.
    outcome, bins, prob, by, folds
        As in `Comparison.calibration`.
    tuned : bool
        Draw the tuned updaters, or else those of the comparison as they are.
    caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    compared = as_comparison(source)
    table = compared.calibration(outcome=outcome, bins=bins, prob=prob, by=by, folds=folds)
    methods = [f"{name}_tuned" if tuned else name for name in compared.ratings]
    panel = Panel(ax, 350, 270)
    ax, own = panel.ax, table.loc[["posterior"]]
    ax.vlines(own["forecast"], own["low"], own["high"], BLUE, linewidth=1, zorder=3)
    style: dict[str, Any] = {
        "color": BLUE,
        "marker": "o",
        "markersize": 4,
        "linewidth": 1.4,
        "zorder": 3,
    }
    keys = ax.plot(own["forecast"], own["observed"], label=label_of("posterior"), **style)
    for place, method in enumerate(methods):
        rows = table.loc[[method]]
        style = updater_style(place) | {"markersize": 4, "linewidth": 0.8}
        keys += ax.plot(rows["forecast"], rows["observed"], label=label_of(method), **style)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    ends = max(min(left, bottom), -0.01), min(max(right, top), 1.01)
    ax.plot(ends, ends, color=MUTED, linewidth=0.6, zorder=1)
    ax.set(xlim=ends, ylim=ends)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.4g}%")
    ax.set_ylabel("How often it happened", color=MUTED, fontsize=8)
    panel.grid("both")
    panel.left = 40
    games = counted(round(own["games"].sum()), "decisive game" if outcome == "win" else "game")
    notes = [
        "Calibrated forecasts lie on the diagonal; those below it were too high. Each mark is a "
        f"bin of the {games} held out, and the Bayesian fit's have {level(prob)} intervals.",
        table.attrs["notes"][0],
    ]
    title = "Did the forecasts come true?"
    return panel.finish(f"Forecast that {_EVENTS[outcome]}", keys, title, notes, caption)
