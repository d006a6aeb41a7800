"""Warnings and diagnostics."""

from typing import Any

from credrank.inference.diagnostics import MAX_R_HAT, MIN_ESS, convergence_warnings
from credrank.inference.predictive import FLAG_BELOW
from credrank.results.fit import Fit

_REPLICATES = 200
# The predictive check solves a dense system for each replicate.
_MOST_PLAYERS_TO_CHECK = 500
_EFFECTS = {
    "scale": "Spread of the strengths' prior",
    "order_effect": "Advantage of the first side",
    "log_tie_odds": "Log of the tie parameter",
}


def checks(fit: Fit, prob: float) -> dict[str, Any]:
    """Gather the sampler's figures, the other parameters and the predictive check."""
    figures = fit.diagnostics()
    small = len(fit.players) <= _MOST_PLAYERS_TO_CHECK
    check = fit.predictive_check(replicates=_REPLICATES) if small else None
    flagged = check.pairs[check.pairs["p_value"] < FLAG_BELOW] if check else None
    effects = fit.effects(prob=prob).rename(index=_EFFECTS)
    return figures.to_dict() | {
        "failures": list(convergence_warnings(figures)),
        "max_r_hat": MAX_R_HAT,
        "min_ess": MIN_ESS,
        "effects": effects.reset_index().to_dict("records"),
        "predictive": check.describe() if check else None,
        "replicates": _REPLICATES,
        "flagged": [] if flagged is None else flagged.head(5).to_dict("records"),
    }
