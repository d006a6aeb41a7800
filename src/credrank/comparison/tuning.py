"""Making the most of each updater, from the training part alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

from credrank._types import Floats
from credrank.comparison.outcomes import Forecast, Outcomes
from credrank.comparison.settings import Settings, completed, scores_ties
from credrank.comparison.splits import splits
from credrank.data import Data
from credrank.errors import InputError
from credrank.model.design import Design
from credrank.sequential.registry import UPDATERS
from credrank.sequential.runner import Entry
from credrank.sequential.updater import Updater

Trainer = Callable[[Data, Sequence[Entry]], list[Updater]]
_PRIOR_PRECISION = 4.0  # a slope of 1 +- 0.5, and effects of 0 +- 0.5 per typical value
_LOG_TIE_ODDS = -30, 30


@dataclass(frozen=True)
class Tuned:
    """A trained updater, the coefficients of its log-odds and of the game effects, and its ties."""

    updater: Updater
    chosen: Mapping[str, Any]
    coefficients: Floats
    log_tie_odds: float

    def forecast(self, outcomes: Outcomes) -> Forecast:
        """Forecast each row."""
        own = self.updater.lead(outcomes.a, outcomes.b)
        lead = np.column_stack([own, outcomes.terms]) @ self.coefficients
        return Forecast.davidson(lead, self.log_tie_odds)


def tune(
    data: Data,
    asked: Settings,
    design: Design,
    train: Trainer,
    *,
    by: str,
    folds: int,
    seed: int,
) -> dict[str, Tuned]:
    """Choose each updater's settings by splitting `data` as the whole was split.

    A logistic regression on the validation games rescales its log-odds and adds the order
    effect and covariates of the design, so that no method wins by these alone.
    """
    candidates = [(name, choice) for name in asked for choice in _grid(name, asked[name], data)]

    def trained(part: Data, picks: Sequence[Entry]) -> list[Updater]:
        entries = [
            (n, completed(n, {**asked[n], **choice}, part, design.family)) for n, choice in picks
        ]
        return train(part, entries)

    held, leads = [], []
    for inner, validation in splits(data, by, folds, seed):
        held.append(rows := Outcomes(data, design, validation))
        leads.append([run.lead(rows.a, rows.b) for run in trained(data.take(inner), candidates)])
    if not held:
        raise InputError(f"A training part holds only one {by}, too little to tune on.")
    wins, ties, losses, terms = (
        np.concatenate([getattr(rows, column) for rows in held])
        for column in ("wins", "ties", "losses", "terms")
    )
    pooled = np.concatenate(leads, axis=1)
    fits = [calibrate(lead, terms, wins, losses) for lead in pooled]
    best = [
        min((k for k, pick in enumerate(candidates) if pick[0] == name), key=lambda k: fits[k][0])
        for name in asked
    ]
    tuned = {}
    for k, updater in zip(best, trained(data, [candidates[k] for k in best]), strict=True):
        (name, choice), (_, coefficients) = candidates[k], fits[k]
        tie_odds = log_tie_odds(
            np.column_stack([pooled[k], terms]) @ coefficients, ties, wins + losses
        )
        # More games spread the ratings of a slow updater; keep the spread that was validated.
        latest = np.concatenate([updater.lead(rows.a, rows.b) for rows in held])
        validated, now = (np.sqrt((wins + losses) @ x**2) for x in (pooled[k], latest))
        coefficients[0] *= validated / now if validated and now else 1
        tuned[name] = Tuned(updater, choice, coefficients, tie_odds)
    return tuned


def calibrate(lead: Floats, terms: Floats, wins: Floats, losses: Floats) -> tuple[float, Floats]:
    """Regress outcomes on the lead and the terms; return the penalised loss and coefficients."""
    typical = np.sqrt((terms**2).sum(axis=0) / max(len(terms), 1))
    units = np.array([1.0, *np.where(typical > 0, typical, 1)])
    columns, games = np.column_stack([lead, terms]) / units, wins + losses
    unchanged, total = np.eye(len(units))[0], games.sum() + 1

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        x, change = columns @ coefficients, coefficients - unchanged
        loss = games @ np.logaddexp(0, x) - wins @ x + _PRIOR_PRECISION * change @ change / 2
        return loss / total, (
            (games * expit(x) - wins) @ columns + _PRIOR_PRECISION * change
        ) / total

    found = minimize(objective, unchanged, jac=True, method="BFGS")
    return found.fun, found.x / units


def log_tie_odds(lead: Floats, ties: Floats, decisive: Floats) -> float:
    """Fit Davidson's parameter to these leads, with half a game of each kind between equals."""
    lead, ties, decisive = np.r_[lead, 0], np.r_[ties, 0.5], np.r_[decisive, 0.5]
    either = np.logaddexp(lead / 2, -lead / 2)

    def loss(odds: float) -> float:
        return float((ties + decisive) @ np.logaddexp(either, odds) - odds * ties.sum())

    return float(minimize_scalar(loss, bounds=_LOG_TIE_ODDS).x)


def _grid(name: str, asked: Mapping[str, Any], data: Data) -> list[dict[str, Any]]:
    """List the changes of settings to try, beginning with none."""
    grid = dict(UPDATERS[name].grid)
    about_draws = any(key.startswith("draw_") for key in asked)  # may forbid a change of policy
    if scores_ties(data) and not about_draws:
        grid["tie_handling"] = ["skip", "draw"]
    return [{}, *(dict(zip(grid, values, strict=True)) for values in product(*grid.values()))]
