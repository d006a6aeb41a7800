"""Putting the games into a PyMC model that a user wrote."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._display import listed
from credrank._types import Floats
from credrank.data.labels import as_names, as_text, positions_of
from credrank.errors import InputError
from credrank.model.backend import pm, pt
from credrank.model.design import Design
from credrank.model.games import CATEGORY
from credrank.model.graph import add_games, add_prior
from credrank.model.observations import OBSERVED_PLAYER, POSITIONS, SHARES, VECTOR, Observations
from credrank.model.terms import Term
from credrank.model.terms.categories import Categories


def embed(
    design_for: Callable[[bool], tuple[Design, Mapping[str, Floats]]],
    players: tuple[str, ...],
    strength: Any,
    name: str | None,
) -> Any:
    """Add the effects that the model lacks, and the observed wins. An error adds nothing.

    `design_for` is told if the strengths are by category, and also gives the correction's data.
    """
    outer = pm.Model.get_context(error_if_none=False)
    if outer is None:
        raise InputError("observe adds to a PyMC model: call it inside `with pm.Model():`.")
    tensor, calls = _as_tensor(strength), sum(n.endswith(POSITIONS) for n in outer.named_vars)
    design, constants = design_for(tensor.ndim == 2)
    name = name or (f"data{calls + 1}" if calls else "")
    rows, layout, prefix = Observations.of(design), design.layout, f"{name}_" * bool(name)
    variables = ["wins", POSITIONS, VECTOR, *constants, *map(str, rows.constant_data())]
    dims = [f"{prefix}{dim}" for dim in (OBSERVED_PLAYER, *rows.observed_data().dims)]
    known = {*outer.named_vars, *map(outer.name_for, outer.coords)}
    added = [f"{name}::" * bool(name) + each for each in variables] + dims
    if taken := [each for each in added if outer.name_for(each) in known]:
        raise InputError(
            f"The model already has {listed(taken)}, which observe adds. Rename yours, or give "
            "observe another name=."
        )
    categories = layout.find(Categories)
    tensor, places = _matched(outer, strength, tensor, players, categories)
    values = {term.name: _users_own(outer, term) for term in layout.effects if not term.is_local}

    with pm.Model(name) if name else nullcontext(outer) as model:
        for term in (term for term in layout.effects if not term.is_local):
            model.add_coords(coords := {prefix + dim: own for dim, own in term.coords.items()})
            if values[term.name] is None:
                values[term.name] = add_prior(layout, term, term.name, {}, dims=[*coords] or None)
                values[term.name].tag.of_observe = True
        model.add_coord(prefix + OBSERVED_PLAYER, players)
        ordered = tensor[..., pm.Data(POSITIONS, places, dims=prefix + OBSERVED_PLAYER)]
        if categories:
            model.add_coord(dim := f"{prefix}observed_{CATEGORY}", categories.names)
            cells, ordered = ordered, pm.Data(SHARES, categories.shares, dims=dim) @ ordered
            values[categories.name] = cells - ordered
        blocks = [ordered, *(values[term.name].ravel() for term in layout.effects)]
        pm.Deterministic(VECTOR, pt.concatenate(blocks) * layout.units)
        data = {key: pm.Data(key, value) for key, value in constants.items()}
        return add_games(design, ordered, values, data.get("likelihood_weight"), prefix)


def _users_own(model: Any, term: Term) -> Any:
    """Return the user's variable for a term, from this model or the outermost, or None."""
    own = model.named_vars.get(model.name_for(term.name), model.root.named_vars.get(term.name))
    if own is not None and hasattr(own.tag, "of_observe"):  # that of another data set
        return None
    if own is not None and (shape := _shape(own)) != term.shape:
        raise InputError(f"Your {term.name!r} has the shape {shape}, and needs {term.shape}.")
    wanted = tuple(label for labels in term.coords.values() for label in labels)
    for dim in (*term.dims, *_dims(model, own)):
        if (labels := _labels(model, dim)) not in (None, wanted):
            raise InputError(
                f"{term.name!r} needs the labels {listed(wanted)}, in that order, and the "
                f"dimension {dim!r} has {listed(labels or ())}."
            )
    return own


def _as_tensor(strength: Any) -> Any:
    try:
        return pt.as_tensor(getattr(strength, "values", strength))  # pymc.dims wraps a tensor
    except (TypeError, NotImplementedError):
        raise InputError(
            f"strength must be a PyMC variable or expression, not a {type(strength).__name__}."
        ) from None


def _matched(
    model: Any, strength: Any, tensor: Any, players: tuple[str, ...], categories: Categories | None
) -> tuple[Any, NDArray[np.intp]]:
    """Return the strengths with any categories first and in order, and each player's position."""
    shape, dims = _shape(tensor), _dims(model, strength)
    if categories is None:
        return tensor, _positions(model, dims, shape, players, "player")
    names = {*categories.names}
    if dims and names <= {*(_labels(model, dims[1]) or ())} - {*(_labels(model, dims[0]) or ())}:
        tensor, shape, dims = tensor.T, shape[::-1], dims[::-1]
    rows = _positions(model, dims[:1], shape[:1], categories.names, CATEGORY)
    return tensor[rows], _positions(model, dims[1:], shape[1:], players, "player")


def _positions(
    model: Any, dims: Sequence[str], shape: tuple[int, ...], names: tuple[str, ...], kind: str
) -> NDArray[np.intp]:
    """Find each player or category along one axis of the strengths."""
    # An expression has no dimension, and may follow any that has the names.
    dims = dims or [
        dim
        for dim in model.coords
        if dim == kind or ({*names} <= {*(_labels(model, dim) or ())} and "observed_" not in dim)
    ]
    orders = {
        labels: dim for dim in dims if (labels := _labels(model, dim)) and shape == (len(labels),)
    }
    plural = "players" if kind == "player" else "categories"
    if len(orders) > 1:
        raise InputError(
            f"The dimensions {listed(orders.values())} order the {plural} differently. Say which "
            f"strength follows, as in pm.Deterministic('strength', ..., dims={kind!r})."
        )
    for labels, dim in orders.items():
        return positions_of(names, as_names(labels, None, kind), f"The dimension {dim!r}", kind)
    if shape != (len(names),):
        raise InputError(
            f"strength has the shape {shape} for the {len(names):,} {plural}, and needs a value "
            "for each. Give it dims='player' in pm.Model(coords={'player': data.players}) or, for "
            "data with categories, dims=('category', 'player')."
        )
    return np.arange(len(names))


def _dims(model: Any, variable: Any) -> tuple[str, ...]:
    own = getattr(getattr(variable, "type", None), "dims", ())  # of pymc.dims
    return tuple(own or model.root.named_vars_to_dims.get(getattr(variable, "name", None)) or ())


def _labels(model: Any, dim: str) -> tuple[str, ...] | None:
    labels = model.coords.get(dim)
    return None if labels is None else tuple(map(as_text, labels))


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(map(int, tensor.shape.eval(mode="FAST_COMPILE")))
