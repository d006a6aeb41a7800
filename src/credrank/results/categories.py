"""What a fit says of its categories."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from credrank._display import counted, listed
from credrank._notes import Note, warning
from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import independent_units
from credrank.data.labels import find_label
from credrank.errors import InputError, check_choice, check_number
from credrank.inference.diagnostics import FEW_CLUSTERS
from credrank.inference.run import Run
from credrank.model.design import Design
from credrank.model.grouping import marks
from credrank.model.terms.categories import Categories
from credrank.uncertainty.intervals import convergence, describe, roughly_worst

BY_SIZE = "Categories are weighted by their size."
_MUCH_UNSEEN = 0.2
FROM_THE_MEAN = "Departures from the overall level are judged from the mean, not the reference."


class Mix(NamedTuple):
    """How much each category counts in a ranking, and that in words."""

    shares: Floats
    words: str
    alone: int | None = None  # the category, where one was asked for


class ByCategory:
    """The categories of one fit."""

    def __init__(self, run: Run, term: Categories) -> None:
        self._run, self._term, self.names, self.shares = run, term, term.names, term.shares
        self._players = pd.Index(run.design.data.players, name="player")
        self._active = run.design.likelihood.active
        self._strengths = run.posterior["strength"].values.reshape(-1, len(self._players))
        self._deviations = run.posterior[term.name].values.reshape(-1, *term.shape)
        weighted = run.design.data.weights is not None
        self.by_size = Mix(
            term.shares, BY_SIZE.replace("size", "results' weights") if weighted else BY_SIZE
        )

    def one(self, name: object) -> Mix:
        """Choose one category."""
        at = find_label(self.names, name, "category", "categories")
        words = f"Strengths are those in the category {self.names[at]!r}, informed by the others."
        return Mix(np.eye(len(self.names))[at], words, at)

    def weighed(self, weights: Any) -> Mix:
        """Let the categories count as the user chooses."""
        if not isinstance(weights, Mapping | pd.Series):
            if not isinstance(weights, str):
                raise InputError(
                    "weights must be 'equal', 'size' or a mapping of categories to numbers."
                )
            check_choice("weights", weights, ("equal", "size"))
            equal = np.full(len(self.names), 1 / len(self.names))
            return (
                Mix(equal, "Every category counts the same.")
                if weights == "equal"
                else self.by_size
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
        return Mix(shares, said + " The others are left out." * (len(order) < len(shares)))

    def shift(self, shares: Floats) -> Floats:
        """Return what these shares add to the overall strengths: (draws, players)."""
        used = np.flatnonzero(shares)
        own = self._deviations[:, used[0]] if len(used) == 1 else shares @ self._deviations
        return own - self._average

    def departures(self, at: int) -> Floats:
        """Return draws of the centred strengths in a category, less the overall ones."""
        draws = self._deviations[:, at] - self._average
        return draws - draws.mean(axis=1, keepdims=True, where=self._active)

    def cautions(self, mix: Mix, games: Design | None, *, by_then: bool = False) -> list[Note]:
        """Say where the order rests on other categories than those that count."""
        if by_then and not (games and np.any(games.likelihood.decisive)):
            said = "No decisive game counts by then: the order comes from the other games."
            return [warning("thin-category", said)]
        if mix.alone is not None:
            return [warning("thin-category", each) for each in self._thin(mix.alone, games)]
        unseen = mix.shares @ ~self._present * self._active
        if not (many := unseen >= _MUCH_UNSEEN).any():
            return []
        said = (
            f"Up to {unseen.max():.0%} of the weight is in categories that have no games for "
            f"{self._listed(many)}. Those strengths are predicted from the other categories."
        )
        return [warning("mostly-predicted", said)]

    def table(
        self, summary_of: Callable[[str | None], pd.DataFrame], prob: float, units: Scale
    ) -> pd.DataFrame:
        """Join every category's summary, with each player's departure from its overall level.

        `summary_of` takes a category, or None for the whole.
        """
        means, scores, largest = [], [], np.zeros(len(self._strengths))
        for at in range(len(self.names)):
            draws = self.departures(at)
            mean, sd = draws.mean(axis=0), np.maximum(draws.std(axis=0), 1e-12)
            largest = np.maximum(largest, (np.abs(draws - mean) / sd).max(axis=1))
            means.append(mean)
            scores.append(mean / sd)
        bar, tables, overall = np.quantile(largest, prob), {}, summary_of(None).attrs
        cautions = dict.fromkeys(overall["warnings"])
        for name, mean, score, present in zip(
            self.names, means, scores, self._present, strict=True
        ):
            own: dict[str, Any] = {
                "deviation": units.gap(mean),
                "stands_out": np.select([score > bar, score < -bar], ["better", "worse"], ""),
                "predicted": ~present,
            }
            summary = summary_of(name)
            cautions |= {
                each if repr(name) in each else f"In {name!r}: {each}": None
                for each in summary.attrs["warnings"]
                if each not in cautions
            }
            if answered := summary.attrs.get("questions"):
                own["questions"] = self._players.map(answered)
            summary.attrs = {}
            tables[name] = summary.join(pd.DataFrame(own, self._players))
        table = pd.concat(tables, names=["category", "player"]).reset_index()
        scope = overall["scope"].replace(
            self.by_size.words, "Each category is informed by the others."
        )
        scope += f" {FROM_THE_MEAN}" * (units.reference != "mean")
        table.attrs = overall | {"scope": scope, "questions": {}, "warnings": list(cautions)}
        return table

    @cached_property
    def sentence(self) -> str:
        """Say how much the categories differ."""
        squares, shown = np.zeros(len(self._strengths)), []
        for at in range(len(self.names)):
            draws = self.departures(at)[:, self._active]
            squares += np.mean(draws**2, axis=1) / len(self.names)
            shown.append(np.mean(draws.mean(axis=0) ** 2))
        size = {name: each.item() for name, each in describe(squares[:, None] ** 0.5, 0.95).items()}
        field = np.sqrt(np.mean(self._strengths[:, self._active] ** 2))
        return (
            f"In a category, a player typically departs from its overall level by "
            f"{size['mean']:.2f} log-odds (95% interval {size['hdi_low']:.2f} to "
            f"{size['hdi_high']:.2f}), where players differ from the field's mean by {field:.2f}. "
            f"The estimates depart most in {self.names[int(np.argmax(shown))]!r}."
        )

    @cached_property
    def convergence(self) -> dict[str, Floats]:
        """R-hat and ESS of the cells that a quick check finds to mix worst."""
        shape = *self._run.posterior["level"].shape, -1
        cells = (
            roughly_worst((self.departures(at) + self._strengths).reshape(shape), 2)
            for at in range(len(self.names))
        )
        return convergence(np.concatenate(list(cells), axis=-1))

    def _thin(self, at: int, games: Design | None) -> Iterator[str]:
        name = self.names[at]
        if not games or not np.any(games.likelihood.decisive):
            yield f"There is no decisive game in {name!r}: its order comes from the others."
            return
        if not (present := self._present[at]).all():
            absent = self._listed(~present)
            yield f"No games in {name!r} for {absent}: the other categories predict them."
        groups = connected_components(games.likelihood.links, directed=False)[1]
        if (count := len(set(groups[games.likelihood.played]))) > 1:
            yield f"In {name!r}, {count:,} groups never meet: their order comes from the others."
        if (units := independent_units(games.data))[0] < FEW_CLUSTERS:
            yield f"{name!r} has only {counted(*units)}, so it leans on the others."

    def _listed(self, marked: NDArray[np.bool_]) -> str:
        order = np.argsort(-self._strengths.mean(axis=0), kind="stable")
        return listed(self._players[order[marked[order]]])

    @cached_property
    def _present(self) -> NDArray[np.bool_]:
        """Whether each player has a game that counts in each category: (categories, players)."""
        slots = self._run.design.likelihood.slots
        return (marks(slots.strata, len(self.names)).T @ slots.members).toarray() > 0

    @cached_property
    def _average(self) -> Floats:
        return self.shares @ self._deviations
