"""The model as a PyMC graph: a whole one, or the likelihood for a user's own."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from credrank._keywords import check_keywords
from credrank.api.fitting import read_inputs
from credrank.errors import InputError
from credrank.readers.options import KEYWORDS

if TYPE_CHECKING:
    import pandas as pd

    from credrank.model.spec import SpecSource
    from credrank.model.terms import Term


@check_keywords(KEYWORDS)
def build_model(
    source: Any,
    *,
    spec: "SpecSource" = None,
    prior_sd: float | None = None,
    priors: "Mapping[str, Any] | None" = None,
    dependence: str | None = None,
    ties: str | None = None,
    order_effect: bool | None = None,
    covariates: Sequence[str] | str | None = None,
    features: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    terms: "Sequence[Term] | Term | None" = None,
    dynamic: bool | None = None,
    period: str | None = None,
    **read_keywords: Any,
) -> Any:
    """Return a new PyMC model of what `credrank.fit` would fit, correction included.

    Parameters
    ----------
    source, spec, prior_sd, dependence, ties, order_effect, covariates, features, terms
        As in `credrank.fit`.
    priors, dynamic, period
        Likewise.
    **read_keywords
        Passed to `credrank.read`.

    Returns
    -------
    pymc.Model
        Its `strength` is centred, and has the dimension `player`.
    """
    from credrank.inference.approximation import approximate, check_reshapable
    from credrank.inference.choices import choose
    from credrank.inference.pymc_model import pymc_model
    from credrank.inference.run import repeatable

    def approximated(design: Any) -> Any:
        check_reshapable(design)
        return approximate(design)

    model = {"prior_sd": prior_sd, "priors": priors, "dependence": dependence, "ties": ties}
    effects = {"order_effect": order_effect, "covariates": covariates, "terms": terms}
    time = {"dynamic": dynamic, "period": period}
    inputs = read_inputs(source, spec, {**model, **effects, **time}, features, read_keywords)
    with repeatable():
        return pymc_model(*choose(*inputs, approximated))


@check_keywords()
def observe(
    data: Any,
    strength: Any,
    *,
    ties: str | None = None,
    order_effect: bool | None = None,
    covariates: Sequence[str] | str | None = None,
    dependence: str | None = None,
) -> Any:
    """Add the games' likelihood to the PyMC model of the enclosing ``with`` block.

    Where games share a question or a cluster, the likelihood gets the weight that `credrank.fit`
    would give it. The draws are not reshaped as a fit's are, so the intervals are right on
    average, too wide between near-clones, and too narrow for some players.

    Parameters
    ----------
    data : Responses, Matches or WinTable
        The games, or anything that `credrank.read` takes without keywords.
    strength : tensor
        A strength for each player, in log-odds. It is matched by name where it or the model has
        labels for the players, and is otherwise in the order of ``data.players``.
    ties, order_effect, covariates, dependence
        As in `credrank.fit`, but no effect is added unasked. They add `log_tie_odds`,
        `order_effect` and `covariate_effect` with the usual priors. For a prior of your own,
        define a variable of that name first.

    Returns
    -------
    tensor
        The observed variable, `wins`.
    """
    from credrank.inference.approximation import approximate
    from credrank.inference.choices import resolved_design
    from credrank.inference.run import repeatable
    from credrank.model.embedding import embed

    model = {"ties": ties, "dependence": dependence}
    effects = {"order_effect": order_effect, "covariates": covariates}
    with repeatable():
        design = resolved_design(*read_inputs(data, {"circuits": False}, model | effects, None, {}))
        if design.layout.local_terms:
            raise InputError(
                "observe takes one strength per player, and the data has categories. Read it "
                "without category=, or start from build_model, which has them."
            )
        weight = approximate(design, sampled=False).likelihood_weight if design.corrected else None
    return embed(design, strength, weight)
