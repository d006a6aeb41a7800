"""A candidate set against a baseline, in score units."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import Card, counted, html_card, in_own_units, listed, text_card
from credrank._options import flag
from credrank.data import (
    Data,
    Matches,
    Responses,
    WinTable,
    from_responses,
    has_teams,
    on_any_scale,
)
from credrank.data.head_to_head import head_to_head
from credrank.data.judging import judged_by, marked, with_judges
from credrank.data.seating import has_real_seats
from credrank.decisions.assistance import assisted
from credrank.decisions.breakdown import Breakdown, split
from credrank.decisions.judging import (
    COLUMNS,
    FEW_UNITS,
    by_seat,
    cost_difference,
    estimate,
    interval,
    mostly_first,
    tally,
    units,
    verdict,
)
from credrank.decisions.order import sorted_by
from credrank.decisions.wording import category_figures, changes, figures, gains_and_losses
from credrank.errors import InputError
from credrank.uncertainty.paired import POWER, detectable

_CARD_ROWS = 30


class Diff(Card):
    """How a candidate differs from a baseline. `credrank.diff` makes one.

    Attributes
    ----------
    baseline, candidate : str
        The names.
    data : Responses, Matches or WinTable
        What was read. Of responses, it keeps the two models alone.
    margin, prob, anytime
        As given to `credrank.diff`.
    """

    _card_rows = _CARD_ROWS

    def __init__(
        self,
        data: Data,
        sides: tuple[int, int],
        *,
        margin: float,
        prob: float,
        anytime: bool,
        order_effect: bool = True,
        trusted: Sequence[object] = (),
    ) -> None:
        self._trusted, votes = trusted, data
        if trusted:
            votes = with_judges(data, trusted)[0]
            data = judged_by(votes, rows := marked(votes, trusted))
        self.baseline, self.candidate = (data.players[side] for side in sides)
        self.margin, self.prob, self.anytime = margin, prob, anytime
        self.data, self.sides = data, list(sides)
        self._noun = data.unit
        pair = head_to_head(data, sides[1], sides[0])
        self._mostly_first = mostly_first(pair)
        self._pair = pair = (
            pair if order_effect and has_real_seats(data) else replace(pair, seats=None)
        )
        self._check()
        self._estimate = estimate(pair)
        self._low, self._high = interval(pair, prob, anytime)
        plain = not anytime and len(by_seat(pair)[0]) == 1
        self._help = assisted(votes, rows, sides, self._estimate) if trusted and plain else None
        if self._help:
            self._estimate = self._help.estimate
            self._low, self._high = self._estimate.interval(prob)

    @property
    def verdict(self) -> str:
        """One of "better", "worse", "equivalent" (inside ±margin) and "undecided"."""
        return verdict(self._low, self._high, self.margin)

    def summary(self) -> pd.Series:
        """Return the figures.

        Returns
        -------
        Series
            The mean scores `baseline` and `candidate` on the shared questions; their `difference`
            with its interval, `low` to `high`; `p_better`; and the numbers of questions that were
            `fixed`, that `regressed` and that are shared (`questions`). For games, the scores are
            shares of the wins, a tie being half, and the counts are wins, losses and games.
            With ``better=`` they are shares of the questions won, likewise. With ``cost=``,
            `baseline_cost`, `candidate_cost` and `cost_difference`, from `cost_low` to `cost_high`.
        """
        row = tally(self._pair)
        if self._help:
            move = (self._estimate.mean - row["difference"]) / 2
            row |= {"baseline": row["baseline"] - move, "candidate": row["candidate"] + move}
            row["difference"] = self._estimate.mean
        row |= {"low": self._low, "high": self._high, "p_better": self._estimate.p_positive}
        row = {name: row[name] for name in COLUMNS} | self._costs
        return pd.Series(row, dtype=object, name=f"{self.candidate} - {self.baseline}")

    def by_category(self) -> pd.DataFrame:
        """Return the figures and the verdict of each category, for data read with ``category=``.

        Returns
        -------
        DataFrame
            The columns of `summary` and `verdict`, indexed by category. The intervals all hold
            together with chance `prob`, so the verdicts allow for the number of categories;
            `p_better` does not. A category with no shared question or only one cluster is
            "undecided", with NaN for what cannot be known.
        """
        return self._categories.copy()

    @cached_property
    def _costs(self) -> dict[str, float]:
        return cost_difference(self.data, self.sides, self._pair, self.prob)

    @cached_property
    def _categories(self) -> pd.DataFrame:
        return self._breakdown.table(self.margin)

    @cached_property
    def _breakdown(self) -> Breakdown:
        data = self.data
        if data.categories is None:
            raise InputError(f"The data has no categories. Give diff {flag('category')}.")
        rows = self._pair.rows
        if isinstance(data, Responses):
            rows = np.flatnonzero(data.trials[self.sides].any(axis=0))
        return Breakdown(split(self._pair, data.categories, rows), self.prob, self.anytime)

    @property
    def fixed(self) -> pd.DataFrame:
        """The questions on which the candidate scored more, with both scores; the most first."""
        return self._changes(1)

    @property
    def regressed(self) -> pd.DataFrame:
        """The questions on which the candidate scored less, with both scores; the most first."""
        return self._changes(-1)

    @property
    def unpaired(self) -> pd.DataFrame:
        """The questions that only one side answered, with its score. They are left out."""
        data, columns = self.data, ["baseline", "candidate"]
        if not isinstance(data, Responses):
            return pd.DataFrame(columns=columns, dtype=float)
        trials = data.trials[self.sides]
        scores = data.successes[self.sides] / np.where(trials, trials, np.nan)
        table = pd.DataFrame(scores.T, pd.Index(data.questions, name="question"), columns)
        return table[table.count(axis=1) == 1]

    @property
    def detectable(self) -> float:
        """The smallest true difference that an evaluation like this shows four times in five."""
        pair, found = self._pair, self._estimate
        half = (self._high - self._low) / 2 if self.anytime else found.reach((1 + self.prob) / 2)
        return detectable(pair.first - pair.second, pair.times, found, half)

    @cached_property
    def trial_share(self) -> float | None:
        """The share of the variance that more trials would remove; None without repeated trials."""
        data, pair = self.data, self._pair
        if not isinstance(data, Responses) or data.better:
            return None
        noises = [data.trial_noise(side, pair.rows) for side in self.sides]
        if noises[0] is None or noises[1] is None:
            return None
        variance = pair.times**2 @ (noises[0] + noises[1]) / pair.times.sum() ** 2
        whole = self._estimate.error**2
        return min(float(variance), whole - self._estimate.imagined) / whole

    @property
    def notes(self) -> tuple[str, ...]:
        """What the interval applies to, and what would narrow it."""
        return tuple(self._notes())

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the result, as plain sentences."""
        return [*self.data.warnings, *self._warnings()]

    def describe(self) -> str:
        """Give the verdict in a sentence."""
        margin = f"{100 * self.margin:g} point{'s' * (self.margin != 0.01)}"
        ruled_out = "is ruled out" if self._low >= -self.margin else "is not ruled out"
        within = f"within {margin}"
        loss = f"a loss of more than {margin}" if self.margin else "a loss"
        return {
            "better": f"{self.candidate!r} is better than {self.baseline!r}.",
            "worse": f"{self.candidate!r} is worse than {self.baseline!r}.",
            "equivalent": f"{self.candidate!r} is equivalent to {self.baseline!r}, {within}.",
            "undecided": (
                f"Undecided between {self.candidate!r} and {self.baseline!r}; {loss} {ruled_out}."
            ),
        }[self.verdict]

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        return self.describe(), pd.DataFrame({"": figures(self)}), [*changes(self), *self.notes]

    def _headlines(self) -> Sequence[str]:
        return [*gains_and_losses(self), *(f"Warning: {warning}" for warning in self.warnings)]

    def __repr__(self) -> str:
        return "\n\n".join([super().__repr__(), *self._category_card(text_card)])

    def _repr_html_(self) -> str:
        return "".join([super()._repr_html_(), *self._category_card(html_card)])

    def _category_card(self, layout: Callable[..., str]) -> list[str]:
        if self.data.categories is None:
            return []
        return [layout("By category", *category_figures(self, _CARD_ROWS), rows=_CARD_ROWS)]

    @property
    def _units(self) -> tuple[int, str]:
        clustered = self.data.clusters is not None and self._pair.clusters is not None
        return units(self._pair), "cluster" if clustered else self._noun

    def _check(self) -> None:
        data, names = self.data, f"{self.baseline!r} and {self.candidate!r}"
        if isinstance(data, WinTable) and from_responses(data):
            raise InputError("A win table has lost the questions. Give diff the responses instead.")
        if has_teams(data):
            raise InputError(
                "In team games, the record of two players is also their partners'. A fit's "
                "contrast compares them, allowing for who they played with."
            )
        if data.crossed_clusters is not None and self.anytime:
            raise InputError(
                f"{flag('anytime', True)} allows for one clustering, and the data has two that "
                f"cross. Give {flag('cluster')} the column whose values arrive one after another, "
                f"or {flag('cluster', False)} if the votes are independent."
            )
        if not len(self._pair.rows):
            raise InputError(
                f"{names} answered no question in common, so nothing can be paired."
                if isinstance(data, Responses)
                else f"{names} never met. A fit's contrast compares them through other players."
            )
        if self._pair.clusters is not None and self._units[0] == 1:
            raise InputError(
                f"The results of {names} lie in one cluster, which cannot show how they vary from "
                "cluster to cluster."
            )

    @property
    def _own_units(self) -> NDArray[np.float64]:
        """The baseline's and the candidate's mean scores on each shared question."""
        return cast(Responses, self.data).mean_scores[self.sides][:, self._pair.rows]

    def _changes(self, sign: int) -> pd.DataFrame:
        data, pair = self.data, self._pair
        if isinstance(data, Responses):
            index = pd.Index(data.questions, name="question")[pair.rows]
        else:
            index = pd.Index(pair.rows, name="match" if isinstance(data, Matches) else "row")
        scores = {"baseline": pair.second, "candidate": pair.first}
        table = pd.DataFrame(scores | {"difference": pair.first - pair.second}, index)
        if isinstance(data, WinTable):
            table["games"] = pair.times
        changed = table[sign * table["difference"].round(12) > 0]
        if data.better:
            changed = pd.DataFrame(self._own_units.T, index, list(scores)).loc[changed.index]
            changed["difference"] = changed["candidate"] - changed["baseline"]
        rising = (sign < 0) != (data.better == "lower")
        return changed.sort_values("difference", ascending=rising, kind="stable")

    def _notes(self) -> Iterator[str]:
        count, unit = self._units
        yield f"The interval applies to new {unit}s like the {count:,} that were compared."
        if reducer := self.data.schema.reduce:
            yield f"Each question is scored by {reducer} of its trials."
        if self._trusted:
            used = (
                "Any other judges' votes were left out. They help only a fixed interval with even "
                f"seats, given {FEW_UNITS} prompts that both kinds judged and as many more."
            )
            if self._help:
                used = (
                    "The others' votes on further prompts were worth about "
                    f"{max(self._help.worth, 0):.0%} more of those, and adjust the overall scores."
                )
            yield f"This is the verdict of {listed(list(map(str, self._trusted)))}. {used}"
        if on_any_scale(self.data):
            baseline, candidate = map(in_own_units, self._own_units.mean(axis=1))
            yield (
                "The better score wins a question, by however much. Points are shares of those "
                f"wins, a tie being half. In their own units, the mean scores are "
                f"{baseline} for the baseline and {candidate} for the candidate."
            )
        if len(by_seat(self._pair)[0]) > 1:
            yield (
                f"{self._uneven_seats}, so the scores let both seats count equally; "
                f"{flag('order_effect', False)} takes the games as they came."
            )
        if self.anytime and self.data.costs is not None:
            yield "The interval of the difference in cost holds for one look only."
        if self._pair.weighted:
            yield f"The scores follow the weights; the counts of {self._noun}s do not."
        if self.data.grades is not None:
            yield "A win counts as one, whatever its grade."
        if self.anytime:
            yield (
                f"The interval and the verdict hold however often you look, if {unit}s come in a "
                "random order. The chance of being better is no rule for stopping."
            )
        if self.detectable < 1:
            yield (
                f"An evaluation like this detects a difference of {100 * self.detectable:.1f} "
                f"points or more, {POWER:.0%} of the time."
            )
        if (share := self.trial_share) is not None:
            yield (
                f"More trials could remove about {share:.0%} of the variance, and narrow the "
                f"interval by "
                f"about {1 - (1 - share) ** 0.5:.0%}. The other {1 - round(share, 2):.0%} needs "
                f"more {unit}s."
            )
        elif isinstance(self.data, Responses) and not self.data.better:
            yield (
                "Without repeated trials of both sides, their luck cannot be told from the choice "
                "of questions. More questions reduce both."
            )
        if self.data.categories is not None:
            yield from self._breakdown.notes(unit)

    def _warnings(self) -> Iterator[str]:
        data, pair, (count, unit) = self.data, self._pair, self._units
        for side, name in (("baseline", self.baseline), ("candidate", self.candidate)):
            if len(alone := self.unpaired[side].dropna()):
                yield (
                    f"Left out {counted(len(alone), 'question')} that only {name!r} answered: "
                    f"{listed(alone.index, 3)}. If the other side failed there, give "
                    f"{flag('missing', 'wrong')}."
                )
        if not self.anytime and min(count, self._estimate.freedom + 1) < FEW_UNITS:
            uneven = f", mostly about {self._estimate.freedom + 1:.0f}" * (count >= FEW_UNITS)
            if (seats := by_seat(pair)[0])[1:]:
                count, uneven = min(map(units, seats[:2])), " with the rarer seating"
            yield f"Only {counted(count, unit)}{uneven}, so the interval is rough."
        if isinstance(data, Responses) and pair.record[1] == len(pair.rows):
            level = "are tied" if data.better else "have the same score"
            yield f"The two {level} on every question. Check that they are two runs."
        if self._mostly_first and len(by_seat(pair)[0]) == 1:
            yield f"{self._uneven_seats}, so any advantage of that side is part of the difference."
        if data.style:
            yield (
                f"This is the plain record, with no control for {listed(data.style)}. A fit's "
                "win_rates has that control."
            )
        if self.anytime and (cause := sorted_by(data, pair)):
            yield (
                f"The {unit}s look sorted by {cause}. If they were run in that order, those so far "
                "do not stand for the rest, and stopping early is not safe. Run them shuffled."
            )

    @property
    def _uneven_seats(self) -> str:
        name = self.candidate if self._mostly_first > 0 else self.baseline
        return f"{name!r} was first or at home in most of the games"
