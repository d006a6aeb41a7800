"""Power scaling: how far the posterior moves when a prior is raised to a power near 1.

That is exact for the weighted posterior, so a corrected fit's draws are taken back to it. A refit
would move the corrected draws by at most as much, which is then set against their own width.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from credrank._types import Floats
from credrank.inference.run import Run
from credrank.model.priors import Stated, log_densities
from credrank.model.stated import Prior
from credrank.model.variables import as_vectors, labelled, reported_dims, reported_values

THRESHOLD = 0.05  # ArviZ's
_POWERS = 0.99, 1.01


def before_reshaping(run: Run) -> xr.Dataset:
    """Return the draws of the posterior that was sampled."""
    layout, found = run.design.layout, run.approximation
    vectors = found.unreshaped(as_vectors(layout, run.posterior))
    scales = {each.name: run.posterior[each.name].values for each in layout.learned}
    return labelled(layout, reported_values(run.design, vectors) | scales, reported_dims(layout))


def log_priors(run: Run, sampled: xr.Dataset) -> dict[str, Floats]:
    """Return, for each draw, the log of the priors that were set and that of the learned Normals.

    A learned scale would undo any power of its Normal, so that one is taken at a given scale.
    """
    layout, typical = run.design.layout, run.approximation.scales
    vectors = as_vectors(layout, sampled).reshape(-1, layout.size)
    scales = {
        each.name: sampled[each.name].values.reshape(len(vectors), -1) for each in layout.learned
    }
    learned = layout.scale_numbers(typical) < sum(each.size for each in layout.learned)
    for term in layout.terms:
        learned[layout.places[term.name]] |= term.is_correlated and bool(term.learned)
    fixed, own, offsets = np.zeros(len(vectors)), ~learned, vectors - layout.means
    for name in set(layout.inexact) & set(layout.stated):
        own[place := layout.places[name]], stated = False, layout.stated[name]
        values = vectors[:, place] / layout.units[place]
        fixed += _in_pymc(stated.prior, stated.arguments, values).sum(axis=1)
    root = layout.prior_root(typical)
    fixed -= np.sum((offsets @ root[own].T) ** 2, axis=1) / 2
    # Only the pull at the mean: the squares of thousands of values would drown it in noise.
    pooling = -offsets @ (root[learned].T @ (root[learned] @ offsets.mean(axis=0)))
    for each in layout.learned:
        prior, values = each.prior_at(typical), scales[each.name]
        if isinstance(prior, Stated) and not prior.exact:
            fixed += _in_pymc(prior.prior, prior.prior.arguments, values).sum(axis=1)
        else:  # the coefficients are those of the log's density
            logs = np.log(values)
            fixed += (log_densities(np.array(prior.coefficients), logs)[0] - logs).sum(axis=1)
    logs = np.log(np.hstack([np.ones((len(vectors), 1)), *scales.values()]))
    given = np.hstack([np.ones((len(logs), 1)), logs, logs**2])
    pooling -= given @ np.linalg.lstsq(given, pooling)[0]
    return {"prior": fixed, "pooling": pooling}


def sensitivities(logs: Mapping[str, Floats], sampled: Floats, sds: Floats) -> pd.DataFrame:
    """Measure each column of (draws, quantities) against each log prior.

    `sds` are the widths that the fit reports. ``attrs["thresholds"]`` rise above ArviZ's to what
    the noise in the draws alone can give.
    """
    offsets = sampled - sampled.mean(axis=0)
    ratios = np.divide(offsets.std(axis=0), sds, out=np.zeros(len(sds)), where=sds > 0)
    table, thresholds = pd.DataFrame(index=range(len(sds))), {}
    for name, log in logs.items():
        table[name] = ratios * _distances(log, sampled)
        table[f"{name}_shift"] = np.log(2) * log @ offsets / len(log)
        unrelated = ratios * _distances(np.roll(log, len(log) // 3), sampled)
        thresholds[name] = max(THRESHOLD, float(unrelated.max()))
    marks = [np.where(table[name] > bar, name, "") for name, bar in thresholds.items()]
    table["rests_on"] = [" and ".join(filter(None, row)) for row in zip(*marks, strict=True)]
    table.attrs["thresholds"] = thresholds
    return table


def _distances(log: Floats, sampled: Floats) -> Floats:
    found, varies = np.zeros(sampled.shape[1]), np.ptp(sampled, axis=0) > 0
    if np.ptp(log) < 1e-9 or not varies.any():
        return found
    columns = sampled.T[varies][:, None]
    from arviz_stats.base import array_stats  # which takes half a second

    weights = [np.exp(array_stats.power_scale_lw(log[None], power, (0, 1))) for power in _POWERS]
    lower, upper = (np.broadcast_to(each / each.sum(), columns.shape) for each in weights)
    found[varies] = array_stats.power_scale_sense(columns, lower, upper, *_POWERS)
    return found


def _in_pymc(prior: Prior, arguments: Mapping[str, object], values: Floats) -> Floats:
    from credrank.model.backend import pm

    distribution = getattr(pm, prior.distribution).dist(**arguments)
    return pm.logp(distribution, values).eval(mode="FAST_COMPILE")
