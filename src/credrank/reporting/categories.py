"""How the categories differ, and who leads each."""

from functools import partial
from typing import Any

import pandas as pd

from credrank._scale import Scale
from credrank.data import category_sizes
from credrank.plots.category_cells import size_unit, triangles
from credrank.plots.category_map_plot import heat_map
from credrank.reporting.figures import NARROW, WIDE, page_style, svg
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

_MOST_LEADERS = 100
# The players and the categories in the heat map.
_WIDE_MAP, _PHONE_MAP = (30, 30), (12, 10)


def categories(
    fit: Ranking, summary: pd.DataFrame, prob: float, units: Scale
) -> dict[str, Any] | None:
    """Gather the section, for a fit that has categories."""
    if not isinstance(fit, Fit) or fit.data.categories is None:
        return None
    cells = fit.by_category(prob=prob, scale=units.name)
    sizes = category_sizes(fit.data).sort_values(ascending=False, kind="stable")

    def drawn(shape: tuple[int, int], width: float) -> bytes:
        shown = summary.head(shape[0]), sizes.head(shape[1])
        return svg(partial(heat_map, fit, cells, *shown, "deviation", Scale(units.name)), width)

    with page_style():
        figure = {
            "wide": drawn(_WIDE_MAP, WIDE),
            "narrow": drawn(_PHONE_MAP, NARROW),
            "rows": _WIDE_MAP[0],
            "phone_rows": _PHONE_MAP[0],
        }
    return {
        "spread": fit.findings["categories"],
        "count": len(sizes),
        "unit": size_unit(fit),
        "cells": len(cells),
        "standing_out": int((cells["stands_out"] != "").sum()),
        "triangles": triangles(prob),
        "figure": figure,
        "columns": {"wide": _WIDE_MAP[1], "narrow": _PHONE_MAP[1]},
        "leaders": [
            {"name": name, "size": size, "contenders": _contenders(fit, cells, name, prob)}
            for name, size in sizes.head(_MOST_LEADERS).items()
        ],
    }


def _contenders(fit: Fit, cells: pd.DataFrame, category: str, prob: float) -> list[Any]:
    own = cells[cells["category"] == category].set_index("player")
    contenders = own.loc[fit.at(category=category).best_set(prob=prob), ["p_best", "predicted"]]
    return list(contenders.reset_index().to_dict("records"))
