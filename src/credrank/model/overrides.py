"""What the fit makes of a user's priors: exact forms where it has them, and otherwise stand-ins."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from inspect import signature
from typing import Any

import numpy as np
from scipy.special import ndtri

from credrank._display import listed
from credrank._types import Floats
from credrank.errors import InputError
from credrank.model.priors import LogNormal, Stated
from credrank.model.stated import Prior
from credrank.model.terms import Term

_TRIAL_DRAWS = 4000
_SMALLEST, _LARGEST = 1e-6, 1e6


def _half_student_t(nu: float, sigma: float) -> tuple[tuple[float, ...], float]:
    return (1, 0, 0, 0, -(nu + 1) / 2, np.log(sigma * np.sqrt(nu))), sigma


# For the usual priors of a scale: the coefficients of `credrank.model.priors`, and a typical value.
_OF_SCALES: dict[str, Callable[..., tuple[tuple[float, ...], float]]] = {
    "HalfNormal": lambda sigma=1: ((1, 0, -0.5 / sigma**2, 2, 0, 0), sigma),
    "Exponential": lambda lam: ((1, 0, -lam, 1, 0, 0), 1 / lam),
    "Gamma": lambda alpha, beta: ((alpha, 0, -beta, 1, 0, 0), alpha / beta),
    "InverseGamma": lambda alpha, beta=1: ((-alpha, 0, -beta, -1, 0, 0), beta / alpha),
    "LogNormal": lambda mu=0, sigma=1: (LogNormal(np.exp(mu), sigma).coefficients, np.exp(mu)),
    "HalfCauchy": lambda beta: _half_student_t(1, beta),
    "HalfStudentT": lambda nu, sigma=1: _half_student_t(nu, sigma),
}


@dataclass(frozen=True, eq=False)
class OfValues:
    """A user's prior of a term's values, in their own units. An sd of 0 leaves the term's own.

    Unless it is `exact`, the means and sds only place PyMC's sampler.
    """

    prior: Prior
    means: Floats
    sds: Floats
    arguments: Mapping[str, Any]  # as arrays in the term's order
    exact: bool = True
    bounded: bool = False


def of_scale(name: str, prior: Prior) -> Stated:
    """Check the prior of a positive quantity."""
    given: dict[str, Any] = prior.arguments
    if any(isinstance(each, dict) for each in given.values()):
        raise InputError(f"The prior of {name!r} takes one number for each argument.")
    usual = all(
        _SMALLEST <= value <= _LARGEST or (key == "mu" and abs(value) < 13)
        for key, value in given.items()
    )
    if usual and prior.distribution in _OF_SCALES:
        try:
            return Stated(prior, *_OF_SCALES[prior.distribution](**given))
        except TypeError:  # other arguments, which PyMC may know
            pass
    draws = _drawn(name, prior, given, ())[0]
    if draws.min() < 0:
        raise InputError(
            f"{name!r} is positive, and {prior} is not. Try HalfNormal or Exponential."
        )
    centre, spread = _as_normal(name, np.log(draws.clip(1e-300)))
    stand_in = LogNormal(float(np.exp(centre)), float(spread))
    return Stated(prior, stand_in.coefficients, stand_in.median, exact=False)


def of_values(term: Term, prior: Prior) -> OfValues:
    """Check the prior of a term's values, and line its arguments up with them."""
    if term.is_correlated or term.scale_dims:
        raise InputError(
            f"The values of {term.name!r} share a learned prior; set the prior of "
            f"{listed(term.learned) or 'its scale in the term'} instead."
        )
    given = {key: _in_order(term, key, value) for key, value in prior.arguments.items()}
    named = [set(each) for each in prior.arguments.values() if isinstance(each, dict)]
    if named and (partly := sorted(set.union(*named) - set.intersection(*named))):
        raise InputError(
            f"The prior of {term.name!r} gives only some of its arguments for {listed(partly)}."
        )
    stated = ~np.isnan(np.sum([np.zeros(term.size), *given.values()], axis=0))
    if prior.distribution == "Normal" and given.keys() <= {"mu", "sigma"}:
        means, sds = given.get("mu", 0.0), given.get("sigma", 1.0)
        if np.any((sds < _SMALLEST) | (sds > _LARGEST) | (np.abs(means) > _LARGEST)):
            raise InputError(
                f"In the prior of {term.name!r}, sigma must lie between {_SMALLEST:g} and "
                f"{_LARGEST:g}, and mu be no larger."
            )
        return OfValues(prior, np.where(stated, means, 0), np.where(stated, sds, 0), given)
    if not stated.all():
        absent = np.array(next(iter(term.coords.values())), object)[~stated]
        raise InputError(f"The prior of {term.name!r} lacks {listed(absent)}; only a Normal may.")
    draws, bounded = _drawn(term.name, prior, given, (term.size,))
    return OfValues(prior, *_as_normal(term.name, draws), given, exact=False, bounded=bounded)


def check_known(priors: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a prior of something that the model does not have."""
    names = list(known)
    # Whether a schedule has circuits cannot be known beforehand.
    if unknown := [name for name in priors if name not in (*names, "circuit_scale")]:
        close = "".join(f" Is it {n!r}?" for n in get_close_matches(unknown[0], names, 1, 0.8))
        raise InputError(
            f"This model has no {unknown[0]!r} to give a prior; it has {listed(names, 99)}.{close}"
        )


def _in_order(term: Term, key: str, value: float | dict[str, float]) -> Floats:
    """Return an argument for each of the term's values, and NaN where there is none."""
    if not isinstance(value, dict):
        return np.full(term.size, value)
    if len(term.coords) != 1:
        raise InputError(f"The prior of {term.name!r} takes one number for {key}.")
    ((dim, labels),) = term.coords.items()
    if unknown := sorted(value.keys() - set(labels)):
        raise InputError(
            f"The prior of {term.name!r} names {listed(unknown)}, which is no {dim} here."
        )
    return np.array([value.get(label, np.nan) for label in labels])


def _drawn(name: str, prior: Prior, given: Any, shape: tuple[int, ...]) -> tuple[Floats, bool]:
    """Have PyMC check a prior and draw from it, and tell whether it has bounds."""
    from credrank.model.backend import pm

    kind = getattr(pm, prior.distribution, None)
    known = [n for n in pm.distributions.continuous.__all__ if "Flat" not in n and hasattr(pm, n)]
    if prior.distribution not in known:
        close = get_close_matches(prior.distribution.title(), known, 3)
        raise InputError(
            f"The prior of {name!r} is {prior.distribution!r}, which is none of PyMC's proper, "
            f"continuous distributions.{f' Is it {listed(close)}?' * bool(close)}"
        )
    # PyMC 6 passes over an argument that it does not know.
    taken = signature(kind.dist).parameters  # type: ignore[union-attr]
    names = [key for key in taken if key not in ("args", "kwargs")]
    if unknown := [key for key in given if key not in names]:
        raise InputError(
            f"PyMC cannot take {listed(unknown)} in the prior of {name!r}; "
            f"{prior.distribution} has {listed(names)}."
        )
    try:
        variable = kind.dist(**given, shape=(_TRIAL_DRAWS, *shape))  # type: ignore[union-attr]
        draws = pm.draw(variable, random_seed=0, mode="FAST_COMPILE")
        pm.logp(variable, draws).eval(mode="FAST_COMPILE")
    except Exception as error:  # PyMC, PyTensor, NumPy and SciPy each raise their own
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise InputError(f"PyMC cannot take {prior} as the prior of {name!r}: {reason}.") from None
    bounds = pm.distributions.continuous
    limited = bounds.PositiveContinuous, bounds.UnitContinuous, bounds.BoundedContinuous
    return draws, isinstance(kind, type) and issubclass(kind, limited)


def _as_normal(name: str, draws: Floats) -> tuple[Floats, Floats]:
    """Match the median, and the tails rather than the middle, so that little is pulled in."""
    low, middle, high = np.quantile(draws, [0.01, 0.5, 0.99], axis=0)
    if not np.all(np.isfinite(high - low) & (high > low)):
        raise InputError(f"The prior of {name!r} must have a finite spread above 0.")
    return middle, (high - low) / (2 * ndtri(0.99))
