"""Whether the side that is at home or first must be allowed for."""

from dataclasses import replace

import numpy as np

from credrank.data import Data, WinTable
from credrank.data.seating import has_real_seats
from credrank.inference.clusters import clusters_of
from credrank.inference.laplace import Laplace
from credrank.inference.scores import squares_along
from credrank.model.design import make_design
from credrank.model.spec import Spec

_CLEAR_Z, _NOTABLE_LOG_ODDS = 4, 0.05
# The games decide, and not a prior that pulls the favourites in.
_TRIAL = Spec(prior_sd=3, order_effect=True, ties="drop")
_LOPSIDED, _SWAPPED_GAMES = 0.15, 3


def reason_for_seats(data: Data, dependence: str) -> str:
    """Say why a fit needs an order effect, or nothing if it does not."""
    if not has_real_seats(data):
        return ""
    design = make_design(data, replace(_TRIAL, dependence=dependence))
    rows = design.likelihood
    laplace = Laplace(rows, np.zeros(rows.layout.size), {}, rough=True).move({})
    effect, response = laplace.mode[-1], laplace.factor.solve(np.eye(1, rows.layout.size)[0, ::-1])
    variance = response[-1]
    if clusters := clusters_of(design):
        scores = [block.scores(rows.slopes(laplace.mode)) for block in clusters.blocks()]
        variance = max(variance, sum(squares_along(each, response[:, None])[0] for each in scores))
    if abs(effect) > max(_CLEAR_Z * variance**0.5, _NOTABLE_LOG_ODDS):
        return f"Between equals, the {'first' if effect > 0 else 'second'} side clearly wins more"
    # Then even an advantage that is too small to be clear would pass for strength.
    lopsided = _lopsided(data.win_table())
    return "Some players are first far more often than others" if lopsided else ""


def _lopsided(table: WinTable) -> bool:
    """Tell whether seats are uneven, and yet change hands often enough to measure their worth."""
    games = np.sum(table.results(), axis=0)
    seated = games * table.seated
    first = table.games_first
    swapped = (first * first.T * (first + first.T).power(-1)).sum() / 2
    own = table.per_player(games, games)
    squares = table.per_player(seated, -seated) ** 2 / own.clip(1)
    excess, chance = squares.sum() - np.count_nonzero(own), 2 * np.sqrt(np.count_nonzero(own))
    return bool(swapped >= _SWAPPED_GAMES and excess > max(_LOPSIDED**2 * own.sum(), 8 * chance))
