"""What a fit says of its judges."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from credrank._display import counted, listed
from credrank._types import Floats
from credrank.data import Data, without_categories
from credrank.data.judging import CROWD, marked, votes_by_judge, with_judges
from credrank.errors import InputError
from credrank.inference.choices import OPEN
from credrank.inference.run import Run, run
from credrank.model.design import Design
from credrank.model.panel import FIRST_SIDE, SHARPNESS, TIES, Panel
from credrank.model.spec import Spec

CARELESS_BELOW = 1 / 3  # of a typical judge's sharpness
_LITTLE_HELP = 0.1


class Judges:
    """The judges of one fit. What that fit leaves out takes a further, quick one."""

    def __init__(self, fitted: Run) -> None:
        self._run, self._design = fitted, fitted.design

    @cached_property
    def votes(self) -> Data:
        """The data with all of its judges."""
        return with_judges(self._design.all_votes or self._design.data)[0]

    def table(self, prob: float) -> pd.DataFrame:
        """Summarise each judge, the sharpest first."""
        design, mode = self._everyone.design, self._everyone.approximation.mode
        panel, family = cast(Panel, design.layout.panel), design.family
        columns: dict[str, Any] = {"votes": votes_by_judge(design.data).round().astype(int)}
        for name, trait in (("sharpness", SHARPNESS), ("first_side", FIRST_SIDE)):
            ends = (_quantile(panel, trait, (1 + sign * prob) / 2) for sign in (-1, 1))
            values = np.array([_mean(panel, trait), *ends])
            if trait == FIRST_SIDE:  # with grades, a lead is not yet the odds of being picked
                own = family.with_more_ties(mode[design.layout.family_places, None], panel.ties)
                values = np.array([family.decisive_log_odds(each, own, np) for each in values])
                values *= 1 if design.spec.order_effect else np.nan
            columns |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
        columns["ties"] = _ties_between_equals(design, panel) if family.ties_vary else np.nan
        # So many are marked that all the marks are right with this chance.
        doubts = 1 - _share_below(panel, SHARPNESS, CARELESS_BELOW)
        order = np.argsort(doubts, kind="stable")
        columns["careless"] = (doubts[order].cumsum() <= 1 - prob)[np.argsort(order)]
        names = pd.Index(pd.Categorical(design.data.judges).categories, name="judge")
        table = pd.DataFrame(columns, names).query("votes > 0")
        table = table.sort_values("sharpness", ascending=False, kind="stable")
        table.attrs = {"prob": prob, "scope": "", "notes": [_TRAITS], "warnings": []}
        return table

    def trusting(self, judge: object) -> Run:
        """Fit the ranking that one judge would give."""
        return self._refit(self.votes, trusted=(judge,))

    def as_categories(self) -> Run:
        """Fit a ranking for each judge, all on the typical judge's scale."""
        judges = pd.Categorical(self.votes.judges).remove_unused_categories()
        if len(judges.categories) >= CROWD:
            raise InputError(
                f"With {CROWD} judges or more, their tastes are taken as a sample and not one by "
                "one. For one judge's ranking, use at(judge=)."
            )
        return self._refit(
            replace(without_categories(self.votes), categories=judges), category=None
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Say whose ranking it is."""
        return tuple(self._notes())

    def _notes(self) -> Iterator[str]:
        if trusted := self._design.spec.trusted:
            yield f"This is the ranking that {listed(trusted)} would give. {self._help()}".strip()
        elif self._design.layout.panel:
            table = self.table(0.95)
            said = "Strengths and chances are those of a typical careful judge."
            if len(careless := table[table["careless"]]):
                share = careless["votes"].sum() / table["votes"].sum()
                said += f" {len(careless):,} of {len(table):,}, with {share:.0%} of the votes, "
                said += f"{'is' if len(careless) == 1 else 'are'} careless; see judges()."
            yield said

    @cached_property
    def worth(self) -> float:
        """By what share more votes of the trusted judges would narrow the intervals as much."""
        spec = replace(self._design.spec, trusted=(), judge=None, priors={})
        alone = self._fit(self._design.data, spec, self._design.features)
        played = self._design.likelihood.active
        helped, unhelped = (
            each.posterior["strength"].values.reshape(-1, len(played))[:, played]
            for each in (self._run, alone)
        )
        field = 1 / np.mean(unhelped**2)  # what the prior alone gives
        more, less = (1 / each.var(axis=0).mean() - field for each in (helped, unhelped))
        return float(more / max(less, 1e-9) - 1)

    def _help(self) -> str:
        if not self._design.guides:
            return ""
        if self.worth < _LITTLE_HELP:
            return "The other judges' votes add little to it."
        own = votes_by_judge(
            self.votes.take(np.flatnonzero(marked(self.votes, self._design.spec.trusted)))
        ).sum()
        more = float(f"{own * self.worth:.2g}")
        return (
            f"Beside its {counted(round(own), 'vote')}, those of the other judges were worth about "
            f"{more:,.0f} more."
        )

    @cached_property
    def _everyone(self) -> Run:
        whole = self._design.layout.panel and not self._design.spec.trusted
        return self._run if whole else self._refit(self.votes)

    def _refit(self, data: Data, **settings: Any) -> Run:
        spec = self._design.spec
        # What suited some of the votes is chosen again.
        own: dict[str, Any] = {"trusted": (), "judge": True, "priors": {}}
        own |= {
            name: OPEN[name] for name in self._design.choices if name in ("order_effect", "ties")
        }
        return self._fit(data, replace(spec, **own | settings), self._design.features)

    def _fit(self, data: Data, spec: Spec, features: pd.DataFrame) -> Run:
        quick = replace(spec, engine="laplace", draws=None, cluster=spec.cluster and None)
        return run(data, quick, features=features, seed=self._run.seed, progress=False)


_TRAITS = (
    "A typical careful judge has a sharpness of 1, and one that votes at random 0. first_side is "
    "the log-odds for the first side between equals, and ties the chance of a tie between them."
)


def in_words(judge: pd.Series) -> str:
    """Describe one row of the table."""
    sharpness, parts = judge["sharpness"], []
    if judge["sharpness_high"] < 0:
        parts.append("mostly votes against the others")
    elif judge["careless"]:
        parts.append("hardly agrees with the others")
    elif not judge["sharpness_low"] <= 1 <= judge["sharpness_high"]:
        parts.append(f"tells players apart {sharpness:.1f} times as sharply as a typical judge")
    if judge["first_side_low"] > 0 or judge["first_side_high"] < 0:
        share = min(max(expit(judge["first_side"]), 0.01), 0.99)
        tied = ", ties aside" * bool(judge["ties"] > 0)
        parts.append(f"picks the first answer {share:.0%} of the time between equals{tied}")
    return "; ".join(parts) or "is not clearly unlike a typical judge"


def _mean(panel: Panel, trait: int) -> Floats:
    return (panel.chances * panel.means[..., trait]).sum(axis=1)


def _share_below(panel: Panel, trait: int, values: Any) -> Floats:
    scores = (np.reshape(values, (-1, 1)) - panel.means[..., trait]) / panel.sds[..., trait]
    return (panel.chances * ndtr(scores)).sum(axis=1)


def _quantile(panel: Panel, trait: int, share: float) -> Floats:
    middle = _mean(panel, trait)
    for step in 20 * 0.5 ** np.arange(24):
        middle = middle + np.where(_share_below(panel, trait, middle) < share, step, -step)
    return middle


def _ties_between_equals(design: Design, panel: Panel) -> Floats:
    """Only the first of the family's parameters bears on that."""
    family, ties = design.family, _mean(panel, TIES)
    own = family.with_more_ties(np.zeros((len(design.layout.places_of(family.terms)), 1)), ties)
    chances = np.exp(family.log_chances(_mean(panel, FIRST_SIDE), own, np))
    return chances[family.points == 0.5].sum(axis=0)
