"""Whether a fit with one strength per player has missed a change over time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.data import Matches
from credrank.model.design import Design
from credrank.model.games import Games

_STRETCHES, _MOST_MATCHES = 6, 200_000
_CLEAR_Z, _NOTABLE_LOG_ODDS = 4, 0.15


def missed_change(design: Design, mode: Floats) -> Iterator[str]:
    """Test whether players' residuals differ between stretches of the log more than by chance."""
    data, layout, family = design.data, design.layout, design.family
    if (
        not isinstance(data, Matches)
        or data.dates is None
        or layout.local_terms
        or design.corrected
    ):
        return
    data = data.take(np.argsort(data.dates, kind="stable")[:: len(data) // _MOST_MATCHES + 1])
    assert data.dates is not None
    games, counts = Games.of(data, layout.columns, layout.labels), family.count_rows(data)
    sides, own = games.difference.members, mode[layout.family_places]
    lead = sides @ layout.strengths(mode) + layout.effect_map(games) @ mode
    slopes, chances = family.slopes(lead, own)[0], np.exp(family.log_chances(lead, own, np))
    stretch = np.searchsorted(data.dates, data.dates) * _STRETCHES // len(data)
    by_stretch = sparse.eye_array(_STRETCHES, format="csr")[stretch].T
    scores = ((by_stretch * (counts * slopes).sum(axis=0)) @ sides).toarray()
    expected = counts.sum(axis=0) * (chances * slopes**2).sum(axis=0)
    variances = ((by_stretch * expected) @ abs(sides)).toarray()
    seen = variances >= 1  # a lone upset has a far longer tail than the test assumes
    scores, variances = scores * seen, variances * seen
    total = variances.sum(axis=0).clip(1)
    freedom = (seen.sum(axis=0) - 1).clip(0).sum()
    excess = (
        (scores**2 / variances.clip(1)).sum() - (scores.sum(axis=0) ** 2 / total).sum() - freedom
    )
    # Each game enters two players' sums, which can double the statistic's variance.
    if freedom and excess > max(
        _CLEAR_Z * (4 * freedom) ** 0.5, _NOTABLE_LOG_ODDS**2 * total.sum()
    ):
        yield (
            "The players' strengths clearly change over time, and this fit averages over all "
            "dates. For today's ranking and for forecasts, fit with dynamic=True (--dynamic)."
        )
