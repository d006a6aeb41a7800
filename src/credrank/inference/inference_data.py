"""A fit as ArviZ and PyMC expect it."""

from typing import Any

import xarray as xr

from credrank._quiet import quiet_imports
from credrank.inference.approximation import can_reshape, with_steps
from credrank.inference.run import Run
from credrank.model.observations import Observations
from credrank.model.variables import as_vectors, free_name, free_values, labelled, weight_data


def inference_data(run: Run) -> Any:
    """Return a copy of the draws, with the model's free variables and its data.

    Without those, PyMC's predictive sampling would fall back on the prior.
    """
    design, layout, found = run.design, run.design.layout, run.approximation
    free: Any = {}
    if can_reshape(design):
        sampled = with_steps(design, found).unreshaped(as_vectors(layout, run.posterior))
        scales = {each.name: run.posterior[each.name].values for each in layout.learned}
        dims = {free_name(term, design): term.dims for term in layout.terms}
        dims |= {each.free_name: each.dims for each in layout.learned}
        dims = {name: own for name, own in dims.items() if name not in run.posterior}
        free = labelled(layout, free_values(design, sampled, scales), dims).data_vars
    rows = Observations.of(design)
    constants: dict[str, Any] = {
        t.fixed_scale_name: t.scale
        for t in layout.terms
        if t.fixed_scale_name and not t.learned and t.name not in layout.stated
    }
    if design.corrected:
        constants["likelihood_weight"] = weight_data(layout, found.weights)
    return _container(
        posterior=run.posterior.copy(deep=True).assign(free),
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
