"""Whether the side that is at home or first must be allowed for."""

import numpy as np
from scipy import sparse

from credrank.data import Data, WinTable, has_real_seats
from credrank.inference.laplace import Laplace
from credrank.model.design import make_design
from credrank.model.spec import Spec

_CLEAR_Z, _NOTABLE_LOG_ODDS = 4, 0.05
# The games decide, and not a prior that pulls the favourites in.
_TRIAL = Spec(prior_sd=3, order_effect=True, ties="drop", dependence="independent")
_LOPSIDED, _SWAPPED_GAMES = 0.15, 8


def reason_for_seats(data: Data) -> str:
    """Say why a fit needs an order effect, or nothing if it does not."""
    if not has_real_seats(data):
        return ""
    table = data.win_table()
    rows = make_design(table, _TRIAL).likelihood
    laplace = Laplace(rows, np.zeros(rows.layout.size), {}, rough=True).move({})
    effect, variance = laplace.mode[-1], laplace.factor.solve(np.eye(1, len(laplace.mode))[0, ::-1])
    if abs(effect) > max(_CLEAR_Z * variance[-1] ** 0.5, _NOTABLE_LOG_ODDS):
        return f"Between equals, the {'first' if effect > 0 else 'second'} side clearly wins more"
    # Then even an advantage that is too small to be clear would pass for strength.
    return "Some players are first far more often than others" if _lopsided(table) else ""


def _lopsided(table: WinTable) -> bool:
    """Tell whether seats are uneven, and yet change hands often enough to measure their worth."""
    games = np.sum(table.results(), axis=0)
    seated = games * table.seated
    first = sparse.csr_array((seated, (table.a, table.b)), (len(table.players),) * 2)
    first.eliminate_zeros()
    swapped = (first * first.T * (first + first.T).power(-1)).sum() / 2
    own = table.per_player(games, games)
    squares = table.per_player(seated, -seated) ** 2 / own.clip(1)
    excess, chance = squares.sum() - np.count_nonzero(own), 2 * np.sqrt(np.count_nonzero(own))
    return bool(swapped >= _SWAPPED_GAMES and excess > max(_LOPSIDED**2 * own.sum(), 8 * chance))
