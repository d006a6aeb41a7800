"""What the page needs to set any two players against each other."""

import base64
import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from credrank._display import printable
from credrank._scale import Scale
from credrank.data.records import pair_records
from credrank.model.terms.base import parameter_draws
from credrank.plots.sources import groups
from credrank.reporting.standings import in_words
from credrank.results.direct import DisagreementWarning
from credrank.results.ranking import Ranking

_FEWEST_DRAWS, _MOST_DRAWS = 1000, 4000
# Up to 140 players keep all of the default 4,000 draws.
_MOST_VALUES = 560_000
# Past so many players, the records of all pairs would outweigh the rest of the page.
_MOST_RECORDS = 400
_LEAD_STEP = 0.25
_LEADS = np.arange(0, 12, _LEAD_STEP)


def picker(fit: Ranking, table: pd.DataFrame, prob: float, units: Scale) -> dict[str, Any]:
    """Return the contrast of the first two players, and what a script needs to do the rest."""
    every = fit.draws()[table.index].to_numpy()
    total = len(every)
    stride = math.ceil(total / np.clip(_MOST_VALUES / len(table), _FEWEST_DRAWS, _MOST_DRAWS))
    draws = every[::stride].T
    above = fit.clearly_above(prob=prob, players=table.index).to_numpy()
    low = draws.min(axis=1, keepdims=True)
    # Three bytes a draw: with two, rounding sometimes moves the shortest interval visibly.
    step = np.maximum(np.ptp(draws, axis=1, keepdims=True), 1e-9) / (2**24 - 1)
    steps = np.rint((draws - low) / step).astype("<u4")
    a, b = table.index[:2]
    with warnings.catch_warnings(action="ignore", category=DisagreementWarning):
        contrast = fit.contrast(a, b, prob=prob, scale=units.name).to_dict()
    yardstick = 100 if units.in_points else 1
    curve, lead = _decisive_log_odds(fit.root), every[:, 0] - every[:, 1]
    return {
        "a": a,
        "b": b,
        "contrast": contrast,
        "win": expit(np.sign(lead) * np.interp(np.abs(lead), _LEADS, curve)).mean(),
        "yardstick": (yardstick, expit(np.interp(yardstick / units.gap(1.0), _LEADS, curve))),
        "kept": draws.shape[1],
        "total": total,
        "data": {
            "prob": prob,
            "unit": units.gap(1.0),
            "digits": units.digits,
            "names": list(map(printable, table.index)),
            "results": list(map(in_words, table.to_dict("records"))),
            "records": _records(fit, table.index[:_MOST_RECORDS]),
            "groups": groups(table).tolist(),
            "curve": {"step": _LEAD_STEP, "values": curve.round(4).tolist()},
            "low": low.ravel().tolist(),
            "step": step.ravel().tolist(),
            "draws": _encoded(steps.reshape(-1, 1).view(np.uint8)[:, :3]),
            "above": _encoded(np.packbits(above)),
        },
    }


def _decisive_log_odds(root: Ranking) -> NDArray[np.float64]:
    """Tabulate the log-odds of winning a game that is not tied. With grades it is not the lead."""
    if (model := root.context.model) is None:
        return _LEADS
    design, draws = model
    own = parameter_draws(design.layout.family_terms, draws).mean(axis=1)
    return design.family.decisive_log_odds(_LEADS, own, np)


def _records(fit: Ranking, names: pd.Index) -> list[list[int]]:
    """For each player, join the place, wins, ties and losses against each one above that it met."""
    if fit.data is None:
        return []
    wins, ties = pair_records(fit.data, pd.Index(fit.data.players).get_indexer(names).tolist())
    met = map(np.flatnonzero, np.tril(wins + ties + wins.T, -1))
    return [
        np.c_[at, wins[row, at], ties[row, at], wins[at, row]].round().astype(int).ravel().tolist()
        for row, at in enumerate(met)
    ]


def _encoded(values: NDArray[Any]) -> str:
    return base64.b64encode(values.tobytes()).decode()
