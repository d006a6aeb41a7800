"""Finding the values that lie too far out for a learned Normal prior, such as a star's strength.

Each gets a wide prior of its own. It is then neither pulled in, nor does it widen the others'.
"""

import numpy as np
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.inference.laplace import Laplace
from credrank.inference.scales import ScaleSpace, search
from credrank.model.layout import OUTLIERS

# The odds against any player being an outlier are those of one in the field, and at least these.
_LEAST_ODDS = 30
_WIDE = 3.0  # in log-odds, or in scales if that is more


def free_outliers(laplace: Laplace) -> bool:
    """Give the outliers their own priors, and tell whether there are any."""
    layout, before = laplace.layout, dict(laplace.scales)
    places = layout.places_of(t for t in layout.terms if t.has_outliers and t.learned)
    if not len(places := places[layout.stated_sds[places] == 0]):
        return False
    sds, bar = layout.prior_scales(before)[places], np.log(max(layout.strength.size, _LEAST_ODDS))
    # What the games alone say of a value, over the spread that the prior and their noise give it.
    spread = np.maximum(sds**2 - _variances(laplace, places), 1e-9 * sds**2)
    suspect = laplace.mode[places] ** 2 > (2 * bar - 1) * spread
    if not suspect.any():
        return False
    outliers = np.column_stack([places, _WIDE * sds.clip(1)])[suspect]
    plain = _evidence(laplace)
    search(laplace.move({OUTLIERS: outliers}))  # they have inflated the scale
    free = _Cavity(laplace, places[suspect])
    held = _Cavity(laplace.move({OUTLIERS: outliers[:0]}), places[suspect])
    outliers = outliers[free.log_odds_against(held) > bar]
    if len(outliers):
        search(laplace.move({OUTLIERS: outliers}))
        # Where games are few, a wider scale for everyone may explain them as well.
        if _evidence(laplace) - plain > len(outliers) * bar:
            return True
    laplace.move(before | {OUTLIERS: outliers[:0]})
    return False


def _evidence(laplace: Laplace) -> float:
    space = ScaleSpace(laplace.layout)
    return laplace.evidence + float(space.log_prior(space.point(laplace.scales))[0].sum())


class _Cavity:
    """The log likelihood of each of some values near its mode, with all others integrated out."""

    def __init__(self, laplace: Laplace, places: Positions) -> None:
        self.mode, prior = laplace.mode[places], laplace.prior.diagonal()[places]
        variances = _variances(laplace, places)
        self.slope, self.curvature = prior * self.mode, 1 / variances - prior
        self.rest = (np.log(prior * variances) - prior * self.mode**2) / 2  # of the evidence

    def log_odds_against(self, other: "_Cavity") -> Floats:
        """Compare the evidence under two priors, joining the two modes by Hermite's rule."""
        step = self.mode - other.mode
        bend = step**2 * (self.curvature - other.curvature) / 12
        return step * (self.slope + other.slope) / 2 + bend + self.rest - other.rest


def _variances(laplace: Laplace, places: Positions) -> Floats:
    diagonal = sparse.eye_array(laplace.layout.size, format="csr")
    return laplace.factor.covariances(diagonal).diagonal()[places]
