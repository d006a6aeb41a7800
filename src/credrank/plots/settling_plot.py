"""How the ranks settle as results are added."""

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from credrank._keywords import check_keywords
from credrank.auditing.result import Audit
from credrank.errors import InputError, check_choice
from credrank.plots.panel import Panel
from credrank.plots.style import BLUE, MUTED, updater_style
from credrank.sequential.registry import UPDATERS


@check_keywords()
def settling(
    audit: Audit, *, added: str | None = None, caption: bool | str = True, ax: Axes | None = None
) -> Axes:
    """Draw how far each method's ranks lie from its own final ones, as results are added.

    Parameters
    ----------
    audit : Audit
        What `credrank.audit` returned.
    added : {"questions", "games", "trials"}, optional
        By default the questions or the games.
    caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    if not isinstance(audit, Audit):
        raise InputError(f"settling needs what credrank.audit returns, not {type(audit).__name__}.")
    kinds = list(audit.settling["added"].unique())
    check_choice("For this data, added", added := added or kinds[0], kinds)
    table, panel, keys = audit.settling.query("added == @added"), Panel(ax, 440, 190), []
    for place, (method, own) in enumerate(table.groupby("method", sort=False)):
        style = updater_style(place - 1) if place else {"color": BLUE, "marker": "o", "zorder": 3}
        name = UPDATERS[str(method)].label if place else "The Bayesian fit"
        keys += panel.ax.plot(
            own["count"], own["rank_error"], label=name, linewidth=1.3, markersize=4, **style
        )
    counts = table["count"].unique()
    counts = counts[(counts <= counts[-1] * 0.6) | (counts == counts[-1])]
    panel.ax.set_xscale("log")
    panel.ax.set_xticks(counts, [f"{count:,}" for count in counts])
    panel.ax.xaxis.set_minor_locator(NullLocator())
    panel.ax.set_ylim(bottom=0)
    panel.ax.set_ylabel("Places from the final rank", color=MUTED, fontsize=8)
    panel.left = 28
    panel.grid("y")
    notes = ["Each method is set against its own final ranks, so every line ends at 0."]
    return panel.finish(added.capitalize(), keys, "How the ranks settle", notes, caption)
