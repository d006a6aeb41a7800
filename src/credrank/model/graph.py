"""The PyMC model, which defines the posterior. Its graph is the same for data of every size."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from credrank._types import Floats
from credrank.model.backend import pm, pt
from credrank.model.design import Design
from credrank.model.distribution import observe_wins
from credrank.model.games import GAME_CATEGORY
from credrank.model.layout import Layout
from credrank.model.observations import Observations
from credrank.model.panel import judged_lead
from credrank.model.terms.base import Scales, Term, of_side
from credrank.model.terms.order import OrderEffect
from credrank.model.variables import free_name, weight_data


class Correction(NamedTuple):
    """The likelihood's weight in each stratum, and the map that reshapes the draws."""

    weights: Floats
    reshape: Callable[[Any], Any]


def build_graph(
    design: Design,
    transforms: Mapping[str, Any],
    estimated: Scales,
    correction: Correction | None = None,
) -> Any:
    """Return a new model, which shares no data with the design.

    `estimated` holds what the priors take from the data: common factors, and the outliers.
    """
    layout = design.layout

    def normal(term: Term, mean: Any = 0) -> Any:
        options = {"default_transform": transforms[term.name]} if term.name in transforms else {}
        values = add_prior(layout, term, free_name(term, design), estimated, mean, **options)
        if term.is_correlated and correction is None:
            return pm.Deterministic(term.name, values, dims=term.dims)
        return values

    with pm.Model(coords=layout.coords, model=None) as model:
        values = {term.name: normal(term) for term in layout.effects}
        predictors = [term for term in layout.side_terms[1:] if not term.is_local]
        predicted = _added_to_strengths(layout, predictors, values)
        strength = normal(layout.strength, predicted)
        blocks = [strength - predicted, *(values[term.name].ravel() for term in layout.effects)]
        parameters = pm.Deterministic("parameters", pt.concatenate(blocks) * layout.units)
        if correction is None:
            add_games(design, _centred(design, strength, values), values, None)
        else:
            dims, weights = weight_data(layout, correction.weights)
            add_games(
                design, strength, values, pm.Data("likelihood_weight", weights, dims=dims or None)
            )
            corrected = correction.reshape(parameters) / layout.units
            for term in layout.effects:
                value = corrected[layout.places[term.name]].reshape(term.shape)
                values[term.name] = pm.Deterministic(term.name, value, dims=term.dims or None)
            own = corrected[layout.places[layout.strength.name]]
            _centred(design, own + _added_to_strengths(layout, predictors, values), values)
    return model


def add_prior(
    layout: Layout, term: Term, name: str, estimated: Scales, mean: Any = 0, **options: Any
) -> Any:
    """Add a term's Normal variable to the current model, after all that the term learns."""
    scales = {}
    for each in (each for each in layout.learned if each.term is term):
        prior, dims = each.prior_at(estimated), each.dims or None
        distribution, arguments = prior.in_pymc.distribution, prior.in_pymc.arguments
        scales[each.name] = getattr(pm, distribution)(each.free_name, **arguments, dims=dims)
        if prior.of_square:
            scales[each.name] = pm.Deterministic(each.name, pt.sqrt(scales[each.name]), dims=dims)
    if stated := layout.stated.get(term.name):
        if not stated.exact:
            given = {key: each.reshape(term.shape) for key, each in stated.arguments.items()}
            if not np.isscalar(mean):
                given["mu"] = given.get("mu", 0) + mean
            return getattr(pm, stated.prior.distribution)(name, **given, dims=term.dims or None)
        mean = mean + stated.means.reshape(term.shape)
    scale = scales.get(term.scale_name, term.scale)
    if term.scale_name not in scales and term.fixed_scale_name and not stated:
        scale = pm.Data(term.fixed_scale_name, scale)
    elif term.scale_name in scales and term.scale_dims:
        scale = scale.reshape((-1, *(1,) * (len(term.shape) - 1)))
    if (own := layout.own_sds(estimated)[layout.places[term.name]].reshape(term.shape)).any():
        scale = pt.where(own > 0, own, scale)
    units = (
        np.unique(term.units)[0] if np.ptp(term.units) == 0 else np.reshape(term.units, term.shape)
    )
    if term.is_correlated:
        shocks = pm.Normal(name, dims=term.dims).ravel()
        return scale * term.from_shocks(shocks, scales, pt).reshape(term.shape) / units
    spread = scale if np.all(units == 1) else scale / units
    return pm.Normal(name, mean, spread, **{"dims": term.dims or None} | options)


def add_games(
    design: Design, strength: Any, values: Mapping[str, Any], weight: Any, prefix: str = ""
) -> Any:
    """Add the games and their observed `wins` to the current model; `prefix` starts their dims."""
    model, rows = pm.modelcontext(None), Observations.of(design)
    wins = rows.observed_data()["wins"]
    wins = wins.rename({dim: f"{prefix}{dim}" for dim in wins.dims})
    model.add_coords({dim: wins[dim].values for dim in wins.dims})
    data = {
        str(name): pm.Data(name, variable.values, dims=[f"{prefix}{dim}" for dim in variable.dims])
        for name, variable in rows.constant_data().items()
    }
    lead = of_side(strength, data["player_a"]) - of_side(strength, data["player_b"])
    for term in design.layout.lead_terms:
        lead = lead + term.lead(values[term.name], data)
    own = [
        values[term.name][place]
        for term in design.layout.family_terms
        for place in np.ndindex(term.shape)
    ]
    if design.layout.panel:
        order, seat = values.get(OrderEffect.name, 0), data.get(OrderEffect.input_name, 0)
        lead = judged_lead(lead, seat, order, data["judge_gains"], data["judge_first"])
        own[:1] = [own[0] + data["judge_ties"]] if design.family.ties_vary else own[:1]
    if weight is not None and weight.ndim:
        weight = weight[data[GAME_CATEGORY]]
    return observe_wins(design.family, data["games"], lead, own, wins, weight)


def _centred(design: Design, strength: Any, values: Mapping[str, Any]) -> Any:
    """Report the overall strengths, and return the strengths without the local terms' part."""
    layout, active = design.layout, design.likelihood.active
    overall = strength + _added_to_strengths(layout, layout.local_terms, values)
    level = pm.Deterministic("level", (overall * (active / active.sum())).sum())
    centred = pm.Deterministic("strength", overall - level, dims="player")
    return strength if layout.local_terms else centred


def _added_to_strengths(layout: Layout, terms: Iterable[Term], values: Mapping[str, Any]) -> Any:
    total = 0
    for term in terms:
        entries = layout.strength_map[:, layout.places[term.name]].tocoo()
        products = entries.data * (values[term.name].ravel() * term.units)[entries.col]
        total += pt.inc_subtensor(pt.zeros(entries.shape[0])[entries.row], products)
    return total
