"""The chances of games that have not been played."""

from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr
from scipy import sparse
from scipy.special import expit

from credrank._types import Floats
from credrank.model.design import Design
from credrank.model.games import Games
from credrank.model.noise import fixed_noise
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
    wins, ties, losses = (each.sum() for each in design.data.win_table().results())
    return float(ties / max(wins + ties + losses, 1))


def _averaged(
    function: Callable[[Floats, Floats], Floats],
    design: Design,
    posterior: xr.Dataset,
    games: Games,
) -> Floats:
    """Average a function of the leads and the family's parameters, once for each distinct game.

    Any players that the games have beyond the design's are new, and are drawn from the prior.
    """
    layout, known = design.layout, design.layout.strength.size
    distinct, places = games.distinct()
    sides = distinct.sides(known)
    strengths = posterior["strength"].values.reshape(-1, known).T
    if new := sides.shape[1] - known:
        strengths = np.vstack([strengths, _newcomers(design, posterior, new)])
    coefficients = parameter_draws(layout.game_terms, posterior)
    own = parameter_draws(layout.family_terms, posterior)
    effects = layout.effect_map(distinct)[:, layout.game_places]
    departures = list(filter(None, (t.departure(posterior, distinct) for t in layout.side_terms)))
    means = []
    for start in range(0, max(len(distinct), 1), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        lead = sides[part] @ strengths + effects[part] @ coefficients
        for departure in departures:
            entries = sides[part][:, :known].tocoo()
            signs = sparse.csr_array(
                (entries.data, (entries.row, range(entries.nnz))), (len(lead), entries.nnz)
            )
            lead += signs @ departure(entries.col, start + entries.row)
        means.append(function(lead, own).mean(axis=-1))
    return np.concatenate(means, axis=-1)[..., places]


def _newcomers(design: Design, posterior: xr.Dataset, count: int) -> Floats:
    """Draw strengths from the prior, measured as the others are: (count, draws)."""
    layout, level = design.layout, posterior["level"].values.ravel()
    variance = (layout.strength.scale or posterior[layout.strength.scale_name].values.ravel()) ** 2
    # A newcomer's features are not known, so they vary as the field's do.
    if terms := [term for term in layout.player_terms if term is not layout.strength]:
        places = np.r_[tuple(layout.places[term.name] for term in terms)]
        variance = variance + (
            layout.player_map[:, places] @ parameter_draws(terms, posterior)
        ).var(0)
    variance = variance + sum(term.newcomer_variance(posterior) for term in layout.side_terms)
    return np.sqrt(variance) * fixed_noise(1, count, len(level)) - level


def expected_points(design: Design, posterior: xr.Dataset, lead: Floats) -> Floats:
    """Return side a's expected share of the win in each draw; leads are (games, draws)."""
    family, own = design.family, parameter_draws(design.layout.family_terms, posterior)
    return np.tensordot(family.points, np.exp(family.log_chances(lead, own, np)), 1)


def parameter_draws(terms: Sequence[Term], posterior: xr.Dataset) -> Floats:
    """Return some terms' part of the vector, as (parameter, draw)."""
    draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    parts = [posterior[term.name].values.reshape(draws, term.size) * term.units for term in terms]
    return np.hstack([np.empty((draws, 0)), *parts]).T
