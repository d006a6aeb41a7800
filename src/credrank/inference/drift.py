"""Whether a fit with one strength per player has missed a change over time."""

import numpy as np
from scipy.special import chdtrc

from credrank._types import Floats
from credrank.inference.approximation import Approximation
from credrank.model.design import Design
from credrank.model.grouping import rows_by_label
from credrank.model.rows import finest_clusters

_STRETCHES, _MOST_ROWS = 6, 200_000
_CLEAR_P, _NOTABLE_LOG_ODDS = 0.002, 0.1


def strengths_change(design: Design, found: Approximation) -> bool:
    """Test the players' residuals in stretches of the log: for any change, and for trends."""
    dates = design.data.dates
    if dates is None or design.spec.dynamic or not len(design.likelihood):
        return False
    scores, variances = _by_stretch(design, found)
    seen = variances >= 1  # a lone upset has a far longer tail than the tests assume
    scores, variances = scores * seen, variances * seen
    tested, total = seen.sum(axis=0) > 1, variances.sum(axis=0).clip(1)
    if not tested.any():
        return False
    scores -= variances * scores.sum(axis=0) / total
    times = np.arange(len(scores))[:, None] - np.arange(len(scores)) @ variances / total
    trends = (times * scores).sum(axis=0)[tested] ** 2 / (times**2 * variances).sum(axis=0)[tested]
    # Each game enters two players' sums, which doubles the statistics where there are no others.
    overlap = 1 + 1 / max(tested.sum() - 1, 1)

    def clear(statistic: float, freedom: float, information: float, tests: int = 1) -> bool:
        chance = chdtrc(max(freedom / overlap, 1), statistic / min(overlap, freedom)) * tests
        return bool(chance < _CLEAR_P and statistic - freedom > _NOTABLE_LOG_ODDS**2 * information)

    information = total[tested]
    return (
        clear(
            (scores**2 / variances.clip(1)).sum(),
            (seen.sum(0) - 1)[tested].sum(),
            information.sum(),
        )
        or clear(trends.sum(), len(trends), information.sum())
        or clear(trends.max(), 1, information[trends.argmax()], len(trends))
    )


def _by_stretch(design: Design, found: Approximation) -> tuple[Floats, Floats]:
    """Return each player's score and its variance, with the likelihood's weight in both."""
    dates, players = np.asarray(design.data.dates), design.likelihood.players
    rows = np.argsort(dates, kind="stable")
    # Of a long log, some whole clusters, since the weight holds for those.
    rows = rows[finest_clusters(design.data)[rows] % (len(rows) // _MOST_ROWS + 1) == 0]
    stretches = np.searchsorted(dates[rows], dates[rows]) * _STRETCHES // len(rows)
    scores, variances = np.zeros((2, _STRETCHES, players))
    for at, own in rows_by_label(stretches).items():
        if (part := design.take(rows[own])) and len(part.likelihood):
            games = part.likelihood.weighted(found.weights)
            scores[at] = games.gradient(found.mode)[:players]
            variances[at] = games.player_information(found.mode)
    return scores, variances
