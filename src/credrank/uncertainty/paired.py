"""The mean of paired differences between scores in [0, 1], for a sample of fixed size."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from credrank._types import Floats

POWER = 0.8


@dataclass(frozen=True)
class Estimate:
    """Student's t distribution for the true difference."""

    centre: float
    error: float
    freedom: float
    mean: float  # of the sample
    imagined: float  # the part of the squared error that is not from the sample

    @property
    def p_positive(self) -> float:
        """The chance that the difference is above zero."""
        return float(stdtr(self.freedom, self.centre / self.error))

    def reach(self, chance: float) -> float:
        """Return how far the quantile of this chance lies above the centre."""
        return float(stdtrit(self.freedom, chance)) * self.error

    def interval(self, prob: float, least: float = -1.0, most: float = 1.0) -> tuple[float, float]:
        """Return the central interval, within what values allow and round the sample's mean."""
        reach = self.reach((1 + prob) / 2)
        low, high = min(self.centre - reach, self.mean), max(self.centre + reach, self.mean)
        return max(low, least), min(high, most)


def paired_estimate(
    first: Floats,
    second: Floats,
    times: Floats,
    clusters: NDArray[np.intp] | None = None,
    crossed: NDArray[np.intp] | None = None,
) -> Estimate:
    """Estimate the mean of first less second, with each entry counted so many times.

    One imagined gain and one imagined loss stand for the disagreements that a sample can miss.
    On right-or-wrong answers that is Bonett and Price's adjustment of the paired interval. Where
    scores are fine-grained, they are only as large as the largest difference seen, or as the share
    of entries that showed none.
    """
    differences, count = first - second, float(times.sum())
    if clusters is None:
        imagined, freedom = 1.0, count + 1
    else:
        # Where the scores in a cluster move together, so would a disagreement that was missed.
        sizes = np.bincount(clusters, times).astype(np.float64)
        effects = [_design_effect(side, times, clusters) for side in (first, second)]
        imagined = float(np.clip(np.mean(effects), 1, sizes @ sizes / count))
        freedom = effective_clusters(sizes)
    total = count + 2 * imagined
    centre = float(times @ differences) / total
    if clusters is None:
        squares = float(times @ (differences - centre) ** 2)
    else:
        squares = squares_of(differences, times, clusters, crossed)
    size = max(np.abs(differences).max(), times[np.abs(differences) < 1e-12].sum() / count)
    added = 2 * imagined**2 * float(size**2 + centre**2)
    error = (squares + added) ** 0.5 / total
    return Estimate(centre, error, freedom, centre * total / count, added / total**2)


def averaged(estimates: Sequence[Estimate], shares: Floats, *, independent: bool) -> Estimate:
    """Average the estimates of some parts. Unless they are independent, their errors add up."""
    centres, errors, freedoms, means, imagined = np.transpose(list(map(astuple, estimates)))
    errors = errors * shares
    error = np.linalg.norm(errors) if independent else errors.sum()
    freedom = (
        (errors @ errors) ** 2 / (errors**4 / freedoms).sum() if independent else freedoms.min()
    )
    return Estimate(
        *map(float, (shares @ centres, error, freedom, shares @ means, shares**2 @ imagined))
    )


def detectable(differences: Floats, times: Floats, estimate: Estimate, half_width: float) -> float:
    """Return the smallest true difference that an interval like this shows with `POWER`.

    A difference needs disagreements, and so brings more variance than a level sample has.
    """
    mass, square = (np.average(each, weights=times) for each in (abs(differences), differences**2))
    step = square / mass if mass > 1e-12 else 1.0
    seen, gap = square - estimate.mean**2, 0.0
    for _ in range(100):
        more = max(min(gap, step / 2) * (step - min(gap, step / 2)) - seen, 0) / times.sum()
        gap = (half_width + estimate.reach(POWER)) * (1 + more / estimate.error**2) ** 0.5
    return float(gap)


def squares_of(
    values: Floats, times: Floats, clusters: NDArray[np.intp], crossed: NDArray[np.intp] | None
) -> float:
    """Return the variance of the values' sum, under one clustering or two that cross."""
    squares = _cluster_squares(values, times, clusters)
    if crossed is None or not crossed.any():
        return squares
    cells = np.unique(clusters * len(times) + crossed, return_inverse=True)[1]
    other, both = (_cluster_squares(values, times, each) for each in (crossed, cells))
    return max(squares + other - both, squares, other)


def _cluster_squares(values: Floats, times: Floats, clusters: NDArray[np.intp]) -> float:
    """Sum the clusters' squared residuals, allowing for each one's pull on the mean."""
    sizes = np.bincount(clusters, times)
    residuals = np.bincount(clusters, times * (values - np.average(values, weights=times)))
    return float((residuals**2 / (1 - sizes / sizes.sum())).sum())


def _design_effect(values: Floats, times: Floats, clusters: NDArray[np.intp]) -> float:
    """Return how many entries are worth one independent one; with no spread, assume a cluster."""
    apart = float(times @ (values - np.average(values, weights=times)) ** 2)
    return _cluster_squares(values, times, clusters) / apart if apart > 1e-12 else np.inf


def effective_clusters(sizes: Floats) -> float:
    """Count the clusters, less one, as a few large ones would have it."""
    return max(float(sizes.sum() ** 2 / (sizes @ sizes)) - 1, 1.0)
