"""Scoring every method on games that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from credrank._display import counted
from credrank.comparison.outcomes import Floats, Outcomes
from credrank.comparison.settings import Settings, completed, extra_terms
from credrank.comparison.splits import (
    LATEST_SHARE,
    choose_unit,
    independent_groups,
    splits,
)
from credrank.comparison.tuning import tune
from credrank.data import Data, Responses, has_partial_credit
from credrank.errors import InputError
from credrank.inference.run import run
from credrank.model.design import Design
from credrank.model.forecast import decisive_chances
from credrank.model.games import Games
from credrank.sequential.runner import Entry, play, progress_bar, start
from credrank.sequential.updater import Updater

# Each is a function of the log-odds that a method gave to the side that won.
SCORES = {
    "log_loss": lambda lead: np.logaddexp(0, -lead),
    "brier": lambda lead: expit(-lead) ** 2,
    "accuracy": lambda lead: (1 + np.sign(lead)) / 2,
}
_SUREST = 1e-15


def held_out_scores(
    design: Design, seed: int, asked: Settings, by: str | None, folds: int, progress: bool | None
) -> pd.DataFrame:
    """Train all methods on each training part, and pool their scores on the test parts."""
    data = design.data
    by = choose_unit(data, by, folds)
    parts = list(splits(data, by, folds, seed))
    groups, group_name = independent_groups(data, by)
    size = int(groups.max()) + 1
    games = np.zeros(size)
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((len(SCORES), size)))
    choices = defaultdict(list)
    with progress_bar("Holding out", len(parts) * (folds + 2), progress) as bar:

        def train(part: Data, entries: Sequence[Entry]) -> list[Updater]:
            updaters = start(part, entries, seed=seed)
            for _ in play(updaters, progress=False):
                bar.update(0)  # keeps the clock running through a long pass
            bar.update()
            return updaters

        for training, test in parts:
            part, rows = data._take(training), Outcomes(data._take(test), design)
            chance = _posterior_chances(design, seed, part, rows.games)
            leads = {"posterior": logit(np.clip(chance, _SUREST, 1 - _SUREST))}
            plain = train(part, [(n, completed(n, asked[n], part, design.family)) for n in asked])
            tuned = tune(part, asked, design, train, by=by, folds=folds, seed=seed)
            for name, updater in zip(asked, plain, strict=True):
                leads[name] = updater.lead(rows.a, rows.b)
                leads[f"{name}_tuned"] = tuned[name].lead(rows)
                choices[name].append(_spelled({**asked[name], **tuned[name].chosen}))
            ones = np.ones(len(rows.a))
            games += np.bincount(groups[test], rows.totals(ones, ones), size)
            for method, lead in leads.items():
                for row, score in zip(sums[method], SCORES.values(), strict=True):
                    row += np.bincount(groups[test], rows.totals(score(lead), score(-lead)), size)
    if not games.any():
        raise InputError("The held-out part has no decisive game to score.")
    terms = f"; with {extra_terms(design)}" if extra_terms(design) else ""
    settings = {"posterior": f"as fitted{terms}"}
    for name, chosen in choices.items():
        settings[name] = _spelled(asked[name])
        settings[f"{name}_tuned"] = f"{Counter(chosen).most_common(1)[0][0]}; rescaled{terms}"
    table = score_table(sums, games).assign(settings=settings)
    table.attrs["notes"] = _notes(design, by, len(parts), games, group_name)
    return table


def _posterior_chances(design: Design, seed: int, part: Data, games: Games) -> Floats:
    """Fit the same model to a part of the data, and forecast other games."""
    spec = design.spec
    if not isinstance(part, Responses):
        for term in design.layout.game_terms:
            spec = term.for_part(spec, part)
    refit = run(part, spec, features=design.features, seed=seed, progress=False)
    return decisive_chances(refit.design, refit.posterior, games)


def score_table(sums: Mapping[str, Floats], games: Floats) -> pd.DataFrame:
    """Average each score over games, from its sums in independent groups."""
    count, total = np.count_nonzero(games), games.sum()
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for method, scores in sums.items():
        for name, own, posterior in zip(SCORES, scores, sums["posterior"], strict=True):
            gap = (own - posterior).sum() / total
            residuals = own - posterior - gap * games
            variance = count / (count - 1) * residuals @ residuals if count > 1 else np.nan
            table[name][method] = own.sum() / total
            table[f"{name}_diff"][method] = gap
            table[f"{name}_se"][method] = np.sqrt(variance) / total
    return pd.DataFrame(table).rename_axis("method")


def _spelled(settings: Mapping[str, Any]) -> str:
    parts = [
        f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value!r}"
        for key, value in settings.items()
        if value is not None
    ]
    return ", ".join(parts) or "defaults"


def _notes(design: Design, by: str, folds: int, games: Floats, group_name: str) -> list[str]:
    notes = [
        f"The latest {LATEST_SHARE:.0%} of the matches were predicted in {counted(folds, 'block')}"
        ", each from all earlier matches; no method learned inside a block."
        if by == "date"
        else f"The data was split by {by} into {folds} folds, each predicted from the others.",
        f"Every method is scored on the same {counted(games.sum(), 'decisive game')}. A "
        "difference is the method's score less the posterior's, and its standard error takes "
        f"{np.count_nonzero(games):,} {group_name} as independent.",
        "Tuned updaters had their settings chosen, and their log-odds rescaled, on the training "
        "part alone. The settings shown were chosen most often.",
    ]
    if terms := extra_terms(design):
        notes.append(f"The posterior and the tuned updaters allow for {terms}; the others do not.")
    if design.parts:
        notes.append("The posterior knows each game's category; the updaters do not.")
    if design.family.counts_ties:
        halves = "the posterior and " if design.spec.ties == "half" else ""
        notes.append(
            f"With ties as half wins, {halves}untuned Elo and Glicko learn an expected score, "
            "which is too cautious as a forecast of decisive games."
        )
    if has_partial_credit(design.data):
        notes.append(
            "Partial credit is scored as shares of a win, as the posterior counts it; among the "
            "updaters only the tuned ones can adapt to that."
        )
    return notes
