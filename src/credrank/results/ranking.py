"""What draws of the players' strengths say about the whole field."""

import math
import os
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.special import expit

from credrank._display import Card, counted, level, listed, with_denominators
from credrank._notes import warning_lines
from credrank._options import given
from credrank._scale import Scale, players_in
from credrank._types import Floats
from credrank.data import Data, Responses, from_responses, has_teams, independent_units
from credrank.data.labels import as_text, find_player, find_players
from credrank.data.limits import MAX_NEXT_MATCHES, check_square
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.inference import diagnostics
from credrank.inference.run import fingerprint, repeatable, versions
from credrank.model.design import Design
from credrank.readers.side_tables import read_standing
from credrank.results import contenders, direct, store
from credrank.results.context import Context
from credrank.results.frontier import frontier_table
from credrank.results.imported import import_draws
from credrank.results.prediction import Forecaster, predict, read_games
from credrank.results.scores import Means, score_table
from credrank.results.season import Season
from credrank.uncertainty import planning, ranks
from credrank.uncertainty.intervals import describe, excludes_zero
from credrank.uncertainty.order import MOST_PAIRED, ByIntervals, ByPairs
from credrank.uncertainty.pairing import informative_pairs
from credrank.uncertainty.tails import near_half


class Ranking(Card):
    """Draws of the players' strengths, and every statement about ranks and pairs.

    `from_idata` makes one from any PyMC model, and every `Fit` is one.

    Attributes
    ----------
    players : tuple of str
        The names, in the data's order.
    context : Context
        What is known of the draws.
    """

    _title = "Ranking"

    def __init__(
        self,
        posterior: xr.Dataset,
        context: Context,
        root: "Ranking | None" = None,
        kept: NDArray[np.intp] | None = None,
    ) -> None:
        """Take the whole field's `strength` and `level`, and the places of any players to keep."""
        self._posterior, self.context, self._root = posterior, context, root
        self._field = tuple(posterior["player"].values.tolist())
        self._kept = slice(None) if kept is None else kept
        self.players: tuple[str, ...] = tuple(np.array(self._field, object)[self._kept])

    @staticmethod
    def from_idata(idata: Any, *, var: str = "strength", data: Data | None = None) -> "Ranking":
        """Rank the players of your own model.

        Parameters
        ----------
        idata : InferenceData or DataTree
            What `pymc.sample` returned or, to see what a prior says of the ranks,
            `pymc.sample_prior_predictive`.
        var : str
            The strengths, in log-odds, with one dimension beside chain and draw. Its labels name
            the players; without labels they are in the order of ``data.players``. Strengths by
            category, as `credrank.observe` took them, are averaged by the categories' sizes.
        data : Responses, Matches or WinTable, optional
            What was passed to `credrank.observe`. It adds games, accuracy and the warnings about
            the data, and `credrank.compare`, `predict` and `data_needed` need it. Of several data
            sets that the model observed, give the one to report on.

        Returns
        -------
        Ranking
            Where games depend on each other, its draws are corrected for that as a fit's are.
        """
        if not isinstance(data, Data | None):
            raise InputError(f"data must come from credrank.read, not be a {type(data).__name__}.")
        return Ranking(*import_draws(idata, var, data))

    @property
    def root(self) -> "Ranking":
        """The fit or the imported draws that `at` and `among` were called on."""
        return self._root or self

    @property
    def data(self) -> Data | None:
        """The games behind the draws, if they were given. Under `among`, the whole field's."""
        return self.context.data

    @property
    def design(self) -> Design | None:
        """The games, the terms and the family, if they are known and are of just these players."""
        return self.context.design if isinstance(self._kept, slice) else None

    @property
    def subject(self) -> str:
        """What was ranked, in a few words."""
        unknown = counted(len(self.players), "player")
        return self.context.subject or (unknown if self.data is None else self.data.describe())

    @property
    def seed(self) -> int:
        """The seed of a fit's draws and of any comparison; 0 for your own model."""
        return self.context.run.seed if self.context.run else 0

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the result, as plain sentences."""
        return self.warnings_with()

    @property
    def sampler_warnings(self) -> list[str]:
        """Those of them that are about the sampler."""
        if self.context.of_prior:
            return []
        own = self.context.run is not None
        remedies = diagnostics.FIT_REMEDIES if own else diagnostics.OWN_MODEL_REMEDIES
        bar = self.context.highest_r_hat
        return list(diagnostics.convergence_warnings(self.diagnostics(), remedies, bar))

    def warnings_with(self, *outsiders: object) -> list[str]:
        """Return the warnings, with any about a reference or a baseline that `among` left out."""
        return [*self.sampler_warnings, *self._data_warnings(*outsiders), *self._contender_warnings]

    def verdict(self, prob: float = 0.95, *outsiders: object) -> list[str]:
        """Say who is best, and never without the warnings."""
        still = " that still plays" * bool(self._stopped.any())
        if (winner := self.winner(prob=prob)) is not None:
            finding = f"{winner!r} is clearly above every other player{still}."
        else:
            could_be = self.best_set(prob=prob)
            finding = (
                f"No player{still} is clearly above all others. At the {level(prob)} level, "
                f"{len(could_be):,} could be best: {listed(could_be, 3)}."
            )
        return [finding, *warning_lines(self.warnings_with(*outsiders))]

    @property
    def well_measured(self) -> list[str]:
        """The players that their games place far more than the prior does, best first."""
        return [self.players[at] for at in self._order if not self._barely_measured[at]]

    @property
    def reliability(self) -> float:
        """The share of the strengths' variance that is no error, among the players with games.

        Comparative judgement calls it the scale separation reliability.
        """
        games = self.context.games
        draws = self._strengths if games is None else self._strengths[:, games[self._kept] > 0]
        if draws.shape[1] < 2:
            return math.nan
        draws = draws - draws.mean(axis=1, keepdims=True)
        return float(np.mean(draws.mean(axis=0) ** 2) / np.mean(draws**2))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was selected, what the intervals apply to, and how dependence was allowed for."""
        context = self.context
        if self.root is not self:
            general = [note for note in self.root.notes if note not in self.root.context.selection]
            return (*context.selection, context.scope, *general[1:])
        if (design := context.observed_design) is None:
            return (context.scope,)
        weight = f"a likelihood weight of {context.likelihood_weight:.3g}"
        shape = ", and its draws were reshaped" * context.reshaped
        return tuple(diagnostics.notes(design, f"The model allows for that by {weight}{shape}."))

    @property
    def provenance(self) -> dict[str, Any]:
        """The data's SHA-256, the settings, the seed, the engine that ran, and the versions."""
        data, run = self.root.data, self.context.run
        return {
            "data_sha256": None if data is None else fingerprint(data),
            "settings": run.design.spec.settings if run else {},
            "seed": self.seed,
            "engine": run.engine if run else None,
            "versions": dict(run.versions if run else versions()),
        }

    def diagnostics(self) -> pd.Series:
        """Return the figures behind the warnings.

        Returns
        -------
        Series
            As `Fit.diagnostics`, with r_hat and ess_bulk of the strengths alone. What the draws
            do not record is None.
        """
        context, known = self.context, self.context.observed_design
        count, unit = (None, None) if self.data is None else independent_units(self.data)
        if self.root is not self:
            figures = self.root.diagnostics()
            if known:
                figures[["units", "unit", "weight"]] = [count, unit, context.likelihood_weight]
            elif context.whole:
                figures["units"] = 0
            return figures
        return pd.Series(
            {
                "r_hat": self._convergence["r_hat"].max(),
                "ess_bulk": self._convergence["ess_bulk"].min(),
                "divergences": context.divergences,
                "corrected": known.corrected if known else None,
                "weight": context.likelihood_weight if known else None,
                "widening": None,
                "units": count,
                "unit": unit,
            },
            dtype=object,
        )

    def summary(
        self,
        prob: float = 0.95,
        reference: object = "mean",
        *,
        simultaneous: bool = False,
        scale: str = "log-odds",
        origin: float | None = None,
    ) -> pd.DataFrame:
        """Return the leaderboard.

        Parameters
        ----------
        prob : float
            The mass of each interval, and the level of the test behind the tiers.
        reference : "mean", player or None
            What strengths are measured from: the mean of the players with games, one player,
            or nothing, which leaves the prior's common level in every interval.
        simultaneous : bool
            Give rank intervals that hold for all players at once instead of one at a time.
        scale : {"log-odds", "elo"}
            "elo" gives 400 points for each tenfold rise in the odds.
        origin : float, optional
            The reference's rating on the Elo scale; by default, 1500. With a player as the
            reference, ratings do not shift when another joins the field.

        Returns
        -------
        DataFrame
            Indexed by player, best first: mean, sd, hdi_low, hdi_high (on the scale), rank,
            rank_low, rank_high, p_best, tier, games (where the data is known), r_hat and
            ess_bulk. Responses add accuracy or, read with ``better=``, mean_score and
            mean_rank; a mean of other questions than most players' is NaN. Where the games
            cannot compare some players, `group` says which they can. In a dynamic fit, any who
            are no longer `playing` rank after all who are. ``attrs`` holds the "warnings" about
            the data and, by player, the number of "questions" behind each accuracy. Its "scale",
            "reference" and "origin" say how strengths are measured.
        """
        prob, units = check_probability("prob", prob), Scale(scale, reference, origin)
        kind = "simultaneous" if simultaneous else "marginal"
        if (key := (prob, kind, repr(units.keywords))) not in self._summaries:
            self._summaries[key] = self._summary(prob, kind, units)
        table = self._summaries[key].copy()
        table.attrs = deepcopy(self._summaries[key].attrs)
        return table

    def _summary(self, prob: float, kind: str, units: Scale) -> pd.DataFrame:
        reference, games, answers = units.reference, self.context.games, self.context.answers
        intervals = self.rank_intervals(prob=prob)
        strengths = describe(units(self._relative_to(reference)), prob)
        table = pd.DataFrame(strengths, self._index).assign(
            rank=np.argsort(self._order) + 1,
            rank_low=intervals[f"{kind}_low"],
            rank_high=intervals[f"{kind}_high"],
            p_best=self.prob_top(1),
            tier=self._tiers(prob),
            **({} if games is None else {"games": games[self._kept]}),
            **self._convergence,
        )
        if answers is not None:
            table = table.join(answers.drop(columns="questions"))
            table.loc[self._apart, answers.columns[0]] = np.nan
        if self._stopped.any():
            table["playing"] = ~self._stopped
        if len(set(self._groups)) > 1:
            table["group"] = np.unique(self._groups, return_inverse=True)[1] + 1
        table.attrs = {
            "prob": prob,
            "rank_intervals": kind,
            **units.attrs(self.reference_name(reference)),
            "scope": self._scope,
            "warnings": [*self._data_warnings(*players_in(reference)), *self._contender_warnings],
        }
        if answers is not None:
            table.attrs["questions"] = answers["questions"].iloc[self._kept].to_dict()
        if self._apart:
            table.attrs["notes"] = [
                f"The mean scores of {counted(len(self._apart), 'player')} are left out: they are "
                "of other questions than most players', and cannot be compared. Strengths can."
            ]
        if (anywhere := self.root.context.games) is not None:
            elsewhere = (anywhere > 0) & (True if games is None else games == 0)
            if predicted := list(self._index[elsewhere[self._kept]]):
                table.attrs["predicted"] = predicted
        return table.iloc[self._order]

    def draws(
        self, *, reference: object = "mean", scale: str = "log-odds", origin: float | None = None
    ) -> pd.DataFrame:
        """Return the draws of the strengths, with the chains joined.

        Parameters
        ----------
        reference, scale, origin
            As in `summary`.

        Returns
        -------
        DataFrame
            A column for each player, in the order of `players`.
        """
        units = Scale(scale, reference, origin)
        table = pd.DataFrame(units(self._relative_to(reference)), columns=self._index, copy=True)
        table.attrs = units.attrs(self.reference_name(reference))
        return table

    def clearly_above(
        self, *, prob: float = 0.95, players: Iterable[object] | None = None
    ) -> pd.DataFrame:
        """Mark where the row is above the column, by one test of all pairs at once.

        Parameters
        ----------
        prob : float
            The probability that every mark is right.
        players : iterable of str, optional
            Show only these. The test is still that of the whole field.

        Returns
        -------
        DataFrame
            Players by players, in the order of `players`.
        """
        at = (
            np.arange(len(self.players))
            if players is None
            else np.array(find_players(self.players, players), int)
        )
        check_square(len(at), "clearly_above")
        above = self._test.above(check_probability("prob", prob), at)
        return pd.DataFrame(above, self._index[at], list(self._index[at]))

    def rank_probabilities(self) -> pd.DataFrame:
        """Return the chance that each player holds each rank.

        Returns
        -------
        DataFrame
            Players, best first, by ranks from 1. Every row and column sums to 1.
        """
        check_square(len(self.players), "rank_probabilities")
        return pd.DataFrame(
            ranks.rank_probabilities(self._ranks[:, self._order]),
            index=self._index[self._order],
            columns=pd.RangeIndex(1, len(self.players) + 1, name="rank"),
            copy=False,
        )

    def prob_top(self, k: int = 1) -> pd.Series:
        """Return each player's chance of being among the best `k`.

        Parameters
        ----------
        k : int
            With 1, this is P(best).

        Returns
        -------
        Series
            Best first.
        """
        chances = (self._ranks <= check_count("k", k)).mean(axis=0)
        return pd.Series(chances, self._index, name=f"p_top_{k}").iloc[self._order]

    def rank_intervals(self, *, prob: float = 0.95) -> pd.DataFrame:
        """Return both kinds of rank interval.

        Parameters
        ----------
        prob : float
            A marginal interval holds one player's rank with this probability. The simultaneous
            ones hold every player's rank at once.

        Returns
        -------
        DataFrame
            Best first: marginal_low, marginal_high, simultaneous_low, simultaneous_high.
        """
        bounds = [
            *ranks.marginal_intervals(self._ranks, check_probability("prob", prob)),
            *self._test.rank_bounds(prob),
        ]
        names = ["marginal_low", "marginal_high", "simultaneous_low", "simultaneous_high"]
        return pd.DataFrame(np.transpose(bounds), self._index, names).iloc[self._order]

    def best_set(self, *, prob: float = 0.95) -> list[str]:
        """Return the players who could be best.

        The set has one member exactly when there is a `winner`. It is usually larger than the
        players whose P(best) adds up to `prob`, which lose the best too often when leaders are
        close.

        Parameters
        ----------
        prob : float
            How often the set should hold the best player, even if others are just as good.

        Returns
        -------
        list of str
            The likeliest first.
        """
        kept = self._index[self._test.contenders(check_probability("prob", prob))]
        likeliest = self.prob_top(1).sort_values(ascending=False, kind="stable").index
        return list(likeliest[likeliest.isin(kept)])

    def winner(self, *, prob: float = 0.95) -> str | None:
        """Name the player who is clearly above every other, if there is one.

        Parameters
        ----------
        prob : float
            The level of the simultaneous test of all pairs.

        Returns
        -------
        str or None
        """
        leader = self._order[0]
        worst = self._test.rank_bounds(check_probability("prob", prob))[1, leader]
        return self.players[leader] if worst == 1 else None

    def prob_better(self, a: object, b: object) -> float:
        """Return the probability that one strength exceeds another.

        Parameters
        ----------
        a, b : str
            The players.

        Returns
        -------
        float
        """
        first, second = self._pair(a, b)
        return float(np.mean(self._strengths[:, first] > self._strengths[:, second]))

    def win_probability(self, a: object, b: object) -> float:
        """Return the chance that `a` beats `b` in a new, neutral game that is not a tie.

        Parameters
        ----------
        a, b : str
            The players.

        Returns
        -------
        float
        """
        first, second = self._pair(a, b)
        lead = self._strengths[:, first] - self._strengths[:, second]
        return float(expit(self.context.decisive_log_odds(lead[None])).mean())

    def win_rates(self, baseline: object, *, prob: float = 0.95) -> pd.DataFrame:
        """Return each player's win rate against a baseline, as judge-based boards publish it.

        It is the expected share of the win in a new, neutral game with every covariate at 0, so
        it has any control for position and style. A tie is half a win, and a win of any grade a
        whole one. For responses, and with ``ties="drop"``, only decisive games count. In team
        games, it is that of a team against the same team with the baseline in the player's place.

        Parameters
        ----------
        baseline : str
            The player to meet.
        prob : float
            The HDI's mass.

        Returns
        -------
        DataFrame
            Indexed by player, best first: win_rate, sd, hdi_low and hdi_high, from 0 to 1.
            `prior_only` marks those that the games cannot compare with the baseline, and
            ``attrs`` holds the "warnings" about the data.
        """
        prob = check_probability("prob", prob)
        rates = self.context.expected_points(self._against(baseline).T).T
        table = pd.DataFrame(describe(rates, prob), self._index).rename(
            columns={"mean": "win_rate"}
        )
        table["prior_only"] = self._groups != self._field_groups[find_player(self._field, baseline)]
        warnings = self._data_warnings(baseline)
        table.attrs = {"prob": prob, "baseline": as_text(baseline), "warnings": warnings}
        return table.iloc[self._order]

    def scores(self, *, prob: float = 0.95) -> pd.DataFrame:
        """Return each player's accuracy, or mean score, with intervals.

        Parameters
        ----------
        prob : float
            The mass of each interval.

        Returns
        -------
        DataFrame
            By player, best first: the `score`; `low` and `high` for new questions like these,
            following any clusters and weights; `rank_low` and `rank_high` by that score; and the
            number of `questions`. With trials, `rerun_low` and `rerun_high` hold the score that
            endless reruns of these same questions would give. Where players had different
            questions by design, only those marked `comparable` have ranks.
        """
        if self._means is None:
            raise InputError(
                "Scores need answers to questions. For games, win_rates gives each player's share "
                "of the wins against a baseline."
            )
        with repeatable():
            table = score_table(self._means, check_probability("prob", prob), self.seed)
        table.attrs |= {"scope": " ".join(self.context.selection)}
        table.attrs["warnings"] = list(self._means.data.warnings)
        return table

    def frontier(self, budget: float | None = None, *, prob: float = 0.95) -> pd.DataFrame:
        """Return each player's chance that no other is both better and no dearer.

        Parameters
        ----------
        budget : float, optional
            The most that a question may cost on average, in the units of ``cost=``.
        prob : float
            The mass of each interval.

        Returns
        -------
        DataFrame
            By player, the cheapest first: `score` and `cost`, each with `_low` and `_high`, and
            `p_frontier`. With a budget, `p_best` is the chance of being the best within it. The
            score is that of `scores` or, for games and unlike questions, the strength.
        """
        budget = None if budget is None else check_number("budget", budget, at_least=0)
        prob, means = check_probability("prob", prob), self._means
        # A strength that changes is that of the day, while a mean score is of all dates.
        means = None if self.context.over_time and means and means.data.costs is None else means
        with repeatable():
            strengths = self.draws().loc[:, ~self._stopped]
            table = frontier_table(self.root.data, means, strengths, prob, budget, self.seed)
        table.attrs["scope"] = self._scope
        table.attrs["warnings"] += self._data_warnings()
        return table

    def contrast(
        self,
        a: object,
        b: object,
        *,
        prob: float = 0.95,
        rope: float | None = None,
        scale: str = "log-odds",
    ) -> pd.Series:
        """Summarise the strength of `a` less that of `b`.

        Parameters
        ----------
        a, b : str
            The players.
        prob : float
            The HDI's mass, and the level of the simultaneous test.
        rope : float, optional
            Half the width of a region of practical equivalence about zero, on the scale.
        scale : {"log-odds", "elo"}
            As in `summary`. A difference is the same from every reference and origin.

        Returns
        -------
        Series
            mean, sd, hdi_low, hdi_high and prob_better; `clear`, whether the test of all pairs
            tells them apart; `prior_only`, whether the games cannot compare them; and with
            `rope`, prob_equivalent. Where the data is known, `wins`, `ties` and `losses` are the
            record of `a` against `b` alone, in questions or games, and `disagrees` says whether
            that tells another story, which is a warning too.
        """
        first, second = self._pair(a, b)
        difference = Scale(scale).gap(self._strengths[:, first] - self._strengths[:, second])
        summary = describe(difference[:, None], check_probability("prob", prob))
        result: dict[str, object] = {name: float(value[0]) for name, value in summary.items()}
        result["prob_better"] = self.prob_better(a, b)
        if rope is not None:
            inside = np.abs(difference) <= check_number("rope", rope, above=0)
            result["prob_equivalent"] = float(inside.mean())
        result["clear"] = bool(self._test.above(prob, np.array([first, second])).any())
        result["prior_only"] = bool(self._groups[first] != self._groups[second])
        if self.data is not None:
            first, second = (self.data.players.index(self.players[at]) for at in (first, second))
            result |= direct.direct_record(self.data, first, second, self.prob_better(a, b))
            result["disagrees"] = result["disagrees"] and not (
                self.context.reweighed or self.context.over_time
            )
            if result["disagrees"]:
                said = direct.disagreement(self.data, first, second, result)
                warn(said, direct.DisagreementWarning, stacklevel=2)
        contrast = pd.Series(result, name=f"{a} - {b}")
        contrast.attrs = {"scale": scale}
        return contrast

    def data_needed(self, a: object, b: object, *, prob: float = 0.95, chance: float = 0.8) -> int:
        """Estimate how much more data would tell two players apart.

        Parameters
        ----------
        a, b : str
            The players.
        prob : float
            They are apart once the interval of this mass for their difference excludes zero.
        chance : float
            How likely that should be, allowing for what is unknown of the true difference.

        Returns
        -------
        int
            More questions, clusters or games (`diagnostics` names the unit), spread over the
            field as the present ones are. 0 if they are apart already. Where strengths change,
            they are taken to be played at once, on the ranking's date.
        """
        first, second = self._pair(a, b)
        difference = self._strengths[:, first] - self._strengths[:, second]
        mean, sd = near_half(difference)
        levels = check_probability("prob", prob), check_probability("chance", chance)
        one, other = (self._field.index(self.players[at]) for at in (first, second))
        from_data = self.context.growth(self._field_strengths.mean(axis=0), one, other, sd)
        linked = self._groups[first] == self._groups[second]
        if linked and excludes_zero(difference[:, None], levels[0]).item():
            return 0
        if not linked or from_data <= 0 or sd == 0:
            raise InputError(
                f"The data says next to nothing about {str(a)!r} against {str(b)!r}, so more of "
                "the same cannot be sized. Let them play each other or common opponents, from "
                "both sides."
            )
        growth = planning.precision_needed(mean, sd, *levels)
        return max(math.ceil(self.diagnostics()["units"] * (growth - 1) / from_data), 1)

    def next_matches(self, n: int = 10) -> pd.DataFrame:
        """Pick the games that would do most to settle the ranking, spread over the field.

        Parameters
        ----------
        n : int
            How many, up to 10,000. No pair repeats until every pair has been picked.

        Returns
        -------
        DataFrame
            `a`, `b` and `gain`, in the order picked. The gain is the share of the present doubt
            about the order that a game would remove, after those above it. Seats are not chosen.
        """
        data, n = self.data, check_count("n", n)
        if data is not None and from_responses(data):
            raise InputError(
                "next_matches picks pairs for a log of matches, and with responses every question "
                "sets each model against all. See data_needed, or credrank.plan for a new model."
            )
        if has_teams(data):
            raise InputError("next_matches picks pairs of players, and cannot make up teams.")
        if n > MAX_NEXT_MATCHES:
            raise InputError(
                f"n is {n:,}; the limit is {MAX_NEXT_MATCHES:,}. Refit between batches."
            )
        check_square(len(self.players), "next_matches")
        playing = ~self._stopped if (~self._stopped).sum() > 1 else slice(None)
        worth, draws = self.context.likelihood_weight, self._strengths[:, playing]
        if data is not None:
            table = data.win_table()
            decisive = table.wins_a.sum() + table.wins_b.sum() + 1
            worth *= decisive / (decisive + table.tied.sum())
        with repeatable():
            picks = list(informative_pairs(draws.mean(axis=0), np.cov(draws.T), n, worth))
        names = self._index[playing]
        rows = [(names[a], names[b], gain) for a, b, gain in picks]
        return pd.DataFrame(rows, columns=["a", "b", "gain"])

    def among(
        self,
        players: Iterable[object] | None = None,
        *,
        min_games: int | None = None,
        active_since: object = None,
    ) -> "Ranking":
        """Restate ranks, tiers and P(best) among some players, with no refit.

        Strengths stay as they are, measured from the mean of the whole field or from any of its
        players.

        Parameters
        ----------
        players : iterable of str, optional
            Those to keep.
        min_games : int, optional
            Keep only those with this many games.
        active_since : date or str, optional
            For dated matches, keep only those who played on or after it.

        Returns
        -------
        Ranking
        """
        places = np.arange(len(self._field))[self._kept]
        games = None if self.context.games is None else self.context.games[places]
        chosen = contenders.chosen(self.players, games, self.data, players, min_games, active_since)
        ranking = self.keeping(places[chosen[0]], chosen[1])
        if players is not None or active_since is not None:  # which say who counts as playing
            said = contenders.of_stopped(self.context.stopped)
            selection = [each.removesuffix(said) for each in ranking.context.selection]
            ranking.context = ranking.context.restated(stopped=None, selection=selection)
        return ranking

    def keeping(self, places: NDArray[np.intp], reason: str) -> "Ranking":
        """Do the work of `among`, given the players' places in the whole field, and why."""
        some = f"{len(places):,} of" if len(places) < len(self.players) else "all"
        share = f"{some} {counted(len(self.players), 'player')}"
        context = self.context.restated(
            selection=[*self.context.selection, f"Ranks are among {share}: {reason}."],
            subject=f"{counted(len(places), 'player')} chosen from {self.subject}",
        )
        return Ranking(self._posterior, context, self.root, places)

    def predict(
        self,
        fixtures: Any,
        *,
        a: str | Sequence[str] | None = None,
        b: str | Sequence[str] | None = None,
        date: str | None = None,
        date_format: str | None = None,
        neutral: str | None = None,
        category: str | None = None,
        ignore: str | Sequence[str] | None = None,
        features: Any = None,
    ) -> pd.DataFrame:
        """Return the chances of games to come, averaged over the posterior.

        Parameters
        ----------
        fixtures : DataFrame, path or list of pairs
            A row for each game: its two sides and, optionally, its date, whether it is neutral,
            its category, and the fit's covariates under their own names.
        a, b, date, date_format, neutral, category, ignore : str, optional
            As in `credrank.read`. Columns with their usual names need not be named.
        features : DataFrame or path, optional
            Those of players that the fit has never seen, as in `credrank.fit`. Rows of the fit's
            own players change nothing.

        Returns
        -------
        DataFrame
            `a`, `b`, and the chances `p_a`, `p_tie` and `p_b`. `new_a` and `new_b` mark a side
            with a player who has no games, and so has the prior. `prior_only` marks those too,
            and sides that the games cannot compare. ``attrs`` holds "notes" on what was assumed
            and "warnings".
        """
        roles = {"a": a, "b": b, "date": date, "neutral": neutral, "category": category}
        options = given(**roles, date_format=date_format, ignore=ignore, features=features)
        return predict(self._forecaster(), fixtures, options)

    def simulate(
        self,
        fixtures: Any,
        *,
        points: Sequence[float] = (3, 1, 0),
        standing: Any = None,
        a: str | Sequence[str] | None = None,
        b: str | Sequence[str] | None = None,
        date: str | None = None,
        date_format: str | None = None,
        neutral: str | None = None,
        category: str | None = None,
        ignore: str | Sequence[str] | None = None,
        features: Any = None,
    ) -> Season:
        """Play the rest of a season once for each draw, so that all games share its strengths.

        Parameters
        ----------
        fixtures : DataFrame, path or list of pairs
            As in `predict`.
        points : sequence of three numbers
            Those of a win, a tie and a loss.
        standing : mapping, Series or path, optional
            Each player's points so far; in a file, the players and then a column `points`.
            By default everyone starts from 0.
        a, b, date, date_format, neutral, category, ignore, features : optional
            As in `predict`.

        Returns
        -------
        Season
            With `summary()`, `rank_probabilities()` and `draws()`.
        """
        roles = {"a": a, "b": b, "date": date, "neutral": neutral, "category": category}
        options = given(**roles, date_format=date_format, ignore=ignore, features=features)
        if isinstance(standing, str | os.PathLike):
            standing = read_standing(standing)
        fit = self._forecaster()
        return Season(fit, *read_games(fit, fixtures, options), points, standing)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the draws, the data, the spec and the seed to one netCDF file.

        Parameters
        ----------
        path : path-like
            Where to write. Only a saved fit is replaced, and a failure leaves it whole.
        """
        if self.root is not self:
            raise InputError("Save the fit itself, and call at or among again once it is loaded.")
        store.save(self._posterior, self.context, path)

    def _forecaster(self) -> Forecaster:
        if self.root is not self:
            raise InputError(
                "Forecast with the fit itself; fixtures can have a category and a date."
            )
        if (model := self.context.model) is None:
            raise InputError(
                "A forecast must know the model of the games: pass from_idata the data that the "
                "model gave to credrank.observe, and keep all of the sampler's variables."
            )
        return Forecaster(*model, self._field_groups, self.sampler_warnings, self.seed)

    def reference_name(self, reference: object) -> str:
        """Name what strengths are measured from."""
        if players_in(reference):
            return repr(self._field[find_player(self._field, reference)])
        whole = "" if isinstance(self._kept, slice) else "whole "
        return "the prior's mean" if reference is None else f"the {whole}field's mean"

    def _relative_to(self, reference: object) -> Floats:
        if reference is None:
            return self._strengths + self._posterior["level"].values.reshape(-1, 1)
        return self._strengths if reference == "mean" else self._against(reference)

    def _against(self, baseline: object) -> Floats:
        # It need not be among those kept: a board's anchor is often a retired player.
        return self._strengths - self._field_strengths[:, [find_player(self._field, baseline)]]

    def _pair(self, a: object, b: object) -> tuple[int, int]:
        first, second = find_player(self.players, a), find_player(self.players, b)
        if first == second:
            raise InputError(f"{str(a)!r} cannot be set against itself; name two players.")
        return first, second

    def _tiers(self, prob: float) -> NDArray[np.int64]:
        order = np.lexsort((-self._test.steady_means, self._stopped))
        numbers = self._test.tiers(prob, order)
        numbers[self._order] = numbers[order]  # which differ only between players that are level
        return numbers

    def _data_warnings(self, *outsiders: object) -> list[str]:
        names = {*self.players, *(self._field[find_player(self._field, n)] for n in outsiders)}
        return list(dict.fromkeys(str(n) for n in self.context.warnings if n.concerns(names)))

    @property
    def _field_strengths(self) -> Floats:
        return self._posterior["strength"].values.reshape(-1, len(self._field))

    @property
    def _field_groups(self) -> NDArray[np.int64]:
        found = self.context.identified
        return found.groups if found else np.ones(len(self._field), np.int64)

    @cached_property
    def _strengths(self) -> Floats:
        return np.ascontiguousarray(self._field_strengths[:, self._kept])

    @property
    def _groups(self) -> NDArray[np.int64]:
        return self._field_groups[self._kept]

    @cached_property
    def _means(self) -> Means | None:
        if not isinstance(data := self.data, Responses):
            return None
        return Means(data, self.context.shares, self.players)

    @cached_property
    def _apart(self) -> list[str]:
        """Those whose mean scores are of other questions than most players'."""
        if (means := self._means) is None or (answers := self.context.answers) is None:
            return []
        return list(self._index[~means.comparable & (answers["questions"].iloc[self._kept] > 0)])

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.players, name="player")

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.lexsort((-self._strengths.mean(axis=0), self._stopped))

    @cached_property
    def _stopped(self) -> NDArray[np.bool_]:
        stopped = self.context.stopped
        if stopped is None or stopped[self._kept].all():
            return np.zeros(len(self.players), bool)
        return stopped[self._kept]

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        draws, stopped = self._strengths, self._stopped
        return ranks.rank_draws(draws - 2 * np.ptp(draws) * stopped if stopped.any() else draws)

    @cached_property
    def _test(self) -> ByPairs | ByIntervals:
        """The test of all pairs; the prior alone never makes a difference clear."""
        known, steady = (self._strengths, self._groups, self._stopped), self.context.steady_draws
        if len(self.players) > MOST_PAIRED:
            return ByIntervals(*known)
        return ByPairs(*known, None if steady is None else steady[:, self._kept])

    @cached_property
    def _scope(self) -> str:
        """What a table or a figure must say wherever it goes."""
        failed = " Warning: the sampler failed its convergence checks; do not rely on this."
        said = " ".join([*self.context.selection, self.context.scope])
        return said + failed * bool(self.sampler_warnings)

    @cached_property
    def _convergence(self) -> dict[str, Floats]:
        return self.context.convergence(self._posterior["strength"].values[..., self._kept])

    @cached_property
    def _summaries(self) -> dict[tuple[float, str, str], pd.DataFrame]:
        """Those made so far; each figure of a report asks for one."""
        return {}

    @cached_property
    def _barely_measured(self) -> NDArray[np.bool_]:
        return contenders.barely_measured(self._field_strengths, self.context)[self._kept]

    @cached_property
    def _contender_warnings(self) -> list[str]:
        vague = self._index[self._barely_measured]
        thin = [name for name in self.best_set() if name in vague] if len(vague) else []
        found = [contenders.for_want_of_games(self.prob_top(1)[thin], self.context)] if thin else []
        means = self._strengths.mean(axis=0)
        gone = self._index[self._stopped & (means > means[self._order[0]])]
        return found + [contenders.stronger_but_stopped(gone)] * bool(len(gone))

    def _headlines(self) -> Sequence[str]:
        return self.verdict()

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        hidden = ["sd", "rank", "games", "r_hat", "ess_bulk"]
        table = with_denominators(self.summary()).drop(columns=hidden, errors="ignore")
        notes = ["95% HDIs in log-odds; marginal rank intervals.", *table.attrs.get("notes", [])]
        notes += self.notes
        return f"{self._title}: {self.subject}", table, notes
