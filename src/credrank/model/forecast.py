"""The chances of games that have not been played."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.special import expit

from credrank._types import Floats
from credrank.model.design import Design
from credrank.model.games import JUDGE, Games
from credrank.model.noise import fixed_noise
from credrank.model.panel import judged_lead
from credrank.model.terms.base import parameter_draws
from credrank.model.terms.circuits import Circuits
from credrank.model.terms.order import OrderEffect

_GAMES_AT_ONCE = 500


def decisive_chances(design: Design, posterior: xr.Dataset, games: Games) -> Floats:
    """Average P(a wins | no tie) over the draws."""

    def chance(lead: Floats, own: Floats) -> Floats:
        return expit(design.family.decisive_log_odds(lead, own, np))

    return _averaged(chance, design, posterior, games)


def outcome_chances(design: Design, posterior: xr.Dataset, games: Games) -> Floats:
    """Average the chances that a wins, of a tie and that b wins over the draws: (3, games)."""
    return _with_ties(design, _averaged(partial(_by_result, design), design, posterior, games))


def outcome_draws(
    design: Design, posterior: xr.Dataset, games: Games
) -> Iterator[tuple[slice, Floats]]:
    """Yield some games at a time, with those chances in each draw: (3, games, draws)."""
    for part, lead, own in _leads(design, posterior, games):
        yield part, _with_ties(design, _by_result(design, lead, own))


def _by_result(design: Design, lead: Floats, own: Floats) -> Floats:
    results = np.sign(design.family.points - 0.5) == np.c_[[1, 0, -1]]
    return np.tensordot(results, np.exp(design.family.log_chances(lead, own, np)), 1)


def _with_ties(design: Design, chances: Floats) -> Floats:
    """Give the data's share of ties to a family that has no such outcome."""
    won, tied, lost = chances
    if 0.5 in design.family.points or not (share := tie_share(design)):
        return chances
    if not design.family.counts_ties:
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
    """Average a function of the leads and the family's parameters, once for each distinct game."""
    distinct, places = games.distinct()
    found = [
        function(lead, own).mean(axis=-1) for _, lead, own in _leads(design, posterior, distinct)
    ]
    return np.concatenate(found, axis=-1)[..., places]


def _leads(
    design: Design, posterior: xr.Dataset, games: Games
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Yield some games at a time, with draws of their leads and of the family's parameters.

    Any players that the games have beyond the design's are new, and are drawn from the prior.
    """
    layout, known = design.layout, design.layout.strength.size
    strengths = posterior["strength"].values.reshape(-1, known).T
    if new := games.members.shape[1] - known:
        facts = pd.DataFrame(index=range(new)) if games.newcomers is None else games.newcomers
        strengths = np.vstack([strengths, _newcomers(design, posterior, facts)])
    coefficients = parameter_draws(layout.game_terms, posterior)
    own = parameter_draws(layout.family_terms, posterior)
    # The terms know nothing of newcomers, and see their places as empty.
    seen = replace(games, members=games.members[:, :known])
    effects = layout.effect_map(seen)[:, layout.game_places]
    departures = [t.departure(posterior) for t in layout.local_terms if t.label in games.labels]
    if circuits := layout.find(Circuits):
        joining = circuits.of_newcomers(games, np.pad(design.likelihood.played, (0, new)))
        effects = sparse.hstack([effects, sparse.csr_array(joining)], "csr")
        coefficients = np.vstack([coefficients, parameter_draws([circuits], posterior)])
    for start in range(0, max(len(games), 1), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        lead = games.take(part).difference.members @ strengths + effects[part] @ coefficients
        for departure in departures:
            lead += departure(seen.take(part).difference)
        if (panel := layout.panel) is None or JUDGE not in games.labels:
            yield part, lead, own
            continue
        judges, seat = games.labels[JUDGE][part, None], games.seated[part, None]
        order = posterior[OrderEffect.name].values.ravel() if design.spec.order_effect else 0
        lead = judged_lead(lead, seat, order, panel.gains[judges], panel.first[judges])
        yield part, lead, design.family.with_more_ties(own[:, None], panel.ties[judges])


def _newcomers(design: Design, posterior: xr.Dataset, facts: pd.DataFrame) -> Floats:
    """Draw strengths from the prior, measured as the others are: (newcomers, draws)."""
    layout, level = design.layout, posterior["level"].values.ravel()
    own, *others = (term.newcomers(posterior, facts) for term in layout.side_terms)
    if (stated := layout.stated.get(layout.strength.name)) and stated.sds.all():
        # There is no prior for anyone else, so a newcomer is like one of the field.
        own = np.array(stated.means.mean()), stated.means.var() + np.mean(stated.sds**2)
    mean, variance = (sum(parts) for parts in zip(own, *others, strict=True))
    return mean + np.sqrt(variance) * fixed_noise(1, len(facts), len(level)) - level


def expected_points(design: Design, posterior: xr.Dataset, lead: Floats) -> Floats:
    """Return side a's expected share of the win in each draw; leads are (games, draws)."""
    family, own = design.family, parameter_draws(design.layout.family_terms, posterior)
    return np.tensordot(family.points, np.exp(family.log_chances(lead, own, np)), 1)
