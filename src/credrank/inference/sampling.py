"""NUTS by nutpie, on an engine's density."""

from typing import Any, cast

import xarray as xr

from credrank._progress import bars_wanted
from credrank._quiet import quiet_imports
from credrank.inference.engines.base import Engine
from credrank.model.variables import DRAWS, labelled, reported_dims

# A run that diverges is repeated with smaller steps.
TARGET_ACCEPT = (0.8, 0.95, 0.99)
# Many cells make a posterior that is nearly normal, where longer steps are the more efficient.
MANY_CELLS, BOLD_ACCEPT = 300, 0.65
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


def sample(engine: Engine, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
    """Return the posterior and the sampler's statistics."""
    spec, layout = engine.design.spec, engine.design.layout
    draws = cast(int, spec.draws)  # a design's spec is resolved
    if progress is None:
        size = len(engine.design.likelihood.a) + 50 * layout.size
        progress = bars_wanted(None) and size * spec.chains * (spec.tune + draws) > LONG_WORK
    model = engine.compile()
    bold = layout.slot_term is not None and layout.size > MANY_CELLS
    for target_accept in (BOLD_ACCEPT, *TARGET_ACCEPT)[1 - bold :]:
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
    posterior = labelled(layout, engine.reported_values(trace["posterior"]), reported_dims(layout))
    stats = xr.Dataset(
        {new: (DRAWS, trace["sample_stats"][old].values) for old, new in _STATS.items()},
        {dim: posterior[dim] for dim in DRAWS},
        {"target_accept": target_accept},
    )
    return posterior.assign_attrs(inference_library="nutpie"), stats


def _run(model: Any, **options: Any) -> Any:
    with quiet_imports():
        import nutpie

    # A blocking call would answer Ctrl-C with the draws so far, as if they were a whole run.
    sampler = nutpie.sample(model, blocking=False, save_warmup=False, **options)
    try:
        return sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
