"""The effects and scales of a fit."""

import numpy as np
from matplotlib.axes import Axes

from credrank._display import level
from credrank._keywords import check_keywords
from credrank.errors import InputError
from credrank.model.terms.form import MEMORY
from credrank.plots.forest_plot import inner_mass
from credrank.plots.rows import Rows
from credrank.plots.sources import MOST_ROWS, Source, as_fit, cautions
from credrank.plots.style import BLUE, DOT, MUTED


@check_keywords()
def effects(
    source: Source, *, prob: float = 0.95, caption: bool | str = True, ax: Axes | None = None
) -> Axes:
    """Draw those of `Fit.effects` that are in log-odds, with their 50% and 95% HDIs.

    Parameters
    ----------
    source : Fit or Comparison
        What to draw.
    prob, caption, ax
        As in `forest`.

    Returns
    -------
    Axes
    """
    fit, ends = as_fit(source, "effects"), ["mean", "hdi_low", "hdi_high"]
    outer, inner = (fit.effects(prob=mass)[ends] for mass in (prob, inner_mass(prob)))
    kept = ~outer.index.astype(str).str.startswith(("share[", MEMORY))
    if not 0 < kept.sum() <= MOST_ROWS:
        raise InputError(f"The fit has {kept.sum():,} effects; a plot shows 1 to {MOST_ROWS}.")
    # A coefficient per token would vanish beside the rest.
    units = {
        f"{term.name}[{label}]": unit
        for term in fit.design.layout.terms
        if len(term.coords) == 1 and np.any(term.units != 1)
        for label, unit in zip(
            *term.coords.values(), np.broadcast_to(term.units, term.size), strict=True
        )
    }
    factors = [units.get(name, 1) for name in outer.index[kept]]
    outer, inner = (table[kept].mul(factors, axis=0) for table in (outer, inner))
    rows = Rows(ax, outer, width=380)
    rows.stripes()
    rows.ax.axvline(0, color=MUTED, linewidth=0.6)
    keys = [
        rows.bars(rows.y, table["hdi_low"], table["hdi_high"], f"{level(mass)} HDI", BLUE, width)
        for table, mass, width in ((inner, inner_mass(prob), 4.6), (outer, prob, 1.3))
    ]
    mean = rows.points(rows.y, outer["mean"], "Mean", 3.8, **DOT)
    rows.grid()
    scaled = "A coefficient is shown for the typical size of its column, and not per unit."
    notes = [fit.context.scope, *[scaled] * bool(units), *cautions(fit.summary())]
    return rows.finish("Log-odds", [mean, *keys], "Effects and scales", notes, caption)
