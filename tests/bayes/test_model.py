"""The PyMC model is an ordinary one, and the compiled density is its density."""

import numpy as np
import pytest

import credrank as cr
from credrank.inference import density
from tests.bayes.support import assert_same_posterior, chains, table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.fixture(scope="module")
def fits(rich_fit, responses_fit, rich_log):
    return {
        "everything": rich_fit,
        "responses": responses_fit,
        "fixed scale, half ties": cr.fit(rich_log, prior_sd=0.7, ties="half", draws=10),
        "a million games": cr.fit(table(("a", "b", 9e5, 1e5), ("b", "c", 3, 0)), draws=10),
    }


@pytest.mark.parametrize(
    "name", ["everything", "responses", "fixed scale, half ties", "a million games"]
)
def test_compiled_density_and_gradient_equal_the_models(fits, name):
    fit = fits[name]
    model, words = fit.model, density.pack(fit._run.problem, fit._run.geometry)
    variables = [model[key] for key in ("parameters", "variance") if key in model]
    evaluate = model.compile_fn(
        [model.logp(), model.dlogp(variables)], inputs=model.value_vars, mode="FAST_COMPILE"
    )
    size, learned = len(fit._run.geometry.mode), fit.spec.prior_sd is None
    rng, offsets = np.random.default_rng(0), []
    for spread in (0.1, 1, 1, 5):
        point = rng.normal(0, spread, size + learned)
        values = {"parameters_whitened__": point[:size]}
        values |= {"variance_log__": np.array(point[-1])} if learned else {}
        logp, slope = evaluate(values)
        gradient = np.empty_like(point)
        offsets.append(density.log_density(words, point, gradient) - logp)
        np.testing.assert_allclose(gradient, slope, rtol=1e-8, atol=1e-8)
    assert np.ptp(offsets) < 1e-12 * abs(logp) + 1e-10


def test_pm_sample_gives_the_same_posterior(rich_fit):
    import pymc as pm

    idata = pm.sample(model=rich_fit.model, chains=2, cores=1, random_seed=0, progressbar=False)
    for name in rich_fit.idata.posterior.data_vars:
        assert_same_posterior(chains(idata, name), chains(rich_fit.idata, name))


def test_arviz_works_on_idata(responses_fit):
    import arviz as az
    import matplotlib.pyplot as plt

    idata = responses_fit.idata
    assert idata.posterior["strength"].dims == ("chain", "draw", "player")
    theirs = az.summary(idata, var_names=["strength"], round_to=6)
    ours = responses_fit.summary().loc[list(responses_fit.players)]
    for column in ("mean", "sd", "r_hat", "ess_bulk"):
        np.testing.assert_allclose(theirs[column].astype(float), ours[column], rtol=1e-4)
    plt.close("all")
    az.plot_forest(idata, var_names=["strength"], combined=True)
    assert plt.get_fignums()
    plt.close("all")


def test_the_graph_is_the_same_at_every_size_and_each_fit_owns_its_data():
    from pytensor.graph.traversal import ancestors

    small, large = (
        cr.fit(cr.simulate.responses(np.arange(size) / size, seed=0), draws=10) for size in (3, 40)
    )
    sizes = [len(list(ancestors([fit.model.logp()]))) for fit in (small, large)]
    assert sizes[0] == sizes[1]
    assert len(small.model["wins"].get_value()) == 3
    assert type(small.model["parameters"].owner.op).__name__ == "NormalRV"
