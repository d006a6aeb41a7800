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
    trusted: Sequence[str] | str | None = None,
    **read_keywords: Any,
) -> Any:
    """Return a new PyMC model of what `credrank.fit` would fit, correction included.

    Parameters
    ----------
    source, spec, prior_sd, dependence, ties, order_effect, covariates, features, terms
        As in `credrank.fit`.
    priors, dynamic, period, trusted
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
    time = {"dynamic": dynamic, "period": period, "trusted": trusted}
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
    name: str | None = None,
) -> Any:
    """Add the games' likelihood to the PyMC model of the enclosing ``with`` block.

    Where games share a question or a cluster, the likelihood gets the weight that `credrank.fit`
    would give it, and `Ranking.from_idata` gives the draws the rest of the correction. Call it
    once for each data set that the model explains.

    Parameters
    ----------
    data : Responses, Matches or WinTable
        The games, or anything that `credrank.read` takes without keywords.
    strength : tensor
        A strength for each player, in log-odds. It is matched by name where it or the model has
        labels for the players, and is otherwise in the order of ``data.players``. For data with
        categories, it may have a row for each of them.
    ties, order_effect, covariates, dependence
        As in `credrank.fit`, but no effect is added unasked. They add `log_tie_odds`,
        `order_effect` and `covariate_effect` with the usual priors. For a prior of your own,
        define a variable of that name first; all data sets then share it.
    name : str, optional
        Starts the names of all that is added, as in ``name::wins``. A second data set is by
        default "data2".

    Returns
    -------
    tensor
        The observed variable, `wins`.
    """
    from credrank.data import without_categories
    from credrank.inference.choices import resolved_design
    from credrank.inference.own_correction import recorded
    from credrank.inference.run import repeatable
    from credrank.model.embedding import embed

    if name is not None and not (isinstance(name, str) and name.isidentifier()):
        raise InputError(f"name must be letters, digits and underscores, not {name!r}.")
    model = {"ties": ties, "dependence": dependence}
    effects = {"order_effect": order_effect, "covariates": covariates}
    plain = {"circuits": False, "outliers": False}
    data, spec, _ = read_inputs(data, plain, model | effects, None, {})

    def design_for(by_category: bool) -> Any:
        design = resolved_design(data if by_category else without_categories(data), spec)
        return design, recorded(design)

    with repeatable():
        return embed(design_for, data.players, strength, name)
