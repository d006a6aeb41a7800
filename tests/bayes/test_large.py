"""The shortcuts that large data takes, on small data, against plain ways and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import credrank as cr
from credrank.inference import predictive
from credrank.inference.approximation import approximate
from credrank.inference.engines import density
from credrank.inference.run import resolved_design
from credrank.model.families.logarithm import vector_exp
from credrank.model.spec import make_spec


@given(st.floats(-700, 700))
def test_the_kernels_exponential_is_the_librarys(value):
    assert vector_exp(value) == pytest.approx(np.exp(value), rel=2e-13, abs=0)


@pytest.mark.parametrize("block", [1, 50, 1024])
@pytest.mark.parametrize("covariates", [[], ["rare"], ["common", "rare", "other"]])
def test_blocks_and_dense_effects_give_the_plain_likelihood(monkeypatch, block, covariates):
    monkeypatch.setattr(density, "BLOCK_ROWS", block)
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(3, 500)) * (rng.random((3, 500)) < [[1], [0.01], [0.5]])
    log = cr.simulate.matches(np.linspace(-1, 1, 20), games=500, tie_odds=0.5, seed=0)
    log = replace(log, covariates=dict(zip(["common", "rare", "other"], columns, strict=True)))
    design = resolved_design(log, make_spec(covariates=covariates))
    words, rows = density.pack(design, approximate(design)), design.likelihood
    point, slope = rng.normal(size=(2, design.layout.size))
    assert density._log_likelihood(words, point, slope) == pytest.approx(rows.value(point), 1e-12)
    np.testing.assert_allclose(slope, rows.gradient(point), atol=1e-10)


@pytest.mark.parametrize("grouped", [False, True])
def test_replicates_of_responses_equal_refits_of_whole_tables(monkeypatch, grouped):
    rng = np.random.default_rng(0)
    data = cr.simulate.responses(np.linspace(-1, 1, 6), questions=60, trials=2, seed=0)
    if grouped:
        data = replace(data, clusters=rng.permutation(60) % 25, weights=rng.uniform(1, 2, 60))
    design = resolved_design(data, make_spec())
    residuals = predictive._Residuals(design, approximate(design))
    clusters, rows = residuals.clusters, design.likelihood

    def refitted(times):
        wins = clusters.contests.wins(clusters.membership.T @ times)
        return residuals.of(wins[rows.a, rows.b], wins[rows.b, rows.a])

    count = clusters.tally.clusters
    variance = np.sum([refitted(one) ** 2 for one in np.eye(count)], axis=0)
    signs = predictive._signs(np.random.default_rng(7), count, 70)
    z = np.array([refitted(each) for each in signs.T]) / np.sqrt(variance)
    for block in (4, 512):
        monkeypatch.setattr(predictive, "_BLOCK", block)
        found, sizes = predictive._flip_questions(residuals, np.zeros((70, 6)), 7)
        np.testing.assert_allclose(found, variance, rtol=1e-6)
        np.testing.assert_allclose(sizes, [np.abs(z).max(1), (z**2).sum(1)], rtol=1e-5)
