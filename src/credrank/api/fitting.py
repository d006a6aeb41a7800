"""Fitting the Bayesian model to any source, and opening a saved fit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from credrank.data import Data
from credrank.errors import InputError
from credrank.model.spec import SpecSource, has_clusters, make_spec
from credrank.readers.features import read_features
from credrank.readers.source import read

if TYPE_CHECKING:
    import pandas as pd

    from credrank.results.fit import Fit


def fit(
    source: Any,
    *,
    seed: int | None = 0,
    spec: SpecSource = None,
    prior_sd: float | None = None,
    dependence: str | None = None,
    ties: str | None = None,
    order_effect: bool | None = None,
    covariates: Sequence[str] | str | None = None,
    features: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
    progress: bool | None = None,
    **read_keywords: Any,
) -> "Fit":
    """Fit a Bayesian Bradley-Terry model.

    Parameters
    ----------
    source : Responses, Matches, WinTable, path, DataFrame or array
        The data, or anything that `credrank.read` takes.
    seed : int or None
        One seed gives one result. None draws a seed, which the fit records.
    spec : str, path or mapping, optional
        A named model, a TOML file or a mapping of settings. Keywords below override it.
    prior_sd : float, optional
        The standard deviation of the strengths' Normal prior. By default it is learned.
    dependence : {"auto", "independent"}, default "auto"
        "auto" corrects for games that share a question or a cluster.
    ties : {"auto", "davidson", "half", "drop"}, default "auto"
        For match logs: model ties, count each as half a win for both, or leave them out.
        "auto" is "davidson" where the log has ties.
    order_effect : bool, default False
        Estimate the advantage of the first side, such as home advantage or position bias.
    covariates : sequence of str, optional
        Numeric columns of a match log, each the first side's lead in something, such as length.
    features : DataFrame or path, optional
        Numeric columns, indexed by player, that predict the mean of each player's prior. In a
        file, the players are the first column.
    draws, tune, chains : int, default 1000, 400 and 4
        The draws kept in each chain, the tuning steps before them, and the number of chains.
        A field of over 300 players gets 1500 draws.
    progress : bool, optional
        Show a progress bar. By default only long work does.
    **read_keywords
        Passed to `credrank.read`, such as the column roles or ``cluster=``.

    Returns
    -------
    Fit
        Read its `warnings` before trusting it.
    """
    from credrank.inference.run import run
    from credrank.results.fit import Fit

    if is_saved_fit(source):
        raise InputError(
            f"{Path(source).name} is a netCDF or HDF5 file. Open a saved fit with credrank.load; "
            "its data is then fit.data."
        )
    settings = make_spec(
        spec,
        prior_sd=prior_sd,
        dependence=dependence,
        ties=ties,
        order_effect=order_effect,
        covariates=covariates,
        draws=draws,
        tune=tune,
        chains=chains,
    )
    if not isinstance(source, Data):
        columns: Mapping[str, Any] = {
            "cluster": settings.cluster if isinstance(settings.cluster, str) else None,
            "covariates": settings.covariates,
        }
        read_keywords = {role: name for role, name in columns.items() if name} | read_keywords
    if isinstance(features, str | os.PathLike):
        features = read_features(features, settings.features)
    data = read(source, **read_keywords)
    if has_clusters(data):
        column = read_keywords.get("cluster")
        settings = replace(settings, cluster=column if isinstance(column, str) else True)
    return Fit(run(data, settings, features=features, seed=seed, progress=progress))


def load(path: str | os.PathLike[str]) -> "Fit":
    """Open a fit that `Fit.save` wrote, without sampling again.

    Parameters
    ----------
    path : path-like
        The netCDF file.

    Returns
    -------
    Fit
    """
    from credrank.results import store
    from credrank.results.fit import Fit

    return Fit(store.load(path))


def as_fit(source: Any, progress: bool | None, fit_keywords: Mapping[str, Any]) -> "Fit":
    """Return a fit as it is, open a saved one, or fit the data."""
    from credrank.results.fit import Fit

    if not isinstance(source, Fit) and not is_saved_fit(source):
        return fit(source, progress=progress, **fit_keywords)
    if fit_keywords:
        raise InputError(
            f"{', '.join(fit_keywords)} cannot apply to a finished fit. Pass the data instead; "
            "an updater's keywords go to compare, as in settings={'elo': {'K': 4}}."
        )
    return source if isinstance(source, Fit) else load(source)


def is_saved_fit(source: Any) -> bool:
    """Tell a netCDF file by its ending or its first bytes."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    if path.suffix.lower() == ".nc":
        return True
    if not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"
