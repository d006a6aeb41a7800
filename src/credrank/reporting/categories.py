"""How the categories differ, and who leads each."""

import base64
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from credrank._display import printable
from credrank._scale import Scale
from credrank.data import category_shares, category_sizes
from credrank.plots.category_cells import size_unit, triangles
from credrank.plots.category_map_plot import heat_map
from credrank.reporting.figures import NARROW, WIDE, page_style, svg
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

_MOST_LEADERS = 100
# The players and the categories in the heat map.
_WIDE_MAP, _PHONE_MAP = (30, 30), (12, 10)
_MOST_VALUES, _FEWEST_DRAWS, _MOST_DRAWS = 600_000, 100, 2000


def categories(
    fit: Ranking, summary: pd.DataFrame, prob: float, units: Scale
) -> dict[str, Any] | None:
    """Gather the section, for a fit that has categories."""
    if not isinstance(fit, Fit) or fit.data.categories is None:
        return None
    cells = fit.by_category(prob=prob, **units.keywords)
    sizes = category_sizes(fit.data).sort_values(ascending=False, kind="stable")

    def drawn(shape: tuple[int, int], width: float) -> bytes:
        shown = summary.head(shape[0]), sizes.head(shape[1])
        return svg(partial(heat_map, fit, cells, *shown, "strength", units), width)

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
        **_explorer(fit, cells, summary, prob, units),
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


def _explorer(
    fit: Fit, cells: pd.DataFrame, summary: pd.DataFrame, prob: float, units: Scale
) -> dict[str, Any]:
    """Give a script each category's table, and draws of a byte each by which to weigh several."""
    shares, players = category_shares(fit.data), list(fit.players)
    kept = int(np.clip(_MOST_VALUES // len(cells), _FEWEST_DRAWS, _MOST_DRAWS))
    errors = []
    for name in shares.index:
        draws = fit.at(category=name).draws(**units.keywords).to_numpy()
        errors.append((draws - draws.mean(axis=0))[:: max(len(draws) // kept, 1)][:kept].T)
    steps = np.abs(errors).max(axis=2).clip(1e-9) / 127
    coded = np.rint(errors / steps[..., None] + 128).astype(np.uint8)
    table = cells.rename(columns={"hdi_low": "low", "hdi_high": "high"})
    table = table.set_index(["category", "player"]).loc[
        pd.MultiIndex.from_product([shares.index, players])
    ]
    names = ["mean", "low", "high", "accuracy", "p_best", "rank_low", "rank_high", "predicted"]
    table = table.filter(names).astype(float).round(4)
    known = table.astype(object).where(table.notna(), None)
    overall = summary.loc[players]
    return {
        "kept": coded.shape[2],
        "weights": [f"{100 * share:.4g}" for share in shares],
        "data": {
            "names": list(map(printable, players)),
            "stopped": [not each for each in overall.get("playing", [])],
            "incomparable": overall.filter(["accuracy"]).isna().any(axis=1).tolist(),
            "categories": list(map(printable, shares.index)),
            "cells": {n: own.to_numpy().reshape(steps.shape).tolist() for n, own in known.items()},
            "steps": [[float(f"{each:.3g}") for each in row] for row in steps],
            "draws": base64.b64encode(coded.tobytes()).decode(),
            "prob": prob,
            "reach": ndtri((1 + prob) / 2),
            "unit": units.unit,
            "digits": units.digits,
        },
    }
