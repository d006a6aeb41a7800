"""The posterior and the sequential updaters, side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import Card
from credrank._notes import warning_lines
from credrank._scale import Scale
from credrank.comparison.agreement import measures, misplaced, outliers, ranked_alike
from credrank.comparison.forecasts import data_to_split
from credrank.comparison.held_out import HeldOut
from credrank.comparison.history import rating_history
from credrank.comparison.order import method_spread, player_spread, rank_bounds, shuffled_ratings
from credrank.comparison.reliability import OUTCOMES, reliability
from credrank.comparison.settings import (
    Settings,
    asked_settings,
    completed,
    like_for_like_notes,
    scores_ties,
)
from credrank.comparison.splits import choose_unit
from credrank.comparison.stretch import stretches
from credrank.comparison.workload import check_workload
from credrank.data.labels import ReadOnly, find_player, find_players
from credrank.data.limits import MAX_COMPARED_GAMES
from credrank.errors import InputError, check_choice, check_count, check_probability
from credrank.model.design import Design
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking
from credrank.sequential.labelled import rate
from credrank.sequential.ratings import Ratings
from credrank.uncertainty.ranks import marginal_intervals, rank_draws


class Comparison(Card):
    """The posterior beside each updater, as `credrank.compare` gives it.

    By default, tables are in log-odds, centred on the players that have games in the whole fit.
    Whatever is random follows the fit's seed.

    Attributes
    ----------
    fit : Fit or Ranking
        The posterior.
    fits : mapping of str to Fit
        Where several were given, all of them by name. The first is `fit`.
    ratings : mapping of str to Ratings
        Each updater's result, under "elo", "trueskill", "glicko" and any that was included.
    stretch : mapping of str to float
        What each updater's log-odds were multiplied by to reach the posterior's scale. It is 1
        unless the posterior models ties or grades.
    posterior : Ratings
        The posterior means and standard deviations, in the same shape.
    notes : tuple of str
        Which games each method saw, what the scales mean, and how far to trust them.
    """

    def __init__(
        self,
        fit: Ranking,
        *,
        settings: Settings | None = None,
        max_games: int = MAX_COMPARED_GAMES,
        progress: bool | None = None,
        fits: Mapping[str, Fit] | None = None,
    ) -> None:
        self.fit, self._design, self.fits = fit, compared_design(fit), dict(fits or {})
        self._rivals = dict(list(self.fits.items())[1:])
        data, family = self._design.data, self._design.family
        check_workload(data, max_games)
        self._asked, self._progress = ReadOnly(asked_settings(settings)), progress
        used = {name: completed(name, asked, data, family) for name, asked in self._asked.items()}
        self.posterior = _as_ratings(fit)
        rated = rate(data, used, seed=fit.seed, progress=progress)
        skipping, drawing = stretches(self._design, self.posterior.rating)
        self.stretch = ReadOnly(
            {n: skipping if each["tie_handling"] == "skip" else drawing for n, each in used.items()}
        )
        self.ratings = ReadOnly(
            {
                name: replace(
                    each,
                    centre=self.posterior.centre,
                    log_odds_per_point=each.log_odds_per_point * self.stretch[name],
                )
                for name, each in rated.items()
            }
        )
        own = [note for result in self.ratings.values() for note in result.notes]
        notes = dict.fromkeys(
            [*like_for_like_notes(used, self.stretch, self._design), *category_notes(fit), *own]
        )
        self.notes = tuple(note for note in notes if note not in data.notes)
        self._shuffled: dict[int, dict[str, NDArray[np.float64]]] = {}
        self._held: dict[tuple[str, int], HeldOut] = {}

    def summary(
        self,
        prob: float = 0.95,
        *,
        reference: object = "mean",
        scale: str = "log-odds",
        origin: float | None = None,
    ) -> pd.DataFrame:
        """Tabulate every method's ratings and ranks.

        Parameters
        ----------
        prob : float
            The mass of the posterior's highest-density interval.
        reference : "mean" or player
            With a player, each method is measured from its own rating of that player.
        scale, origin
            As in `Fit.summary`.

        Returns
        -------
        DataFrame
            Indexed by player, best first by the posterior: its `mean`, `hdi_low`, `hdi_high` and
            `rank`; then `elo`, `elo_rank`, `trueskill`, `trueskill_sd`, `trueskill_rank`,
            `glicko`, `glicko_sd` and `glicko_rank`. Each further fit adds its mean and its rank.
        """
        units, anchor = Scale(scale, reference, origin), self._anchor(reference)
        posterior = self.fit.summary(prob, **units.keywords)
        table = posterior[["mean", "hdi_low", "hdi_high", "rank"]].copy()
        for name, rival in self._rivals.items():
            table[[name, f"{name}_rank"]] = rival.summary(prob, **units.keywords)[["mean", "rank"]]
        for name, result in self.ratings.items():
            own = ranked_alike(result.summary(scale="log-odds"), posterior)
            zero = 0 if anchor is None else own["rating"][self.fit.players[anchor]]
            table[name] = units(own["rating"] - zero)
            if own["sd"].notna().any():
                table[f"{name}_sd"] = units.gap(own["sd"])
            table[f"{name}_rank"] = own["rank"]
        return table

    def history(
        self,
        players: Iterable[object] | None = None,
        *,
        reference: object = "mean",
        scale: str = "log-odds",
        origin: float | None = None,
    ) -> pd.DataFrame:
        """Return each updater's ratings on up to 200 dates of a log, on the posterior's scale.

        Each rating draws on earlier matches alone. An updater knows only the differences among
        those who have played by a date, so their mean is put where the posterior has it.

        Parameters
        ----------
        players : iterable of str, optional
            By default, everyone.
        reference, scale, origin
            As in `summary`, on each date.

        Returns
        -------
        DataFrame
            A row for each `method`, `player` and `date` from its first match on, with the `rating`.
        """
        units, names = Scale(scale, reference, origin), self.fit.players
        chosen = range(len(names)) if players is None else find_players(names, players)
        anchor = self._anchor(reference)
        table = rating_history(self.fit, self._design, self.ratings, chosen, anchor)
        table["rating"] = units(table["rating"])
        table.attrs = units.attrs("the field's mean" if anchor is None else repr(names[anchor]))
        return table

    def agreement(self, prob: float = 0.95) -> pd.DataFrame:
        """Measure each updater against the posterior, over the players that have games.

        Parameters
        ----------
        prob : float
            The mass of the posterior's intervals.

        Returns
        -------
        DataFrame
            Indexed by method: `kendall_tau` (tau-b) and `spearman`; the `slope` of its ratings
            on the posterior means; the shares of its ratings `inside_hdi` and of its ranks
            `inside_ranks`, the marginal rank intervals; and the `largest_rank_gap`.
        """
        rows = {name: measures(*tables) for name, tables in self._aligned(prob).items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")

    def rank_disagreements(self, *, prob: float = 0.95) -> pd.DataFrame:
        """List each rank of an updater that lies outside the posterior's interval.

        No difference of scale can put a player on this list.

        Parameters
        ----------
        prob : float
            The mass of the posterior's marginal rank intervals.

        Returns
        -------
        DataFrame
            Indexed by player, the farthest first: the `method` and its `method_rank`; the
            posterior's `rank`, `rank_low` and `rank_high`; and by how many `places` it misses.
        """
        found = pd.concat(misplaced(*tables, name) for name, tables in self._aligned(prob).items())
        return found.sort_values(["places", "rank"], ascending=[False, True], kind="stable")

    def disagreements(self, prob: float = 0.95) -> pd.DataFrame:
        """List each rating or rank of an updater that lies outside the posterior's interval.

        Parameters
        ----------
        prob : float
            The mass of the posterior's intervals.

        Returns
        -------
        DataFrame
            Indexed by player, the farthest first: the `method`, its `rating` and `method_rank`;
            the posterior's `mean`, `hdi_low`, `hdi_high`, `rank`, `rank_low` and `rank_high`;
            the distance `z` in posterior standard deviations; `outside_hdi` and `outside_ranks`.
        """
        found = [outliers(*tables, name) for name, tables in self._aligned(prob).items()]
        return pd.concat(found).sort_values("z", key=abs, ascending=False, kind="stable")

    def order_sensitivity(
        self, *, shuffles: int = 20, prob: float = 0.95, per_player: bool = False
    ) -> pd.DataFrame:
        """Run the updaters again with the events and the players in random orders.

        The posterior's rows give its spread over draws, the real uncertainty, as a yardstick for
        what order alone does to an updater. A shuffle also undoes any real change over time.

        Parameters
        ----------
        shuffles : int
            The number of random orders. Their results are kept for later calls.
        prob : float
            The mass of the ranges: central for the updaters, the HDI for the posterior.
        per_player : bool
            Give a row for each method and player, instead of for each method.

        Returns
        -------
        DataFrame
            Indexed by method, among the players that have games: the mean `sd` of a rating, the
            mean `rank_range` from a player's best rank to its worst, the mean `kendall_tau`
            between two runs, and what they are `spread_over`. With `per_player`, indexed by method
            and player: the `rating` and `rank` in the given order, and `mean`, `sd`, `low`,
            `high`, `rank_low` and `rank_high`.
        """
        shuffles = check_count("shuffles", shuffles, at_least=2)
        summary = self.fit.summary(prob=prob)
        if shuffles not in self._shuffled:
            self._shuffled[shuffles] = shuffled_ratings(
                self._design.data, self.ratings, shuffles, self.fit.seed, self._progress
            )
        runs = {"posterior": self.fit.draws().to_numpy(), **self._shuffled[shuffles]}
        spreads = {
            name: player_spread(result, runs[name], prob).loc[summary.index]
            for name, result in self.ratings.items()
        }
        posterior = summary.rename(columns={"hdi_low": "low", "hdi_high": "high"})
        columns = next(iter(spreads.values())).columns
        spreads = {"posterior": posterior.assign(rating=summary["mean"])[columns], **spreads}
        if per_player:
            return pd.concat(spreads, names=["method"])
        played = self.posterior.games > 0
        rows = {}
        for name, spread in spreads.items():
            own, drawn = runs[name][:, played], name == "posterior"
            ranks = marginal_intervals(rank_draws(own), prob) if drawn else rank_bounds(own, prob)
            rows[name] = {
                **method_spread(spread[summary["games"] > 0], own, ranks),
                "spread_over": "posterior draws" if drawn else "shuffles",
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")

    def holdout(self, *, by: str | None = None, folds: int = 5) -> pd.DataFrame:
        """Score every method on the same games, which none of them has seen.

        Each fold fits the model again. Each updater runs as in this comparison, and again with
        its settings tuned on the training part, its log-odds rescaled, and the fit's order effect
        and covariates added. The forecasts are kept for later calls, and for `calibration`.

        Parameters
        ----------
        by : {"question", "cluster", "date", "match"}, optional
            What to split by. The default is the cluster if the data has any, else the question,
            the date or the match. By date, the latest fifth is predicted from earlier matches.
            A dynamic fit is always split by date.
        folds : int
            The number of test parts.

        Returns
        -------
        DataFrame
            Indexed by method ("posterior", "elo", "elo_tuned" and so on): `log_loss`, `brier` and
            `accuracy`, each with its `_diff` from the posterior's and the `_se` of that; and the
            `settings`. These score the decisive games. A log with ties adds `three_way_log_loss`
            and `three_way_brier`, of all games. In ``attrs``, "verdict" says which method predicts
            best, "notes" describe the split, and "labels" name the methods in print. Several fits
            each have a row under their name, and the differences are from the first.
        """
        return self._renamed(self._held_out(by, folds).scores())

    def calibration(
        self,
        *,
        outcome: str = "win",
        bins: int = 10,
        prob: float = 0.95,
        by: str | None = None,
        folds: int = 5,
    ) -> pd.DataFrame:
        """Tabulate how often the forecasts of `holdout` came true.

        Parameters
        ----------
        outcome : {"win", "tie"}
            That the method's favourite wins a decisive game, or that a game is tied.
        bins : int
            Each method's forecasts are sorted into up to so many bins of about equal size.
        prob : float
            The level of the intervals, which allow for dependence as `holdout` does.
        by, folds
            As in `holdout`.

        Returns
        -------
        DataFrame
            Indexed by method, a row for each bin: the mean `forecast`, the `observed` rate, its
            interval from `low` to `high`, and the `games`. ``attrs["notes"]`` describes the split.
        """
        check_choice("outcome", outcome, OUTCOMES)
        bins, prob = check_count("bins", bins), check_probability("prob", prob)
        if outcome == "tie" and not scores_ties(self._design.data):
            raise InputError("Ties are forecast only for a log of matches that holds some.")
        table = reliability(held := self._held_out(by, folds), outcome, bins, prob)
        table.attrs = {"notes": held.notes()}
        return table

    def _held_out(self, by: str | None, folds: int) -> HeldOut:
        folds = check_count("folds", folds, at_least=2)
        if not isinstance(self.fit.root, Fit):
            raise InputError(
                "holdout fits the model again on each part, which credrank cannot do with your own "
                "model. Use az.loo for independent games, or call holdout on a credrank.fit."
            )
        if self.fit.root is not self.fit:
            raise InputError(
                "holdout fits the model again on each part and predicts all of its games, so it "
                "cannot score one category or other weights. Call it on compare(fit), or fit "
                "data.select(categories=...)."
            )
        rivals = {name: rival.design for name, rival in self._rivals.items()}
        designs = [self._design, *rivals.values()]
        if any(design.spec.dynamic for design in designs):
            if by not in (None, "date"):
                raise InputError(
                    f"A dynamic fit is held out by date. With by={by!r} it would learn each game's "
                    "form from the games after it, which no updater can."
                )
            by = "date"
        split = choose_unit(data_to_split(designs, by), by, folds), folds
        if split not in self._held:
            self._held[split] = HeldOut(
                self._design, self.fit.seed, self._asked, *split, self._progress, rivals
            )
        return self._held[split]

    def _renamed(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Give the posterior's row the name of the first fit, if it has one."""
        for name in list(self.fits)[:1]:
            scores = scores.rename(index={"posterior": name})
            scores.attrs["labels"] = {name: name, **scores.attrs["labels"]}
            scores.attrs["verdict"] = f"The Bayesian fit is {name!r}. {scores.attrs['verdict']}"
        return scores

    def _anchor(self, reference: object) -> int | None:
        if reference is None:
            raise InputError("The updaters have no prior's mean: measure from 'mean' or a player.")
        return None if reference == "mean" else find_player(self.fit.players, reference)

    def _aligned(self, prob: float) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """Pair the posterior's summary with each updater's, on the players that have games."""
        whole = self.fit.summary(prob=prob)
        posterior = whole[whole["games"] > 0]
        return {
            name: (
                posterior,
                ranked_alike(result.summary(scale="log-odds"), whole).loc[posterior.index],
            )
            for name, result in self.ratings.items()
        }

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        taus = self.agreement()["kendall_tau"]
        agreement = ", ".join(f"{self.ratings[name].label} {tau:.2f}" for name, tau in taus.items())
        table = self.summary()
        shown = table.loc[:, ~table.columns.str.endswith("_sd")]
        first = [f"The Bayesian fit is {name!r}." for name in list(self.fits)[:1]]
        notes = [*first, f"Kendall tau-b with the Bayesian fit: {agreement}.", *self.notes]
        return f"Comparison: {self.fit.subject}", shown, notes

    def _headlines(self) -> Sequence[str]:
        return [*self.fit.context.selection, *warning_lines(self.fit.warnings)]


def compared_design(ranking: Ranking) -> Design:
    """Return the games that the updaters must play."""
    if (design := ranking.design) is None:
        raise InputError(why_no_games(ranking))
    return design


def why_no_games(ranking: Ranking) -> str:
    """Say why a ranking without a design cannot be set beside the updaters."""
    if ranking.root.data is None:
        return "The updaters need the games: pass data= to Ranking.from_idata."
    if ranking.data is None:
        return "The updaters need games, and this category has none. Compare the whole fit."
    if (whole := ranking.root.design) and whole.spec.dynamic:
        return (
            "The updaters rate the whole field as of the last date, and this ranking is of "
            "another date or of only some players. Compare the whole fit, whose history has their "
            "earlier ratings, or fit that part of the data by itself."
        )
    return (
        "The updaters rate a whole field, and this ranking is among only some players. Compare "
        "the whole field's ranking, or fit those players' games by themselves."
    )


def category_notes(ranking: Ranking) -> list[str]:
    """Say what the posterior knows of categories that the updaters do not."""
    whole, design = ranking.root.design, compared_design(ranking)
    if whole is None or whole.data.categories is None:
        return []
    if design.data.categories is None:
        return [
            "The updaters played only this category; the Bayesian fit also learns from the rest."
        ]
    return ["The updaters know nothing of the categories or their weights: each game counts once."]


def _as_ratings(fit: Ranking) -> Ratings:
    summary, root = fit.summary().loc[list(fit.players)], fit.root
    # A category's strengths are measured from the whole field, of which some may not play in it.
    played = summary.loc[summary["games"] > 0, "mean"]
    centre = float(played.mean()) if root is not fit and len(played) else 0.0
    return Ratings(
        method="posterior",
        label="Posterior",
        players=tuple(fit.players),
        settings=ReadOnly(root.spec.settings if isinstance(root, Fit) else {}),
        notes=tuple(fit.warnings),
        seed=fit.seed,
        rating=summary["mean"].to_numpy(),
        sd=summary["sd"].to_numpy(),
        games=summary["games"].to_numpy(),
        log_odds_per_point=1.0,
        description=fit.subject,
        centre=centre,
    )
