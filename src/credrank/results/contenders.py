"""Players who could be best only because little is known of them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from credrank._display import listed
from credrank._options import flag
from credrank.data import from_responses

if TYPE_CHECKING:
    from credrank.results.ranking import Ranking

# A player's variance must pass this share of the field's, and so many times a well-known player's.
_OF_THE_FIELD, _OF_THE_WELL_KNOWN = 0.1, 4


def barely_measured(ranking: "Ranking") -> NDArray[np.bool_]:
    """Mark the players whose own games have narrowed the prior far less than others' have."""
    if ranking.data is None or from_responses(ranking.data):
        return np.zeros(len(ranking.players), bool)
    draws = ranking._strengths
    means = draws.mean(axis=0)
    variances = np.einsum("ij,ij->j", draws, draws) / len(draws) - means**2
    field, well_known = variances.mean() + means.var(), np.quantile(variances, 0.1)
    return variances > max(_OF_THE_FIELD * field, _OF_THE_WELL_KNOWN * well_known)


def for_want_of_games(ranking: "Ranking") -> Iterator[str]:
    """Warn of any such player among those who could be best."""
    if not ranking._barely_measured.any():
        return
    vague = set(ranking._index[ranking._barely_measured])
    if thin := [name for name in ranking.best_set() if name in vague]:
        dated = getattr(ranking.data, "dates", None) is not None
        options = flag("min_games") + f" or {flag('active_since')}" * dated
        yield (
            f"{listed(thin, 4)} could be best mainly because there are few "
            f"{'recent ' * ranking._over_time}games to judge {'them' if len(thin) > 1 else 'it'} "
            f"by, and {'together they hold' if len(thin) > 1 else 'it holds'} "
            f"{ranking.prob_top(1)[thin].sum():.0%} of the chance of being best. "
            f"To leave such players out, use among() with {options}."
        )
