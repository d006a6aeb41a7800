"""What draws of the players' strengths say about the whole field."""

import os
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import Card, counted, with_denominators
from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import Data, Responses
from credrank.data.labels import find_player
from credrank.errors import InputError, check_count, check_probability
from credrank.inference import diagnostics
from credrank.inference.run import fingerprint, versions
from credrank.model.design import games_played, independent_units
from credrank.results import contenders, imported
from credrank.results.access import convergence_failures, players_in, root_of, subject, verdict
from credrank.results.pairs import Pairs
from credrank.uncertainty import best, ranks
from credrank.uncertainty.intervals import describe
from credrank.uncertainty.simultaneous import simultaneous_intervals, tiers


class Ranking(Pairs, Card):
    """Draws of the players' strengths, and every statement about ranks and pairs.

    `from_idata` makes one from any PyMC model, and every `Fit` is one.
    """

    _title = "Ranking"
    _remedies = diagnostics.OWN_MODEL_REMEDIES
    _selection: Sequence[str] = ()  # which categories and players the strengths are of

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

    @property
    def seed(self) -> int:
        """The seed of a fit's draws and of any comparison; 0 for your own model."""
        return self._seed

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the result, as plain sentences."""
        about_data = map(str, self._data_warnings)
        return [*convergence_failures(self), *about_data, *self._thin_contenders]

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
            "versions": dict(versions()),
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
            mean_rank. Where the games cannot compare some players,
            `group` says which they can. ``attrs`` holds the "warnings" about the data and, by
            player, the number of "questions" behind each accuracy. Its "scale", "reference" and
            "origin" say how strengths are measured.
        """
        prob, units = check_probability("prob", prob), Scale(scale, reference, origin)
        kind = "simultaneous" if simultaneous else "marginal"
        if (key := (prob, kind, repr(units.keywords))) not in self._summaries:
            self._summaries[key] = self._summary(prob, kind, units)
        table = self._summaries[key].copy()
        table.attrs = deepcopy(self._summaries[key].attrs)
        return table

    def _summary(self, prob: float, kind: str, units: Scale) -> pd.DataFrame:
        reference = units.reference
        intervals = self.rank_intervals(prob=prob)
        strengths = describe(units(self._relative_to(reference)), prob)
        table = pd.DataFrame(strengths, self._index).assign(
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
        about_data = map(str, self._warnings_with(*players_in(reference)))
        table.attrs = {
            "prob": prob,
            "rank_intervals": kind,
            **units.attrs(self._reference_name(reference)),
            "scope": self._scope,
            "warnings": [*about_data, *self._thin_contenders],
        }
        if self._answers is not None:
            table.attrs["questions"] = self._answers["questions"].to_dict()
        if predicted := _predicted(self):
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
        table.attrs = units.attrs(self._reference_name(reference))
        return table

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
        from credrank.results.views import among

        return among(self, players, min_games, active_since)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Refuse: only a `Fit` can be saved, since only its model can be built again."""
        raise InputError(
            "A ranking from your own model has no saved form. Keep its draws with "
            "idata.to_netcdf, and pass them to Ranking.from_idata again."
        )

    def _relative_to(self, reference: object) -> Floats:
        if reference is None:
            return self._strengths + self._posterior["level"].values.reshape(-1, 1)
        if reference == "mean":
            return self._strengths
        return self._against(reference)

    def _reference_name(self, reference: object) -> str:
        if not players_in(reference):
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
        return self._origin.convergence(self._posterior["strength"].values)

    @cached_property
    def _summaries(self) -> dict[tuple[float, str, str], pd.DataFrame]:
        """Those made so far; each figure of a report asks for one."""
        return {}

    @cached_property
    def _barely_measured(self) -> NDArray[np.bool_]:
        return contenders.barely_measured(self)

    @cached_property
    def _thin_contenders(self) -> list[str]:
        return list(contenders.for_want_of_games(self))

    @cached_property
    def _about_data(self) -> dict[str, NDArray[Any]]:
        """The columns of the summary that come from the data."""
        design = self._origin.design
        return {"games": games_played(design)} if design else {}

    @cached_property
    def _answers(self) -> pd.DataFrame | None:
        """Each player's accuracy, or mean score and rank, and the number of questions."""
        data = self.data
        return data.standing if isinstance(data, Responses) else None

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


def _predicted(ranking: Ranking) -> list[str]:
    """Name the players whose games all lie outside the chosen category."""
    here, anywhere = (
        pd.Series(each._about_data.get("games", 0), each._index)
        for each in (ranking, root_of(ranking))
    )
    return list(here.index[(here == 0) & (anywhere[here.index] > 0)])
