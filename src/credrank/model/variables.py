"""Between draws of the parameter vector and the named variables of the PyMC model."""

from collections.abc import Mapping
from typing import cast

import numpy as np
import xarray as xr

from credrank._types import Floats
from credrank.model.design import Design
from credrank.model.layout import Layout
from credrank.model.terms import GameTerm, SlotTerm, Term

DRAWS = ("chain", "draw")


def free_name(term: Term, layout: Layout, corrected: bool) -> str:
    """Name a term's Normal variable. It is raw where centring or the correction follows."""
    return f"raw_{term.name}" if corrected or term is layout.strength else term.name


def reported_dims(layout: Layout) -> dict[str, tuple[str, ...]]:
    """Return the variables that a fit reports and saves, in order, with their dimensions."""
    effects = sorted(layout.effects, key=lambda term: not isinstance(term, GameTerm))
    scales = {term.scale_name: term.scale_dims for term in layout.learned}
    scales |= dict.fromkeys(layout.form.priors if layout.form else (), ())
    return {"strength": ("player",), "level": (), **scales} | {t.name: t.dims for t in effects}


def reported_values(design: Design, parameters: Floats) -> dict[str, Floats]:
    """Name the parts of corrected vectors, and centre the strengths."""
    raw = design.layout.overall(parameters)
    level = raw.mean(axis=-1, where=design.overall.likelihood.active)
    effects = design.layout.split(parameters, design.layout.effects)
    return effects | {"strength": raw - level[..., None], "level": level}


def free_values(design: Design, parameters: Floats) -> dict[str, Floats]:
    """Name the parts of uncorrected vectors as the model's Normal variables."""
    layout = design.layout
    values = layout.split(parameters) | {layout.strength.name: layout.strengths(parameters)}
    normal = [term for term in layout.terms if term is not layout.form]  # that has its shocks
    return {free_name(term, layout, design.corrected): values[term.name] for term in normal}


def as_vectors(layout: Layout, posterior: xr.Dataset) -> Floats:
    """Undo `reported_values`: return (chain, draw, parameter)."""
    shape = tuple(posterior.sizes[dim] for dim in DRAWS)
    own = layout.places[layout.strength.name]
    parameters = np.zeros((*shape, layout.size))
    for term in layout.effects:
        values = posterior[term.name].values.reshape(*shape, term.size)
        parameters[..., layout.places[term.name]] = values * term.units
    total = posterior["strength"].values + posterior["level"].values[..., None]
    parameters[..., own] = total - layout.overall(parameters)
    return parameters


def strengths_at(design: Design, posterior: xr.Dataset, shares: Floats) -> xr.Dataset:
    """Return the centred `strength` and its `level`, with the categories weighed so."""
    term = cast(SlotTerm, design.layout.slot_term)
    shift = (shares - term.shares) @ posterior[term.name].values
    level = shift.mean(axis=-1, where=design.overall.likelihood.active)
    moved = posterior[["strength", "level"]]
    return moved.assign(
        strength=moved["strength"] + (shift - level[..., None]), level=moved["level"] + level
    )


def labelled(
    layout: Layout, values: Mapping[str, Floats], dims: Mapping[str, tuple[str, ...]]
) -> xr.Dataset:
    """Put draws of some variables in a data set, as ArviZ lays them out."""
    # The order in memory sets the last bits of a sum, and must be that of a loaded fit.
    variables = {
        name: ((*DRAWS, *own), np.ascontiguousarray(values[name])) for name, own in dims.items()
    }
    sizes = next(iter(values.values())).shape
    coords = {dim: np.arange(size) for dim, size in zip(DRAWS, sizes, strict=False)}
    labels = {dim: np.array(names, object) for dim, names in layout.coords.items()}
    return xr.Dataset(variables, coords | labels)
