"""The precision that is never factorised, against dense algebra and the exact factor."""

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigvalsh

import credrank as cr
from credrank.inference import factor, iterative
from credrank.inference.approximation import approximate
from credrank.inference.choices import resolved_design
from credrank.model.spec import Spec
from tests.studies.mixed_worlds import FORM, Mix
from tests.studies.wide_worlds import wide_field
from tests.support import ERRORS, assert_same_posterior, chains


def force_products(monkeypatch):
    monkeypatch.setattr(factor, "_EASY_WORK", 0)
    monkeypatch.setattr(factor, "_WORTH", 0)


@pytest.fixture(scope="module", params=[False, True], ids=["singles", "teams"])
def problem(request):
    """A dynamic model at its mode, with the iterative form of its precision, and the dense."""
    mix = Mix(3000, 30, FORM, teams=request.param, period="6M")
    design = resolved_design(mix.draw(np.random.default_rng(0))[0], Spec(**mix.options))
    found = approximate(design)
    with pytest.MonkeyPatch.context() as patch:
        force_products(patch)
        laplace = found.laplace(design)
    assert isinstance(laplace.factor, iterative.Iterative)
    return laplace, laplace.precision().toarray()


def within_blocks(laplace, dense):
    blocks = laplace.plan._blocks
    return dense * (blocks[:, None] == blocks)


def test_solves_are_exact(problem):
    laplace, dense = problem
    columns = np.random.default_rng(0).normal(size=(len(dense), 40)) * (np.arange(40) > 0)
    np.testing.assert_allclose(dense @ laplace.factor.solve(columns), columns, atol=1e-4)


def test_draws_have_the_spread_of_every_direction_to_the_stated_share(problem):
    laplace, dense = problem
    drawn = laplace.factor.draw(np.eye(len(dense)))
    assert np.abs(np.sqrt(eigvalsh(drawn.T @ dense @ drawn)) - 1).max() < iterative._ERROR
    assert eigvalsh(dense, within_blocks(*problem))[0] < 0.1  # the blocks alone would not do


def test_the_determinant_is_right_to_the_error_of_its_probes(problem):
    laplace, dense = problem
    values = eigvalsh(dense, within_blocks(*problem))
    error = np.sqrt(2 * np.sum((np.log(values) - values + 1) ** 2) / iterative._PROBES)
    assert abs(laplace.factor.logdet - np.linalg.slogdet(dense)[1]) < ERRORS * error
    assert abs(np.log(values).sum()) > 2 * ERRORS * error


def test_the_covariances_are_right_to_the_error_of_their_probes(problem):
    laplace, dense = problem
    inverse, pattern = np.linalg.inv(dense), laplace.prior.toarray() != 0
    added = (inverse - np.linalg.inv(within_blocks(*problem))).diagonal()
    error = np.sqrt(2 * np.outer(added, added) / iterative._PROBES)
    gaps = laplace.factor.covariances(laplace.prior).toarray() - inverse * pattern
    assert np.all(np.abs(gaps) <= ERRORS * error * pattern)


def test_long_rows_are_multiplied_as_the_others_are():
    rng = np.random.default_rng(0)
    half = sparse.random_array((1500, 1500), density=0.002, rng=rng).tolil()
    half[[3, 700]] = rng.normal(size=(2, 1500))
    matrix, columns = sparse.csr_array(half + half.T), rng.normal(size=(1500, 3))
    ties = iterative._Ties(matrix)
    assert ties._places.tolist() == [3, 700]
    np.testing.assert_allclose(ties @ columns, matrix @ columns, atol=1e-10)


@pytest.mark.parametrize(
    "mix",
    [
        Mix(2000, 25, FORM, period="1Y"),
        Mix(2000, 10, FORM, 2, judges=40, result="grades", period="2Y"),
        Mix(1000, 40, engine="laplace"),
    ],
    ids=["form", "clusters and categories", "static"],
)
def test_a_fit_by_products_has_the_exact_factors_strengths(mix, monkeypatch):
    data = mix.draw(np.random.default_rng(0))[0]
    exact = cr.fit(data, **mix.options, draws=200)
    force_products(monkeypatch)
    other = cr.fit(data, **mix.options, draws=200, seed=1)
    assert_same_posterior(*(chains(fit.idata, "strength") for fit in (exact, other)))


def two_leagues():
    """Simulated: two leagues of 300 in clusters of three games, which two games join."""
    log = wide_field(np.random.default_rng(0), 300, each=30, repeats=3)[0]
    return cr.Matches(
        players=list(map(str, range(600))),
        a=np.r_[log.a, log.a + 300, 0, 1],
        b=np.r_[log.b, log.b + 300, 300, 301],
        outcome=np.r_[log.outcome, log.outcome, 1, -1],
        clusters=np.arange(2 * len(log) + 2) // 3,
    )


@pytest.mark.parametrize(("prior_sd", "by_products"), [(25, True), (100, False)])
def test_the_slowest_directions_keep_their_spread(prior_sd, by_products, monkeypatch):
    def slow_draws(fit):
        draws = fit.draws(reference=None).to_numpy()
        return np.array([draws[:, :300].mean(axis=1), (draws[:, :300] - draws[:, 300:]).mean(1)])

    monkeypatch.setattr("credrank.inference.approximation.MAX_DENSE_PLAYERS", 10)
    options = {"prior_sd": prior_sd, "engine": "laplace", "chains": 1, "draws": 300}
    exact = cr.fit(two_leagues(), **options)
    force_products(monkeypatch)
    other = cr.fit(two_leagues(), **options, seed=1)
    form = other.run.approximation.laplace(other.design).factor
    assert isinstance(form, iterative.Iterative) == by_products
    assert_same_posterior(*(slow_draws(fit)[:, None] for fit in (exact, other)))


def test_clustered_draws_are_solved_finely_enough_for_the_slowest_direction(monkeypatch):
    monkeypatch.setattr("credrank.inference.approximation.MAX_DENSE_PLAYERS", 10)
    force_products(monkeypatch)
    design = resolved_design(two_leagues(), Spec(prior_sd=25, engine="laplace"))
    found = approximate(design, sampled=False)
    laplace = found.laplace(design)
    assert isinstance(laplace.factor, iterative.Iterative)
    drawn = found.sandwich.draw(laplace, 20, np.random.default_rng(0))
    dense = laplace.precision().toarray()
    monkeypatch.setattr(laplace.factor, "solve", lambda slopes, _: np.linalg.solve(dense, slopes))
    exact = found.sandwich.draw(laplace, 20, np.random.default_rng(0))
    assert ((drawn - exact).std(axis=1) / exact.std(axis=1)).max() < iterative._ERROR


def test_a_precision_that_neither_form_can_serve_is_refused(monkeypatch):
    force_products(monkeypatch)
    monkeypatch.setattr(factor, "MAX_FACTOR_WORK", 10)
    with pytest.raises(cr.InputError, match="narrower prior"):
        cr.fit(two_leagues(), prior_sd=100, engine="laplace")


def test_the_work_of_the_exact_factor_is_counted_from_its_fronts():
    # Three stages of 10, 20 and 30; only five of the last are tied to the first.
    stages, dense = np.repeat([0, 1, 2], [10, 20, 30]), np.eye(60)
    dense[0, 30:35] = dense[30:35, 0] = 1
    sizes = [(10, 5), (20, 5), (30, 0)]
    wanted = sum(own * (front**2 + own * front + own**2 / 2) for own, front in sizes)
    assert factor.frontal_work(sparse.csr_array(dense), stages) == wanted


@pytest.mark.parametrize("change", [FORM, None], ids=["dynamic", "static"])
def test_a_wide_clustered_field_has_the_sandwich_under_laplaces_engine(
    change, monkeypatch, tmp_path
):
    mix = Mix(3000, 20, change, prompts=15, alike=0.8, engine="laplace", period=change and "2Y")
    data = mix.draw(np.random.default_rng(0))[0]
    monkeypatch.setattr("credrank.inference.approximation.outer_widening", lambda *_: None)
    narrow = cr.fit(data, **mix.options)
    monkeypatch.undo()
    monkeypatch.setattr("credrank.inference.approximation.MAX_DENSE_PLAYERS", 10)
    force_products(monkeypatch)
    wide = cr.fit(data, **mix.options, seed=1)
    assert_same_posterior(*(chains(fit.idata, "strength") for fit in (narrow, wide)))
    assert wide.diagnostics()["widening"] > 1.2
    wide.save(tmp_path / "fit.nc")
    assert cr.load(tmp_path / "fit.nc").summary().equals(wide.summary())


def test_a_check_that_needs_too_large_a_factor_is_refused(monkeypatch):
    mix = Mix(600, 8, FORM, period="2Y")
    fit = cr.fit(mix.draw(np.random.default_rng(0))[0], **mix.options)
    monkeypatch.setattr("credrank.inference.predictive.MAX_FACTOR_WORK", 10)
    with pytest.raises(cr.InputError, match="active at once"):
        fit.predictive_check()
