"""A fitted model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._notes import Note, warning
from credrank._options import flag, given
from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import Data
from credrank.data.labels import find_players
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.inference import diagnostics, predictive
from credrank.inference.drift import missed_change
from credrank.inference.inference_data import inference_data
from credrank.inference.run import Run, repeatable
from credrank.model.forecast import decisive_chances, expected_points, parameter_draws
from credrank.model.games import Games
from credrank.model.spec import Spec
from credrank.model.variables import as_vectors
from credrank.results import store
from credrank.results.categories import BY_SIZE, Categories
from credrank.results.imported import Origin, data_warnings
from credrank.results.prediction import predict
from credrank.results.ranking import Ranking
from credrank.results.timeline import Timeline
from credrank.uncertainty.intervals import describe


class Fit(Ranking):
    """A `Ranking` that has credrank's own model. `credrank.fit` and `credrank.load` make one."""

    _title = "Bradley-Terry fit"
    _remedies = diagnostics.FIT_REMEDIES

    def __init__(self, run: Run) -> None:
        origin = Origin(
            design=run.design,
            likelihood_weight=run.approximation.likelihood_weight,
            bound=run.approximation.bound,
            divergences=int(run.sample_stats["diverging"].sum()),
            approximate="skew" in run.sample_stats,
        )
        super().__init__(run.posterior, origin, run.seed)
        self._run = run
        self._categories = Categories(self, run) if run.design.parts else None
        self._timeline = Timeline(self, run) if run.design.layout.form else None
        self._over_time = self._timeline is not None
        self._selection = (
            [BY_SIZE] if self._categories else [self._timeline.as_of] if self._timeline else []
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The model cannot be pickled, and a user may have changed it or `idata`.
        return Fit, (self._run,)

    @property
    def data(self) -> Data:
        """What was fitted."""
        return self._run.design.data

    @property
    def spec(self) -> Spec:
        """The settings used; pass it as ``spec=`` to fit other data the same way.

        The tie model is the one that was chosen, never "auto". Other data must have the same
        covariates and features, and clusters if this had any.
        """
        return self._run.design.spec

    @cached_property
    def idata(self) -> Any:
        """The draws and the data, for ArviZ and for PyMC's tools on `model`.

        ``posterior["strength"]`` has dims (chain, draw, player). It is a copy: a change to it
        never reaches the fit.
        """
        with repeatable():
            return inference_data(self._run)

    @cached_property
    def model(self) -> Any:
        """The `pymc.Model` of this posterior, built on first use.

        What you add stays in that model, and never reaches the fit or its saved file.
        ``del fit.model`` forgets it.
        """
        from credrank.inference.pymc_model import pymc_model

        with repeatable():
            return pymc_model(self._run.design, self._run.approximation)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the intervals apply to, and how much the correction widened them."""
        found = self._run.approximation
        held = f", at its {found.bound}" if found.bound in ("cap", "floor") else ""
        effect = (
            f"Allowing for that made the {'overall ' * bool(self._categories)}intervals "
            f"{found.widening:.1f} times as wide "
            f"(likelihood weight {found.likelihood_weight:.3g}{held})."
        )
        about = [
            *self._selection,
            *(each.sentence for each in (self._categories, self._timeline) if each),
        ]
        return (*diagnostics.notes(self._run.design, effect), *about)

    @property
    def provenance(self) -> dict[str, Any]:
        """The data's SHA-256, the settings, the seed, the engine that ran, and the versions."""
        return super().provenance | {
            "settings": asdict(self.spec),
            "engine": self._run.engine,
            "versions": dict(self._run.versions),
        }

    def effects(self, *, prob: float = 0.95) -> pd.DataFrame:
        """Summarise every parameter but the strengths.

        Parameters
        ----------
        prob : float
            The HDI's mass.

        Returns
        -------
        DataFrame
            mean, sd, hdi_low, hdi_high, r_hat and ess_bulk for those that the model has of
            scale, category_scale[NAME], order_effect, log_tie_odds, log_threshold_step[GRADE],
            form_spread, form_memory (in years), covariate_effect[NAME] and feature_effect[NAME].
            A coefficient is in log-odds per unit of its column.
        """
        prob = check_probability("prob", prob)
        posterior, chains, layout = self._run.posterior, {}, self._run.design.layout
        apart = ["strength", "level", *(term.name for term in layout.side_terms)]
        for name, variable in posterior.drop_vars(apart).items():
            if variable.ndim == 2:
                chains[name] = variable.values
            else:
                for place, label in enumerate(posterior[variable.dims[-1]].values):
                    chains[f"{name}[{label}]"] = variable.values[..., place]
        index = pd.Index(list(chains), name="parameter")
        if not chains:
            columns = ["mean", "sd", "hdi_low", "hdi_high", "r_hat", "ess_bulk"]
            return pd.DataFrame(index=index, columns=columns, dtype=float)
        values = np.stack(list(chains.values()), axis=-1)
        statistics = describe(values.reshape(-1, len(chains)), prob) | self._origin.convergence(
            values
        )
        return pd.DataFrame(statistics, index)

    def at(self, *, category: object = None, weights: Any = None, date: object = None) -> Ranking:
        """Return the ranking in one category, with the categories reweighted, or on a date.

        Parameters
        ----------
        category : str, optional
            One of the data's categories.
        weights : {"equal", "size"} or mapping, optional
            How much each category counts. Those that a mapping lacks count for nothing.
        date : date or str, optional
            For a dynamic fit, the end of a day, a month or a year, such as "1970-06-21" or "1970".
            It ranks those who had played by then, in the light of later matches too.

        Returns
        -------
        Ranking
            Its accuracy follows the same weights. Nothing is fitted again.
        """
        if sum(each is not None for each in (category, weights, date)) != 1:
            raise InputError("Give at either category= or weights= or date=.")
        if date is not None:
            return self._with_timeline().at(date)
        categories = self._with_categories()
        return categories.one(category) if weights is None else categories.weighed(weights)

    def history(
        self,
        players: Iterable[object] | None = None,
        *,
        prob: float = 0.95,
        reference: object = "mean",
        scale: str = "log-odds",
        origin: float | None = None,
    ) -> pd.DataFrame:
        """Return the strengths of a dynamic fit over time.

        Parameters
        ----------
        players : iterable of str, optional
            By default everyone, best first.
        prob, reference, scale, origin
            As in `summary`, on each date.

        Returns
        -------
        DataFrame
            A row for each `player` and period, from that of its first match: the period's last
            `date`, mean, sd, hdi_low and hdi_high on that date, and the `games` in the period.
        """
        timeline, units = self._with_timeline(), Scale(scale, reference, origin)
        chosen = self._order if players is None else find_players(self.players, players)
        return timeline.history(np.array(chosen, int), check_probability("prob", prob), units)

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
    ) -> pd.DataFrame:
        """Return the chances of games to come, averaged over the posterior.

        Parameters
        ----------
        fixtures : DataFrame, path or list of pairs
            A row for each game: its two sides and, optionally, its date, whether it is neutral,
            its category, and the fit's covariates under their own names.
        a, b, date, date_format, neutral, category, ignore : str, optional
            As in `credrank.read`. Columns with their usual names need not be named.

        Returns
        -------
        DataFrame
            `a`, `b`, and the chances `p_a`, `p_tie` and `p_b`. `new_a` and `new_b` mark a side
            with a player who has no games, and so has the prior. `prior_only` marks those too,
            and sides that the games cannot compare. ``attrs`` holds "notes" on what was assumed
            and "warnings".
        """
        roles = {"a": a, "b": b, "date": date, "neutral": neutral, "category": category}
        options = given(**roles, date_format=date_format, ignore=ignore)
        return predict(self, self._run, fixtures, options)

    def by_category(
        self,
        *,
        prob: float = 0.95,
        reference: object = "mean",
        scale: str = "log-odds",
        origin: float | None = None,
    ) -> pd.DataFrame:
        """Return the leaderboard of every category.

        Parameters
        ----------
        prob : float
            As in `summary`, and the probability that every mark in `stands_out` is right.
        reference, scale, origin
            As in `summary`, within each category. `deviation` takes the scale, but it and
            `stands_out` are always judged from the field's mean.

        Returns
        -------
        DataFrame
            A row for each `category` and `player`, with the columns of `summary`. `deviation` is
            the strength less the player's overall one; `stands_out` is "better" or "worse" where
            that is clear, allowing for the number of cells; and `predicted` marks a player with no
            game that counts in the category. Responses add the number of `questions` answered.
        """
        units = Scale(scale, reference, origin)
        return self._with_categories().table(check_probability("prob", prob), units).copy()

    def win_probability(
        self,
        a: object,
        b: object,
        *,
        first: bool = False,
        covariates: Mapping[str, float] | None = None,
    ) -> float:
        """Return the chance that `a` beats `b` in a new game, given that it is not a tie.

        For responses, that is the chance that `a` is right given that exactly one of them is.
        With ``better=``, it is the chance that `a` has the better score, given no tie.
        With ``ties="half"`` it is instead the expected score of `a`, a tie being half a win.

        Parameters
        ----------
        a, b : str
            The players.
        first : bool
            Put `a` at home or first. By default the game is neutral.
        covariates : mapping, optional
            The game's covariates, from the side of `a`. Those not given are 0.

        Returns
        -------
        float
        """
        design = self._run.design
        known = dict.fromkeys(design.columns, 0.0) | dict(covariates or {})
        if unknown := [name for name in known if name not in design.columns]:
            have = listed(design.columns) or "none"
            raise InputError(f"The fit has no covariate {listed(unknown)}; it has {have}.")
        values = {name: np.array([check_number(name, value)]) for name, value in known.items()}
        sides = np.array(self._pair(a, b))
        neutral, seated = (
            Games(sides[:1], sides[1:], np.array([at]), values) for at in (False, True)
        )
        if first and not (design.layout.effect_map(seated) - design.layout.effect_map(neutral)).nnz:
            raise InputError("first=True needs a fit with order_effect=True.")
        return float(decisive_chances(design, self._posterior, seated if first else neutral)[0])

    def diagnostics(self) -> pd.Series:
        """Return the figures behind the warnings.

        Returns
        -------
        Series
            The worst r_hat and ess_bulk of any parameter; divergences; whether the fit is
            `corrected` for dependence, the likelihood's `weight`, and the `widening` of the
            median interval over independent games; and the number of `units` in the data with
            the name of the `unit` (question, cluster or game). The engine "laplace" has no R-hat,
            and adds `skew`: how many standard deviations its means lie from its mode.
        """
        figures, effects = super().diagnostics(), self._effects
        others = [effects, *([self._categories.convergence] if self._categories else [])]
        figures["r_hat"] = np.hstack([figures["r_hat"], *(each["r_hat"] for each in others)]).max()
        figures["ess_bulk"] = np.hstack(
            [figures["ess_bulk"], *(each["ess_bulk"] for each in others)]
        ).min()
        figures["widening"] = self._run.approximation.widening
        if self._origin.approximate:
            figures["skew"] = float(self._run.sample_stats["skew"].mean())
        return figures

    def predictive_check(self, *, replicates: int = 500) -> predictive.PredictiveCheck:
        """Look for pairs and cycles that one strength per player cannot explain.

        Parameters
        ----------
        replicates : int
            The number of win tables to replicate, at most one for each draw.

        Returns
        -------
        PredictiveCheck
            With `p_value`, `pairs`, `cycles` and `describe()`.
        """
        count = check_count("replicates", replicates, at_least=20)
        design = self._run.design
        if self._timeline:
            raise InputError(
                "The predictive check tests one strength per player, and a dynamic fit has many. "
                "Judge it by its forecasts, with credrank.compare(fit).holdout()."
            )
        draws = as_vectors(design.layout, self._posterior).reshape(-1, design.layout.size)
        step = max(len(draws) // count, 1)
        check = predictive.check_categories if design.parts else predictive.check
        return check(design, self._run.approximation, draws[::step][:count], self.seed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the draws, the data, the spec and the seed to one netCDF file.

        Parameters
        ----------
        path : path-like
            Where to write. Only a saved fit is replaced, and a failure leaves it whole.
        """
        store.save(self._run, path)

    @cached_property
    def _effects(self) -> pd.DataFrame:
        return self.effects()

    @cached_property
    def _answers(self) -> pd.DataFrame | None:
        own = self._categories
        return own.answers(own.shares) if own else super()._answers

    @cached_property
    def _data_warnings(self) -> list[Note]:
        own = self._categories
        return [
            *data_warnings(self._origin, self._identified),
            *(own.mostly_predicted(own.shares) if own else ()),
            *(
                warning("missed-change", each)
                for each in missed_change(self._run.design, self._run.approximation.mode)
            ),
        ]

    def _with_categories(self) -> Categories:
        if self._categories is None:
            raise InputError(f"The fit has no categories. Read the data with {flag('category')}.")
        return self._categories

    def _with_timeline(self) -> Timeline:
        if self._timeline is None:
            raise InputError(
                f"The fit's strengths do not change over time. Fit with {flag('dynamic', True)}."
            )
        return self._timeline

    def _decisive_log_odds(self, lead: Floats) -> Floats:
        design = self._run.design
        own = parameter_draws(design.layout.family_terms, self._posterior)
        return design.family.decisive_log_odds(lead, own, np)

    def _expected_points(self, lead: Floats) -> Floats:
        return expected_points(self._run.design, self._posterior, lead)

    def _share_from_data(self, first: int, second: int, sd: float) -> float:
        strength = self._run.design.layout.strength
        return 1 - sd**2 / (2 * self._run.approximation.variances[strength.name])
