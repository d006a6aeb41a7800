"""Saved fits: one netCDF file, described in docs/saved-fits.md. Nothing is pickled."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from credrank._files import replacing
from credrank.data import Matches, Responses, WinTable
from credrank.errors import InputError
from credrank.inference.geometry import Geometry
from credrank.inference.run import Run
from credrank.model.problem import pose
from credrank.model.spec import Spec

FORMAT_VERSION = 1
_KINDS = {kind.__name__: kind for kind in (Responses, Matches, WinTable)}


def save(run: Run, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or leave what was there."""
    problem = run.problem
    data = _fields(problem.data)
    if isinstance(problem.data, Matches):
        # In the order of the spec's covariates; users' names are not always valid in netCDF.
        data["covariates"] = np.array([data["covariates"][n] for n in problem.spec.covariates])
    about = {
        "kind": type(problem.data).__name__,
        "spec": asdict(problem.spec),
        "seed": run.seed,
        "versions": dict(run.versions),
    }
    features = {"names": list(problem.features), "table": problem.features.to_numpy(np.float64)}
    groups = {
        "/": xr.Dataset(attrs={"credrank_format": FORMAT_VERSION, "about": json.dumps(about)}),
        "/posterior": run.posterior,
        "/sample_stats": run.sample_stats,
        "/data": _to_group(data),
        "/features": _to_group(features),
        "/geometry": _to_group(_fields(run.geometry)),
    }
    # Checksums turn a damaged byte into an error instead of a wrong ranking.
    encoding = {
        name: {
            variable: {"fletcher32": True, "zlib": name == "/data"}
            for variable, values in group.items()
            if values.size
        }
        for name, group in groups.items()
    }
    with replacing(path) as scratch:
        xr.DataTree.from_dict(groups).to_netcdf(scratch, engine="h5netcdf", encoding=encoding)


def load(path: str | os.PathLike[str]) -> Run:
    """Read a whole file into memory."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {os.fspath(path)}.")
    try:
        with xr.open_datatree(file, engine="h5netcdf", phony_dims="sort") as tree:
            _check_version(tree.attrs.get("credrank_format"), file.name)
            return _from_tree(tree.load())
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{file.name} is not a saved credrank fit, or is truncated or damaged ({error})."
        ) from error


def _check_version(found: Any, name: str) -> None:
    if found is None:
        raise InputError(f"{name} is a netCDF file, but not a fit that credrank saved.")
    if found > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {found}, from a newer credrank; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade credrank to open it."
        )


def _from_tree(tree: xr.DataTree) -> Run:
    about = json.loads(tree.attrs["about"])
    spec = Spec(**about["spec"])
    content = _from_group(tree["data"])
    if "covariates" in content:
        content["covariates"] = dict(zip(spec.covariates, content["covariates"], strict=True))
    data = _KINDS[about["kind"]](**content)
    features = _from_group(tree["features"])
    table = pd.DataFrame(features["table"], index=list(data.players), columns=features["names"])
    return Run(
        problem=pose(data, spec, table),
        geometry=Geometry(**_from_group(tree["geometry"])),
        posterior=tree.children["posterior"].to_dataset().drop_encoding(),
        sample_stats=tree.children["sample_stats"].to_dataset().drop_encoding(),
        seed=about["seed"],
        versions=about["versions"],
    )


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _to_group(content: Mapping[str, Any]) -> xr.Dataset:
    """Store arrays as variables, and the rest as JSON, which keeps every name exactly."""
    arrays = {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
    if "dates" in arrays:
        arrays["dates"] = arrays["dates"].view(np.int64)  # microseconds since 1970
    rest = {name: value for name, value in content.items() if name not in arrays}
    variables = {
        name: ([f"{name}_{axis}" for axis in range(array.ndim)], array)
        for name, array in arrays.items()
    }
    return xr.Dataset(variables, attrs={"fields": json.dumps(rest)})


def _from_group(group: Any) -> dict[str, Any]:
    arrays = {name: variable.values for name, variable in group.data_vars.items()}
    if "dates" in arrays:
        arrays["dates"] = arrays["dates"].view("datetime64[us]")
    return json.loads(group.attrs["fields"]) | arrays
