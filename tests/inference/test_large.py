"""The shortcuts that large data takes, on small data, against plain ways and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import cfunc, njit
from scipy import sparse
from scipy.signal import lfilter
from scipy.special import digamma, polygamma

import credrank as cr
from credrank._compiled import BY_ADDRESS
from credrank.inference import residuals, split_hmc
from credrank.inference.approximation import approximate
from credrank.inference.choices import resolved_design
from credrank.inference.clusters import clusters_of
from credrank.inference.engines import density
from credrank.inference.reshaping import apply_steps
from credrank.inference.whitening import whiten
from credrank.model.families.logarithm import vector_exp
from credrank.model.spec import make_spec
from credrank.uncertainty.order import ByIntervals, ByPairs
from credrank.uncertainty.simultaneous import simultaneous_intervals, tiers
from tests.studies.wide_worlds import wide_field
from tests.support import assert_moments, assert_same_posterior, chains

RUN = {"draws": 1000, "tune": 200, "chains": 2, "seed": 0}


@given(st.floats(-700, 700))
def test_the_kernels_exponential_is_the_librarys(value):
    assert vector_exp(value) == pytest.approx(np.exp(value), rel=2e-13, abs=0)


@njit
def log_likelihood(words, point, slope, valued):
    """Only compiled code may call a helper."""
    return density._log_likelihood((words, words.view(np.float64)), point, slope, valued)


@pytest.mark.parametrize("block", [1, 50, 1024])
@pytest.mark.parametrize("covariates", [[], ["rare"], ["common", "rare", "other"]])
@pytest.mark.parametrize("ties", ["half", "davidson"])
def test_blocks_and_dense_effects_give_the_plain_likelihood(monkeypatch, block, covariates, ties):
    monkeypatch.setattr(density, "BLOCK_ROWS", block)
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(3, 500)) * (rng.random((3, 500)) < [[1], [0.01], [0.5]])
    log = cr.simulate.matches(np.linspace(-1, 1, 20), games=500, tie_odds=0.5, seed=0)
    log = replace(log, covariates=dict(zip(["common", "rare", "other"], columns, strict=True)))
    design = resolved_design(log, make_spec(covariates=covariates, ties=ties))
    words, rows = density.pack(design, approximate(design)), design.likelihood
    point, slope = rng.normal(size=(2, design.layout.size))
    for valued in (False, True):
        value = log_likelihood(words, point, slope, valued)
        np.testing.assert_allclose(slope, rows.gradient(point), atol=1e-10)
    assert value == pytest.approx(rows.value(point), 1e-12)


@pytest.mark.parametrize("grouped", [False, True])
def test_replicates_of_responses_equal_refits_of_whole_tables(monkeypatch, grouped):
    rng = np.random.default_rng(0)
    data = cr.simulate.responses(np.linspace(-1, 1, 6), questions=60, trials=2, seed=0)
    if grouped:
        data = replace(data, clusters=rng.permutation(60) % 25, weights=rng.uniform(1, 2, 60))
    design = resolved_design(data, make_spec())
    clusters, rows = clusters_of(design), design.likelihood
    by_pair = residuals.Residuals(rows, clusters, approximate(design))

    def refitted(times):
        wins = clusters.contests.wins(clusters.membership.T @ times)
        return by_pair._of(wins[rows.a, rows.b, None], wins[rows.b, rows.a, None])[:, 0]

    count = clusters.count
    variance = np.sum([refitted(one) ** 2 for one in np.eye(count)], axis=0)
    signs = residuals._signs(np.random.default_rng(7), count, 70)
    z = np.array([refitted(each) for each in signs.T]) / np.sqrt(variance)
    for block in (4, 512):
        monkeypatch.setattr(residuals, "_BLOCK", block)
        found, sizes = by_pair.replicate(np.zeros((70, 6)), 7)
        np.testing.assert_allclose(found, variance, rtol=1e-6)
        np.testing.assert_allclose(sizes, [np.abs(z).max(1), (z**2).sum(1)], rtol=1e-5)


@cfunc(BY_ADDRESS)
def log_of_gamma(valued, point, gradient, shapes, sizes):
    total = 0.0
    for at in range(int(sizes[0])):
        gradient[at] = shapes[at] - np.exp(point[at])
        total += shapes[at] * point[at] - np.exp(point[at])
    return total if valued else np.nan


@cfunc(BY_ADDRESS)
def ridge(valued, point, gradient, steepness, sizes):
    total = across = 0.0
    for at in range(int(sizes[0])):
        across += point[at]
    for at in range(int(sizes[0])):
        gradient[at] = -point[at] - steepness[0] * across
        total += point[at] * gradient[at] / 2
    return total


def test_split_hmc_samples_a_skewed_density_from_a_wrong_guess():
    shapes = np.array([4.0, 10, 50])
    guess = np.log(shapes) + 0.3, np.full(3, 0.4)
    points, *_ = split_hmc.sample(log_of_gamma.address, shapes, *guess, **RUN | {"draws": 3000})
    draws = np.moveaxis(points, -1, 0)
    assert_moments(draws, mean=digamma(shapes), sd=np.sqrt(polygamma(1, shapes)))
    assert_moments(np.exp(draws), mean=shapes)
    assert split_hmc.mixes_well(points)


def test_split_hmc_gives_up_on_a_narrow_ridge():
    guess = np.zeros(20), np.ones(20)
    assert split_hmc.sample(ridge.address, np.array([1e5]), *guess, **RUN) is None


@pytest.mark.parametrize("draws", [1000, 1001])
def test_a_run_that_mixes_slowly_goes_on_and_keeps_every_second_move(monkeypatch, draws):
    shapes = np.array([4.0, 10, 50])
    arguments = log_of_gamma.address, shapes, np.log(shapes), np.full(3, 0.4)
    first, figures, _ = split_hmc.sample(*arguments, **RUN | {"draws": draws})
    verdicts = iter([False, True])
    monkeypatch.setattr(split_hmc, "mixes_well", lambda values: next(verdicts))
    points, thinned, thinning = split_hmc.sample(*arguments, **RUN | {"draws": draws})
    assert thinning == 2
    np.testing.assert_array_equal(points[:, :500], first[:, 1::2])
    np.testing.assert_array_equal(thinned["lp"][:, :500], figures["lp"][:, 1::2])
    np.testing.assert_allclose(thinned["lp"], (shapes * points - np.exp(points)).sum(axis=-1))
    assert_moments(np.moveaxis(points[:, 500:], -1, 0), mean=digamma(shapes))


def test_the_draws_do_not_depend_on_the_number_of_cores(monkeypatch):
    log, found = cr.simulate.matches(np.linspace(-1, 1, 200), games=3000, seed=0), []
    for cores in (1, 3):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        found.append(cr.fit(log, draws=300).summary())
    assert found[0].equals(found[1])


def test_a_slow_direction_is_noticed_where_it_is_a_small_part_of_each_variable():
    noise = np.random.default_rng(0).normal(size=(4, 1000, 200))
    slow = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], noise[..., :1], axis=1)
    assert split_hmc.mixes_well(noise)
    assert not split_hmc.mixes_well(noise[..., 1:] + slow / 2)
    assert not split_hmc.mixes_well(np.tile(slow, (1, 20, 1)))  # however long the run


def test_split_hmc_has_the_posterior_of_nuts_which_takes_over_if_it_fails(
    monkeypatch, rich_fit, tmp_path
):
    options = {"spec": rich_fit.spec, "features": rich_fit.run.design.features}
    rich_fit.save(tmp_path / "fit.nc")
    paragraph = cr.methods(cr.load(tmp_path / "fit.nc"))
    assert "split Hamiltonian" in paragraph
    assert f"after {rich_fit.spec.tune // rich_fit.spec.chains} tuning steps" in paragraph
    monkeypatch.setattr(split_hmc, "mixes_well", lambda values: False)
    nuts = cr.fit(rich_fit.data, **options)
    for name in rich_fit.idata.posterior:
        assert_same_posterior(chains(nuts.idata, name), chains(rich_fit.idata, name))
    assert not rich_fit.sampler_warnings
    assert "the No-U-Turn" in cr.methods(nuts)


def test_the_test_by_intervals_agrees_with_its_own_table_and_is_the_more_cautious():
    rng = np.random.default_rng(0)
    draws = rng.normal(rng.normal(0, 2, 60), rng.uniform(0.1, 0.6, 60), (2000, 60))
    groups, stopped, field = 1 + (np.arange(60) > 50), np.arange(60) % 7 == 0, np.arange(60)
    wide, paired = ByIntervals(draws, groups, stopped), ByPairs(draws, groups, stopped, None)
    above = wide.above(0.95, field)
    assert above.any()
    assert not (above & ~paired.above(0.95, field)).any()
    ranked, order = (
        np.where(stopped[:, None] == stopped, above, stopped),
        np.lexsort((-draws.mean(0), stopped)),
    )
    np.testing.assert_array_equal(wide.rank_bounds(0.95), simultaneous_intervals(ranked))
    np.testing.assert_array_equal(wide.tiers(0.95, order), tiers(ranked, order))
    assert set(wide.contenders(0.95)) >= {order[0]}


def test_a_crowd_of_vague_players_is_set_against_the_leader():
    rng = np.random.default_rng(0)
    means, sds = np.r_[5.5, 5, np.zeros(1500)], np.r_[0.4, 0.4, np.ones(1500)]
    known = np.ones(1502, int), np.zeros(1502, bool)
    wide = ByIntervals(rng.normal(means, sds, (2000, 1502)), *known)
    assert wide.above(0.95, np.arange(1502))[0].mean() < 0.3
    assert sorted(wide.contenders(0.95)) == [0, 1]


def test_a_wide_clustered_field_holds_its_truth_and_serves_every_output(tmp_path):
    log, truth = wide_field(np.random.default_rng(0), 11_000, each=4, repeats=3)
    fit = cr.fit(log, chains=1, draws=400, tune=200)
    table = fit.summary().loc[list(log.players)]
    assert 0.92 < ((table.hdi_low <= truth) & (truth <= table.hdi_high)).mean() < 0.98
    fit.save(tmp_path / "fit.nc")
    assert cr.load(tmp_path / "fit.nc").contrast("1", "2").equals(fit.contrast("1", "2"))
    assert len(fit.predict([("1", "2")])) == 1
    for method in (fit.clearly_above, fit.rank_probabilities, fit.next_matches):
        with pytest.raises(cr.InputError, match="among"):
            method()
    assert cr.report(fit, tmp_path / "report.html").stat().st_size < 1e7


@pytest.mark.parametrize("ties", ["drop", "davidson", "ordinal"])
@pytest.mark.parametrize("order_effect", [False, True])
def test_the_information_is_the_variance_of_the_score(ties, order_effect):
    log = cr.simulate.matches(np.linspace(-1, 1, 6), games=200, tie_odds=0.5, seed=0)
    rows = resolved_design(log, make_spec(ties=ties, order_effect=order_effect)).likelihood
    point = np.random.default_rng(0).normal(size=rows.layout.size)
    scores = np.einsum("kor,krp->orp", rows.slopes(point), [each.toarray() for each in rows.maps])
    expected = np.exp(rows.family.log_chances(*rows._inputs(point), np)) * rows.games
    plain = np.einsum("or,orp,orq->pq", expected, scores, scores)
    np.testing.assert_allclose(rows.information(point).toarray(), plain, atol=1e-11)


@pytest.mark.parametrize("leagues", [1, 12])
def test_whitening_finds_as_many_slow_directions_as_there_are(leagues):
    size = 1200 // leagues
    prior = sparse.eye_array(1200, format="csr")
    games = sparse.kron(sparse.eye_array(leagues), size * np.eye(size) - 1)
    assert len(whiten(sparse.csr_array(games + prior), prior).precisions) == leagues


def test_the_wide_correction_has_the_sandwich_of_a_gap_between_leagues(monkeypatch):
    # Simulated: two leagues of 30 meet only at 30 events, whose games share their luck.
    rng, event = np.random.default_rng(0), np.arange(3000) % 30
    a, b = rng.integers(30, size=(2, 3000))
    within = rng.integers(60, size=6000)
    a, b = (
        np.r_[a, within],
        np.r_[b + 30, within // 30 * 30 + (within + rng.integers(1, 30, 6000)) % 30],
    )
    lead = np.r_[rng.normal(size=30)[event], np.zeros(6000)] + rng.logistic(size=9000)
    clusters, outcome = np.r_[event, 30 + np.arange(6000)], np.sign(lead).astype(int)
    log = cr.Matches(
        players=list(map(str, range(60))), a=a, b=b, outcome=outcome, clusters=clusters
    )
    design, gap = resolved_design(log, make_spec(prior_sd=1)), np.repeat([1, -1], 30) / 30
    sds = []
    for limit in (3000, 10):
        monkeypatch.setattr("credrank.inference.approximation.MAX_DENSE_PLAYERS", limit)
        found = approximate(design)
        columns = found.laplace(design).factor.draw(np.eye(60))
        sds.append(np.linalg.norm(gap @ apply_steps(found.steps, columns.copy())))
        np.testing.assert_allclose(found.unreshaped(found.reshaped(columns)), columns, atol=1e-8)
    assert sds[0] > 2 * np.linalg.norm(gap @ columns)
    assert sds[1] == pytest.approx(sds[0], rel=0.05)
