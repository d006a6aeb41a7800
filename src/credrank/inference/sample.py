"""NUTS by nutpie, on the compiled density."""

from typing import Any, cast

import numpy as np
import xarray as xr

from credrank.inference.compat import nutpie_model, quiet_imports
from credrank.inference.geometry import Geometry
from credrank.model.likelihood import Floats
from credrank.model.problem import Problem

# A run that diverges is repeated with smaller steps.
TARGET_ACCEPT = (0.8, 0.95, 0.99)
# Rows and parameters times iterations past which a fit takes a second or more.
LONG_WORK = 100_000_000
_STATS = {
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "depth": "tree_depth",
    "mean_tree_accept": "acceptance_rate",
}


def sample(
    problem: Problem, geometry: Geometry, seed: int, progress: bool | None
) -> tuple[xr.Dataset, xr.Dataset]:
    """Return the posterior and the sampler's statistics."""
    spec, likelihood = problem.spec, problem.likelihood
    draws = cast(int, spec.draws)  # a problem's spec is resolved
    if progress is None:
        work = (len(likelihood.a) + 50 * likelihood.size) * spec.chains * (spec.tune + draws)
        progress = work > LONG_WORK
    model = _compiled_model(problem, geometry)
    for target_accept in TARGET_ACCEPT:
        trace = _run(
            model,
            draws=draws,
            tune=spec.tune,
            chains=spec.chains,
            seed=seed,
            progress_bar=progress,
            target_accept=target_accept,
        )
        if not trace["sample_stats"]["diverging"].any():
            break
    axes = {"chain": np.arange(spec.chains), "draw": np.arange(draws)}
    stats = xr.Dataset(
        {new: (tuple(axes), trace["sample_stats"][old].values) for old, new in _STATS.items()},
        axes,
        {"target_accept": target_accept},
    )
    variables = _variables(problem, geometry, trace["posterior"]["draw_values"].values)
    posterior = xr.Dataset(
        {name: ((*axes, *dims), values) for name, (dims, values) in variables.items()},
        {**axes, **{dim: np.array(names, object) for dim, names in problem.coords.items()}},
        {"inference_library": "nutpie"},
    )
    return posterior, stats


def _compiled_model(problem: Problem, geometry: Geometry) -> Any:
    from credrank.inference import density

    centre = np.zeros(problem.likelihood.size)
    if problem.spec.prior_sd is None:
        centre = np.append(centre, np.log(geometry.variance))

    def start(seed: int) -> Floats:
        return centre + np.random.default_rng(seed).uniform(-1, 1, len(centre))

    return nutpie_model(
        compiled_logp_func=density.density_callback,
        compiled_expand_func=density.draw_callback,
        user_data=density.pack(problem, geometry),
        initial_point_func=start,
        _n_dim=len(centre),
        n_expanded=len(centre),
        shape_info=(["draw_values"], None, [centre.shape]),
        dims={},
        _coords={},
    )


def _run(model: Any, **settings: Any) -> Any:
    with quiet_imports():
        import nutpie

    # A blocking call would answer Ctrl-C with the draws so far, as if they were a whole run.
    sampler = nutpie.sample(model, blocking=False, save_warmup=False, **settings)
    try:
        return sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise


def _variables(
    problem: Problem, geometry: Geometry, values: Floats
) -> dict[str, tuple[tuple[str, ...], Floats]]:
    """Compute the model's named variables from the sampled vector."""
    likelihood, spec = problem.likelihood, problem.spec
    parameters = values[..., : likelihood.size]
    if geometry.reshaping is not None:
        parameters = geometry.mode + (parameters - geometry.mode) @ geometry.reshaping.T
    raw = likelihood.strengths(parameters)
    level = raw.mean(axis=-1, where=likelihood.active)
    variables: dict[str, tuple[tuple[str, ...], Floats]] = {
        "strength": (("player",), raw - level[..., None]),
        "level": ((), level),
    }
    if spec.prior_sd is None:
        variables["scale"] = (), np.exp(values[..., -1] / 2)
    effects = parameters[..., likelihood.match_effects]
    if spec.order_effect:
        variables["order_effect"] = (), effects[..., 0].copy()
    if spec.covariates:
        per_unit = effects[..., int(spec.order_effect) :] / problem.covariate_units
        variables["covariate_effect"] = ("covariate",), per_unit
    if likelihood.features.size:
        per_unit = parameters[..., likelihood.feature_effects] / problem.feature_units
        variables["feature_effect"] = ("feature",), per_unit
    if likelihood.davidson:
        variables["log_tie_odds"] = (), parameters[..., -1].copy()
    return variables
