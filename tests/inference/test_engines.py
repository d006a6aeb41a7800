"""The PyMC graph is the definition, and each engine samples it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.inference.engines import density
from credrank.inference.scales import ScaleSpace
from credrank.model.families import FAMILIES
from credrank.model.variables import free_values
from tests.outside import outside_terms
from tests.studies.schedule_worlds import star_in_a_division
from tests.support import (
    assert_mode_of_its_model,
    assert_same_posterior,
    chains,
    density_of,
    jacobian,
    table,
)

pytestmark = pytest.mark.usefixtures("outside")
# What asks for each term that has a keyword of its own.
KEYWORDS = {
    "strength": {"prior_sd": 0.7},
    "feature_effect": {"features": pd.DataFrame({"x": [1, 3, 2, 8, 9], "y": [0, 1, 0, 0, 1]})},
    "category_effect": {"category": np.arange(300) % 3},
    "order_effect": {"order_effect": True},
    "covariate_effect": {"covariates": ["length", "rest"]},
}
OUTSIDE = {term.name: term for term in outside_terms(tuple("01234"))}
TERMS = [*KEYWORDS, *OUTSIDE]


def log(clustered):
    matches = cr.simulate.matches(np.linspace(-1, 1, 5), games=300, tie_odds=0.5, seed=0)
    rng = np.random.default_rng(1)
    return replace(
        matches,
        neutral=rng.random(300) < 0.2,
        clusters=rng.integers(18, size=300) if clustered else None,
        covariates={"length": rng.normal(0, 50, 300), "rest": rng.integers(-2, 3, 300)},
    )


def assert_compiled_density_is_the_graphs(fit):
    design, layout = fit.run.design, fit.run.design.layout
    words, graph = density.pack(design, fit.run.approximation), density_of(fit.model)

    space = ScaleSpace(layout)

    def named(point):
        out = np.empty_like(point)
        density.evaluate(words, density.PARAMETERS, point[None], out[None])
        scales = space.named(np.exp(out[layout.size :]))
        return free_values(design, out[: layout.size], scales)

    def joined(values):
        return np.concatenate([np.ravel(values[name]) for name in sorted(values)])

    def change_of_variables(point):
        return jacobian(lambda each: joined(named(each)), point)

    def log_volume(point):
        return np.linalg.slogdet(change_of_variables(point))[1]

    rng, offsets = np.random.default_rng(0), []
    for spread in (0.1, 1, 3):
        point = rng.normal(0, spread, layout.size + space.size)
        point[layout.size :] /= 2  # logs of scales, and not of variances
        logp, slopes = graph(named(point))
        gradient = np.empty_like(point)
        (value,) = density.evaluate(words, density.VALUE, point[None], gradient[None])
        offsets.append(value - logp - log_volume(point))
        # The log volume holds differences itself, so it takes a longer and less exact step.
        wanted = joined(slopes) @ change_of_variables(point) + jacobian(log_volume, point, 3e-3)
        np.testing.assert_allclose(gradient, wanted, rtol=1e-6, atol=1e-4)
    assert np.ptp(offsets) < 1e-6
    assert_mode_of_its_model(fit, graph)


# The ordinal graph is slow to differentiate. Terms reach a family only through the lead, so one
# case here with clusters, and the last test's without, cover it.
CASES = [
    (term, family)
    for family in FAMILIES
    for term in (["covariate_effect"] if family == "ordinal" else TERMS)
]


@pytest.mark.parametrize(("term", "family"), CASES)
def test_the_compiled_density_and_gradient_are_the_graphs(term, family):
    # Clusters bring the weighted distribution; each family and each term meets both kinds.
    clustered = family == "ordinal" or (TERMS.index(term) + [*FAMILIES].index(family)) % 2
    fit = cr.fit(
        log(clustered), ties=family, draws=20, **KEYWORDS.get(term) or {"terms": OUTSIDE[term]}
    )
    assert term in fit.run.design.layout.places
    assert_compiled_density_is_the_graphs(fit)


def test_that_holds_for_responses_for_huge_counts_and_for_all_terms_at_once(responses_fit):
    every = {key: each[key] for name, each in KEYWORDS.items() for key in each if key != "prior_sd"}
    together = cr.fit(log(True), terms=OUTSIDE.values(), draws=20, **every)
    huge = cr.fit(table(("a", "b", 9e5, 1e5), ("b", "c", 3, 0)), draws=20)
    for fit in (responses_fit, huge, together):
        assert_compiled_density_is_the_graphs(fit)


@pytest.mark.parametrize("clustered", [False, True])
def test_that_holds_for_circuits_and_outliers(clustered):
    data = star_in_a_division()
    fit = cr.fit(replace(data, clusters=np.arange(len(data)) % 90) if clustered else data, draws=20)
    assert fit.design.circuits.size
    assert len(fit.run.approximation.scales["outliers"]) == 1
    assert_compiled_density_is_the_graphs(fit)


def test_the_models_transforms_are_changes_of_variables():
    features = KEYWORDS["feature_effect"]
    model = cr.build_model(log(False), terms=OUTSIDE["generation_effect"], **features)
    shapes = {name: value.shape for name, value in model.initial_point().items()}
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes.values()])
    values = model.replace_rvs_by_values(model.free_RVs)
    outputs = [model.logp() - model.logp(jacobian=False), *values]
    compiled = model.compile_fn(outputs, inputs=model.value_vars, mode="FAST_COMPILE")

    def evaluate(point):
        parts = zip(shapes.items(), np.split(point, ends[:-1]), strict=True)
        stated, *natural = compiled({name: part.reshape(shape) for (name, shape), part in parts})
        return np.concatenate([[stated], *map(np.ravel, natural)])

    point = np.random.default_rng(0).normal(size=ends[-1])
    measured = np.linalg.slogdet(jacobian(evaluate, point)[1:])[1]
    assert evaluate(point)[0] == pytest.approx(measured, abs=1e-6)


def test_the_pymc_engine_gives_the_same_corrected_posterior(rich_fit, tmp_path):
    features = rich_fit.run.design.features
    fit = cr.fit(rich_fit.data, spec=rich_fit.spec, features=features, engine="pymc")
    assert (rich_fit.provenance["engine"], fit.provenance["engine"]) == ("compiled", "pymc")
    assert list(fit.idata.posterior) == list(rich_fit.idata.posterior)
    for name in fit.idata.posterior:
        assert_same_posterior(chains(fit.idata, name), chains(rich_fit.idata, name))
    assert not np.allclose(chains(fit.idata), chains(rich_fit.idata), atol=0.01)
    assert fit.notes == rich_fit.notes
    # One warning gives a share of the draws, which has Monte Carlo error.
    said = [re.sub(r"\d+%", "", " ".join(each.warnings)) for each in (fit, rich_fit)]
    assert said[0] == said[1]
    fit.save(tmp_path / "fit.nc")
    assert cr.load(tmp_path / "fit.nc").provenance == fit.provenance


def test_an_engine_that_cannot_run_says_why():
    with pytest.raises(cr.InputError, match="'rao-kupper' has no kernel"):
        cr.fit(log(False), ties="rao-kupper", engine="compiled")
    with pytest.raises(cr.InputError, match="'auto', 'compiled', 'laplace', 'pymc'"):
        cr.fit(log(False), engine="stan")


def test_grades_and_teams_of_any_size_have_the_graphs_density():
    rng = np.random.default_rng(0)
    four, grades = rng.random((200, 6)).argsort(axis=1)[:, :4], rng.integers(-3, 4, 200)
    four[::3, ::2] = -1
    sides = {"a": four[:, :2], "b": four[:, 2:]}
    data = cr.Matches(players=tuple("uvwxyz"), **sides, outcome=np.sign(grades), grades=grades)
    assert_compiled_density_is_the_graphs(cr.fit(data, draws=20, tune=20, chains=1))
