"""How sharp each judge is, and which side it favours."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from credrank._display import chance, counted, level
from credrank._keywords import check_keywords
from credrank.errors import check_count
from credrank.plots.rows import Rows
from credrank.plots.sources import MOST_ROWS, Source, as_fit
from credrank.plots.style import BLUE, DOT, MUTED, updater_style


@check_keywords()
def judges(
    source: Source,
    *,
    top: int | None = 40,
    prob: float = 0.95,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each judge's sharpness, beside how often it picks the first answer between equals.

    Parameters
    ----------
    source : Fit or Comparison
        What to draw.
    top : int or None
        Show so many judges: those with the most votes. None shows all, up to 400.
    prob, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    whole = as_fit(source, "judges").judges(prob=prob)
    count = MOST_ROWS if top is None else min(check_count("top", top), MOST_ROWS)
    table = whole[whole.index.isin(whole["votes"].nlargest(count).index)]
    rows, keys = Rows(ax, table, width=450), []
    rows.stripes()
    for place in (0, 1):
        rows.ax.axvline(place, color=MUTED, linewidth=0.6)
    kinds = [
        (False, f"{level(prob)} interval", BLUE),
        (True, "Careless", updater_style(0)["color"]),
    ]
    for careless, name, colour in kinds:
        if len(own := table[marks := table["careless"] == careless]):
            ends = own["sharpness_low"], own["sharpness_high"]
            keys.append(rows.bars(rows.y[marks], *ends, name, colour, 2))
    keys.insert(0, rows.points(rows.y, table["sharpness"], "Mean", 3.8, **DOT))
    rows.column("Votes", [f"{votes:,}" for votes in table["votes"]])
    for heading, values in (("Picks\nfirst", expit(table["first_side"])), ("Ties", table["ties"])):
        if np.isfinite(values).all():
            rows.column(heading, list(map(chance, values)))
    rows.grid()
    shown = counted(len(whole), "judge")
    shown = shown if len(table) == len(whole) else f"the {len(table):,} busiest of {shown}"
    notes = ["The shares are those between equal players; that of first answers leaves ties aside."]
    label = "Sharpness (0 at random, 1 for a typical careful judge)"
    return rows.finish(
        label, keys, f"How sharp is each judge? {shown[0].upper()}{shown[1:]}", notes, caption
    )
