"""The PyMC model. Its graph is the same for data of every size."""

from typing import Any

import numpy as np

from credrank.inference.compat import quiet_imports
from credrank.inference.geometry import Geometry
from credrank.model.problem import Problem
from credrank.model.spec import EFFECT_SD, VARIANCE_RATE, VARIANCE_SHAPE

with quiet_imports():
    import pymc as pm
    import pytensor.tensor as pt
    from pymc.logprob.transforms import Transform


class Whitened(Transform):
    """Lets a sampler move where the posterior is round; the model itself is unchanged."""

    name = "whitened"

    def __init__(self, geometry: Geometry, players: int) -> None:
        # One idle direction stands in for none, which some backends cannot multiply by.
        directions = np.vstack([geometry.directions, np.zeros(len(geometry.mode))])
        # Constants, since PyMC cannot trace a pm.Data that only a transform uses.
        self.mode, self.widths = pt.constant(geometry.mode), pt.constant(geometry.widths)
        self.directions = pt.constant(directions)
        self.stretches = pt.constant(np.append(geometry.stretches, 0))
        effects = len(geometry.mode) - players
        self.shares = pt.constant(np.pad(geometry.prior_shares(players), (0, effects)))
        self.typical_scale = pt.constant(np.sqrt(geometry.variance), dtype="float64")

    def backward(self, value: Any, *inputs: Any) -> Any:
        """Take a whitened point to the parameters."""
        typical = self.mode + self.widths * self._stretch(value, self.stretches)
        return typical * pt.exp(self._log_growth(inputs))

    def forward(self, value: Any, *inputs: Any) -> Any:
        """Take the parameters to a whitened point."""
        typical = value * pt.exp(-self._log_growth(inputs))
        return self._stretch((typical - self.mode) / self.widths, 1 / (1 + self.stretches) - 1)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        """Return the map's log determinant, shared out among the parameters."""
        constant = pt.log(self.widths) + pt.log1p(self.stretches).sum() / value.shape[-1]
        return pt.zeros_like(value) + constant + self._log_growth(inputs)

    def _log_growth(self, inputs: tuple[Any, ...]) -> Any:
        prior_sd = inputs[-1]
        return self.shares * pt.log(prior_sd / self.typical_scale)

    def _stretch(self, value: Any, stretches: Any) -> Any:
        return value + (stretches * (value @ self.directions.T)) @ self.directions


def build_model(problem: Problem, geometry: Geometry) -> Any:
    """Return a new model; no two fits share any of its data."""
    rows, spec = problem.likelihood, problem.spec
    with pm.Model(coords=problem.coords, model=None) as model:
        if spec.prior_sd is None:
            variance = pm.InverseGamma("variance", VARIANCE_SHAPE, VARIANCE_RATE)
            scale = pm.Deterministic("scale", pt.sqrt(variance))
        else:
            scale = pm.Data("prior_sd", spec.prior_sd)
        # Strengths and effects are one vector so that they are whitened together.
        is_strength = pm.Data("is_strength", (np.arange(rows.size) < rows.players).astype(float))
        prior_sd = is_strength * scale + (1 - is_strength) * EFFECT_SD
        whitened = Whitened(geometry, rows.players)
        parameters = pm.Normal("parameters", 0, prior_sd, default_transform=whitened)
        parts = _Parts(problem)
        weight = pm.Data("weight", geometry.weight)
        pm.Potential("games", weight * _log_likelihood(problem, parts, parameters))
        if geometry.reshaping is not None:
            mode = pm.Data("mode", geometry.mode)
            parameters = mode + pm.Data("reshaping", geometry.reshaping) @ (parameters - mode)
        _name_variables(problem, parts, parameters)
    return model


class _Parts:
    """Picks the pieces out of the parameter vector."""

    def __init__(self, problem: Problem) -> None:
        rows = problem.likelihood
        places = np.arange(rows.size)
        self.own = pm.Data("strength_places", places[: rows.players])
        self.features = None
        if rows.features.size:
            self.features = pm.Data("features", rows.features, dims=("player", "feature"))
            self.feature_effects = pm.Data("feature_places", places[rows.feature_effects])
        if rows.settings.shape[1]:
            self.match_effects = pm.Data("match_effect_places", places[rows.match_effects])

    def strengths(self, parameters: Any) -> Any:
        if self.features is None:
            return parameters[self.own]
        return parameters[self.own] + self.features @ parameters[self.feature_effects]


def _log_likelihood(problem: Problem, parts: _Parts, parameters: Any) -> Any:
    rows = problem.likelihood
    strengths = parts.strengths(parameters)
    lead = strengths[pm.Data("side_a", rows.a)] - strengths[pm.Data("side_b", rows.b)]
    if rows.settings.shape[1]:
        lead += pm.Data("settings", rows.settings) @ parameters[parts.match_effects]
    wins, losses = pm.Data("wins", rows.wins), pm.Data("losses", rows.losses)
    if not rows.davidson:
        return -(wins * pt.softplus(-lead) + losses * pt.softplus(lead)).sum()
    ties, log_tie_odds = pm.Data("ties", rows.ties), parameters[-1]
    normaliser = pt.logaddexp(pt.logaddexp(lead / 2, -lead / 2), log_tie_odds)
    observed = (wins - losses) * lead / 2 + ties * log_tie_odds
    return (observed - (wins + losses + ties) * normaliser).sum()


def _name_variables(problem: Problem, parts: _Parts, parameters: Any) -> None:
    rows, spec = problem.likelihood, problem.spec
    raw = parts.strengths(parameters)
    share = pm.Data("share_of_level", rows.active / rows.active.sum(), dims="player")
    level = pm.Deterministic("level", (raw * share).sum())
    pm.Deterministic("strength", raw - level, dims="player")
    if spec.order_effect:
        pm.Deterministic("order_effect", parameters[parts.match_effects][0])
    if spec.covariates:
        effects = parameters[parts.match_effects][int(spec.order_effect) :]
        units = pm.Data("covariate_units", problem.covariate_units, dims="covariate")
        pm.Deterministic("covariate_effect", effects / units, dims="covariate")
    if rows.features.size:
        units = pm.Data("feature_units", problem.feature_units, dims="feature")
        effects = parameters[parts.feature_effects]
        pm.Deterministic("feature_effect", effects / units, dims="feature")
    if rows.davidson:
        pm.Deterministic("log_tie_odds", parameters[-1])
