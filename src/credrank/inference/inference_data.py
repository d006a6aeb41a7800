"""A fit as ArviZ and PyMC expect it."""

from typing import Any

import numpy as np
import xarray as xr

from credrank._quiet import quiet_imports
from credrank.inference.run import Run
from credrank.model.observations import Observations
from credrank.model.terms.form import SHOCKS
from credrank.model.variables import as_vectors, free_name, free_values, labelled


def inference_data(run: Run) -> Any:
    """Return a copy of the draws, with the model's free variables and its data.

    Without those, PyMC's predictive sampling would fall back on the prior.
    """
    design, layout = run.design, run.design.layout
    sampled = run.approximation.unreshaped(layout, as_vectors(layout, run.posterior))
    dims = {free_name(term, layout, design.corrected): term.dims for term in layout.terms}
    raw = {name: own for name, own in dims.items() if name not in run.posterior}
    variances = {term.variance_name: run.posterior[term.scale_name] ** 2 for term in layout.learned}
    free = labelled(layout, free_values(design, sampled), raw)
    if form := layout.form:
        shocks = form.shocks(*(run.posterior[name].values for name in (form.name, *form.priors)))
        free[SHOCKS] = run.posterior[form.name].copy(data=shocks)
    rows = Observations.of(design)
    constants: dict[str, Any] = {
        t.fixed_scale_name: t.scale for t in layout.terms if t.fixed_scale_name and t.scale
    }
    if design.corrected:
        along = layout.slot_term.scale_dims if layout.slot_term else ()
        constants["likelihood_weight"] = along, np.copy(run.approximation.weights)
    return _container(
        posterior=run.posterior.copy(deep=True).assign(free.data_vars).assign(variances),
        sample_stats=run.sample_stats.copy(deep=True),
        observed_data=rows.observed_data(),
        constant_data=rows.constant_data().assign(constants),
    )


def _container(**groups: Any) -> Any:
    with quiet_imports():
        import arviz

    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xr.DataTree.from_dict(groups)
