"""The chances of games that have not been played."""

from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr
from scipy.special import expit

from credrank.model.design import Design
from credrank.model.games import Floats, Games, results_of
from credrank.model.terms import Term

_GAMES_AT_ONCE = 500


def decisive_chances(design: Design, posterior: xr.Dataset, games: Games) -> Floats:
    """Average P(a wins | no tie) over the draws."""

    def chance(lead: Floats, own: Floats) -> Floats:
        return expit(design.family.decisive_log_odds(lead, own, np))

    return _averaged(chance, design, posterior, games)


def outcome_chances(design: Design, posterior: xr.Dataset, games: Games) -> Floats:
    """Average the chances that a wins, of a tie and that b wins over the draws: (3, games)."""
    family = design.family
    by_result = np.sign(family.points - 0.5) == np.c_[[1, 0, -1]]

    def chances(lead: Floats, own: Floats) -> Floats:
        return np.tensordot(by_result, np.exp(family.log_chances(lead, own, np)), 1)

    won, tied, lost = found = _averaged(chances, design, posterior, games)
    if by_result[1].any() or not (share := tie_share(design)):
        return found
    if not family.counts_ties:
        return np.array([won * (1 - share), tied + share, lost * (1 - share)])
    tied = min(4 * share, 2) * won * lost  # which keeps the expected score
    return np.array([won - tied / 2, tied, lost - tied / 2])


def tie_share(design: Design) -> float:
    """Return the share of the data's games that were tied, for a family that cannot say."""
    wins, ties, losses = (each.sum() for each in results_of(design.data.win_table()))
    return float(ties / max(wins + ties + losses, 1))


def _averaged(
    function: Callable[[Floats, Floats], Floats],
    design: Design,
    posterior: xr.Dataset,
    games: Games,
) -> Floats:
    """Average a function of the leads and the family's parameters, once for each distinct game."""
    layout = design.layout
    strengths = posterior["strength"].values.reshape(-1, layout.strength.size).T
    if games.members is not None:
        strengths = games.members @ strengths
    coefficients = _parameters(layout.game_terms, posterior)
    own = _parameters(layout.family_terms, posterior)
    distinct, places = games.distinct()
    effects = layout.effect_map(distinct)[:, layout.game_places]
    if (term := layout.slot_term) and distinct.category is not None:
        deviations = posterior[term.name].values.reshape(-1, *term.shape)
        average = term.shares @ deviations
    means = []
    for start in range(0, max(len(distinct), 1), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        lead = strengths[distinct.a[part]] - strengths[distinct.b[part]]
        if term and distinct.category is not None:
            for side, sign in ((distinct.a[part], 1), (distinct.b[part], -1)):
                lead += sign * (deviations[:, distinct.category[part], side] - average[:, side]).T
        means.append(function(lead + effects[part] @ coefficients, own).mean(axis=-1))
    return np.concatenate(means, axis=-1)[..., places]


def expected_points(design: Design, posterior: xr.Dataset, lead: Floats) -> Floats:
    """Return side a's expected share of the win in each draw; leads are (games, draws)."""
    family, own = design.family, _parameters(design.layout.family_terms, posterior)
    return np.tensordot(family.points, np.exp(family.log_chances(lead, own, np)), 1)


def _parameters(terms: Sequence[Term], posterior: xr.Dataset) -> Floats:
    """Return some terms' part of the vector, as (parameter, draw)."""
    draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    parts = [posterior[term.name].values.reshape(draws, term.size) * term.units for term in terms]
    return np.hstack([np.empty((draws, 0)), *parts]).T
