"""Between draws of the parameter vector and the named variables of the PyMC model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from credrank._types import Floats
from credrank.model.design import Design
from credrank.model.games import CATEGORY
from credrank.model.layout import Layout
from credrank.model.terms.base import Scales, Term
from credrank.model.terms.features import Group

DRAWS = ("chain", "draw")


def free_name(term: Term, design: Design) -> str:
    """Name a term's Normal variable. It is raw where centring or the correction follows."""
    if term.is_correlated:
        return f"{term.name}_shock"
    return f"raw_{term.name}" if design.corrected or term is design.layout.strength else term.name


def reported_dims(layout: Layout) -> dict[str, tuple[str, ...]]:
    """Return the variables that a fit reports and saves, in order, with their dimensions."""
    effects = sorted(layout.effects, key=lambda term: not term.in_games)
    scales = {each.name: each.dims for each in layout.learned}
    return {"strength": ("player",), "level": (), **scales} | {t.name: t.dims for t in effects}


def reported_values(design: Design, parameters: Floats) -> dict[str, Floats]:
    """Name the parts of corrected vectors, and centre the strengths."""
    strengths, active = design.layout.strengths(parameters), design.likelihood.active
    level = np.asarray(strengths @ (active / active.sum()))
    strengths -= level[..., None]
    effects = design.layout.split(parameters, design.layout.effects)
    return effects | {"strength": strengths, "level": level}


def free_values(design: Design, parameters: Floats, scales: Scales) -> dict[str, Any]:
    """Name uncorrected vectors and their scales as the model's free variables."""
    layout, found = design.layout, {}
    own = layout.strengths(parameters, layout.shared_places)
    values = layout.split(parameters) | {layout.strength.name: own}
    for term in layout.terms:
        if term.is_correlated:
            shocks = term.to_shocks(parameters[..., layout.places[term.name]], scales)
            scale = np.reshape(scales.get(term.scale_name, term.scale), (-1, 1))
            shocks = shocks.reshape(len(scale), -1) / scale
            values[term.name] = shocks.reshape(values[term.name].shape)
        found[free_name(term, design)] = values[term.name]
    powers = {each.free_name: (each.name, 1 + each.prior.of_square) for each in layout.learned}
    return found | {free: np.asarray(scales[name]) ** n for free, (name, n) in powers.items()}


def as_vectors(layout: Layout, posterior: xr.Dataset) -> Floats:
    """Undo `reported_values`: the parameters lie along the last axis."""
    shape = posterior["level"].shape
    own = layout.places[layout.strength.name]
    parameters = np.zeros((*shape, layout.size))
    for term in layout.effects:
        values = posterior[term.name].values.reshape(*shape, term.size)
        parameters[..., layout.places[term.name]] = values * term.units
    total = posterior["strength"].values + posterior["level"].values[..., None]
    parameters[..., own] = total - layout.strengths(parameters)
    return parameters


def spread_shares(design: Design, posterior: xr.Dataset) -> dict[str, Floats]:
    """Where there are groups, share out the players' variance among the terms, in each draw."""
    layout = design.layout
    if not layout.find(Group):
        return {}
    vectors = as_vectors(layout, posterior)
    variances = {
        term.name: layout.strengths(vectors, layout.places[term.name]).var(
            axis=-1, where=design.likelihood.active
        )
        for term in layout.side_terms
    }
    return {f"share[{name}]": each / sum(variances.values()) for name, each in variances.items()}


def weight_data(layout: Layout, weights: Floats) -> tuple[tuple[str, ...], Floats]:
    """Return the dimensions and a copy of the model's `likelihood_weight`."""
    by_category = CATEGORY in layout.labels
    return (CATEGORY,) * by_category, np.array(weights if by_category else weights[0])


def shifted(design: Design, posterior: xr.Dataset, shift: Floats) -> xr.Dataset:
    """Return `strength` and its `level`, centred again after adding (draws, players)."""
    moved = posterior[["strength", "level"]]
    shift = shift.reshape(moved["strength"].shape)
    level = shift.mean(axis=-1, where=design.likelihood.active)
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
