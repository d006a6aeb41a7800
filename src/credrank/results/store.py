"""Saved fits: one netCDF file, described in docs/saved-fits.md. Nothing is pickled."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._display import listed
from credrank._files import Kind, write_whole
from credrank._notes import Note
from credrank._signals import signals_held
from credrank.data import Matches, Responses, WinTable
from credrank.data.schema import Schema, ScoreScale
from credrank.errors import InputError
from credrank.inference.approximation import Approximation
from credrank.inference.lean import Lean
from credrank.inference.pooling import Pooling
from credrank.inference.run import Run
from credrank.model.design import make_design
from credrank.model.layout import Layout
from credrank.model.spec import Spec
from credrank.model.terms import Term
from credrank.results.migrations import MIGRATIONS, Contents

FORMAT_VERSION = 4
_DRAWS = "posterior", "sample_stats"
_NESTED = "lean", "pooling"
_KINDS = {kind.__name__: kind for kind in (Responses, Matches, WinTable)}


@signals_held()
def _is_saved_fit(path: Path) -> bool:
    import h5py

    try:
        with h5py.File(path) as file:
            return "credrank_format" in file.attrs
    except OSError:
        return False


SAVED_FIT = Kind("a saved fit", _is_saved_fit)


def save(run: Run, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or leave what was there."""
    design = run.design
    data = _fields(design.data)
    # A saved fit is passed on, and should not carry columns that it never used.
    del data["metadata"]
    schema = data["schema"]
    data["schema"] = _fields(schema) | {
        "columns": dict(schema.columns),
        "scale": asdict(schema.scale),
    }
    data["findings"] = [
        _fields(note) | {"players": sorted(note.players)} for note in data["findings"]
    ]
    if (categories := data["categories"]) is not None:
        data |= {"categories": categories.codes, "category_names": list(categories.categories)}
    if isinstance(design.data, Matches):
        # In the order of `columns`; users' names are not always valid in netCDF.
        data["covariates"] = np.array([data["covariates"][n] for n in design.columns])
    about = {
        "kind": type(design.data).__name__,
        "spec": asdict(design.spec),
        "columns": design.columns,
        "seed": run.seed,
        "engine": run.engine,
        "versions": dict(run.versions),
    }
    features = {"names": list(design.features), "table": design.features.to_numpy(np.float64)}
    groups = {
        "/": xr.Dataset(attrs={"credrank_format": FORMAT_VERSION, "about": json.dumps(about)}),
        "/posterior": run.posterior,
        "/sample_stats": run.sample_stats,
        "/data": _to_group(data),
        "/features": _to_group(features),
        "/terms": _to_group(_by_name(run.approximation, design.layout)),
    }
    # Checksums turn a damaged byte into an error instead of a wrong ranking.
    encoding = {
        name: {
            variable: {"fletcher32": True, "zlib": name == "/data" or values.dtype == np.float32}
            for variable, values in group.items()
            if values.size
        }
        for name, group in groups.items()
    }
    with signals_held():  # in memory, since HDF5 crashes on a full disk
        content = xr.DataTree.from_dict(groups).to_netcdf(engine="h5netcdf", encoding=encoding)
    write_whole(path, cast(memoryview, content), SAVED_FIT)


@signals_held()
def load(path: str | os.PathLike[str]) -> Run:
    """Read a whole file into memory."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {os.fspath(path)}.")
    try:
        with xr.open_datatree(file, engine="h5netcdf", phony_dims="sort") as tree:
            _check_version(tree.attrs.get("credrank_format"), file.name)
            return _from_contents(_contents(tree.load()), file.name)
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


def _contents(tree: xr.DataTree) -> Contents:
    """Read every group, and bring them up to the current version."""
    contents: Contents = {"about": json.loads(tree.attrs["about"])}
    for name, group in tree.children.items():
        contents[name] = (
            group.to_dataset().drop_encoding() if name in _DRAWS else _from_group(group)
        )
    for version in range(tree.attrs["credrank_format"], FORMAT_VERSION):
        contents = MIGRATIONS[version](contents)
    return contents


def _from_contents(contents: Contents, name: str) -> Run:
    about, given, features = contents["about"], contents["data"], contents["features"]
    try:
        spec = Spec(**about["spec"])
    except InputError as error:
        raise InputError(f"Register the terms and the family that made {name}. {error}") from None
    if "covariates" in given:
        names = about["columns"]
        given["covariates"] = dict(zip(names, given["covariates"], strict=True))
    if names := given.pop("category_names", None):
        given["categories"] = pd.Categorical.from_codes(
            given["categories"], pd.Index(names, object)
        )
    schema = given["schema"]
    given["schema"] = Schema(**schema | {"scale": ScoreScale(**schema["scale"])})
    given["findings"] = [
        Note(**note | {"players": frozenset(note["players"])}) for note in given["findings"]
    ]
    data = _KINDS[about["kind"]](**given)
    table = pd.DataFrame(features["table"], index=list(data.players), columns=features["names"])
    design = make_design(data, spec, table)
    return Run(
        design=design,
        approximation=_in_layout(contents["terms"], design.layout, name),
        posterior=contents["posterior"],
        sample_stats=contents["sample_stats"],
        seed=about["seed"],
        engine=about["engine"],
        versions=about["versions"],
    )


def _by_name(approximation: Approximation, layout: Layout) -> dict[str, Any]:
    content = _fields(approximation)
    variances = content.pop("variances")
    for group in _NESTED:
        if part := content.pop(group):
            content |= {f"{group}_{name}": values for name, values in _fields(part).items()}
    terms = [
        {"name": term.name, "size": term.size, "variance": np.array(variances[term.name]).tolist()}
        for term in layout.terms
    ]
    return content | {"terms": terms}


def _in_layout(content: dict[str, Any], layout: Layout, name: str) -> Approximation:
    """Find each term's part of the saved arrays by its name, wherever it lies in the vector now."""
    terms = content.pop("terms")
    sizes = {term["name"]: term["size"] for term in terms}
    if sizes != {term.name: term.size for term in layout.terms}:
        raise InputError(f"The terms of {name}, {listed(sizes, 99)}, are defined otherwise now.")

    def places(wanted: Sequence[Term]) -> NDArray[np.intp]:
        owners = np.repeat(list(sizes), list(sizes.values()))
        owners = owners[np.isin(owners, [term.name for term in wanted])]
        return np.concatenate([np.flatnonzero(owners == term.name) for term in wanted])

    content["mode"] = content["mode"][places(layout.terms)]
    order = places([term for term in layout.terms if term is not layout.slot_term])
    if content["reshaping"] is not None:
        content["reshaping"] = content["reshaping"][np.ix_(order, order)]
    if "lean_gains" in content:
        content["lean"] = Lean(*(content.pop(f"lean_{each.name}")[order] for each in fields(Lean)))
    if "pooling_weights" in content:
        own = {each.name: content.pop(f"pooling_{each.name}") for each in fields(Pooling)}
        if own["coupling"] is not None:
            own |= {"coupling": own["coupling"][..., order], "feedback": own["feedback"][:, order]}
        content["pooling"] = Pooling(**own)
    variances = {term["name"]: np.array(term["variance"])[()] for term in terms}
    return Approximation(variances=variances, **content)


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
