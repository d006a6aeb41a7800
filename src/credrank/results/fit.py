"""A fitted model."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from credrank._display import listed
from credrank.data import Data
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.inference import diagnostics, predictive
from credrank.inference.compat import inference_data
from credrank.inference.run import Run, fingerprint, run
from credrank.model.likelihood import Floats
from credrank.model.problem import independent_units
from credrank.model.spec import Spec, for_part
from credrank.results import store
from credrank.results.ranking import Ranking
from credrank.uncertainty.intervals import convergence, describe


class Fit(Ranking):
    """The posterior of a Bradley-Terry model. `credrank.fit` and `credrank.load` make one."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.posterior, run.problem)
        self._run = run

    @property
    def data(self) -> Data:
        """What was fitted."""
        return self._run.problem.data

    @property
    def spec(self) -> Spec:
        """The settings used; pass it as ``spec=`` to fit other data the same way.

        The tie model is the one that was chosen, never "auto". Other data must have the same
        covariates and features, and clusters if this had any.
        """
        return self._run.problem.spec

    @property
    def seed(self) -> int:
        """The seed that gives these draws."""
        return self._run.seed

    @cached_property
    def idata(self) -> Any:
        """The draws, for ArviZ. ``posterior["strength"]`` has dims (chain, draw, player)."""
        return inference_data(
            posterior=self._run.posterior.copy(deep=True),
            sample_stats=self._run.sample_stats.copy(deep=True),
        )

    @cached_property
    def model(self) -> Any:
        """The `pymc.Model` of this posterior, built on first use."""
        from credrank.inference.build import build_model

        return build_model(self._run.problem, self._run.geometry)

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the result, as plain sentences."""
        return [*diagnostics.convergence_warnings(self.diagnostics()), *self._data_warnings]

    @property
    def notes(self) -> tuple[str, ...]:
        """What the intervals speak of, and how much the correction widened them."""
        return tuple(diagnostics.scope_notes(self._run.problem, self._run.geometry))

    @property
    def provenance(self) -> dict[str, Any]:
        """The data's SHA-256, the settings, the seed and the versions that made the fit."""
        return {
            "data_sha256": fingerprint(self.data),
            "settings": asdict(self.spec),
            "seed": self.seed,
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
            scale, order_effect, log_tie_odds, covariate_effect[NAME] and feature_effect[NAME].
            A coefficient is in log-odds per unit of its column.
        """
        prob = check_probability("prob", prob)
        posterior, chains = self._run.posterior, {}
        for name, variable in posterior.drop_vars(["strength", "level"]).items():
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
        statistics = describe(values.reshape(-1, len(chains)), prob) | convergence(values)
        return pd.DataFrame(statistics, index)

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
        if first and not self.spec.order_effect:
            raise InputError("first=True needs a fit with order_effect=True.")
        given = dict.fromkeys(self.spec.covariates, 0.0) | dict(covariates or {})
        if unknown := [name for name in given if name not in self.spec.covariates]:
            have = listed(self.spec.covariates) or "none"
            raise InputError(f"The fit has no covariate {listed(unknown)}; it has {have}.")
        values = {name: [check_number(name, value)] for name, value in given.items()}
        sides = np.array(self._pair(a, b))
        return float(self._decisive_probability(sides[:1], sides[1:], [first], values)[0])

    def diagnostics(self) -> pd.Series:
        """Return the figures behind the warnings.

        Returns
        -------
        Series
            The worst r_hat and ess_bulk of any parameter; divergences; whether the fit is
            `corrected` for dependence, the likelihood's `weight`, and the `widening` of the
            median interval over independent games; and the number of `units` in the data with
            the name of the `unit` (question, cluster or game).
        """
        effects, geometry = self.effects(), self._run.geometry
        count, unit = independent_units(self.data)
        return pd.Series(
            {
                "r_hat": np.r_[self._convergence["r_hat"], effects["r_hat"]].max(),
                "ess_bulk": np.r_[self._convergence["ess_bulk"], effects["ess_bulk"]].min(),
                "divergences": int(self._run.sample_stats["diverging"].sum()),
                "corrected": self._run.problem.clusters is not None,
                "weight": geometry.weight,
                "widening": geometry.widening,
                "units": count,
                "unit": unit,
            }
        )

    def predictive_check(self, *, replicates: int = 500) -> predictive.PredictiveCheck:
        """Look for pairs and cycles that one strength a player cannot explain.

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
        step = max(len(self._strengths) // count, 1)
        draws = self._run.parameters(slice(0, count * step, step))
        return predictive.check(self._run.problem, self._run.geometry, draws, self.seed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the draws, the data, the spec and the seed to one netCDF file.

        Parameters
        ----------
        path : path-like
            Where to write. A failed save leaves any older file whole.
        """
        store.save(self._run, path)

    def _refit(self, data: Data) -> "Fit":
        spec, features = for_part(self.spec, data), self._run.problem.features
        return Fit(run(data, spec, features=features, seed=self.seed, progress=False))

    def _decisive_probability(
        self,
        a: NDArray[np.integer],
        b: NDArray[np.integer],
        seated: ArrayLike | None = None,
        covariates: Mapping[str, ArrayLike] | None = None,
    ) -> Floats:
        """Average P(a wins | no tie) over the draws, once for each distinct game."""
        columns, coefficients = [a, b], [np.zeros((len(self._strengths), 0))]
        if self.spec.order_effect and seated is not None:
            columns.append(np.asarray(seated))
            coefficients.append(self._run.flat("order_effect"))
        if self.spec.covariates and covariates:
            columns += [np.asarray(covariates[name]) for name in self.spec.covariates]
            coefficients.append(self._run.flat("covariate_effect"))
        games, inverse = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        effects, chances = np.column_stack(coefficients), []
        for part in np.array_split(games, len(games) // 500 + 1):
            first, second = part[:, :2].T.astype(np.intp)
            lead = self._strengths[:, first] - self._strengths[:, second] + effects @ part[:, 2:].T
            chances.append(expit(lead).mean(axis=0))
        return np.concatenate(chances)[inverse.ravel()]

    def _share_from_data(self, first: int, second: int, sd: float) -> float:
        return 1 - sd**2 / (2 * self._run.geometry.variance)

    @cached_property
    def _data_warnings(self) -> list[str]:
        return list(
            diagnostics.data_warnings(self._run.problem, self._run.geometry, self._identified)
        )
