"""Putting the games into a PyMC model that a user wrote."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._display import listed
from credrank.data.labels import as_names, as_text, positions_of
from credrank.errors import InputError
from credrank.model.backend import pm, pt
from credrank.model.design import Design
from credrank.model.graph import add_games, add_prior
from credrank.model.observations import OBSERVED_PLAYER, POSITIONS, Observations
from credrank.model.terms import Term


def embed(design: Design, strength: Any, weight: float | None) -> Any:
    """Add the effects that the model lacks, and the observed wins. An error adds nothing."""
    model = pm.Model.get_context(error_if_none=False)
    if model is None:
        raise InputError("observe adds to a PyMC model: call it inside `with pm.Model():`.")
    rows, layout = Observations.of(design), design.layout
    added = ["wins", "likelihood_weight", POSITIONS, OBSERVED_PLAYER]
    added += map(str, [*rows.constant_data(), *rows.observed_data().dims])
    if taken := [n for n in added if model.name_for(n) in model.named_vars or n in model.coords]:
        raise InputError(
            f"The model already has {listed(taken)}, which observe adds. Rename yours, and call "
            "observe once in a model."
        )
    tensor, places = _match_players(model, strength, design.data.players)
    values = {term.name: _users_own(model, term) for term in layout.effects}

    for term in layout.effects:
        model.add_coords(term.coords)
        if values[term.name] is None:
            values[term.name] = add_prior(layout, term, term.name, {})
    model.add_coord(OBSERVED_PLAYER, design.data.players)
    ordered = tensor[pm.Data(POSITIONS, places, dims=OBSERVED_PLAYER)]
    recorded = None if weight is None else pm.Data("likelihood_weight", weight)
    return add_games(design, ordered, values, recorded)


def _users_own(model: Any, term: Term) -> Any:
    """Return the user's variable for a term, from this model or the outermost, or None."""
    own = model.named_vars.get(model.name_for(term.name), model.root.named_vars.get(term.name))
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


def _match_players(
    model: Any, strength: Any, players: tuple[str, ...]
) -> tuple[Any, NDArray[np.intp]]:
    """Return the strengths as a tensor, and each player's position in it."""
    try:
        tensor = pt.as_tensor(getattr(strength, "values", strength))  # pymc.dims wraps a tensor
    except (TypeError, NotImplementedError):
        raise InputError(
            f"strength must be a PyMC variable or expression, not a {type(strength).__name__}."
        ) from None
    shape = _shape(tensor)
    # An expression has no dimension, and may follow any that names the players.
    dims = _dims(model, strength) or [
        dim
        for dim in model.coords
        if dim == "player" or {*players} <= {*(_labels(model, dim) or ())}
    ]
    orders = {
        labels: dim for dim in dims if (labels := _labels(model, dim)) and shape == (len(labels),)
    }
    if len(orders) > 1:
        raise InputError(
            f"The dimensions {listed(orders.values())} order the players differently. Say which "
            "strength follows, as in pm.Deterministic('strength', ..., dims='player')."
        )
    for labels, dim in orders.items():
        return tensor, positions_of(
            players, as_names(labels, None, "player"), f"The dimension {dim!r}"
        )
    if shape != (len(players),):
        raise InputError(
            f"strength has the shape {shape}, and needs one value for each of the "
            f"{len(players):,} players. Give it dims='player' in "
            "pm.Model(coords={'player': data.players})."
        )
    return tensor, np.arange(len(players))


def _dims(model: Any, variable: Any) -> tuple[str, ...]:
    own = getattr(getattr(variable, "type", None), "dims", ())  # of pymc.dims
    return tuple(own or model.root.named_vars_to_dims.get(getattr(variable, "name", None)) or ())


def _labels(model: Any, dim: str) -> tuple[str, ...] | None:
    labels = model.coords.get(dim)
    return None if labels is None else tuple(map(as_text, labels))


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(map(int, tensor.shape.eval(mode="FAST_COMPILE")))
