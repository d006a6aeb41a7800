"""The PyMC model, which defines the posterior. Its graph is the same for data of every size."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.model.backend import pm, pt
from credrank.model.design import Design
from credrank.model.distribution import observe_wins
from credrank.model.layout import Layout
from credrank.model.observations import Observations
from credrank.model.terms.base import VARIANCE_RATE, VARIANCE_SHAPE, Term, as_columns, of_side
from credrank.model.terms.form import SHOCKS, Form
from credrank.model.variables import free_name


class Correction(NamedTuple):
    """The likelihood's weight, and the map that reshapes the draws."""

    weight: float | Floats  # with categories, one for each
    reshape: Callable[[Any], Any]


def build_graph(
    design: Design,
    transforms: Mapping[str, Any],
    rates: Mapping[str, float],
    correction: Correction | None = None,
) -> Any:
    """Return a new model, which shares no data with the design. `rates` set variances' priors."""
    layout = design.layout

    def normal(term: Term, mean: Any = 0) -> Any:
        if isinstance(term, Form):
            return _add_form(term)
        name = free_name(term, layout, design.corrected)
        rate = rates.get(term.name, VARIANCE_RATE)
        return add_prior(term, name, mean, rate, default_transform=transforms[term.name])

    with pm.Model(coords=layout.coords, model=None) as model:
        values = {term.name: normal(term) for term in layout.effects}
        predicted = _predicted_strength(layout, values)
        strength = normal(layout.strength, predicted)
        blocks = [strength - predicted, *(values[term.name].ravel() for term in layout.effects)]
        parameters = pm.Deterministic("parameters", pt.concatenate(blocks) * layout.units)
        if correction is None:
            add_games(design, _centred(design, strength, values), values, None)
        else:
            dims = layout.slot_term.scale_dims if layout.slot_term else None
            add_games(
                design,
                strength,
                values,
                pm.Data("likelihood_weight", np.copy(correction.weight), dims=dims),
            )
            corrected = correction.reshape(parameters) / layout.units
            for term in layout.effects:
                value = corrected[layout.places[term.name]].reshape(term.shape)
                values[term.name] = pm.Deterministic(term.name, value, dims=term.dims or None)
            own = corrected[layout.places[layout.strength.name]]
            _centred(design, own + _predicted_strength(layout, values), values)
    return model


def add_prior(
    term: Term, name: str, mean: Any = 0, rate: float = VARIANCE_RATE, **options: Any
) -> Any:
    """Add a term's Normal variable to the current model, and its scale if that is learned."""
    scale: Any = term.scale
    if scale is None:
        dims = term.scale_dims or None
        variance = pm.InverseGamma(term.variance_name, VARIANCE_SHAPE, rate, dims=dims)
        scale = pm.Deterministic(term.scale_name, pt.sqrt(variance), dims=dims)
        scale = scale[:, None] if dims else scale
    elif term.fixed_scale_name:
        scale = pm.Data(term.fixed_scale_name, scale)
    options["dims"] = term.dims or None
    precision = term.precision()
    if is_correlated(term):
        covariance = np.linalg.inv(precision.toarray()) / np.outer(term.units, term.units)
        return pm.MvNormal(name, mean + np.zeros(term.size), cov=scale**2 * covariance, **options)
    spread = 1 / (term.units * np.sqrt(precision.diagonal()))
    if np.ptp(spread) == 0:
        spread = spread[0]
    return pm.Normal(name, mean, scale if np.all(spread == 1) else scale * spread, **options)


def _add_form(form: Form) -> Any:
    """Add the states, each the faded sum of its player's shocks so far."""
    spread, memory = (pm.LogNormal(name, *prior) for name, prior in form.priors.items())
    shocks = pm.Normal(SHOCKS, dims=form.dims) * form.steps(memory, pt)[1]
    of_player = sparse.eye_array(len(form.latest), format="csr")[form.owners]
    state, earlier = sparse.tril(of_player @ of_player.T).nonzero()
    faded = shocks[earlier] * pt.exp((form.times[earlier] - form.times[state]) / memory)
    total = pt.inc_subtensor(pt.zeros(form.size)[state], faded)
    return pm.Deterministic(form.name, spread * total, dims=form.dims)


def is_correlated(term: Term) -> bool:
    """Tell whether a term's prior ties its values together."""
    return bool(sparse.triu(term.precision(), 1).count_nonzero())


def add_games(design: Design, strength: Any, values: Mapping[str, Any], weight: Any) -> Any:
    """Add the games and their observed `wins` to the current model."""
    model, rows = pm.modelcontext(None), Observations.of(design)
    wins = rows.observed_data()["wins"]
    model.add_coords({dim: wins[dim].values for dim in wins.dims})
    data = {
        str(name): pm.Data(name, variable.values, dims=variable.dims)
        for name, variable in rows.constant_data().items()
    }
    lead = of_side(strength, data["player_a"]) - of_side(strength, data["player_b"])
    for side_term in design.layout.side_terms:
        lead = lead + side_term.lead(values[side_term.name], data)
    for term in design.layout.game_terms:
        product = data[term.input_name] * values[term.name]
        lead = lead + (product.sum(axis=-1) if term.dim else product)
    own = [
        values[term.name][place]
        for term in design.layout.family_terms
        for place in np.ndindex(term.shape)
    ]
    if weight is not None and weight.ndim:
        weight = weight[data["game_category"]]
    return observe_wins(design.family, data["games"], lead, own, wins, weight)


def _centred(design: Design, strength: Any, values: Mapping[str, Any]) -> Any:
    """Report the overall strengths, and return the strengths without the side terms' part."""
    active, terms = design.overall.likelihood.active, design.layout.side_terms
    overall = sum((term.overall(values[term.name]) for term in terms), strength)
    level = pm.Deterministic("level", (overall * (active / active.sum())).sum())
    centred = pm.Deterministic("strength", overall - level, dims="player")
    return strength if terms else centred


def _predicted_strength(layout: Layout, values: Mapping[str, Any]) -> Any:
    """Add up the player terms that make the mean of the strengths' prior."""
    others = (term for term in layout.player_terms if term is not layout.strength)
    return sum(
        _times(as_columns(t.matrix(), t, layout.strength.size), values[t.name]) for t in others
    )


def _times(matrix: sparse.csr_array, value: Any) -> Any:
    entries = matrix.tocoo()
    products = entries.data * value.ravel()[entries.col]
    return pt.inc_subtensor(pt.zeros(entries.shape[0])[entries.row], products)
