"""Warnings and diagnostics."""

from typing import Any

from credrank.inference.diagnostics import MAX_SKEW, MIN_ESS
from credrank.inference.predictive import FLAG_BELOW
from credrank.reporting.effects import is_category_scale
from credrank.reporting.terms import heading
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

_REPLICATES = 200
# The predictive check solves a dense system for each replicate, and for each category.
_MOST_PLAYERS_TO_CHECK = 500
_MOST_PAIRS_TO_CHECK = 1_000_000


def checks(ranking: Ranking, prob: float) -> dict[str, Any]:
    """Gather the sampler's figures and, for a fit, the checks of its model."""
    return ranking.diagnostics().to_dict() | {
        "failures": ranking.sampler_warnings,
        "max_r_hat": ranking.context.highest_r_hat,
        "max_skew": MAX_SKEW,
        "min_ess": MIN_ESS,
        "model": _model_checks(ranking, prob) if isinstance(ranking, Fit) else None,
    }


def _model_checks(fit: Fit, prob: float) -> dict[str, Any]:
    design = fit.design
    field = len(fit.players)
    small = field <= _MOST_PLAYERS_TO_CHECK and field**2 * design.strata <= _MOST_PAIRS_TO_CHECK
    check = fit.predictive_check(replicates=_REPLICATES) if small else None
    flagged = check.pairs[check.pairs["p_value"] < FLAG_BELOW] if check else None
    effects = fit.effects(prob=prob)
    scales = is_category_scale(effects.index)
    effects = effects.iloc[scales.argsort(kind="stable")]  # or they would bury the others
    effects = effects.rename(index=heading)
    return {
        "effects": effects.reset_index().to_dict("records"),
        "predictive": check.describe() if check else None,
        "replicates": _REPLICATES,
        "flagged": [] if flagged is None else flagged.head(5).to_dict("records"),
    }
