"""One run of the sampler, with all that is needed to use, repeat and save it."""

import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from importlib.metadata import version

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from credrank.data import Data, Matches
from credrank.errors import InputError, check_count
from credrank.inference.geometry import Geometry, survey
from credrank.inference.sample import sample
from credrank.model.likelihood import Floats
from credrank.model.problem import Problem, pose
from credrank.model.spec import Spec, resolve


@dataclass(frozen=True, eq=False)
class Run:
    """What a saved fit holds."""

    problem: Problem
    geometry: Geometry
    posterior: xr.Dataset
    sample_stats: xr.Dataset
    seed: int
    versions: Mapping[str, str]

    def flat(self, name: str) -> Floats:
        """Return a variable's draws with the chains joined."""
        values = self.posterior[name].values
        return values.reshape(-1, *values.shape[2:])

    def parameters(self, draws: slice) -> Floats:
        """Put some draws back together as the likelihood's parameter vectors."""
        problem = self.problem
        units: dict[str, float | Floats] = {
            "strength": 1.0,
            "feature_effect": 0.0,  # the strengths already include it
            "order_effect": 1.0,
            "covariate_effect": problem.covariate_units,
            "log_tie_odds": 1.0,
        }
        return np.column_stack(
            [
                self.flat(name)[draws] * unit
                for name, unit in units.items()
                if name in self.posterior
            ]
        )


def run(
    data: Data,
    spec: Spec,
    *,
    features: pd.DataFrame | None,
    seed: int | None,
    progress: bool | None,
) -> Run:
    """Fit the model to the data."""
    seed = int(np.random.default_rng().integers(2**31)) if seed is None else seed
    seed = check_count("seed", seed, at_least=0)
    if seed >= 2**63:
        raise InputError(f"seed must be less than 2**63, not {seed}.")
    spec = resolve(spec, data)
    if isinstance(data, Matches) and len(data.covariates) > len(spec.covariates):
        # A saved fit is passed on, and should not carry columns that it never used.
        data = replace(data, covariates={name: data.covariates[name] for name in spec.covariates})
    # Threads change the last bits of BLAS results, and with them every draw of a seed.
    with threadpool_limits(1, "blas"):
        problem = pose(data, spec, features)
        geometry = survey(problem)
        posterior, sample_stats = sample(problem, geometry, seed, progress)
    packages = "credrank", "pymc", "nutpie", "arviz-stats", "numpy"
    versions = {"python": platform.python_version()} | {name: version(name) for name in packages}
    return Run(problem, geometry, posterior, sample_stats, seed, versions)


def fingerprint(data: Data) -> str:
    """Return a SHA-256 of the names and values, whatever file they were read from."""
    digest = hashlib.sha256(type(data).__name__.encode())
    content = {field.name: getattr(data, field.name) for field in fields(data)}
    content |= {f"covariate {name}": each for name, each in content.pop("covariates", {}).items()}
    for name, value in content.items():
        if isinstance(value, np.ndarray):
            digest.update(f"{name}{value.shape}".encode())
            digest.update(value.tobytes())
        elif value is not None and name not in ("notes", "asked_covariates"):
            digest.update(json.dumps([name, value]).encode())
    return digest.hexdigest()
