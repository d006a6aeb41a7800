"""One run of the sampler, with all that is needed to use, repeat and save it."""

import hashlib
import json
import platform
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import ThreadpoolController

from credrank.data import Data
from credrank.data.limits import MAX_KEPT_VALUES
from credrank.errors import InputError, check_seed
from credrank.inference.approximation import Approximation, approximate
from credrank.inference.choices import choose
from credrank.inference.engines import ENGINES, choose_engine
from credrank.model.design import Design
from credrank.model.spec import Spec

_NOT_THE_RESULTS = ("schema", "findings", "metadata", "style")
_LABELS = ("clusters", "crossed_clusters", "categories", "dates", "judges", "neutral")
_COSTS = ("costs", "prices")


@dataclass(frozen=True, eq=False)
class Run:
    """What a saved fit holds."""

    design: Design
    approximation: Approximation
    posterior: xr.Dataset
    sample_stats: xr.Dataset
    seed: int
    engine: str
    versions: Mapping[str, str]


def run(
    data: Data,
    spec: Spec,
    *,
    features: pd.DataFrame | None,
    seed: int | None,
    progress: bool | None,
    whole: Design | None = None,
) -> Run:
    """Fit the model to the data, or to a part of the `whole` that its spec was made for."""
    seed = check_seed(seed)
    if seed >= 2**63:
        raise InputError(f"seed must be less than 2**63, not {seed}.")

    def approximated(design: Design) -> Approximation:
        sampled = ENGINES[choose_engine(_with_draws(design))].samples
        return approximate(design, sampled=sampled, progress=progress)

    with repeatable():
        design, found = choose(data, spec, features, approximated, whole=whole)
        design, name = _with_draws(design), choose_engine(design)
        posterior, stats = ENGINES[name](design, found).draw(seed, progress)
    return Run(design, replace(found, sandwich=None), posterior, stats, seed, name, versions())


def _with_draws(design: Design) -> Design:
    """Settle the number of draws, and refuse more than there is room for."""
    spec, size = design.spec, design.layout.size
    draws = spec.draws or ENGINES[choose_engine(design)].default_draws(design)
    # The sampler holds its tuning steps too, and about 20 statistics beside each draw.
    if (values := spec.chains * (spec.tune + draws) * (size + 20)) > MAX_KEPT_VALUES:
        raise InputError(
            f"These chains, tuning steps and draws make {values:,} numbers; the limit is "
            f"{MAX_KEPT_VALUES:,}. Lower draws, tune or chains."
        )
    return replace(design, spec=replace(spec, draws=draws))


def repeatable() -> AbstractContextManager[object]:
    """Use one BLAS thread: more change the last bits of results, and every draw of a seed."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache  # the search visits every loaded library, and PyTensor loads hundreds
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def versions() -> Mapping[str, str]:
    """Return the versions of Python and of the packages that a result depends on."""
    packages = "credrank", "pymc", "nutpie", "arviz-stats", "numpy"
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def fingerprint(data: Data, *, labels: bool = True) -> str:
    """Return a SHA-256 of the names and values, whatever file they were read from.

    Without `labels`, it is of the results alone, however they are grouped, dated or explained.
    """
    digest = hashlib.sha256(type(data).__name__.encode())
    content = {field.name: getattr(data, field.name) for field in fields(data)}
    if not labels:
        content |= dict.fromkeys(_LABELS + _COSTS) | {"covariates": {}}
    content |= {f"covariate {name}": each for name, each in content.pop("covariates", {}).items()}
    if (categories := content.pop("categories")) is not None:
        content |= {
            "categories": categories.codes.astype(np.int32),
            "names": list(categories.categories),
        }
    if (judges := content.pop("judges")) is not None:
        content |= {"judges": judges.codes.astype(np.int32), "voters": list(judges.categories)}
    for name, value in content.items():
        if isinstance(value, np.ndarray):
            digest.update(f"{name}{value.shape}".encode())
            digest.update(value.tobytes())
        elif value is not None and name not in _NOT_THE_RESULTS:
            digest.update(json.dumps([name, value]).encode())
    return digest.hexdigest()
