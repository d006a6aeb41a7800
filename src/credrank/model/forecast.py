"""The chances of games that have not been played."""

import numpy as np
import xarray as xr
from scipy.special import expit

from credrank.model.design import Design
from credrank.model.games import Floats, Games
from credrank.model.variables import as_vectors

_GAMES_AT_ONCE = 500


def decisive_chances(design: Design, posterior: xr.Dataset, games: Games) -> Floats:
    """Average P(a wins | no tie) over the draws, once for each distinct game."""
    layout = design.layout
    strengths = posterior["strength"].values.reshape(-1, layout.strength.size).T
    parameters = as_vectors(layout, posterior).reshape(-1, layout.size).T
    distinct, places = games.distinct()
    used = layout.game_places
    effects, coefficients = layout.effect_map(distinct)[:, used], parameters[used]
    chances = np.empty(len(distinct))
    for start in range(0, len(distinct), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        lead = strengths[distinct.a[part]] - strengths[distinct.b[part]]
        lead += effects[part] @ coefficients
        log_odds = design.family.decisive_log_odds(lead, parameters[layout.family_places], np)
        chances[part] = expit(log_odds).mean(axis=1)
    return chances[places]
