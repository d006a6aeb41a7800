"""The audit of a fit, and what it finds in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd

from credrank._display import Card, counted, listed
from credrank._notes import warning_lines
from credrank._types import Floats
from credrank.auditing.answers import LEVEL, player_table, question_table
from credrank.auditing.fragility import fragility_table
from credrank.auditing.settling import settling_table
from credrank.data import Responses
from credrank.inference.run import repeatable, run
from credrank.results.fit import Fit
from credrank.results.scores import Means, has_spread

SUSPECT = ["nobody", "reversed"]
_MOST_CHECKED = 500  # players, in games
_RELIABLE, _ROUGH = 0.9, 0.7


class Audit(Card):
    """Whether the data can carry its ranking. `credrank.audit` makes one.

    Attributes
    ----------
    fit : Fit
        What was audited.
    top : int
        How many players count as the leaders.
    """

    def __init__(self, fit: Fit, top: int) -> None:
        self.fit, self.top = fit, min(top, len(fit.players))

    @cached_property
    def questions(self) -> pd.DataFrame:
        """The questions, the most suspect first; none for games.

        `solved` is the mean score, and `discrimination` its correlation with strength. `flag` is
        "nobody", "everybody", or "reversed" where weaker players do clearly better.
        """
        if not isinstance(data := self.fit.data, Responses):
            return pd.DataFrame(columns=["solved", "discrimination", "flag"])
        return question_table(data, self.fit.draws().mean().to_numpy())

    @cached_property
    def players(self) -> pd.DataFrame:
        """The players, the flagged first.

        `misfit` is 0 where answers follow the questions' difficulty as a typical player's do, and
        1 where they ignore it. `closest` is the most alike other player, from which it differs on
        `differ_on` questions. `flag` is "misfit" or "near copy". For games there is only `misfit`,
        as the `z` of `Fit.predictive_check`.
        """
        if isinstance(data := self.fit.data, Responses):
            with repeatable():
                return player_table(data)
        found = pd.DataFrame(columns=["z", "p_value"], dtype=float)
        if len(data.players) <= _MOST_CHECKED:
            found = self.fit.predictive_check(replicates=200).players.reindex(columns=found.columns)
        flags = np.where(found["p_value"] < LEVEL, "misfit", "")
        return pd.DataFrame({"misfit": found["z"], "flag": flags}).rename_axis("player")

    @cached_property
    def reliability(self) -> pd.Series:
        """The share of the differences that is no error: in the `field`, and among the `leaders`.

        It is that of the mean scores, as Cronbach's alpha is. For games, and where the leaders had
        unlike questions, it is that of the strengths.
        """
        fit, sizes = self.fit, {"field": None, "leaders": self.top}
        order = list(fit.summary().index)
        if isinstance(data := fit.data, Responses) and not (fit.context.over_time or data.better):
            means = Means(data, fit.context.shares, fit.players)
            samples = list(map(means.of_scores, means.places))
            usable = means.comparable & list(map(has_spread, samples))
            if usable.sum() > 1 and usable[means.index.isin(order[: self.top])].all():
                kept = cast(Any, list(compress(samples, usable)))
                found, pulls = means.estimated(kept, means.score_estimate)
                scores = np.array([each.mean for each in found])
                best = {n: np.argsort(-scores, kind="stable")[:size] for n, size in sizes.items()}
                return pd.Series({name: _alpha(scores[at], pulls[at]) for name, at in best.items()})
        return pd.Series({n: fit.among(order[:size]).reliability for n, size in sizes.items()})

    @cached_property
    def fragility(self) -> pd.DataFrame:
        """For each leading `place`, what would swap the player `above` and the one `below`.

        `remove` is the fewest found, `of` so many of the `unit`, or <NA> if no half of the data
        was found that does. `rows` are their positions in the data; counts have none.
        """
        with repeatable():
            return fragility_table(self.fit, self.top - 1)

    @cached_property
    def settling(self) -> pd.DataFrame:
        """Each `method`'s ranks against its final ones, as questions, games or trials are `added`.

        A row has their `count`, `kendall_tau`, and the mean distance in places, `rank_error`.
        """
        with repeatable():
            return settling_table(self.fit)

    @cached_property
    def without_suspects(self) -> Fit:
        """A quick fit without the questions that are flagged "nobody" or "reversed"."""
        fit, flags = self.fit, self.questions["flag"]
        if not isinstance(data := fit.data, Responses) or not 0 < flags.isin(SUSPECT).mean() < 1:
            return fit
        rest = data.take(np.flatnonzero(~flags[list(data.questions)].isin(SUSPECT)))
        quick, design = replace(fit.spec, engine="laplace", draws=None), fit.design
        return Fit(
            run(rest, quick, features=design.features, seed=fit.seed, progress=False, whole=design)
        )

    def describe(self) -> list[str]:
        """Say what was found, in a few plain sentences."""
        parts = self._of_reliability, self._of_fragility, self._of_settling
        return [text for part in (*parts, self._of_questions, self._of_players) for text in part()]

    @property
    def notes(self) -> tuple[str, ...]:
        """How to read the flags."""
        circular = "Questions are judged by the ranking itself, so leaving them out flatters it."
        return (
            "A flag is a reason to look, and no proof of a fault.",
            *[circular] * self._suspects,
        )

    @property
    def _suspects(self) -> bool:
        return bool(self.questions["flag"].isin(SUSPECT).any())

    def _of_reliability(self) -> Iterator[str]:
        field, leaders = self.reliability

        def how(value: float) -> str:
            return "well" if value >= _RELIABLE else "roughly" if value >= _ROUGH else "poorly"

        said = f"The data orders the whole field {how(field)} (reliability {field:.2f})"
        if self.top < len(self.fit.players):
            link = "and" if how(field) == how(leaders) else "but"
            said += f", {link} its top {self.top} {how(leaders)} ({leaders:.2f})"
        yield f"{said}."

    def _of_fragility(self) -> Iterator[str]:
        table = self.fragility
        total = counted(table["of"].iloc[0], unit := table["unit"].iloc[0])
        if pd.isna(first := table["remove"].iloc[0]):
            said = f"No half of the {total} was found whose removal swaps the first two"
        else:
            said = f"Removing {first:,} of the {total} swaps the first two"
        if table["remove"].notna().any() and (place := cast(int, table["remove"].idxmin())) > 1:
            fewest = counted(table["remove"].min(), unit)
            said += f"; removing {fewest} swaps places {place} and {place + 1}"
        yield f"{said}."

    def _of_settling(self) -> Iterator[str]:
        own = self.settling.query("method == 'posterior' and added != 'trials'")
        if len(own) > 2:
            half = own.loc[(own["count"] - own["count"].max() / 2).abs().idxmin()]
            yield (
                f"With half of the {half['added']}, a player stood {half['rank_error']:.1f} places "
                "from its final rank, on average."
            )

    def _of_questions(self) -> Iterator[str]:
        if not len(table := self.questions):
            return
        nobody, everybody, turned = (
            (table["flag"] == name).sum() for name in ("nobody", "everybody", "reversed")
        )
        ends = f"nobody solves {nobody:,}, everybody solves {everybody:,}, and "
        yield (
            f"Of {counted(len(table), 'question')}, {ends * (not self.fit.data.better)}weaker "
            f"players do better on {turned:,}."
        )
        if turned:  # what nobody solves yields no game
            before, after = (each.summary()["rank"] for each in (self.fit, self.without_suspects))
            leader = "still leads" if after.index[0] == before.index[0] else "leads instead"
            yield (
                f"Without the suspects, {after.index[0]!r} {leader}, and no player moves by more "
                f"than {counted((before - after).abs().max(), 'place')}."
            )

    def _of_players(self) -> Iterator[str]:
        flags = self.players["flag"].astype(str)
        if len(alike := flags.index[flags.str.contains("near copy")]):
            yield f"These answer nearly as another player does: {listed(alike, 4)}."
        if len(odd := flags.index[flags.str.contains("misfit")]):
            yield f"These have results that do not fit their level: {listed(odd, 4)}."
        if not self.players["misfit"].notna().any():
            yield "This data cannot show whether a player's results fit its level."
        elif not len(alike) and not len(odd):
            yield "No player's results stand out."

    def _headlines(self) -> Sequence[str]:
        return [*self.describe(), *warning_lines(self.fit.warnings)]

    def _card(self) -> tuple[str, pd.DataFrame | None, Sequence[str]]:
        return f"Audit: {self.fit.subject}", None, self.notes


def _alpha(scores: Floats, pulls: Floats) -> float:
    error, spread = pulls.var(axis=0, ddof=1).sum(), scores.var(ddof=1)
    return float(1 - error / spread) if spread > error else 0.0
