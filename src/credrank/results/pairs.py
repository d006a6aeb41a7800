"""What draws of the strengths say about a pair of players."""

import math
from warnings import warn

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import from_responses, has_teams
from credrank.data.labels import as_text, find_player
from credrank.data.limits import MAX_NEXT_MATCHES
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.inference.mode import variance_from_games
from credrank.inference.run import repeatable
from credrank.results import direct
from credrank.results.strengths import Strengths
from credrank.uncertainty import planning
from credrank.uncertainty.intervals import describe, excludes_zero
from credrank.uncertainty.pairing import informative_pairs
from credrank.uncertainty.tails import near_half


class Pairs(Strengths):
    """The methods of a `Ranking` that are about two players."""

    _over_time = False  # whether the strengths are those of one date

    def diagnostics(self) -> pd.Series:
        """Return the figures behind the warnings, among them the size of the data."""
        raise NotImplementedError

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
        return float(expit(self._decisive_log_odds(lead[None])).mean())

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
        rates = self._expected_points(self._against(baseline).T).T
        table = pd.DataFrame(describe(rates, prob), self._index).rename(
            columns={"mean": "win_rate"}
        )
        table["prior_only"] = self._apart_from(baseline)
        warnings = list(map(str, self._warnings_with(baseline)))
        table.attrs = {"prob": prob, "baseline": as_text(baseline), "warnings": warnings}
        return table.iloc[self._order]

    def _against(self, baseline: object) -> Floats:
        return self._strengths - self._strengths[:, [find_player(self.players, baseline)]]

    def _apart_from(self, baseline: object) -> NDArray[np.bool_]:
        return self._groups != self._groups[find_player(self.players, baseline)]

    def _decisive_log_odds(self, lead: Floats) -> Floats:
        """Take leads, with the draws along the last axis, to side a's odds given no tie."""
        return lead

    def _expected_points(self, lead: Floats) -> Floats:
        """Take leads, with the draws along the last axis, to side a's share of the win."""
        return expit(lead)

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
            result["disagrees"] = result["disagrees"] and not (
                self._origin.reweighed or self._over_time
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
            field as the present ones are. 0 if they are apart already.
        """
        first, second = self._pair(a, b)
        if self._over_time:
            raise InputError(
                "data_needed assumes that strengths stay as they are, and in a dynamic fit old "
                "games lose their worth. See next_matches, or fit the recent games alone."
            )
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
        if has_teams(data):
            raise InputError("next_matches picks pairs of players, and cannot make up teams.")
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

    def _pair(self, a: object, b: object) -> tuple[int, int]:
        first, second = find_player(self.players, a), find_player(self.players, b)
        if first == second:
            raise InputError(f"{str(a)!r} cannot be set against itself; name two players.")
        return first, second
