"""A fitted model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from credrank._display import listed
from credrank._options import flag, given
from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import Data, without_categories
from credrank.data.labels import as_text, find_players
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.inference import diagnostics, predictive, sensitivity
from credrank.inference.inference_data import inference_data
from credrank.inference.run import Run, repeatable
from credrank.model import periods
from credrank.model.design import Design
from credrank.model.forecast import decisive_chances
from credrank.model.games import Games
from credrank.model.periods import Dates
from credrank.model.spec import Spec
from credrank.model.terms.categories import Categories
from credrank.model.terms.form import Form
from credrank.model.variables import DRAWS, shifted, spread_shares
from credrank.results import contenders
from credrank.results.categories import ByCategory, Mix
from credrank.results.context import Context
from credrank.results.judges import Judges
from credrank.results.prior_list import Priors, priors_of
from credrank.results.prior_notes import prior_notes
from credrank.results.ranking import Ranking
from credrank.results.timeline import Timeline, moment_in
from credrank.uncertainty.intervals import describe


class Fit(Ranking):
    """A `Ranking` that has credrank's own model. `credrank.fit` and `credrank.load` make one."""

    _title = "Bradley-Terry fit"

    def __init__(self, run: Run) -> None:
        self.run, layout = run, run.design.layout
        term, form = layout.find(Categories), layout.find(Form)
        self._categories = categories = ByCategory(run, term) if term else None
        self._timeline = timeline = Timeline(run, form) if form else None
        self._judges, self._by_judge = Judges(run), dict[tuple[str, ...], Fit]()
        self._tables: dict[tuple[float, str], pd.DataFrame] = {}
        mix = categories.by_size if categories else None
        stopped = contenders.stopped(run.design, None)
        context = Context(
            design=run.design,
            run=run,
            likelihood_weight=run.approximation.likelihood_weight,
            divergences=int(run.sample_stats["diverging"].sum()),
            selection=[
                *([mix.words] if mix else []),
                *([timeline.as_of() + contenders.of_stopped(stopped)] if timeline else []),
            ],
            stopped=stopped,
            shares=mix.shares if mix else None,
            cautions=categories.cautions(categories.by_size, run.design) if categories else (),
        )
        super().__init__(run.posterior, context)

    def __reduce__(self) -> tuple[Any, ...]:
        # The model cannot be pickled, and a user may have changed it or `idata`.
        return Fit, (self.run,)

    @property
    def data(self) -> Data:
        """What was fitted."""
        return self.run.design.data

    @property
    def design(self) -> Design:
        """The games, the terms and the family."""
        return self.run.design

    @property
    def spec(self) -> Spec:
        """The settings used; pass it as ``spec=`` to fit other data the same way.

        What was left to the data, such as the tie model or the order effect, is as it was
        chosen. Other data must have the same covariates and features, and clusters if this had any.
        """
        return self.run.design.spec

    @property
    def priors(self) -> Priors:
        """Every prior in words, under the name that ``priors=`` takes."""
        return priors_of(self.run)

    @cached_property
    def idata(self) -> Any:
        """The draws and the data, for ArviZ and for PyMC's tools on `model`.

        ``posterior["strength"]`` has dims (chain, draw, player). It is a copy: a change to it
        never reaches the fit.
        """
        with repeatable():
            return inference_data(self.run)

    @cached_property
    def model(self) -> Any:
        """The `pymc.Model` of this posterior, built on first use.

        What you add stays in that model, and never reaches the fit or its saved file.
        ``del fit.model`` forgets it.
        """
        from credrank.inference.pymc_model import pymc_model

        with repeatable():
            return pymc_model(self.run.design, self.run.approximation)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the intervals apply to, what the correction did, and what the data decided."""
        found = self.run.approximation
        held = f", at its {found.bound}" if found.bound in ("cap", "floor") else ""
        effect = (
            f"Allowing for that made the {'overall ' * bool(self._categories)}intervals "
            f"{found.widening:.1f} times as wide "
            f"(likelihood weight {found.likelihood_weight:.3g}{held})."
        )
        chosen = filter(None, self.design.choices.values())
        about = [*self.context.selection, *chosen, *self._judges.notes]
        about += [*prior_notes(self.run), *self.findings.values()]
        return (*diagnostics.notes(self.run.design, effect), *about)

    @property
    def findings(self) -> dict[str, str]:
        """The notes on how much the "categories" differ, and on "form", where the fit has them."""
        outputs = {"categories": self._categories, "form": self._timeline}
        return {name: each.sentence for name, each in outputs.items() if each}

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
            scale, circuit_scale, category_scale[NAME], order_effect, log_tie_odds,
            log_threshold_step[GRADE], form_spread, form_memory (in years), covariate_effect[NAME]
            and feature_effect[NAME]. A coefficient is in log-odds per unit of its column.
            A group adds COLUMN_group[LABEL] and COLUMN_group_scale; then each group, the features
            and the players' own strengths get their share of the spread, as share[TERM].
        """
        prob = check_probability("prob", prob)
        chains = self._effect_chains(self.run.posterior)
        index = pd.Index(list(chains), name="parameter")
        if not chains:
            names = ["mean", "sd", "hdi_low", "hdi_high", "r_hat", "ess_bulk"]
            return pd.DataFrame(index=index, columns=names, dtype=float)
        values = np.stack(list(chains.values()), axis=-1)
        statistics = describe(values.reshape(-1, len(chains)), prob) | self.context.convergence(
            values
        )
        return pd.DataFrame(statistics, index)

    def at(
        self,
        *,
        category: object = None,
        weights: Any = None,
        date: object = None,
        judge: object = None,
    ) -> Ranking:
        """Return the ranking in one category or with other weights, on a date, and by one judge.

        Parameters
        ----------
        category : str, optional
            One of the data's categories.
        weights : {"equal", "size"} or mapping, optional
            How much each category counts. Those that a mapping lacks count for nothing.
        date : date or str, optional
            For a dynamic fit, the end of a day, a month or a year, such as "1970-06-21" or "1970".
            It ranks those who had played by then, in the light of later matches too.
        judge : str, optional
            The ranking that this judge would give, from a quick fit with it as ``trusted=``.

        Returns
        -------
        Ranking
            Its accuracy follows the same weights. Only `judge` takes another fit.
        """
        where = given(category=category, weights=weights)
        if judge is not None:
            if (key := (as_text(judge),)) not in self._by_judge:
                self._by_judge[key] = Fit(self._judges.trusting(judge))
            own = self._by_judge[key]
            return own.at(date=date, **where) if where or date is not None else own
        if len(where) > 1 or (not where and date is None):
            raise InputError(
                "Give at either category= or weights=, or date=, or one of them with date=."
            )
        data, mix, moment = self.data, self._mix(category, weights), None
        counted = np.ones(data.row_count, bool)
        shift, selection, stopped = np.zeros(self._strengths.shape), [], self.context.stopped
        if mix:
            counted &= mix.shares[pd.Categorical(data.categories).codes] > 0
            shift += self._with_categories().shift(mix.shares)
            selection.append(mix.words)
        if date is not None or self._timeline:
            timeline = self._with_timeline()
            if date is not None:
                moment = moment_in("date", date, data)
                counted &= cast(Dates, data.dates) <= moment
                shift += timeline.shift(moment)
                stopped = contenders.stopped(self.design, moment)
            selection.append(timeline.as_of(moment) + contenders.of_stopped(stopped))
        design = self.design if counted.all() else self.design.take(np.flatnonzero(counted))
        weight, subject = self.context.likelihood_weight, "no data"
        if design:
            whole = category is None and (mix is None or mix.shares.all())
            subject = (design.data if whole else without_categories(design.data)).describe()
        if mix and mix.alone is not None:
            design = design and replace(design, data=without_categories(design.data))
            weight = float(self.run.approximation.weights[mix.alone])
            subject = f"{self._with_categories().names[mix.alone]}: {subject}"
        context = replace(
            self.context,
            design=design,
            whole=self.context,
            likelihood_weight=weight,
            selection=selection,
            subject=subject,
            shares=mix.shares if mix else None,
            where=where,
            moment=moment,
            stopped=stopped,
            reweighed=weights is not None and mix is not self._with_categories().by_size,
            cautions=self._with_categories().cautions(mix, design, by_then=moment is not None)
            if mix
            else (),
        )
        ranking = Ranking(shifted(self.design, self._posterior, shift), context, self)
        if moment is None:
            return ranking
        who, when = periods.appearances(data)
        return ranking.keeping(np.unique(who[when <= moment]), "those that had played by then")

    def _mix(self, category: object, weights: Any) -> Mix | None:
        if category is not None:
            return self._with_categories().one(category)
        if weights is not None:
            return self._with_categories().weighed(weights)
        return self._categories.by_size if self._categories else None

    def history(
        self,
        players: Iterable[object] | None = None,
        *,
        prob: float = 0.95,
        reference: object = "mean",
        scale: str = "log-odds",
        origin: float | None = None,
        category: object = None,
        weights: Any = None,
    ) -> pd.DataFrame:
        """Return the strengths of a dynamic fit over time.

        Parameters
        ----------
        players : iterable of str, optional
            By default everyone, best first.
        prob, reference, scale, origin
            As in `summary`, on each date.
        category, weights : optional
            As in `at`.

        Returns
        -------
        DataFrame
            A row for each `player` and period, from that of its first match: the period's last
            `date`, mean, sd, hdi_low and hdi_high on that date, and the `games` in the period
            (for responses, the questions).
        """
        timeline, units = self._with_timeline(), Scale(scale, reference, origin)
        chosen = self._order if players is None else find_players(self.players, players)
        now = (
            self
            if category is None and weights is None
            else self.at(category=category, weights=weights)
        )
        prob, places = check_probability("prob", prob), np.array(chosen, int)
        table = timeline.history(now._posterior, now.data, places, prob, units)
        table.attrs = {
            "prob": prob,
            **units.attrs(self.reference_name(reference)),
            "scope": " ".join(
                [*now.context.selection[:-1], "Each strength draws on earlier and later results."]
            ),
            "warnings": now._data_warnings(),
        }
        return table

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
        categories, units = self._with_categories(), Scale(scale, reference, origin)

        def summary_of(name: str | None) -> pd.DataFrame:
            return (self if name is None else self.at(category=name)).summary(
                prob, **units.keywords
            )

        if (key := (check_probability("prob", prob), repr(units))) not in self._tables:
            self._tables[key] = categories.table(summary_of, prob, units)
        return self._tables[key].copy()

    def judges(self, *, prob: float = 0.95) -> pd.DataFrame:
        """List the judges, the sharpest first.

        Parameters
        ----------
        prob : float
            The mass of each interval, and the probability that every mark is right.

        Returns
        -------
        DataFrame
            By judge: its `votes`; its `sharpness`, which is 1 for a typical careful judge and 0
            for one that votes at random; `first_side`, the log-odds for the first side between
            equals; each of those two with `_low` and `_high`; the chance of `ties` between equals;
            and whether it is `careless`, with under a third of the typical sharpness.
        """
        return self._judges.table(check_probability("prob", prob))

    def by_judge(self, *, prob: float = 0.95) -> pd.DataFrame:
        """Return each of a few judges' likings, apart from how sharp it is.

        Parameters
        ----------
        prob : float
            As in `by_category`.

        Returns
        -------
        DataFrame
            As `by_category` gives, with a `judge` for each category. Strengths are on the scale of
            a typical judge, so `stands_out` marks the players that a judge likes or dislikes.
        """
        if () not in self._by_judge:
            self._by_judge[()] = Fit(self._judges.as_categories())
        return self._by_judge[()].by_category(prob=prob).rename(columns={"category": "judge"})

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
        design = self.run.design
        known = dict.fromkeys(design.layout.columns, 0.0) | dict(covariates or {})
        if unknown := [name for name in known if name not in design.layout.columns]:
            have = listed(design.layout.columns) or "none"
            raise InputError(f"The fit has no covariate {listed(unknown)}; it has {have}.")
        values = {name: np.array([check_number(name, value)]) for name, value in known.items()}
        sides = np.array(self._pair(a, b))
        neutral = Games.among(len(self.players), sides[:1], sides[1:], covariates=values)
        seated = replace(neutral, seated=~neutral.seated)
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
            and adds `skew`: how many standard deviations its means lie from its mode, and the
            `largest_skew` of any strength.
        """
        figures, effects = super().diagnostics(), self._effects
        cells = None if self.context.approximate else self._categories
        others = [effects, *([cells.convergence] if cells else [])]
        figures["r_hat"] = np.hstack([figures["r_hat"], *(each["r_hat"] for each in others)]).max()
        figures["ess_bulk"] = np.hstack(
            [figures["ess_bulk"], *(each["ess_bulk"] for each in others)]
        ).min()
        figures["widening"] = self.run.approximation.widening
        if self.context.approximate:
            for name, values in self.run.sample_stats.drop_vars("diverging").items():
                figures[name] = float(values.mean())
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
            With `p_value`, `pairs`, `cycles`, `chances`, `players` and `describe()`.
        """
        return predictive.check_run(self.run, check_count("replicates", replicates, at_least=20))

    def sensitivity(self) -> pd.DataFrame:
        """Say which strengths, ranks and effects rest on the priors, by power scaling.

        Returns
        -------
        DataFrame
            A row for each `kind` ("strength", "rank" or "effect") and `name`. `prior` is ArviZ's
            sensitivity to the priors that are set beforehand, and `pooling` that to the Normals
            whose scales are learned, which pull a player toward the field. Each has a `_shift`:
            about how far the mean would move if that prior counted twice. `rests_on` names those
            above ``attrs["thresholds"]``, which are 0.05 unless the draws are too few for that.
        """

        def quantities(posterior: xr.Dataset) -> tuple[list[str], Floats]:
            strengths = posterior["strength"].values.reshape(-1, len(self.players))[:, self._order]
            # Blurred, or one stray draw of a certain rank would decide its sensitivity.
            blur = np.resize(np.linspace(-0.5, 0.5, 31), len(strengths))[:, None]
            places = (-strengths).argsort(axis=1).argsort(axis=1) + blur
            effects = self._effect_chains(posterior)
            return list(effects), np.column_stack(
                [strengths, places, *map(np.ravel, effects.values())]
            )

        with repeatable():
            sampled = sensitivity.before_reshaping(self.run)
            (names, before), after = quantities(sampled), quantities(self.run.posterior)[1]
            logs = sensitivity.log_priors(self.run, sampled)
            table = sensitivity.sensitivities(logs, before, after.std(axis=0))
        rows = [
            *product(["strength", "rank"], self._index[self._order]),
            *product(["effect"], names),
        ]
        return table.set_axis(pd.MultiIndex.from_tuples(rows, names=["kind", "name"]))

    def _effect_chains(self, posterior: xr.Dataset) -> dict[str, Floats]:
        chains, layout = {}, self.run.design.layout
        apart = ["level", *(t.name for t in layout.terms if t.is_local or not t.in_effects)]
        for name, variable in posterior.drop_vars(apart).items():
            labels = product(*(posterior[dim].values for dim in variable.dims[len(DRAWS) :]))
            columns = np.moveaxis(variable.values.reshape(*variable.shape[:2], -1), -1, 0)
            for own, column in zip(labels, columns, strict=True):
                chains[f"{name}[{', '.join(own)}]" if own else str(name)] = column
        return {**chains, **spread_shares(self.design, posterior)}

    @cached_property
    def _effects(self) -> pd.DataFrame:
        return self.effects()

    def _with_categories(self) -> ByCategory:
        if self._categories is None:
            raise InputError(f"The fit has no categories. Read the data with {flag('category')}.")
        return self._categories

    def _with_timeline(self) -> Timeline:
        if self._timeline is None:
            raise InputError(
                f"The fit's strengths do not change over time. Fit with {flag('dynamic', True)}."
            )
        return self._timeline
