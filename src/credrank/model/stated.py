"""Priors as a user states them: by the names and arguments of PyMC's distributions."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from credrank.data.labels import as_names
from credrank.errors import InputError, check_number


class Prior:
    """A distribution for `credrank.fit`'s ``priors=``.

    Parameters
    ----------
    distribution : str
        The name of one of PyMC's continuous distributions, such as "Normal" or "HalfCauchy".
    **arguments : float, Series or mapping
        Its arguments, under PyMC's names and with its defaults. A Series or a mapping gives one
        for each player, covariate or other label.

    Examples
    --------
    >>> Prior("Normal", mu=0.3, sigma=0.1)
    Normal(mu=0.3, sigma=0.1)
    """

    def __init__(self, distribution: str, **arguments: Any) -> None:
        if not isinstance(distribution, str):
            raise InputError(f"A prior starts with a name, such as 'Normal'; not {distribution!r}.")
        self.distribution = distribution
        self.arguments = {name: _plain(name, value) for name, value in arguments.items()}

    @property
    def settings(self) -> dict[str, Any]:
        """The same as plain values, as a spec file holds it."""
        return {"distribution": self.distribution, **self.arguments}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prior) and self.settings == other.settings

    def __hash__(self) -> int:
        return hash(self.distribution)

    def __repr__(self) -> str:
        parts = (
            f"{name}=<{len(value):,} values>" if isinstance(value, dict) else f"{name}={value:.4g}"
            for name, value in self.arguments.items()
        )
        return f"{self.distribution}({', '.join(parts)})"


def as_priors(priors: object) -> dict[str, Prior]:
    """Take priors by name, each a `Prior` or its `settings`."""
    if not isinstance(priors, Mapping):
        raise InputError(
            f"priors must map names to priors, as in {{'scale': Prior(...)}}; not {priors!r}."
        )
    found = {}
    for name, prior in priors.items():
        if isinstance(prior, Mapping) and "distribution" in prior:
            prior = Prior(**prior)
        if not isinstance(prior, Prior):
            raise InputError(
                f"The prior of {name!r} must be a credrank.Prior or, in a spec file, a table with "
                f"a 'distribution'; not a {type(prior).__name__}."
            )
        found[str(name)] = prior
    return found


def _plain(name: str, value: Any) -> float | dict[str, float]:
    if not isinstance(value, Mapping | pd.Series):
        if hasattr(value, "__len__") and not isinstance(value, str):
            raise InputError(
                f"Give {name} as a Series or a mapping, so that its values have names."
            )
        return check_number(name, value)
    labels = as_names(list(value.keys()), None, "label")
    pairs = zip(labels, value.items(), strict=True)
    return {label: check_number(f"{name} of {label!r}", each) for label, (_, each) in pairs}
