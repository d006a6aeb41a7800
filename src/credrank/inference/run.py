"""One run of the sampler, with all that is needed to use, repeat and save it."""

import hashlib
import json
import platform
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.metadata import version
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import ThreadpoolController

from credrank.data import Data, Matches
from credrank.data.limits import MAX_FITTED_GAMES, MAX_KEPT_VALUES
from credrank.errors import InputError, check_seed
from credrank.inference.approximation import Approximation, approximate
from credrank.inference.engines import ENGINES, choose_engine
from credrank.model.design import Design, make_design
from credrank.model.spec import Spec, resolve

_NOT_THE_RESULTS = ("schema", "findings", "metadata", "style")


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
) -> Run:
    """Fit the model to the data."""
    seed = check_seed(seed)
    if seed >= 2**63:
        raise InputError(f"seed must be less than 2**63, not {seed}.")
    with repeatable():
        design = resolved_design(data, spec, features)
        engine = ENGINES[name := choose_engine(design)]
        draws = design.spec.draws or engine.default_draws(design)
        design = replace(design, spec=replace(design.spec, draws=draws))
        _check_room_for_draws(design)
        found = approximate(design, sampled=engine.samples, progress=progress)
        posterior, stats = engine(design, found).draw(seed, progress)
    return Run(design, replace(found, sandwich=None), posterior, stats, seed, name, versions())


def resolved_design(data: Data, spec: Spec, features: pd.DataFrame | None = None) -> Design:
    """Settle a spec for the data, and keep only the columns that it uses."""
    spec = resolve(spec, data)
    if len(data.covariates) > len(used := spec.columns):
        # A saved fit is passed on, and should not carry columns that it never used.
        data = replace(
            cast(Matches, data), covariates={name: data.covariates[name] for name in used}
        )
    design = make_design(data, spec, features)
    if (games := design.likelihood.games.sum()) > MAX_FITTED_GAMES:
        raise InputError(
            f"The data has {games:.3g} games; the limit is {MAX_FITTED_GAMES:.0e}. Check that the "
            "counts are not ids or times."
        )
    return design


def _check_room_for_draws(design: Design) -> None:
    spec, size = design.spec, design.layout.size
    # The sampler holds its tuning steps too, and about 20 statistics beside each draw.
    if (values := spec.chains * (spec.tune + (spec.draws or 0)) * (size + 20)) > MAX_KEPT_VALUES:
        raise InputError(
            f"These chains, tuning steps and draws make {values:,} numbers; the limit is "
            f"{MAX_KEPT_VALUES:,}. Lower draws, tune or chains."
        )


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


def fingerprint(data: Data) -> str:
    """Return a SHA-256 of the names and values, whatever file they were read from."""
    digest = hashlib.sha256(type(data).__name__.encode())
    content = {field.name: getattr(data, field.name) for field in fields(data)}
    content |= {f"covariate {name}": each for name, each in content.pop("covariates", {}).items()}
    if (categories := content.pop("categories")) is not None:
        content |= {
            "categories": categories.codes.astype(np.int32),
            "names": list(categories.categories),
        }
    for name, value in content.items():
        if isinstance(value, np.ndarray):
            digest.update(f"{name}{value.shape}".encode())
            digest.update(value.tobytes())
        elif value is not None and name not in _NOT_THE_RESULTS:
            digest.update(json.dumps([name, value]).encode())
    return digest.hexdigest()
