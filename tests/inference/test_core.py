"""The factor, the search for scales and the sandwich, against dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

import credrank as cr
from credrank.inference import factor
from credrank.inference.approximation import approximate, with_steps
from credrank.inference.choices import resolved_design
from credrank.inference.clusters import clusters_of
from credrank.inference.correction import Strata
from credrank.inference.reshaping import apply_steps, undo_steps
from credrank.inference.sandwich import Sandwich
from credrank.inference.scales import ScaleSpace, evidence_slopes
from credrank.inference.whitening import whiten_terms
from credrank.model.games import Games
from credrank.model.priors import log_densities
from credrank.model.rows import counted_games, weights_of
from credrank.model.spec import Spec
from credrank.model.terms.form import Form
from tests.studies.mixed_worlds import FORM, Mix
from tests.support import ERRORS, jacobian

SMALL = {
    "plain": Mix(300, 5, judges=20),
    "nested": Mix(600, 5, categories=3, prompts=60),
    "spanning": Mix(600, 5, categories=3, judges=20),
    "crossed": Mix(600, 5, categories=3, prompts=60, judges=20),
    "everything": Mix(
        600, 5, FORM, 2, True, judges=20, weights=True, result="grades", years=2, period="6M"
    ),
    "answers": Mix(
        120, 5, FORM, 2, judges=30, weights=True, result="answers", years=2, period="6M"
    ),
}


def design_of(mix, **options):
    data = mix.draw(np.random.default_rng(0))[0]
    return resolved_design(data, Spec(**mix.options, **options))


@pytest.fixture
def in_blocks(monkeypatch):
    """Cut even a small precision into several blocks."""
    monkeypatch.setattr(factor, "_ONE_BLOCK", 0)
    monkeypatch.setattr(factor, "_SMALLEST_BLOCK", 4)


@pytest.mark.parametrize("stages", [1, 9])
def test_the_factor_agrees_with_dense_algebra(stages):
    rng = np.random.default_rng(0)
    root = sparse.random_array((400, 400), density=0.01, rng=rng)
    precision = sparse.csr_array(root.T @ root + sparse.eye_array(400))
    found, dense = factor.Frontal(precision, rng.integers(stages, size=400)), precision.toarray()
    inverse, drawn, slope = np.linalg.inv(dense), found.draw(np.eye(400)), rng.normal(size=400)
    assert found.logdet == pytest.approx(np.linalg.slogdet(dense)[1])
    np.testing.assert_allclose(drawn @ drawn.T, inverse, atol=1e-10)
    np.testing.assert_allclose(
        found.covariances(precision).toarray(), inverse * (dense != 0), atol=1e-10
    )
    for each in (found, factor.Blockwise(precision, np.arange(400))):
        np.testing.assert_allclose(each.solve(slope), inverse @ slope, atol=1e-6)


def test_the_nearest_normal_learns_the_scale_of_sparse_games_better_than_the_modes():
    # Simulated: 2,000 players have four games each against an anchor, so the truth is a quadrature.
    rng, size, grid = np.random.default_rng(0), 2000, np.linspace(-6, 6, 241)
    won = rng.random((size, 4)) < expit(rng.normal(size=(size, 1)))
    a = np.repeat(np.arange(1, size + 1), 4)
    log = cr.Matches(
        players=list(map(str, range(size + 1))), a=a, b=0 * a, outcome=2 * won.ravel() - 1
    )
    wins, scales = np.bincount(won.sum(axis=1)), np.linspace(0.5, 1.5, 501)
    chances = expit(np.outer(scales, grid))[..., None]
    each = chances ** np.arange(5) * (1 - chances) ** np.arange(4, -1, -1)
    exact = scales[(np.log(np.exp(-(grid**2) / 2) @ each) @ wins).argmax()]
    spec = Spec(circuits=False, outliers=False, order_effect=False, engine="laplace", draws=100)
    fit = cr.fit(log, spec=spec)
    errors = (
        fit.effects().loc["scale", "mean"] - exact,
        fit.run.approximation.scales["scale"] - exact,
    )
    assert abs(errors[0]) < abs(errors[1]) / 2


@pytest.mark.usefixtures("in_blocks")
@pytest.mark.parametrize("name", ["plain", "spanning", "everything"])
def test_the_search_ends_where_the_evidence_is_highest(name, monkeypatch):
    monkeypatch.setattr("credrank.inference.laplace._FEW_PROBES", 1000)  # which makes them exact
    design = design_of(SMALL[name])
    space, laplace = ScaleSpace(design.layout), approximate(design).laplace(design)
    found = np.log(space.joined(laplace.scales))
    priors = space.sampled_priors(laplace.scales)

    def evidence(logs):
        for _ in range(2):  # the second move polishes the mode, and takes the factor there
            laplace.move(space.named(np.exp(logs)))
        return laplace.evidence

    wanted = jacobian(evidence, found + 0.3, 0.01)
    evidence(found + 0.3)
    np.testing.assert_allclose(evidence_slopes(laplace)[0], wanted, rtol=0.02, atol=0.02)

    def depth(logs):
        return -evidence(logs) - log_densities(priors, logs)[0].sum()

    # The search stops within about a tenth of a standard deviation.
    assert depth(found) - minimize(depth, found, method="COBYQA", tol=0.01).fun < 0.02


def test_an_unbeaten_player_leaves_the_scale_finite():
    wins = 30 * np.triu(np.ones((4, 4)), 1)
    assert 1 < cr.fit(cr.WinTable.from_matrix(wins), draws=20).run.approximation.scales["scale"] < 9


@pytest.mark.parametrize("prior_sd", [None, 2])
def test_the_straightened_scales_keep_volumes(prior_sd):
    layout = design_of(Mix(300, 5, FORM), prior_sd=prior_sd).layout
    space, form = ScaleSpace(layout), layout.find(Form)

    def changed(point, **way):
        return space.joined(form.straightened(space.named(point), **way))

    points = np.random.default_rng(0).normal(size=(2, space.size))
    np.testing.assert_allclose(changed(changed(points[0]), undo=True), points[0])
    volumes = [np.linalg.det(jacobian(changed, each)) for each in points]
    assert volumes[0] == pytest.approx(volumes[1])


def by_hand(design, mode, weighting):
    """The spread of the score, from a likelihood for each cluster in each category."""
    data, size = design.data, design.layout.size
    strata = np.zeros(len(data.clusters), int) if data.categories is None else data.categories.codes
    weights = weights_of(data)

    def scatter(labels):
        scores = np.zeros((labels.max() + 1, design.strata, size))
        present = np.zeros(scores.shape[:2], bool)
        for cluster, stratum in {*zip(labels, strata, strict=True)}:
            rows = np.flatnonzero((labels == cluster) & (strata == stratum))
            for one in rows[:, None] if weights is not None else [rows]:
                times = 1 if weights is None else weights[one]
                scores[cluster, stratum] += times * gradient_of(design, one, mode)
            present[cluster, stratum] = True
        scores -= present[..., None] * scores.sum(axis=0) / present.sum(axis=0)[:, None]
        whole = np.sqrt(weighting.of_scatter) @ scores
        return whole.T @ whole

    spread = scatter(data.clusters)
    if data.crossed_clusters is not None:
        cells = np.unique([data.clusters, data.crossed_clusters], axis=1, return_inverse=True)[1]
        values, vectors = np.linalg.eigh(spread + scatter(data.crossed_clusters) - scatter(cells))
        spread = (vectors * values.clip(0)) @ vectors.T
    return spread + design.likelihood.information(mode, weighting.games).toarray()


def gradient_of(design, rows, mode):
    part = replace(design.data, weights=None).take(rows)
    if isinstance(part, cr.Matches):  # which would forget the sizes of wins that it lacks
        games = Games.of(design.data, labels=design.layout.labels).take(rows)
        counts = design.family.count_rows(design.data)[:, rows]
    else:
        games, counts = counted_games(part, design.layout, design.family, True)
    leads = design.layout.side_map(games.difference)
    slopes = (design.family.slopes(leads @ mode, mode[design.layout.family_places]) * counts).sum(1)
    found = slopes[0] @ leads
    found[design.layout.family_places] = slopes[1:].sum(axis=1)
    return found


@pytest.mark.usefixtures("in_blocks")
@pytest.mark.parametrize("name", SMALL)
def test_the_steps_and_the_draws_have_the_dense_sandwich(name):
    design = design_of(SMALL[name])
    found, clusters = approximate(design), clusters_of(design)
    laplace, size = found.laplace(design), design.layout.size
    weighting = Strata(clusters, design.strata).weigh(laplace, found.weights)[1]
    covariance = np.linalg.inv(laplace.precision().toarray())
    wanted = covariance @ (by_hand(design, found.mode, weighting) + laplace.prior) @ covariance

    sandwich = Sandwich(clusters, found.mode, weighting)
    steps = sandwich.steps(laplace)
    assert (len(steps) == 1) == (name == "plain")
    matrix = apply_steps(steps, np.eye(size))
    np.testing.assert_allclose(matrix @ covariance @ matrix.T, wanted, atol=1e-8)
    np.testing.assert_allclose(undo_steps(steps, matrix), np.eye(size), atol=1e-7)
    centred = np.eye(size) - 1 / size
    variances = np.diag(centred @ wanted @ centred)
    np.testing.assert_allclose(sandwich.variances(laplace, covariance @ centred), variances)
    draws = centred @ sandwich.draw(laplace, 20_000, np.random.default_rng(0))
    assert np.abs(draws.var(axis=1) / variances - 1).max() < ERRORS * np.sqrt(2 / 20_000)


@pytest.mark.parametrize("teams", [False, True])
def test_whitening_makes_categories_nearly_round(teams):
    design = design_of(Mix(30_000, 12, categories=5, teams=teams))
    found = approximate(design)
    precision = found.precision(design.likelihood)
    white = whiten_terms(design.layout, precision, design.layout.prior_precision(found.scales))
    inner, outer = white.sparse_part
    matrix = np.diag(white.widths) + (outer @ inner).toarray()
    matrix += matrix @ white.directions.T * (white.precisions**-0.5 - 1) @ white.directions
    values = np.linalg.eigvalsh(matrix.T @ precision @ matrix)
    assert 0.5 < values.min() <= values.max() < 2


def test_a_correction_too_large_to_form_is_drawn_without_a_map(monkeypatch):
    monkeypatch.setattr("credrank.inference.approximation.MAX_RESHAPED", 10)
    nested, spanning = (SMALL[n].draw(np.random.default_rng(0))[0] for n in ("nested", "spanning"))
    assert cr.fit(nested, draws=20).provenance["engine"] == "compiled"
    fit = cr.fit(spanning)
    assert fit.provenance["engine"] == "laplace"
    assert "strength" in fit.idata.posterior
    with pytest.raises(cr.InputError, match="ties all 20 parameters together"):
        with_steps(fit.design, fit.run.approximation)
    with pytest.raises(cr.InputError, match="too many parameters"):
        cr.fit(spanning, engine="compiled")
