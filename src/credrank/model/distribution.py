"""The observed variable: a family's chances as a PyMC distribution of counts."""

from functools import partial
from traceback import walk_stack
from typing import Any

import xarray as xr

from credrank.errors import InputError
from credrank.model.backend import pm, pt
from credrank.model.families import Family


def observe_wins(
    family: Family, games: Any, lead: Any, parameters: list[Any], wins: xr.DataArray, weight: Any
) -> Any:
    """Add `wins`: Binomial, or Multinomial where there are ties, to the power of any `weight`.

    PyMC's own distributions take neither a power nor fractions of a game, such as half a tie.
    """
    binary = len(family.outcomes) == 2
    given = {"observed": wins.values, "dims": wins.dims}
    if weight is None and wins.dtype.kind == "i":
        kind, chances = _plain(family, lead, parameters)
        return kind("wins", n=games, **chances, **given)
    return pm.CustomDist(
        "wins",
        games,
        lead,
        1.0 if weight is None else weight,
        *parameters,
        dist=partial(_draw, family),
        logp=partial(_log_likelihood if weight is None else _weighted, family),
        ndim_supp=0 if binary else 1,
        class_name="WeightedBinomial" if binary else "WeightedMultinomial",
        **given,
    )


def _plain(family: Family, lead: Any, parameters: Any) -> tuple[Any, dict[str, Any]]:
    if len(family.outcomes) == 2:
        return pm.Binomial, {"logit_p": family.decisive_log_odds(lead, parameters, pt)}
    return pm.Multinomial, {"p": pt.exp(pt.stack(family.log_chances(lead, parameters, pt), -1))}


def _draw(family: Family, games: Any, lead: Any, weight: Any, *rest: Any) -> Any:
    """Draw independent games, and scale them down to a fractional total."""
    *parameters, _size = rest
    whole = pt.ceil(games)
    kind, chances = _plain(family, lead, parameters)
    counts = kind.dist(n=whole.astype("int64"), **chances)
    return (counts.T * games / whole).T


def _weighted(family: Family, *arguments: Any) -> Any:
    # PyMC has no hook for this: a sampler and the pointwise terms ask for the same graph.
    if any(frame.f_code.co_name == "compute_log_density" for frame, _ in walk_stack(None)):
        raise InputError(
            "The games of this model depend on each other, and its likelihood is weighted for "
            "that. It has no pointwise log likelihood, so az.loo and az.compare would be invalid. "
            "To compare forecasts, use credrank.compare(fit).holdout()."
        )
    return _log_likelihood(family, *arguments)


def _log_likelihood(
    family: Family, wins: Any, games: Any, lead: Any, weight: Any, *parameters: Any
) -> Any:
    outcomes = range(len(family.outcomes))
    counts = [wins, games - wins] if len(outcomes) == 2 else [wins[..., n] for n in outcomes]
    log_chances = family.log_chances(lead, parameters, pt)
    return weight * sum(count * each for count, each in zip(counts, log_chances, strict=True))
