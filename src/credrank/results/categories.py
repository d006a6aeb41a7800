"""What a fit says of its categories."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from credrank._display import counted, listed
from credrank._notes import Note, warning
from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import Responses
from credrank.data.labels import find_label
from credrank.errors import InputError, check_choice, check_number
from credrank.inference.diagnostics import FEW_CLUSTERS
from credrank.inference.pooling import slot_term
from credrank.inference.run import Run
from credrank.model.design import independent_units, part_of
from credrank.model.variables import strengths_at
from credrank.results.ranking import Ranking
from credrank.results.views import View
from credrank.uncertainty.intervals import convergence, describe, roughly_worst

BY_SIZE = "Categories are weighted by their size."
_MUCH_UNSEEN = 0.2
FROM_THE_MEAN = "Departures from the overall level are judged from the mean, not the reference."


class Categories:
    """The categories of one fit."""

    def __init__(self, fit: Ranking, run: Run) -> None:
        self.fit, self.run, self.design = fit, run, run.design
        self.term = slot_term(run.design.layout)
        self._tables: dict[tuple[float, str], pd.DataFrame] = {}
        self.names, self.shares = self.term.labels, self.term.shares

    def one(self, name: object) -> Ranking:
        """Return the ranking in one category."""
        at = find_label(self.names, name, "category", "categories")
        shares, part, name = np.eye(len(self.names))[at], self.design.parts.get(at), self.names[at]
        weight = np.broadcast_to(self.run.approximation.weights, len(shares))[at]
        return View(
            self.fit,
            strengths_at(self.design, self.run.posterior, shares),
            replace(self.fit._origin, design=part, likelihood_weight=float(weight)),
            [f"Strengths are those in the category {name!r}, informed by the others."],
            subject=f"{name}: {part.data.describe() if part else 'no data'}",
            answers=self.answers(shares),
            cautions=[warning("thin-category", each) for each in self._cautions(at)],
            inherits=self._inherited(),
        )

    def weighed(self, weights: Any) -> Ranking:
        """Return the ranking of a suite whose categories count as the user chooses."""
        shares, how = self._shares(weights)
        rows = np.flatnonzero(shares[pd.Categorical(self.design.data.categories).codes])
        design = self.design.overall if shares.all() else part_of(self.design.overall, rows)
        return View(
            self.fit,
            strengths_at(self.design, self.run.posterior, shares),
            replace(self.fit._origin, design=design, reweighed=how != BY_SIZE),
            [how],
            subject=self.fit._subject if shares.all() else design.data.describe(),
            answers=self.answers(shares),
            cautions=self.mostly_predicted(shares),
            inherits=self._inherited(),
        )

    def mostly_predicted(self, shares: Floats) -> list[Note]:
        """Warn of players for whom much of the weight lies in categories without their games."""
        unseen = shares @ ~self.present * self.design.overall.likelihood.active
        if not (many := unseen >= _MUCH_UNSEEN).any():
            return []
        names = self.fit._index[[at for at in self.fit._order if many[at]]]
        said = (
            f"Up to {unseen.max():.0%} of the weight is in categories that have no games for "
            f"{listed(names)}. Those strengths are predicted from the other categories."
        )
        return [warning("mostly-predicted", said)]

    def _cautions(self, at: int) -> Iterator[str]:
        """Say where the order in one category rests on the others."""
        name, part, present = self.names[at], self.design.parts.get(at), self.present[at]
        if not part or not np.any(part.likelihood.decisive):
            yield f"There is no decisive game in {name!r}: its order comes from the others."
            return
        if len(absent := self.fit._index[[each for each in self.fit._order if not present[each]]]):
            yield f"No games in {name!r} for {listed(absent)}: the other categories predict them."
        groups = connected_components(part.likelihood.links, directed=False)[1]
        if (count := len(set(groups[present]))) > 1:
            yield f"In {name!r}, {count:,} groups never meet: their order comes from the others."
        if (units := independent_units(part.data))[0] < FEW_CLUSTERS:
            yield f"{name!r} has only {counted(*units)}, so it leans on the others."

    def _inherited(self) -> list[Note]:
        """Return the fit's warnings, but for those that depend on the selection."""
        stale = set(self.mostly_predicted(self.shares))
        return [each for each in self.fit._data_warnings if each not in stale]

    def table(self, prob: float, units: Scale) -> pd.DataFrame:
        """Return every category's summary, with each player's departure from its overall level."""
        if (key := (prob, repr(units))) not in self._tables:
            self._tables[key] = self._table(prob, units)
        return self._tables[key]

    def _table(self, prob: float, units: Scale) -> pd.DataFrame:
        means, scores, largest = [], [], np.zeros(len(self.fit._strengths))
        for at in range(len(self.names)):
            draws = self.departures(at)
            mean, sd = draws.mean(axis=0), np.maximum(draws.std(axis=0), 1e-12)
            largest = np.maximum(largest, (np.abs(draws - mean) / sd).max(axis=1))
            means.append(mean)
            scores.append(mean / sd)
        bar, tables, cautions = (
            np.quantile(largest, prob),
            {},
            dict.fromkeys(map(str, self.fit._data_warnings)),
        )
        for name, mean, score, present in zip(self.names, means, scores, self.present, strict=True):
            marks = np.select([score > bar, score < -bar], ["better", "worse"], "")
            own: dict[str, Any] = {
                "deviation": units.gap(mean),
                "stands_out": marks,
                "predicted": ~present,
            }
            summary = self.one(name).summary(prob, **units.keywords)
            own_words = set(self._cautions(self.names.index(name)))
            cautions |= {
                each if each in own_words else f"In {name!r}: {each}": None
                for each in summary.attrs["warnings"]
                if each not in cautions
            }
            if answered := summary.attrs.get("questions"):
                own["questions"] = self.players.map(answered)
            summary.attrs = {}
            tables[name] = summary.join(pd.DataFrame(own, self.players))
        table = pd.concat(tables, names=["category", "player"]).reset_index()
        scope = f"Each category is informed by the others. {self.fit._applies_to}"
        if units.reference != "mean":
            scope += f" {FROM_THE_MEAN}"
        own = {"scope": scope, "questions": {}, "warnings": list(cautions)}
        table.attrs = self.fit.summary(prob, **units.keywords).attrs | own
        return table

    def departures(self, at: int) -> Floats:
        """Return draws of the centred strengths in a category, less the overall ones."""
        draws = self.deviations[:, at] - self.average
        return draws - draws.mean(
            axis=1, keepdims=True, where=self.design.overall.likelihood.active
        )

    def answers(self, shares: Floats) -> pd.DataFrame | None:
        """Weigh each player's accuracies or means, over the categories that it answered."""
        if not isinstance(self.design.data, Responses):
            return None
        names = ["mean_score", "mean_rank"] if self.design.data.better else ["accuracy"]
        totals = np.zeros((len(names), len(self.players)))
        weight, questions = np.zeros((2, len(self.players)))
        for at, part in self.design.parts.items():
            if shares[at] and isinstance(part.data, Responses):
                own = part.data.standing.fillna(0)
                totals += shares[at] * own[names].to_numpy().T
                weight += shares[at] * part.data.trials.any(axis=1)
                questions += own["questions"].to_numpy()
        columns = dict(zip(names, totals / np.where(weight, weight, np.nan), strict=True))
        return pd.DataFrame(columns | {"questions": questions.astype(int)}, self.players)

    @cached_property
    def sentence(self) -> str:
        """Say how much the categories differ."""
        active = self.design.overall.likelihood.active
        squares, shown = np.zeros(len(self.fit._strengths)), []
        for at in range(len(self.names)):
            draws = self.departures(at)[:, active]
            squares += np.mean(draws**2, axis=1) / len(self.names)
            shown.append(np.mean(draws.mean(axis=0) ** 2))
        size = {name: each.item() for name, each in describe(squares[:, None] ** 0.5, 0.95).items()}
        field = np.sqrt(np.mean(self.fit._strengths[:, active] ** 2))
        return (
            f"In a category, a player typically departs from its overall level by "
            f"{size['mean']:.2f} log-odds (95% interval {size['hdi_low']:.2f} to "
            f"{size['hdi_high']:.2f}), where players differ from the field's mean by {field:.2f}. "
            f"The estimates depart most in {self.names[int(np.argmax(shown))]!r}."
        )

    @cached_property
    def convergence(self) -> dict[str, Floats]:
        """R-hat and ESS of the cells that a quick check finds to mix worst."""
        shape = *self.run.posterior["level"].shape, -1
        cells = (
            roughly_worst((self.departures(at) + self.fit._strengths).reshape(shape), 2)
            for at in range(len(self.names))
        )
        return convergence(np.concatenate(list(cells), axis=-1))

    @cached_property
    def present(self) -> Any:
        """Whether each player has a game that counts in each category: (categories, players)."""
        present = np.zeros(self.term.shape, bool)
        for at, part in self.design.parts.items():
            present[at, np.r_[part.likelihood.a, part.likelihood.b]] = True
        return present

    @cached_property
    def deviations(self) -> Floats:
        """The term's draws: (draws, categories, players)."""
        return self.run.posterior[self.term.name].values.reshape(-1, *self.term.shape)

    @cached_property
    def average(self) -> Floats:
        """Their mean over categories, by size."""
        return self.term.overall(self.deviations)

    @property
    def players(self) -> pd.Index:
        """The names."""
        return self.fit._index

    def _shares(self, weights: Any) -> tuple[Floats, str]:
        if not isinstance(weights, Mapping | pd.Series):
            if not isinstance(weights, str):
                raise InputError(
                    "weights must be 'equal', 'size' or a mapping of categories to numbers."
                )
            check_choice("weights", weights, ("equal", "size"))
            equal = np.full(len(self.names), 1 / len(self.names))
            return (
                (equal, "Every category counts the same.")
                if weights == "equal"
                else (self.shares, BY_SIZE)
            )
        shares = np.zeros(len(self.names))
        for name, weight in weights.items():
            at = find_label(self.names, name, "category", "categories")
            shares[at] += check_number(f"The weight of {self.names[at]!r}", weight, at_least=0)
        if not shares.any():
            raise InputError("At least one category needs a weight above zero.")
        shares = shares / shares.max()
        shares /= shares.sum()
        order = [at for at in np.argsort(-shares, kind="stable") if shares[at]]
        named = ", ".join(f"{self.names[at]!r} {shares[at]:.0%}" for at in order[:8])
        more = f", and {len(order) - 8:,} more" * (len(order) > 8)
        said = f"Categories are weighted as chosen: {named}{more}."
        return shares, said + " The others are left out." * (len(order) < len(shares))
