"""Every method's forecasts of each test part, made from its training part alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logit

from credrank._progress import progress_bar
from credrank.comparison.outcomes import Forecast, Outcomes
from credrank.comparison.settings import Settings, completed, scores_ties, tie_rate
from credrank.comparison.splits import Items, choose_unit, splits
from credrank.comparison.tuning import tune
from credrank.data import Data, count_ties
from credrank.inference.choices import OPEN
from credrank.inference.run import Run, run
from credrank.model.design import Design
from credrank.model.forecast import decisive_chances, outcome_chances
from credrank.model.periods import numbered, settled_period
from credrank.model.spec import Spec, has_seats
from credrank.model.stated import Prior
from credrank.sequential.runner import Entry, play, start
from credrank.sequential.updater import Updater

SUREST = 1e-15


@dataclass(frozen=True)
class Fold:
    """One test part, the forecasts of it by method, and the settings that tuning chose."""

    items: Items
    rows: Outcomes
    forecasts: Mapping[str, Forecast]
    chosen: Mapping[str, Mapping[str, Any]]
    rivals: Mapping[str, Outcomes]  # further fits' own rows, since they tell other games apart

    def rows_of(self, method: str) -> Outcomes:
        """Return the rows that a method's forecast is for."""
        return self.rivals.get(method, self.rows)


def forecast_folds(
    design: Design,
    seed: int,
    asked: Settings,
    by: str,
    folds: int,
    progress: bool | None,
    rivals: Mapping[str, Design],
) -> list[Fold]:
    """Train all methods on each training part, and forecast its test part."""
    data, found = design.data, []
    split = data_to_split([design, *rivals.values()], by)
    parts = list(splits(split, by, folds, seed))
    with progress_bar("Holding out", len(parts) * (folds + 2), progress) as bar:

        def train(part: Data, entries: Sequence[Entry]) -> list[Updater]:
            updaters = start(part, entries, seed=seed)
            for _ in play(updaters, progress=False):
                bar.update(0)  # keeps the clock running through a long pass
            bar.update()
            return updaters

        for training, test in parts:
            part = data.take(training)
            refit = _refit(design, part, seed)
            # From here on, only the design of the training part is read.
            own = refit.design
            rows, rate = Outcomes(data, own, test), tie_rate(part) if scores_ties(data) else 0.0
            forecasts = {"posterior": posterior_forecast(refit, rows, rate)}
            others = {}
            for name, rival in rivals.items():
                again = _refit(rival, rival.data.take(training), seed)
                others[name] = Outcomes(rival.data, again.design, test)
                forecasts[name] = posterior_forecast(again, others[name], rate)
            plain = train(part, [(n, completed(n, asked[n], part, own.family)) for n in asked])
            inner = by if split is data else choose_unit(part, None, folds)
            tuned = tune(part, asked, own, train, by=inner, folds=folds, seed=seed)
            for name, updater in zip(asked, plain, strict=True):
                tie = updater.tie_chance(rows.a, rows.b)
                forecasts[name] = Forecast.of(
                    updater.lead(rows.a, rows.b), rate if tie is None else tie
                )
                forecasts[f"{name}_tuned"] = tuned[name].forecast(rows)
            chosen = {name: tuned[name].chosen for name in asked}
            found.append(Fold(test, rows, forecasts, chosen, others))
    return found


def data_to_split(designs: Sequence[Design], by: str | None) -> Data:
    """Of several fits' copies of the data, take one that knows the dates or the clusters."""
    copies = [design.data for design in designs]
    return max(copies, key=lambda d: (by == "date" and d.dates is not None, d.clusters is not None))


def _refit(design: Design, part: Data, seed: int) -> Run:
    spec = spec_for_part(design, part)
    if "judge" in design.choices and part.judges is not None:
        part = replace(part, judges=None, metadata={"judge": part.judges})
    return run(part, spec, features=design.features, seed=seed, progress=False, whole=design)


def spec_for_part(design: Design, part: Data) -> Spec:
    """Settle again whatever the whole data settled, so that held-out games decide nothing."""
    spec, whole = design.spec, design.data
    # An effect that the part never shows keeps its prior mean of 0.
    covariates = tuple(name for name in spec.covariates if part.covariates[name].any())
    spec = replace(spec, covariates=covariates, order_effect=spec.order_effect and has_seats(part))
    if covariates != design.spec.covariates:
        spec = replace(spec, priors=_only_of(spec.priors, "covariate_effect", covariates))
    graded_later = whole.grades is not None and part.grades is None
    if (spec.ties == "davidson" and not count_ties(part)) or (
        spec.ties == "ordinal" and graded_later
    ):
        spec = replace(spec, ties="auto")
    if spec.dynamic and spec.period == settled_period(whole, None):
        spec = replace(spec, period=None)
    dates = part.dates
    if spec.period and dates is not None and not np.ptp(numbered(dates, spec.period)):
        spec = replace(spec, period=None)
    spec = replace(spec, **{name: OPEN[name] for name in design.choices})
    return replace(spec, period=None) if spec.dynamic is None else spec


def _only_of(priors: Mapping[str, Prior], name: str, labels: Sequence[str]) -> dict[str, Any]:
    """Keep what one prior says of some labels."""
    if name not in priors:
        return dict(priors)
    kept = {
        key: {n: value[n] for n in labels if n in value} if isinstance(value, dict) else value
        for key, value in priors[name].settings.items()
    }
    return {**priors, name: kept}


def posterior_forecast(refit: Run, rows: Outcomes, tie_rate: float) -> Forecast:
    """Forecast the decisive games and, given a rate of ties, all three outcomes."""
    model = refit.design, refit.posterior, rows.games
    lead = logit(np.clip(decisive_chances(*model), SUREST, 1 - SUREST))
    if not tie_rate:
        return Forecast(lead)
    chances = outcome_chances(*model)
    return Forecast(lead, chances) if chances[1].any() else Forecast.of(lead, tie_rate)
