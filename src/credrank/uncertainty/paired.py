"""The mean of paired differences between scores in [0, 1], for a sample of fixed size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]
POWER = 0.8


@dataclass(frozen=True)
class Estimate:
    """Student's t distribution for the true difference."""

    centre: float
    error: float
    freedom: float

    @property
    def p_positive(self) -> float:
        """The chance that the difference is above zero."""
        return float(stdtr(self.freedom, self.centre / self.error))

    def reach(self, chance: float) -> float:
        """Return how far the quantile of this chance lies above the centre."""
        return float(stdtrit(self.freedom, chance)) * self.error

    def interval(self, prob: float) -> tuple[float, float]:
        """Return the central interval, within what scores allow."""
        reach = self.reach((1 + prob) / 2)
        return max(self.centre - reach, -1.0), min(self.centre + reach, 1.0)


def paired_estimate(
    first: Floats, second: Floats, times: Floats, clusters: NDArray[np.intp] | None = None
) -> Estimate:
    """Estimate the mean of first less second, with each entry counted so many times.

    One imagined gain and one imagined loss stand for the disagreements that a sample can miss.
    On right-or-wrong answers that is Bonett and Price's adjustment of the paired interval.
    """
    differences, count = first - second, float(times.sum())
    if clusters is None:
        imagined, freedom = 1.0, count + 1
    else:
        # Where the scores in a cluster move together, so would a disagreement that was missed.
        sizes = np.bincount(clusters, times).astype(np.float64)
        effects = [_design_effect(side, times, clusters) for side in (first, second)]
        imagined = float(np.clip(np.mean(effects), 1, sizes @ sizes / count))
        freedom = _freedom(sizes)
    total = count + 2 * imagined
    centre = float(times @ differences) / total
    if clusters is None:
        squares = float(times @ (differences - centre) ** 2)
    else:
        squares = _cluster_squares(differences, times, clusters)
    squares += 2 * imagined**2 * (1 + centre**2)
    return Estimate(centre, squares**0.5 / total, freedom)


def _cluster_squares(values: Floats, times: Floats, clusters: NDArray[np.intp]) -> float:
    """Sum the clusters' squared residuals, allowing for each one's pull on the mean."""
    sizes = np.bincount(clusters, times)
    residuals = np.bincount(clusters, times * (values - np.average(values, weights=times)))
    return float((residuals**2 / (1 - sizes / sizes.sum())).sum())


def _design_effect(values: Floats, times: Floats, clusters: NDArray[np.intp]) -> float:
    """Return how many entries are worth one independent one; with no spread, assume a cluster."""
    apart = float(times @ (values - np.average(values, weights=times)) ** 2)
    return _cluster_squares(values, times, clusters) / apart if apart > 1e-12 else np.inf


def _freedom(sizes: Floats) -> float:
    """Count the clusters, less one, as a few large ones would have it."""
    return max(float(sizes.sum() ** 2 / (sizes @ sizes)) - 1, 1.0)
