"""The chances of games that have not been played."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy.special import expit

from credrank.model.design import Design
from credrank.model.games import Floats, Games
from credrank.model.terms import Term

_GAMES_AT_ONCE = 500


def decisive_chances(design: Design, posterior: xr.Dataset, games: Games) -> Floats:
    """Average P(a wins | no tie) over the draws, once for each distinct game."""
    layout = design.layout
    strengths = posterior["strength"].values.reshape(-1, layout.strength.size).T
    coefficients = _parameters(layout.game_terms, posterior)
    own = _parameters(layout.family_terms, posterior)
    distinct, places = games.distinct()
    effects = layout.effect_map(distinct)[:, layout.game_places]
    chances = np.empty(len(distinct))
    if (term := layout.slot_term) and distinct.category is not None:
        deviations = posterior[term.name].values.reshape(-1, *term.shape)
        average = term.shares @ deviations
    for start in range(0, len(distinct), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        lead = strengths[distinct.a[part]] - strengths[distinct.b[part]]
        if term and distinct.category is not None:
            for side, sign in ((distinct.a[part], 1), (distinct.b[part], -1)):
                lead += sign * (deviations[:, distinct.category[part], side] - average[:, side]).T
        lead += effects[part] @ coefficients
        log_odds = design.family.decisive_log_odds(lead, own, np)
        chances[part] = expit(log_odds).mean(axis=1)
    return chances[places]


def _parameters(terms: Sequence[Term], posterior: xr.Dataset) -> Floats:
    """Return some terms' part of the vector, as (parameter, draw)."""
    draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    parts = [posterior[term.name].values.reshape(draws, term.size) * term.units for term in terms]
    return np.hstack([np.empty((draws, 0)), *parts]).T
