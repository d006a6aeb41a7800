"""Saved fits: one netCDF file, described in docs/saved-fits.md. Nothing is pickled."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from math import prod
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from credrank._display import listed
from credrank._files import Kind, write_whole
from credrank._notes import Note
from credrank._signals import signals_held
from credrank._types import Floats
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.schema import Schema, ScoreScale
from credrank.errors import InputError
from credrank.inference.approximation import Approximation
from credrank.inference.reshaping import OuterWidening, Step
from credrank.inference.run import Run
from credrank.model.design import Design, make_design
from credrank.model.layout import OUTLIERS, Layout
from credrank.model.panel import Panel
from credrank.model.spec import Spec
from credrank.model.terms import Term
from credrank.model.variables import reported_dims
from credrank.results.context import Context
from credrank.results.migrations import MIGRATIONS, Contents

FORMAT_VERSION = 6
_DRAWS = "posterior", "sample_stats", "observed_draws"
_OF_OWN_MODEL = "observed", "of_prior", "reshaped", "likelihood_weight", "divergences"
_NAMED = {"categories": "category_names", "judges": "judge_names"}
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


def save(posterior: xr.Dataset, context: Context, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or leave what was there."""
    about, parts = _of_design(context.design) if context.design else ({}, {})
    if run := context.run:
        about |= {"seed": run.seed, "engine": run.engine, "versions": dict(run.versions)}
        terms = _by_name(run.approximation, run.design.layout) | {"circuits": run.design.circuits}
        parts |= _of_judges(run.design)
        parts |= {"/sample_stats": run.sample_stats, "/terms": _to_group(terms)}
    else:
        about["own_model"] = {name: getattr(context, name) for name in _OF_OWN_MODEL} | {
            "cautions": [_of_note(note) for note in context.cautions]
        }
        if context.observed_draws is not None:
            parts["/observed_draws"] = context.observed_draws
    root = xr.Dataset(attrs={"credrank_format": FORMAT_VERSION, "about": json.dumps(about)})
    parts = {"/": root, "/posterior": posterior, **parts}
    # Checksums turn a damaged byte into an error instead of a wrong ranking.
    encoding = {
        name: {
            variable: {
                "fletcher32": True,
                "zlib": name in ("/data", "/all_votes") or values.dtype == np.float32,
            }
            for variable, values in group.items()
            if values.size
        }
        for name, group in parts.items()
    }
    with signals_held():  # in memory, since HDF5 crashes on a full disk
        content = xr.DataTree.from_dict(parts).to_netcdf(engine="h5netcdf", encoding=encoding)
    write_whole(path, cast(memoryview, content), SAVED_FIT)


def _of_design(design: Design) -> tuple[dict[str, Any], dict[str, xr.Dataset]]:
    """Return what the root says of the data and the spec, and their groups."""
    about = {
        "kind": type(design.data).__name__,
        "spec": design.spec.settings,
        "choices": dict(design.choices),
        "columns": design.layout.columns,
    }
    # A group is saved as the places of its labels.
    table, groups = design.features, design.features.select_dtypes("category")
    numbers = [table[name].cat.codes if name in groups else table[name] for name in table]
    features = {
        "names": list(table),
        "table": np.array(numbers, np.float64).T.reshape(table.shape),
        "labels": {name: list(groups[name].cat.categories) for name in groups},
    }
    return about, {
        "/data": _of_data(design.data, design.layout.columns),
        "/features": _to_group(features),
    }


def _of_data(source: Data, columns: Sequence[str]) -> xr.Dataset:
    data = _fields(source)
    # A saved fit is passed on, and should not carry columns that it never used.
    del data["metadata"]
    schema = data["schema"]
    data["schema"] = _fields(schema) | {
        "columns": dict(schema.columns),
        "scale": asdict(schema.scale),
    }
    data["findings"] = [_of_note(note) for note in data["findings"]]
    for name, key in _NAMED.items():
        if (labels := data[name]) is not None:
            data |= {name: labels.codes, key: list(labels.categories)}
    if isinstance(source, Matches):
        # In the order of `columns`; users' names are not always valid in netCDF.
        data["covariates"] = np.array([data["covariates"][n] for n in columns])
    return _to_group(data)


def _of_judges(design: Design) -> dict[str, xr.Dataset]:
    parts = {"/panel": _to_group(_fields(panel))} if (panel := design.layout.panel) else {}
    if design.all_votes is not None:
        guides = {"names": list(design.guides), "values": np.array([*design.guides.values()])}
        parts["/guides"] = _to_group(guides)
        parts["/all_votes"] = _of_data(design.all_votes, design.layout.columns)
    return parts


def _of_note(note: Note) -> dict[str, Any]:
    return _fields(note) | {"players": sorted(note.players)}


def _as_notes(saved: Any) -> list[Note]:
    return [Note(**note | {"players": frozenset(note["players"])}) for note in saved]


@signals_held()
def load(
    path: str | os.PathLike[str], terms: Sequence[Term] = ()
) -> Run | tuple[xr.Dataset, Context]:
    """Read a whole file into memory: a fit, or the draws of a user's model and their context."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {os.fspath(path)}.")
    try:
        with xr.open_datatree(file, engine="h5netcdf", phony_dims="sort") as tree:
            _check_version(tree.attrs.get("credrank_format"), file.name)
            contents = _contents(tree.load())
        if "own_model" in contents["about"]:
            return contents["posterior"], _own_context(contents, file.name)
        return _run(contents, file.name, terms)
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


def _own_context(contents: Contents, name: str) -> Context:
    own = contents["about"]["own_model"]
    return Context(
        design=_design(contents, name, (), None) if "data" in contents else None,
        observed_draws=contents.get("observed_draws"),
        **own | {"cautions": _as_notes(own["cautions"])},
    )


def _run(contents: Contents, name: str, terms: Sequence[Term]) -> Run:
    about = contents["about"]
    own, needed = {term.name: term for term in terms}, about["spec"].get("terms", ())
    if absent := [each for each in needed if each not in own]:
        raise InputError(
            f"{name} was fitted with the terms {listed(absent)}, which are not credrank's own. "
            "Open it in Python, with credrank.load(path, terms=[...])."
        )
    in_order = [own[each["name"]] for each in contents["terms"]["terms"] if each["name"] in needed]
    design = _design(contents, name, in_order, contents["terms"].pop("circuits"))
    _check_terms(contents, design.layout, name)
    return Run(
        design=design,
        approximation=_in_layout(contents["terms"], design.layout),
        posterior=contents["posterior"],
        sample_stats=contents["sample_stats"],
        seed=about["seed"],
        engine=about["engine"],
        versions=about["versions"],
    )


def _design(
    contents: Contents, name: str, terms: Sequence[Term], circuits: Floats | None
) -> Design:
    about, features = contents["about"], contents["features"]
    try:
        spec = Spec(**about["spec"] | {"terms": terms})
    except InputError as error:
        raise InputError(f"Register the family that made {name}. {error}") from None
    data = _data(contents["data"], about)
    table = pd.DataFrame(features["table"], index=list(data.players), columns=features["names"])
    for column, labels in features["labels"].items():
        table[column] = pd.Categorical.from_codes(
            table[column].astype(int), pd.Index(labels, object)
        )
    panel, guides, votes = (contents.get(part) for part in ("panel", "guides", "all_votes"))
    guides = guides and dict(zip(guides["names"], guides["values"], strict=True))
    design = make_design(data, spec, table, circuits, guides, panel and Panel(**panel))
    return replace(design, choices=about["choices"], all_votes=votes and _data(votes, about))


def _data(given: dict[str, Any], about: Mapping[str, Any]) -> Data:
    if "covariates" in given:
        names = about["columns"]
        given["covariates"] = dict(zip(names, given["covariates"], strict=True))
    for name, key in _NAMED.items():
        if names := given.pop(key, None):
            given[name] = pd.Categorical.from_codes(given[name], pd.Index(names, object))
    schema = given["schema"]
    given["schema"] = Schema(**schema | {"scale": ScoreScale(**schema["scale"])})
    given["findings"] = _as_notes(given["findings"])
    return _KINDS[about["kind"]](**given)


def _by_name(approximation: Approximation, layout: Layout) -> dict[str, Any]:
    content = _fields(approximation)
    del content["sandwich"]
    if widening := content.pop("outer_widening"):
        content |= {f"outer_{name}": values for name, values in _fields(widening).items()}
    if (steps := content["steps"]) is not None:
        # As a few long arrays, since a variable for each would make hundreds.
        content["steps"] = [
            [None if part is None else part.shape for part in step] for step in steps
        ]
        parts = [part for step in steps for part in step if part is not None]
        content["step_values"] = np.concatenate([np.zeros(0), *map(np.ravel, parts)])
    scales = {name: np.asarray(value).tolist() for name, value in content["scales"].items()}
    scales |= _fixed_scales(layout)
    return content | {
        "scales": scales,
        "terms": [{"name": t.name, "size": t.size} for t in layout.terms],
    }


def _fixed_scales(layout: Layout) -> dict[str, Any]:
    return {t.scale_name: t.scale for t in layout.terms if t.scale_name not in t.learned}


def _check_terms(contents: Contents, layout: Layout, name: str) -> None:
    """Refuse terms whose sizes, labels or scales are not what they were."""
    saved, draws = contents["terms"], contents["posterior"]
    sizes = {term["name"]: term["size"] for term in saved["terms"]}
    if not (
        list(sizes.items()) == [(term.name, term.size) for term in layout.terms]
        and set(draws.data_vars) == set(reported_dims(layout))
        and all(
            dim in draws.coords and list(draws[dim].values) == own
            for dim, own in layout.coords.items()
        )
        and all(
            np.isclose(saved["scales"].get(n, sd), sd) for n, sd in _fixed_scales(layout).items()
        )
    ):
        raise InputError(f"The terms of {name}, {listed(sizes, 99)}, are defined otherwise now.")


def _in_layout(content: dict[str, Any], layout: Layout) -> Approximation:
    """Undo `_by_name`."""
    del content["terms"]
    if "outer_gains" in content:
        parts = (content.pop(f"outer_{each.name}") for each in fields(OuterWidening))
        content["outer_widening"] = OuterWidening(*parts)
    if "step_values" in content:
        shapes = [shape for step in content["steps"] for shape in step if shape is not None]
        pieces = iter(
            np.split(content.pop("step_values"), np.cumsum([prod(s) for s in shapes], dtype=int))
        )
        content["steps"] = [
            [None if shape is None else next(pieces).reshape(shape) for shape in step]
            for step in content["steps"]
        ]
    if content["steps"] is not None:
        content["steps"] = [
            Step(places.astype(np.intp), own, others.astype(np.intp), coupling)
            for places, own, others, coupling in content["steps"]
        ]
    saved = content.pop("scales")
    wanted = [each.name for each in layout.learned]
    wanted += [each.common_name for each in layout.learned if each.prior.common]
    wanted += [OUTLIERS] * (OUTLIERS in saved)
    return Approximation(scales={each: np.array(saved[each])[()] for each in wanted}, **content)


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
