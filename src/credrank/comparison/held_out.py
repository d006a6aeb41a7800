"""Scoring every method on games that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from credrank._display import counted
from credrank._types import Floats
from credrank.comparison.forecasts import SUREST, Fold, data_to_split, forecast_folds
from credrank.comparison.outcomes import Forecast, Outcomes
from credrank.comparison.settings import Settings, extra_terms, is_soft, scores_ties
from credrank.comparison.splits import LATEST_SHARE, Groups, independent_groups
from credrank.data import has_partial_credit
from credrank.errors import InputError
from credrank.model.design import Design
from credrank.sequential.registry import UPDATERS

# Each is a function of the log-odds that a method gave to the side that won.
SCORES = {
    "log_loss": lambda lead: np.logaddexp(0, -lead),
    "brier": lambda lead: expit(-lead) ** 2,
    "accuracy": lambda lead: (1 + np.sign(lead)) / 2,
}
# Each takes the chances of a win, a tie and a loss to the score if that is what happens.
THREE_WAY_SCORES = {
    "three_way_log_loss": lambda chances: -np.log(chances.clip(SUREST)),
    "three_way_brier": lambda chances: (chances**2).sum(axis=0) + 1 - 2 * chances,
}
_TINY = 0.005  # in log loss
_CLEAR = 2  # standard errors


class HeldOut:
    """The forecasts of every test part, and what they score."""

    def __init__(
        self,
        design: Design,
        seed: int,
        asked: Settings,
        by: str,
        folds: int,
        progress: bool | None,
        rivals: Mapping[str, Design],
    ) -> None:
        self.design, self._asked, self._by, self._rivals = design, asked, by, rivals
        self.folds = forecast_folds(design, seed, asked, by, folds, progress, rivals)
        self.groups = independent_groups(data_to_split([design, *rivals.values()], by), by)
        self.methods = list(self.folds[0].forecasts)
        self._decisive = self.sums(lambda fold: _games(fold.rows, weigh=False))
        if not self._decisive.any():
            raise InputError("The held-out part has no decisive game to score.")

    def sums(self, totals: Callable[[Fold], Floats]) -> Floats:
        """Add up some totals of each test part's items in the independent groups."""
        labels, size = self.groups.labels, self.groups.size
        return np.sum([np.bincount(labels[f.items], totals(f), size) for f in self.folds], axis=0)

    def scores(self) -> pd.DataFrame:
        """Pool each method's scores over the test parts."""
        tables = [self._table(SCORES, _decisive_totals, ties=False)]
        if scores_ties(self.design.data):
            tables.append(self._table(THREE_WAY_SCORES, _three_way_totals, ties=True))
        table = pd.concat(tables, axis=1).assign(settings=self._settings())
        table.attrs = {
            "notes": self.notes(),
            "verdict": _verdict(table.drop(list(self._rivals)), self._decisive.sum())
            + _of_rivals(table, self._rivals),
            "labels": {method: label_of(method) for method in self.methods},
        }
        return table

    def notes(self) -> list[str]:
        """Describe the split, and what each method was given."""
        design, by, folds = self.design, self._by, len(self.folds)
        kind = "questions" if design.data.unit == "question" else "matches"
        notes = [
            f"The latest {LATEST_SHARE:.0%} of the {kind} were predicted in "
            f"{counted(folds, 'block')}, each from all earlier {kind}; no method learned inside "
            "a block."
            if by == "date"
            else f"The data was split by {by} into {folds} folds, each predicted from the others.",
            f"Every method is scored on the same {counted(self._decisive.sum(), 'decisive game')}. "
            "A difference is the method's score less the Bayesian fit's, and its standard error "
            f"takes {self.groups.described(self._decisive > 0)} as independent.",
            "Tuned updaters had their settings chosen, and their log-odds rescaled, on the "
            "training part alone. The settings shown were chosen most often.",
        ]
        if scores_ties(design.data):
            games = self.sums(lambda fold: _games(fold.rows, ties=True, weigh=False)).sum()
            notes.append(
                f"The three-way scores are of all {counted(games, 'game')}, with the ties. Tuned "
                "updaters get a Davidson tie parameter from the training part; untuned ones with "
                "no forecast of ties get that part's share of them."
            )
        if terms := extra_terms(design):
            notes.append(
                f"The Bayesian fit and the tuned updaters allow for {terms}; the others do not."
            )
        if design.spec.dynamic:
            notes.append(
                "The Bayesian fit learns how form changes from each training part, and carries "
                "it to each game's date; the updaters keep their last ratings."
            )
        if design.data.categories is not None:
            notes.append("The Bayesian fit knows each game's category; the updaters do not.")
        if design.layout.panel:
            notes.append("The Bayesian fit knows each vote's judge; the updaters do not.")
        if design.guides:
            notes.append("The Bayesian fit knows the other judges' rankings; the updaters do not.")
        if design.data.weights is not None:
            notes.append("Each game counts by its weight, in the scores as in the training.")
        if is_soft(design.data):
            notes.append("A soft vote is scored as its shares of a win and of a loss.")
        elif design.family.counts_ties:
            halves = "the Bayesian fit and " if design.spec.ties == "half" else ""
            notes.append(
                f"With ties as half wins, {halves}untuned Elo and Glicko learn an expected score, "
                "which is too cautious as a forecast of decisive games."
            )
        if has_partial_credit(design.data):
            notes.append(
                "Partial credit is scored as shares of a win, as the Bayesian fit counts it; among "
                "the updaters only the tuned ones can adapt to that."
            )
        return notes

    def _table(
        self, scores: Mapping[str, Any], totals: Callable[..., Floats], *, ties: bool
    ) -> pd.DataFrame:
        def summed(method: str, score: Any) -> Floats:
            return self.sums(
                lambda fold: totals(fold.rows_of(method), fold.forecasts[method], score)
            )

        sums = {m: np.array([summed(m, score) for score in scores.values()]) for m in self.methods}
        games = self.sums(lambda fold: _games(fold.rows, ties=ties))
        return score_table(sums, games, list(scores), self.groups)

    def _settings(self) -> dict[str, str]:
        def with_terms(design: Design) -> str:
            return f"; with {extra_terms(design)}" if extra_terms(design) else ""

        terms, fits = with_terms(self.design), {"posterior": self.design, **self._rivals}
        settings = {name: f"as fitted{with_terms(design)}" for name, design in fits.items()}
        for name, asked in self._asked.items():
            chosen = Counter(_spelled({**asked, **fold.chosen[name]}) for fold in self.folds)
            settings[name] = _spelled(asked)
            settings[f"{name}_tuned"] = f"{chosen.most_common(1)[0][0]}; rescaled{terms}"
        return settings


def score_table(
    sums: Mapping[str, Floats],
    games: Floats,
    names: Sequence[str] = tuple(SCORES),
    groups: Groups | None = None,
) -> pd.DataFrame:
    """Average each score over games, from its sums in groups."""
    groups, total = groups or Groups(np.arange(len(games)), "groups"), games.sum()
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for method, scores in sums.items():
        for name, own, posterior in zip(names, scores, sums["posterior"], strict=True):
            table[name][method] = own.sum() / total
            table[f"{name}_diff"][method] = (own - posterior).sum() / total
            table[f"{name}_se"][method] = groups.standard_error(own - posterior, games)
    return pd.DataFrame(table).rename_axis("method")


def label_of(method: str) -> str:
    """Name a row of the scores in print."""
    if (name := method.removesuffix("_tuned")) == "posterior":
        return "Bayesian fit"
    return UPDATERS[name].label + ", tuned" * (name != method) if name in UPDATERS else method


def _games(rows: Outcomes, *, ties: bool = False, weigh: bool = True) -> Floats:
    ones = np.ones(len(rows.a))
    return rows.totals(ones, ones, ones if ties else None, weigh=weigh)


def _decisive_totals(rows: Outcomes, forecast: Forecast, score: Any) -> Floats:
    return rows.totals(score(forecast.lead), score(-forecast.lead))


def _three_way_totals(rows: Outcomes, forecast: Forecast, score: Any) -> Floats:
    won, tied, lost = score(forecast.chances)
    return rows.totals(won, lost, tied)


def _verdict(table: pd.DataFrame, games: float) -> str:
    """Say which method predicts best, and whether that is clear."""
    best = table["log_loss"].drop("posterior").sort_values(kind="stable")
    verdict = (
        f"On {counted(games, 'held-out decisive game')}, the Bayesian fit predicts "
        f"{_standing(table, 'log_loss')}. Its log loss is {table['log_loss']['posterior']:.4f}, "
        f"against {best.iloc[0]:.4f} for the best updater, {_named(best.index[:1])}; lower is "
        "better."
    )
    gap, error = table.loc[[best.index[0]], ["log_loss_diff", "log_loss_se"]].to_numpy(float)[0]
    if _CLEAR * error < abs(gap) < _TINY:
        verdict += " That difference is real, but too small to matter in a forecast."
    if "three_way_log_loss" in table:
        verdict += f" With ties counted too, it predicts {_standing(table, 'three_way_log_loss')}."
    return verdict


def _of_rivals(table: pd.DataFrame, names: Iterable[str]) -> str:
    """Set each further fit against the first."""
    sentences = []
    for name in names:
        gap, error = table.loc[[name], ["log_loss_diff", "log_loss_se"]].to_numpy(float)[0]
        words = "about as well as"
        if abs(gap) > _CLEAR * error:
            words = "worse than" if gap > 0 else "better than"
        sentences.append(f" {name!r} predicts {words} the first fit ({gap:+.4f} ± {error:.4f}).")
    return "".join(sentences)


def _standing(table: pd.DataFrame, score: str) -> str:
    others = table.drop("posterior").sort_values(score, kind="stable")
    gap, bar = others[f"{score}_diff"], _CLEAR * others[f"{score}_se"]
    better, level = others.index[gap < -bar], others.index[~(gap.abs() > bar)]
    if len(better):
        return f"worse than {_named(better)}, by more than chance"
    if not len(level):
        return "better than every updater, by more than chance"
    rest = ", and better than the rest" * (len(level) < len(others))
    return f"about as well as {_named(level)}{rest}"


def _named(methods: pd.Index) -> str:
    names = [
        "tuned " * each.endswith("_tuned") + label_of(each).removesuffix(", tuned")
        for each in methods
    ]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _spelled(settings: Mapping[str, Any]) -> str:
    parts = [
        f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value!r}"
        for key, value in settings.items()
        if value is not None
    ]
    return ", ".join(parts) or "defaults"
