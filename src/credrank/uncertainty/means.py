"""Means over questions: the error of each, and draws of many at once."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from credrank._types import Floats
from credrank.uncertainty.paired import Estimate, effective_clusters, paired_estimate, squares_of

DRAWS = 2000


class Sample(NamedTuple):
    """Values that count so many times each. Clusters are numbered from 0, with none left out."""

    values: Floats
    times: Floats
    clusters: NDArray[np.intp] | None = None
    crossed: NDArray[np.intp] | None = None

    @property
    def mean(self) -> float:
        """The weighted mean."""
        return float(self.times @ self.values / self.times.sum())


def share_estimate(sample: Sample) -> Estimate:
    """Estimate the mean of scores in [0, 1], as their lead over what they leave of a full score."""
    lead = paired_estimate(sample.values, 1 - sample.values, *sample[1:])
    centre, error, freedom, mean, imagined = astuple(lead)
    return Estimate((1 + centre) / 2, error / 2, freedom, (1 + mean) / 2, imagined / 4)


def mean_estimate(sample: Sample) -> Estimate:
    """Estimate a mean on any scale. Where a few values make its error, that is known less well."""
    values, times, clusters, crossed = sample
    clusters = np.arange(len(values)) if clusters is None else clusters
    parts = np.bincount(clusters, times * (values - sample.mean)) ** 2
    error = squares_of(values, times, clusters, crossed) ** 0.5 / times.sum()
    # Satterthwaite's degrees of freedom. A few values underrate their own kurtosis.
    heavy = parts.sum() ** 2 / (parts @ parts) * 2 if parts.any() else np.inf
    freedom = max(min(heavy, effective_clusters(np.bincount(clusters, times).astype(float))), 1)
    return Estimate(sample.mean, error, freedom, sample.mean, 0)


def log_estimate(sample: Sample) -> Estimate:
    """Estimate the log of a mean of costs, whose error is then less skewed."""
    if (found := mean_estimate(sample)).mean == 0:
        return Estimate(-np.inf, 0, 1, -np.inf, 0)
    centre = float(np.log(found.mean))
    return Estimate(centre, found.error / found.mean, found.freedom, centre, 0)


def joint_draws(estimates: Sequence[Estimate], pulls: Floats, rng: np.random.Generator) -> Floats:
    """Draw from each estimate's t distribution, correlated as the units' pulls on the means are.

    `pulls` has a row for each estimate. The result has a column for each.
    """
    centres, errors, freedoms, _, imagined = np.transpose(list(map(astuple, estimates)))
    pulls = pulls / np.linalg.norm(pulls, axis=1, keepdims=True).clip(1e-300)
    if pulls.shape[1] > len(pulls):
        values, vectors = np.linalg.eigh(pulls @ pulls.T)
        pulls = vectors * np.sqrt(values.clip(0))
    seen = np.sqrt((errors**2 - imagined).clip(0)) * (pulls**2).sum(axis=1).round()
    noise = rng.standard_normal((DRAWS, pulls.shape[1])) @ pulls.T * seen
    noise += rng.standard_normal(noise.shape) * np.sqrt((errors**2 - seen**2).clip(0))
    # One quantile of chi-squared in each draw, for all.
    quantiles = (np.arange(50)[:, None] + 0.5) / 50
    spreads = np.sqrt(freedoms / chdtri(freedoms, quantiles))
    return centres + noise * spreads[np.arange(DRAWS) % len(quantiles)]
