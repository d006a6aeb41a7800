"""What decides a game beside the players' strengths, as chances between equal players."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import from_responses
from credrank.data.seating import is_home_and_away
from credrank.model.forecast import expected_points, outcome_chances, tie_share
from credrank.model.games import Games
from credrank.model.terms.base import parameter_draws
from credrank.model.terms.categories import Categories
from credrank.model.terms.features import Features
from credrank.reporting.shares import percentages
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking
from credrank.uncertainty.intervals import describe

# A term may treat each player differently, so a game is averaged over so many of them.
_MOST_PLAYERS = 50


def effects(ranking: Ranking, prob: float) -> dict[str, Any] | None:
    """Gather the section, for a fit that has ties, grades or any effect."""
    if not isinstance(fit := ranking, Fit):
        return None
    design, data = fit.design, fit.data
    level = _game(fit, prob) if not from_responses(data) else None
    seated = level and _game(fit, prob, seated=True)
    found = {
        "level": level if level and level["tie"] else None,
        "seated": seated if seated and seated["matters"] else None,
        "covariates": [_covariate(fit, prob, name) for name in design.layout.columns],
        "features": _features(fit, prob),
        "grades": _grades(fit),
    }
    about = {
        "at_home": is_home_and_away(data),
        "ties_count": design.family.counts_ties and not from_responses(data),
    }
    return found | about if any(found.values()) else None


def _game(
    fit: Fit, prob: float, seated: bool = False, covariates: dict[str, float] | None = None
) -> dict[str, Any]:
    """Forecast a player against its equal, which is to say against itself."""
    design, posterior = fit.design, fit.run.posterior
    layout, field = design.layout, len(fit.players)
    sides = np.linspace(0, field - 1, min(field, _MOST_PLAYERS)).astype(np.intp)
    values = dict.fromkeys(design.layout.columns, 0.0) | (covariates or {})
    columns = {name: np.full(len(sides), value) for name, value in values.items()}
    games = Games.among(field, sides, sides, seated=np.full(len(sides), seated), covariates=columns)
    inputs = layout.effect_map(games)[:, layout.game_places].mean(axis=0)
    chances = outcome_chances(design, posterior, games).mean(axis=1)
    return {
        "matters": inputs.any(),
        "tie": tie_share(design) > 0,
        "shares": chances,
        "chances": percentages(chances),
        **_score(fit, inputs @ parameter_draws(layout.game_terms, posterior), prob),
    }


def _covariate(fit: Fit, prob: float, name: str) -> dict[str, Any]:
    """Take a round value that is typical of the games in which the column is not 0."""
    data = fit.data
    values = data.covariates[name]
    typical = float(f"{np.median(np.abs(values[values != 0])) if values.any() else 1:.1g}")
    # A style is (a - b) / (a + b), so the ratio of the two counts follows from it.
    style = name in data.style and typical < 1
    ratio = float(f"{(1 + typical) / (1 - typical):.3g}") if style else None
    about = {"name": name, "value": typical, "ratio": ratio}
    return about | _game(fit, prob, covariates={name: typical})


def _features(fit: Fit, prob: float) -> list[dict[str, Any]]:
    """Set a player against one that has a standard deviation less of a feature."""
    terms = [term for term in fit.design.layout.terms if isinstance(term, Features)]
    return [
        {"name": name, "value": value, **_score(fit, lead, prob)}
        for term in terms
        for name, value, lead in zip(
            term.coords["feature"],
            np.ravel(term.units),
            parameter_draws([term], fit.run.posterior),
            strict=True,
        )
    ]


def _score(fit: Fit, lead: Floats, prob: float) -> dict[str, Any]:
    points = expected_points(fit.design, fit.run.posterior, lead[None]).T
    return {name: each.item() for name, each in describe(points, prob).items()}


def _grades(fit: Fit) -> list[dict[str, Any]]:
    """Give the chance of each size of win between equals, and its count in the data."""
    design, data = fit.design, fit.data
    if data.grades is None or len(design.family.outcomes) <= 3:
        return []
    own = parameter_draws(design.layout.family_terms, fit.run.posterior)
    chances = np.exp(design.family.log_chances(np.zeros(own.shape[1]), own, np)).mean(axis=1)
    sizes = np.union1d(0, np.abs(data.grades))
    either_side = chances[len(sizes) - 1 :] * np.where(sizes, 2, 1)
    counts = np.bincount(np.abs(data.grades))[sizes]
    columns = sizes, percentages(either_side), counts
    return [
        dict(zip(("size", "chance", "games"), row, strict=True))
        for row in zip(*columns, strict=True)
    ]


def is_category_scale(names: pd.Index) -> NDArray[np.bool_]:
    """Mark the rows of `effects` of which there is one for each category."""
    return np.array([name.startswith(f"{Categories.scale_name}[") for name in names], bool)
