"""Putting the games into a PyMC model that a user wrote."""

from typing import Any

import numpy as np

from credrank._display import listed
from credrank.data.labels import as_names, positions_of
from credrank.errors import InputError
from credrank.model.backend import pm, pt
from credrank.model.design import Design
from credrank.model.graph import add_games, add_prior
from credrank.model.observations import Observations


def embed(design: Design, strength: Any, weight: float | None) -> Any:
    """Add the effects that the model lacks, and the observed wins. An error adds nothing."""
    model = pm.Model.get_context(error_if_none=False)
    if model is None:
        raise InputError("observe adds to a PyMC model: call it inside `with pm.Model():`.")
    rows, layout = Observations.of(design), design.layout
    added = ["wins", "likelihood_weight", *rows.constant_data(), *rows.observed_data().dims]
    if taken := [n for n in added if model.name_for(n) in model.named_vars or n in model.coords]:
        raise InputError(
            f"The model already has {listed(taken)}, which observe adds. Rename yours, and call "
            "observe once in a model."
        )
    ordered = _in_data_order(model, strength, design.data.players)
    values = {term.name: model[term.name] for term in layout.effects if term.name in model}
    for term in layout.effects:
        if term.name in values and (shape := _shape(values[term.name])) != term.shape:
            raise InputError(f"Your {term.name!r} has the shape {shape}, and needs {term.shape}.")
    for term in layout.effects:
        model.add_coords(dict.fromkeys(term.dims, term.labels))
        if term.name not in values:
            values[term.name] = add_prior(term, term.name)
    recorded = None if weight is None else pm.Data("likelihood_weight", weight)
    return add_games(design, ordered, values, recorded)


def _in_data_order(model: Any, strength: Any, players: tuple[str, ...]) -> Any:
    try:
        tensor = pt.as_tensor(getattr(strength, "values", strength))  # pymc.dims wraps a tensor
    except (TypeError, NotImplementedError):
        raise InputError(
            f"strength must be a PyMC variable or expression, not a {type(strength).__name__}."
        ) from None
    shape = _shape(tensor)
    dims = model.named_vars_to_dims.get(getattr(strength, "name", None)) or ("player",)
    labels = model.coords.get(dims[0])
    if labels is not None and shape == (len(labels),):
        places = positions_of(
            players, as_names(labels, None, "player"), f"The dimension {dims[0]!r}"
        )
        return tensor if np.array_equal(places, range(len(labels))) else tensor[places]
    if shape != (len(players),):
        raise InputError(
            f"strength has the shape {shape}, and needs one value for each of the "
            f"{len(players):,} players. Give it dims='player' in "
            "pm.Model(coords={'player': data.players})."
        )
    return tensor


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(map(int, tensor.shape.eval(mode="FAST_COMPILE")))
