"""The chances of games that have not been played."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from credrank.model.design import Design
from credrank.model.games import Floats, Games, results_of
from credrank.model.terms import Term
from credrank.model.terms.form import SPREAD, Form

_GAMES_AT_ONCE = 500
_NOISE_SEED = 2**63  # which no fit's own seed can be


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


class FormDraws:
    """Draws of the players' form at any date."""

    def __init__(self, form: Form, posterior: xr.Dataset) -> None:
        self.form, self._values = form, posterior[form.name].values.reshape(-1, form.size).T.copy()
        self.spread, self._memory = (posterior[name].values.ravel() for name in form.priors)
        # The same for every date, so that a band is smooth and a forecast repeats.
        self._noise = _noise(0, len(form.latest), len(self.spread))

    def change(self, players: NDArray[np.integer], dates: NDArray[np.datetime64]) -> Floats:
        """Return the form on these dates, less that on the log's last: (players, draws)."""
        mean, sd = self.form.between(self._values, self._memory, players, self.form.years(dates))
        latest = self._values[self.form.latest[players]]
        return mean + sd * self.spread * self._noise[players] - latest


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
    change, where = _departures(design, posterior, distinct)
    means = []
    for start in range(0, max(len(distinct), 1), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        lead = sides[part] @ strengths + effects[part] @ coefficients
        if change is not None:
            entries = sides[part][:, :known].tocoo()
            signs = sparse.csr_array(
                (entries.data, (entries.row, range(entries.nnz))), (len(lead), entries.nnz)
            )
            lead += signs @ change(entries.col, where[part][entries.row])
        means.append(function(lead, own).mean(axis=-1))
    return np.concatenate(means, axis=-1)[..., places]


def _departures(
    design: Design, posterior: xr.Dataset, games: Games
) -> tuple[Callable[[Any, Any], Floats] | None, Any]:
    """Return how players depart from `strength` by date or category, and each game's own."""
    if (form := design.layout.form) and games.dates is not None:
        return FormDraws(form, posterior).change, games.dates
    if (term := design.layout.slot_term) and games.category is not None:
        deviations = posterior[term.name].values.reshape(-1, *term.shape)
        average = term.shares @ deviations
        return lambda who, at: (deviations[:, at, who] - average[:, who]).T, games.category
    return None, None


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
    if layout.form:
        variance = variance + posterior[SPREAD].values.ravel() ** 2
    if term := layout.slot_term:
        variance = (
            variance + posterior[term.scale_name].values.reshape(len(level), -1) ** 2 @ term.shares
        )
    return np.sqrt(variance) * _noise(1, count, len(level)) - level


def _noise(stream: int, rows: int, draws: int) -> Floats:
    return np.random.default_rng([_NOISE_SEED, stream]).standard_normal((rows, draws))


def expected_points(design: Design, posterior: xr.Dataset, lead: Floats) -> Floats:
    """Return side a's expected share of the win in each draw; leads are (games, draws)."""
    family, own = design.family, parameter_draws(design.layout.family_terms, posterior)
    return np.tensordot(family.points, np.exp(family.log_chances(lead, own, np)), 1)


def parameter_draws(terms: Sequence[Term], posterior: xr.Dataset) -> Floats:
    """Return some terms' part of the vector, as (parameter, draw)."""
    draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    parts = [posterior[term.name].values.reshape(draws, term.size) * term.units for term in terms]
    return np.hstack([np.empty((draws, 0)), *parts]).T
