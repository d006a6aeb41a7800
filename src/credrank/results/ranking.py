"""What draws of the players' strengths say about ranks and about pairs."""

import math
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload
from warnings import warn

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.special import expit

from credrank._display import Card, counted, level, listed, with_denominators
from credrank.data import Data, Responses, from_responses
from credrank.data.labels import find_player
from credrank.data.limits import MAX_NEXT_MATCHES
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.inference import diagnostics
from credrank.inference.identification import Identification, identify
from credrank.inference.mode import variance_from_games
from credrank.inference.run import fingerprint, repeatable, versions
from credrank.model.design import Design, games_played, independent_units
from credrank.model.games import Floats
from credrank.results import direct, imported
from credrank.uncertainty import best, planning, ranks
from credrank.uncertainty.intervals import convergence, describe, excludes_zero
from credrank.uncertainty.pairing import informative_pairs
from credrank.uncertainty.simultaneous import PairTest, simultaneous_intervals, tiers
from credrank.uncertainty.tails import near_half

if TYPE_CHECKING:
    from credrank.results.fit import Fit


class Ranking(Card):
    """Draws of the players' strengths, and every statement about ranks and pairs.

    `from_idata` makes one from any PyMC model, and every `Fit` is one.
    """

    _title = "Ranking"
    _remedies = diagnostics.OWN_MODEL_REMEDIES
    _selection: Sequence[str] = ()  # which categories and players the strengths are of

    def __init__(self, posterior: xr.Dataset, origin: imported.Origin, seed: int = 0) -> None:
        self._posterior, self._origin, self._seed = posterior, origin, seed

    @staticmethod
    def from_idata(idata: Any, *, var: str = "strength", data: Data | None = None) -> "Ranking":
        """Rank the players of your own model.

        Parameters
        ----------
        idata : InferenceData or DataTree
            What `pymc.sample` returned.
        var : str
            The strengths, in log-odds, with one dimension beside chain and draw. Its labels name
            the players; without labels they are in the order of ``data.players``.
        data : Responses, Matches or WinTable, optional
            What was passed to `credrank.observe`. It adds games, accuracy and the warnings about
            the data, and `credrank.compare` and `data_needed` need it.

        Returns
        -------
        Ranking
        """
        if not isinstance(data, Data | None):
            raise InputError(f"data must come from credrank.read, not be a {type(data).__name__}.")
        return Ranking(*imported.import_draws(idata, var, data))

    @cached_property
    def players(self) -> tuple[str, ...]:
        """The names, in the data's order."""
        return tuple(self._posterior["player"].values.tolist())

    @property
    def data(self) -> Data | None:
        """The games behind the draws, if they were given."""
        return self._origin.design.data if self._origin.design else None

    @property
    def seed(self) -> int:
        """The seed of a fit's draws and of any comparison; 0 for your own model."""
        return self._seed

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the result, as plain sentences."""
        return [*convergence_failures(self), *self._data_warnings]

    @property
    def notes(self) -> tuple[str, ...]:
        """What the intervals apply to, and how dependence was allowed for."""
        return tuple(imported.notes(self._origin))

    @property
    def provenance(self) -> dict[str, Any]:
        """The data's SHA-256, the seed and the versions. Your own model has no settings."""
        return {
            "data_sha256": None if self.data is None else fingerprint(self.data),
            "settings": {},
            "seed": self.seed,
            "engine": None,
            "versions": versions(),
        }

    def diagnostics(self) -> pd.Series:
        """Return the figures behind the warnings.

        Returns
        -------
        Series
            As `Fit.diagnostics`, with r_hat and ess_bulk of the strengths alone. What the draws
            do not record is None.
        """
        origin = self._origin
        count, unit = (None, None) if self.data is None else independent_units(self.data)
        known = origin.observed_design
        return pd.Series(
            {
                "r_hat": self._convergence["r_hat"].max(),
                "ess_bulk": self._convergence["ess_bulk"].min(),
                "divergences": origin.divergences,
                "corrected": known.corrected if known else None,
                "weight": origin.likelihood_weight if known else None,
                "widening": None,
                "units": count,
                "unit": unit,
            },
            dtype=object,
        )

    def summary(
        self, prob: float = 0.95, reference: object = "mean", *, simultaneous: bool = False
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

        Returns
        -------
        DataFrame
            Indexed by player, best first: mean, sd, hdi_low, hdi_high (log-odds), rank,
            rank_low, rank_high, p_best, tier, games (where the data is known), r_hat and
            ess_bulk. Responses add accuracy or, read with ``better=``, mean_score and
            mean_rank. Where the games cannot compare some players,
            `group` says which they can. ``attrs`` holds the "warnings" about the data and, by
            player, the number of "questions" behind each accuracy.
        """
        prob = check_probability("prob", prob)
        kind = "simultaneous" if simultaneous else "marginal"
        intervals = self.rank_intervals(prob=prob)
        table = pd.DataFrame(describe(self._relative_to(reference), prob), self._index).assign(
            rank=np.argsort(self._order) + 1,
            rank_low=intervals[f"{kind}_low"],
            rank_high=intervals[f"{kind}_high"],
            p_best=self.prob_top(1),
            tier=tiers(self._clearly_above(prob), self._order),
            **self._about_data,
            **self._convergence,
        )
        if self._answers is not None:
            table = table.join(self._answers.drop(columns="questions"))
        if self._groups.max() > 1:
            table["group"] = self._groups
        table.attrs = {
            "prob": prob,
            "rank_intervals": kind,
            "reference": self._reference_name(reference),
            "scope": self._scope,
            "warnings": list(self._data_warnings),
        }
        if self._answers is not None:
            table.attrs["questions"] = self._answers["questions"].to_dict()
        if predicted := _predicted(self):
            table.attrs["predicted"] = predicted
        return table.iloc[self._order]

    def draws(self, *, reference: object = "mean") -> pd.DataFrame:
        """Return the draws of the strengths, with the chains joined.

        Parameters
        ----------
        reference : "mean", player or None
            As in `summary`.

        Returns
        -------
        DataFrame
            A column for each player, in the order of `players`.
        """
        return pd.DataFrame(self._relative_to(reference), columns=self._index, copy=True)

    def clearly_above(self, *, prob: float = 0.95) -> pd.DataFrame:
        """Mark where the row is above the column, by one test of all pairs at once.

        Parameters
        ----------
        prob : float
            The probability that every mark is right.

        Returns
        -------
        DataFrame
            Players by players, in the order of `players`.
        """
        return pd.DataFrame(self._clearly_above(prob), self._index, self.players, copy=True)

    def rank_probabilities(self) -> pd.DataFrame:
        """Return the chance that each player holds each rank.

        Returns
        -------
        DataFrame
            Players, best first, by ranks from 1. Every row and column sums to 1.
        """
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
            *simultaneous_intervals(self._clearly_above(prob)),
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
        kept = self._index[best.contenders(self._pair_test, check_probability("prob", prob))]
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
        beaten = self._clearly_above(prob)[leader].sum()
        return self.players[leader] if beaten == len(self.players) - 1 else None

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
        return float(expit(self._strengths[:, first] - self._strengths[:, second]).mean())

    def contrast(
        self, a: object, b: object, *, prob: float = 0.95, rope: float | None = None
    ) -> pd.Series:
        """Summarise the strength of `a` less that of `b`, in log-odds.

        Parameters
        ----------
        a, b : str
            The players.
        prob : float
            The HDI's mass, and the level of the simultaneous test.
        rope : float, optional
            Half the width of a region of practical equivalence about zero.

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
        difference = self._strengths[:, first] - self._strengths[:, second]
        summary = describe(difference[:, None], check_probability("prob", prob))
        above = self._clearly_above(prob)
        result: dict[str, object] = {name: float(value[0]) for name, value in summary.items()}
        result["prob_better"] = self.prob_better(a, b)
        if rope is not None:
            inside = np.abs(difference) <= check_number("rope", rope, above=0)
            result["prob_equivalent"] = float(inside.mean())
        result["clear"] = bool(above[first, second] or above[second, first])
        result["prior_only"] = bool(self._groups[first] != self._groups[second])
        if self.data is not None:
            first, second = (self.data.players.index(self.players[at]) for at in (first, second))
            result |= direct.direct_record(self.data, first, second, self.prob_better(a, b))
            if result["disagrees"]:
                said = direct.disagreement(self.data, first, second, result)
                warn(said, direct.DisagreementWarning, stacklevel=2)
        return pd.Series(result, name=f"{a} - {b}")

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
            field as the present ones are. 0 if they are apart already.
        """
        first, second = self._pair(a, b)
        difference = self._strengths[:, first] - self._strengths[:, second]
        mean, sd = near_half(difference)
        levels = check_probability("prob", prob), check_probability("chance", chance)
        # Only the part of the precision that comes from the data grows with it.
        from_data = self._share_from_data(first, second, sd)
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
        if n > MAX_NEXT_MATCHES:
            raise InputError(
                f"n is {n:,}; the limit is {MAX_NEXT_MATCHES:,}. Refit between batches."
            )
        worth, draws = self._origin.likelihood_weight, self._strengths
        if data is not None:
            table = data.win_table()
            decisive = table.wins_a.sum() + table.wins_b.sum() + 1
            worth *= decisive / (decisive + table.tied.sum())
        with repeatable():
            picks = list(informative_pairs(draws.mean(axis=0), np.cov(draws.T), n, worth))
        rows = [(self.players[a], self.players[b], gain) for a, b, gain in picks]
        return pd.DataFrame(rows, columns=["a", "b", "gain"])

    def among(
        self,
        players: Iterable[object] | None = None,
        *,
        min_games: int | None = None,
        active_since: object = None,
    ) -> "Ranking":
        """Restate ranks, tiers and P(best) among some players, with no refit.

        Strengths stay as they are, measured from the mean of the whole field.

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
        from credrank.results.views import among

        return among(self, players, min_games, active_since)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Refuse: only a `Fit` can be saved, since only its model can be built again."""
        raise InputError(
            "A ranking from your own model has no saved form. Keep its draws with "
            "idata.to_netcdf, and pass them to Ranking.from_idata again."
        )

    def _share_from_data(self, first: int, second: int, sd: float) -> float:
        """Return the share of a difference's precision that more games would raise."""
        design, weight = self._origin.observed_design, self._origin.likelihood_weight
        if design is None:
            raise InputError(
                "data_needed must know the games: pass from_idata the data that the model gave "
                "to credrank.observe."
            )
        means = self._strengths.mean(axis=0)
        return min(sd**2 * weight / variance_from_games(design.likelihood, means, first, second), 1)

    def _relative_to(self, reference: object) -> Floats:
        if reference is None:
            return self._strengths + self._posterior["level"].values.reshape(-1, 1)
        if reference == "mean":
            return self._strengths
        return self._strengths - self._strengths[:, [find_player(self.players, reference)]]

    def _reference_name(self, reference: object) -> str:
        if reference is None or reference == "mean":
            return "the prior's mean" if reference is None else "the field's mean"
        return repr(self.players[find_player(self.players, reference)])

    @cached_property
    def _scope(self) -> str:
        """What a table or a figure must say wherever it goes."""
        warning = " Warning: the sampler failed its convergence checks; do not rely on this."
        return " ".join([*self._selection, self._applies_to]) + warning * bool(
            convergence_failures(self)
        )

    @property
    def _applies_to(self) -> str:
        return imported.scope(self._origin)

    @cached_property
    def _convergence(self) -> dict[str, Floats]:
        return convergence(self._posterior["strength"].values)

    @cached_property
    def _data_warnings(self) -> list[str]:
        return imported.data_warnings(self._origin, self._identified)

    @cached_property
    def _about_data(self) -> dict[str, NDArray[Any]]:
        """The columns of the summary that come from the data."""
        design = self._origin.design
        return {"games": games_played(design)} if design else {}

    @cached_property
    def _answers(self) -> pd.DataFrame | None:
        """Each player's accuracy, or mean score and rank, and the number of questions."""
        data = self.data
        return data._standing if isinstance(data, Responses) else None

    @property
    def _subject(self) -> str:
        return counted(len(self.players), "player") if self.data is None else self.data.describe()

    def _headlines(self) -> Sequence[str]:
        return verdict(self, 0.95)

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        hidden = ["sd", "rank", "games", "r_hat", "ess_bulk"]
        notes = ["95% HDIs in log-odds; marginal rank intervals.", *self.notes]
        table = with_denominators(self.summary()).drop(columns=hidden, errors="ignore")
        return f"{self._title}: {subject(self)}", table, notes

    @cached_property
    def _strengths(self) -> Floats:
        return self._posterior["strength"].values.reshape(-1, len(self.players))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.players, name="player")

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(-self._strengths.mean(axis=0), kind="stable")

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        return ranks.rank_draws(self._strengths)

    @cached_property
    def _identified(self) -> Identification:
        if self._origin.design:
            return identify(self._origin.design.overall.likelihood)
        return Identification(np.ones(len(self.players), np.int64), False, np.zeros(0, bool))

    @property
    def _groups(self) -> NDArray[np.int64]:
        return self._identified.groups

    @cached_property
    def _pair_test(self) -> PairTest:
        return PairTest(self._strengths, self._groups)

    def _clearly_above(self, prob: float) -> NDArray[np.bool_]:
        """Apply the test of all pairs; the prior alone never makes a difference clear."""
        return self._pair_test.clearly_above(check_probability("prob", prob))

    def _pair(self, a: object, b: object) -> tuple[int, int]:
        first, second = find_player(self.players, a), find_player(self.players, b)
        if first == second:
            raise InputError(f"{str(a)!r} cannot be set against itself; name two players.")
        return first, second


@overload
def design_of(ranking: "Fit") -> Design: ...
@overload
def design_of(ranking: Ranking) -> Design | None: ...
def design_of(ranking: Ranking) -> Design | None:
    """Return the data, the terms and the family behind a ranking, as far as they are known."""
    return ranking._origin.design


def root_of(ranking: Ranking) -> Ranking:
    """Return the fit or the imported draws that `at` and `among` were called on."""
    return root_of(parent) if (parent := getattr(ranking, "_parent", None)) else ranking


def selection_of(ranking: Ranking) -> list[str]:
    """Say which categories and players the strengths are of, if there was a choice."""
    return list(ranking._selection)


def _predicted(ranking: Ranking) -> list[str]:
    """Name the players whose games all lie outside the chosen category."""
    here, anywhere = (
        pd.Series(each._about_data.get("games", 0), each._index)
        for each in (ranking, root_of(ranking))
    )
    return list(here.index[(here == 0) & (anywhere[here.index] > 0)])


def subject(ranking: Ranking) -> str:
    """Say in a few words what was ranked."""
    return ranking._subject


def verdict(ranking: Ranking, prob: float) -> list[str]:
    """Say who is best, and never without the warnings."""
    if (winner := ranking.winner(prob=prob)) is not None:
        finding = f"{winner!r} is clearly above every other player."
    else:
        contenders = ranking.best_set(prob=prob)
        finding = (
            f"No player is clearly above all others. At the {level(prob)} level, "
            f"{len(contenders):,} could be best: {listed(contenders, 3)}."
        )
    return [finding, *warning_lines(ranking)]


def warning_lines(ranking: Ranking) -> list[str]:
    """Mark each warning as one, to stand among other sentences."""
    return [f"Warning: {warning}" for warning in ranking.warnings]


def convergence_failures(ranking: Ranking) -> list[str]:
    """Return those of a ranking's warnings that are about its sampler."""
    return list(diagnostics.convergence_warnings(ranking.diagnostics(), ranking._remedies))
