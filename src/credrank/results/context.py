"""What is known of some draws of strengths, beyond the draws themselves."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from credrank._notes import Note, warning
from credrank._types import Floats
from credrank.data import Data, Responses
from credrank.data.labels import set_fields
from credrank.errors import InputError
from credrank.inference import diagnostics
from credrank.inference.choices import overruled
from credrank.inference.identification import Identification, identify, share_from_games
from credrank.inference.predictive import gross_misfit
from credrank.inference.run import Run, repeatable
from credrank.model.design import Design, games_played
from credrank.model.forecast import expected_points
from credrank.model.noise import fixed_noise
from credrank.model.terms.base import parameter_draws
from credrank.model.variables import reported_values
from credrank.results.prior_notes import rough_gaps
from credrank.uncertainty.intervals import convergence

_NO_PRIOR = 1e6  # a variance
_MOST_STEADY, _STEADY_DRAWS = 500, 2000


@dataclass(frozen=True, eq=False)
class Context:
    """How the draws were made, and which games, categories and date they speak of.

    Whatever it holds for each player covers the whole field.
    """

    design: Design | None = None  # the games, where they are known and there are any
    run: Run | None = None  # where the model is credrank's own
    observed: bool = True  # whether the model is known to have observed those games
    of_prior: bool = False  # whether the draws are a prior's
    observed_draws: xr.Dataset | None = None  # of the terms in a user's model of those games
    reshaped: bool = False  # whether a user's draws got the rest of the correction
    likelihood_weight: float = 1.0
    divergences: int | None = None
    whole: "Context | None" = None  # where `Fit.at` restated the draws, that of the fit
    selection: Sequence[str] = ()  # sentences on which categories, date and players were chosen
    subject: str | None = None  # by default the data
    shares: Floats | None = None  # of the categories
    where: Mapping[str, Any] = field(default_factory=dict)  # the keyword of `at` that chose them
    moment: np.datetime64 | None = None  # the date that `at` chose
    reweighed: bool = False  # whether the strengths weigh the games otherwise than the data does
    stopped: NDArray[np.bool_] | None = None  # those who no longer play, and so rank last
    cautions: Sequence[Note] = ()  # warnings that depend on the selection

    @property
    def data(self) -> Data | None:
        """The games' data."""
        return self.design.data if self.design else None

    @property
    def observed_design(self) -> Design | None:
        """The games, if the model is known to have observed them."""
        return self.design if self.observed else None

    @property
    def model(self) -> tuple[Design, xr.Dataset] | None:
        """The model of the games and the draws of its terms, where they are known."""
        if self.run:
            return self.run.design, self.run.posterior
        known = self.design is not None and self.observed_draws is not None
        return (
            cast(tuple[Design, xr.Dataset], (self.design, self.observed_draws)) if known else None
        )

    @property
    def over_time(self) -> bool:
        """Whether the strengths are those of one date."""
        return self.run is not None and bool(self.run.design.spec.dynamic)

    @property
    def approximate(self) -> bool:
        """Whether the draws are independent ones: from an approximation, or from the prior."""
        return self.of_prior or (self.run is not None and "skew" in self.run.sample_stats)

    @property
    def highest_r_hat(self) -> float:
        """The bar for R-hat."""
        if self.run is None:
            return diagnostics.MAX_R_HAT
        return diagnostics.highest_r_hat(*self.run.posterior["strength"].shape)

    @property
    def scope(self) -> str:
        """What the intervals apply to."""
        if design := self.observed_design or (self.whole and self.whole.design):
            return diagnostics.scope(design)
        if self.of_prior:
            return "These are draws of the prior, before any result."
        corrected = " They allow for games that depend on each other." * self.reshaped
        return f"The intervals come from a custom model, and rest on its assumptions.{corrected}"

    @cached_property
    def games(self) -> NDArray[np.int64] | None:
        """Each player's games."""
        if self.design is None and self.whole and self.whole.games is not None:
            return 0 * self.whole.games
        return games_played(self.design) if self.design else None

    @cached_property
    def answers(self) -> pd.DataFrame | None:
        """Each player's accuracy, or mean score and rank, and the number of questions."""
        data = self.whole.data if self.data is None and self.whole else self.data
        if not isinstance(data, Responses):
            return None
        if self.design is None:
            return (data.standing * np.nan).assign(questions=0)
        if self.shares is None or data.categories is None:
            return data.standing
        return data.standing_by(self.shares)

    @cached_property
    def identified(self) -> Identification | None:
        """Which players the games can compare."""
        if self.whole:
            return self.whole.identified
        return identify(self.design.likelihood) if self.design else None

    @property
    def warnings(self) -> list[Note]:
        """What in the data limits the ranking."""
        if self.whole:
            return [*self.cautions, *self.whole._findings]
        return [*self._findings, *self.cautions]

    @cached_property
    def steady_draws(self) -> Floats | None:
        """Draws of the centred strengths from the normal approximation, the same for every seed."""
        if (run := self.run) is None or self.whole or self.approximate:
            return None
        layout, found = run.design.layout, run.approximation
        if layout.local_terms or layout.size > _MOST_STEADY:
            return None
        with repeatable():
            laplace = found.laplace(run.design)
            # With exactly the normal's mean and covariance, they add no error of their own.
            noise = fixed_noise(4, layout.size, _STEADY_DRAWS)
            noise -= noise.mean(axis=1, keepdims=True)
            noise = np.linalg.solve(np.linalg.cholesky(noise @ noise.T / _STEADY_DRAWS), noise)
            vectors = laplace.mode + laplace.skew(laplace.probes()) + laplace.factor.draw(noise).T
            return reported_values(run.design, found.reshaped(vectors))["strength"]

    def restated(self, **words: Any) -> "Context":
        """Change the selection or the subject, and keep all that has been worked out."""
        set_fields(other := copy(self), **words)
        return other

    def convergence(self, chains: Floats) -> dict[str, Floats]:
        """Return each variable's R-hat and ESS. Independent draws have no R-hat to pass."""
        if not self.approximate:
            return convergence(chains)
        each = np.ones(chains.shape[-1])
        return {"r_hat": np.nan * each, "ess_bulk": chains[..., 0].size * each}

    def decisive_log_odds(self, lead: Floats) -> Floats:
        """Take leads, with the draws along the last axis, to side a's odds given no tie."""
        if (model := self.model) is None:
            return lead
        design, draws = model
        own = parameter_draws(design.layout.family_terms, draws)
        return design.family.decisive_log_odds(lead, own, np)

    def expected_points(self, lead: Floats) -> Floats:
        """Take leads, with the draws along the last axis, to side a's share of the win."""
        return expected_points(*self.model, lead) if self.model else expit(lead)

    def growth(self, means: Floats, first: int, second: int, sd: float) -> float:
        """Return by what share as much data again would raise the precision of a difference."""
        if self.run and self.design is None:
            return 0.0
        if (design := self.observed_design) is None:
            raise InputError(
                "data_needed must know the games: pass from_idata the data that the model gave "
                "to credrank.observe."
            )
        prior = sparse.eye_array(design.layout.size, format="csr") / _NO_PRIOR
        if self.run:
            prior = design.layout.prior_precision(self.run.approximation.scales)
        pair = np.array([first, second])
        share, variance = share_from_games(
            design.likelihood, self.likelihood_weight, means, prior, pair
        )
        if self.run and not self.whole and not self.over_time:
            return share
        # Where strengths change, new games tell more of today than the old ones do.
        return min(share * sd**2 / variance, np.inf if self.over_time else 1)

    @cached_property
    def _findings(self) -> list[Note]:
        if self.design is None or self.identified is None:
            return []
        found = list(diagnostics.data_warnings(self.design, self.identified))
        if self.observed:
            bound = self.run.approximation.bound if self.run else ""
            found += diagnostics.dependence_warnings(self.design, bound)
            if run := self.run:
                with repeatable():
                    found += [
                        *overruled(run.design, run.approximation),
                        *gross_misfit(run),
                        *rough_gaps(run),
                    ]
            return found
        unseen = warning(
            "unobserved",
            "The draws hold no record of credrank.observe on this data. Check that the model saw "
            "these games, and that it allows for any that share a question or a cluster.",
        )
        return [unseen, *found]
