"""Fitting the Bayesian model to any source, and opening a saved fit."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from credrank._keywords import check_keywords
from credrank.data import Data, Responses
from credrank.errors import InputError
from credrank.readers.grouping import with_dates
from credrank.readers.options import KEYWORDS
from credrank.readers.side_tables import read_features
from credrank.readers.source import read
from credrank.readers.tables.style import style_names

if TYPE_CHECKING:
    import pandas as pd

    from credrank.model.spec import Spec, SpecSource
    from credrank.model.stated import Prior
    from credrank.model.terms import Term
    from credrank.results.fit import Fit
    from credrank.results.ranking import Ranking

UPDATER_HINT = "An updater's keywords go to compare, as in settings={'elo': {'K': 4}}."


@check_keywords(KEYWORDS)
def fit(
    source: Any,
    *,
    seed: int | None = 0,
    spec: "SpecSource" = None,
    prior_sd: float | None = None,
    priors: "Mapping[str, Prior | Ranking] | None" = None,
    dependence: str | None = None,
    ties: str | None = None,
    order_effect: bool | None = None,
    covariates: Sequence[str] | str | None = None,
    features: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    terms: "Sequence[Term] | Term | None" = None,
    dynamic: bool | None = None,
    period: str | None = None,
    trusted: Sequence[str] | str | None = None,
    engine: str | None = None,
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
        The standard deviation of the strengths' Normal prior. By default it is learned, and the
        prior allows for circuits of players that seldom meet and for outliers.
    priors : mapping, optional
        A `Prior` for any term or scale that `Fit.priors` lists, such as "order_effect" or "scale".
        That of "strength" may have a mean and a spread for each player, or be an earlier fit.
    dependence : {"auto", "independent"}, default "auto"
        "auto" corrects for games that share a question or a cluster.
    ties : {"auto", "davidson", "half", "drop", "ordinal"}, default "auto"
        For match logs: model ties, count each as half a win for both, leave them out, or model
        ties and the grades of wins. "auto" is "ordinal" where the log has several grades that
        agree with who won, and else "davidson" where it has ties.
    order_effect : bool, optional
        Estimate the advantage of the first side, such as home advantage or position bias. By
        default it is estimated where it is clear, or where some players are mostly first.
    covariates : sequence of str, optional
        Numeric columns of a match log, each the first side's lead in something, such as length.
    features : DataFrame or path, optional
        Columns, indexed by player, that predict the mean of each player's prior: numbers, or text
        that names a group such as a lab. Cells may be blank. In a file, the players come first.
    terms : Term or sequence of Term, optional
        Terms of your own; docs/extending.md has the recipe.
    dynamic : bool, optional
        For matches or questions with dates, let strengths change over time. The fit is then as of
        the last date. By default they do where the change is clear.
    period : str, optional
        How finely they change, such as "1Y", "3M" or "1W". By default it follows from the dates.
    trusted : str or sequence of str, optional
        The judges whose ranking is wanted. The others help as far as they are seen to agree.
    engine : {"auto", "compiled", "laplace", "pymc"}, default "auto"
        "compiled" and "pymc" sample the same posterior. "pymc" compiles `Fit.model`,
        which takes some seconds more. "laplace" draws from a normal approximation.
        "auto" samples where that is affordable, which it is not for a dynamic fit.
    draws, tune, chains : int, default 1000, 400 and 4
        The draws kept in each chain, the tuning steps before them, and the number of chains.
        Under split HMC, up to four chains share out the tuning steps.
        Over 300 players, or players times categories, get 1500 draws, and "laplace" 500.
    progress : bool, optional
        Show a progress bar. By default only long work does, in a terminal or a notebook.
    **read_keywords
        Passed to `credrank.read`, such as the column roles or ``cluster=``.

    Returns
    -------
    Fit
        Read its `warnings` before trusting it.
    """
    model = {"spec": spec, "prior_sd": prior_sd, "dependence": dependence, "ties": ties}
    effects = {
        "priors": priors,
        "order_effect": order_effect,
        "covariates": covariates,
        "terms": terms,
    }
    effects |= {"dynamic": dynamic, "period": period, "trusted": trusted}
    sampling = {"engine": engine, "draws": draws, "tune": tune, "chains": chains, "seed": seed}
    keywords = {**model, **effects, **sampling, **read_keywords}
    return read_and_fit(source, None, features=features, progress=progress, **keywords)


def read_and_fit(
    source: Any,
    check: Callable[[Data], None] | None,
    *,
    seed: int | None = 0,
    spec: "SpecSource" = None,
    covariates: Sequence[str] | str | None = None,
    features: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    progress: bool | None = None,
    **keywords: Any,
) -> "Fit":
    """Do the work of `fit`, with a chance to refuse the data before the wait."""
    from credrank.inference.run import run
    from credrank.results.fit import Fit

    reading = {name: keywords.pop(name) for name in list(keywords) if name in KEYWORDS}
    keywords["covariates"] = covariates
    data, spec, features = read_inputs(source, spec, keywords, features, reading)
    if check:
        check(data)
    return Fit(run(data, spec, features=features, seed=seed, progress=progress))


def read_inputs(
    source: Any,
    base: "SpecSource",
    keywords: Mapping[str, Any],
    features: "pd.DataFrame | str | os.PathLike[str] | None",
    read_keywords: Mapping[str, Any],
) -> "tuple[Data, Spec, pd.DataFrame | None]":
    """Make the spec, and read the data and the features with the columns that it needs."""
    from credrank.model.spec import has_clusters, make_spec

    if is_saved_fit(source):
        raise InputError(
            f"{Path(source).name} is a netCDF or HDF5 file. Open a saved fit with credrank.load; "
            "its data is then fit.data."
        )
    earlier, keywords = _without_earlier_fit(keywords)
    spec = make_spec(base, **keywords)
    if not isinstance(source, Data):
        columns = {
            "cluster": spec.cluster if isinstance(spec.cluster, str) else None,
            "category": spec.category if isinstance(spec.category, str) else None,
            "judge": spec.judge if isinstance(spec.judge, str) else None,
            "covariates": [n for n in spec.columns if n not in style_names(read_keywords)],
        }
        read_keywords = {**{role: name for role, name in columns.items() if name}, **read_keywords}
    if spec.cluster is False:
        read_keywords = {"cluster": False, **read_keywords}
    if isinstance(features, str | os.PathLike):
        features = read_features(features, spec.features)
    data = read(source, **read_keywords)
    if spec.dynamic and isinstance(data, Responses) and data.dates is None:
        data = with_dates(data, read_keywords)
    if data.style:
        spec = replace(spec, covariates=tuple(dict.fromkeys([*spec.covariates, *data.style])))
    if has_clusters(data):
        if (column := read_keywords.get("cluster")) is None and not isinstance(source, Data):
            # A column with blanks is refused by name, but is found again without one.
            names = data.schema.of("cluster")
            whole = all(
                data.metadata[name].codes.min() >= 0 for name in names if name in data.metadata
            )
            column = ",".join(names) if names and whole else None
        spec = replace(spec, cluster=column if isinstance(column, str) else True)
    elif read_keywords.get("cluster") is False:
        spec = replace(spec, cluster=False)
    if data.categories is not None:
        column = read_keywords.get("category")
        spec = replace(spec, category=column if isinstance(column, str) else True)
    if (column := read_keywords.get("judge")) is not None:
        spec = replace(spec, judge=column if isinstance(column, str | bool) else True)
    if earlier is not None and (features is not None or spec.trusted):
        raise InputError(
            "An earlier fit's strengths already hold what features or other judges say of them, "
            "which would count twice. Leave out one of the two, or fit all the results together."
        )
    if earlier is not None:
        from credrank.results.prior_list import from_ranking

        spec = make_spec(spec, priors={"strength": from_ranking(earlier, data.players)})
    return data, spec, features


def _without_earlier_fit(keywords: Mapping[str, Any]) -> "tuple[Ranking | None, Mapping[str, Any]]":
    """Set aside a ranking that is the strengths' prior, until the players are known."""
    priors = keywords.get("priors")
    if not isinstance(priors, Mapping) or not hasattr(priors.get("strength"), "rank_probabilities"):
        return None, keywords
    others = {name: prior for name, prior in priors.items() if name != "strength"}
    return priors["strength"], {**keywords, "priors": others}


def load(path: str | os.PathLike[str], *, terms: "Sequence[Term] | Term" = ()) -> "Fit":
    """Open a fit that `Fit.save` wrote, without sampling again.

    Parameters
    ----------
    path : path-like
        The netCDF file.
    terms : Term or sequence of Term, optional
        The terms of your own that it was fitted with.

    Returns
    -------
    Fit
        Or the `Ranking` of your own model, if that was saved.
    """
    from credrank.model.spec import as_terms
    from credrank.results import store
    from credrank.results.fit import Fit
    from credrank.results.ranking import Ranking

    saved = store.load(path, as_terms(terms))
    return cast("Fit", Ranking(*saved)) if isinstance(saved, tuple) else Fit(saved)


def as_ranking(
    source: Any,
    progress: bool | None,
    fit_keywords: Mapping[str, Any],
    check: Callable[[Data], None] | None = None,
) -> "Ranking":
    """Return a ranking as it is, open a saved fit, or fit the data if it passes `check`."""
    from credrank.results.ranking import Ranking

    if not isinstance(source, Ranking) and not is_saved_fit(source):
        return read_and_fit(source, check, progress=progress, **fit_keywords)
    if fit_keywords:
        raise InputError(
            f"{', '.join(fit_keywords)} cannot apply to a finished fit. Pass the data instead."
        )
    return source if isinstance(source, Ranking) else load(source)


def data_behind(source: Any) -> Any:
    """Return the data of a ranking or a saved fit, and any other source as it is."""
    ranking = load(source) if is_saved_fit(source) else source
    # By a member, since importing the class would slow the commands that fit nothing.
    if not hasattr(type(ranking), "rank_probabilities"):
        return source
    if ranking.data is None:
        raise InputError("The ranking has no data. Give the results behind it instead.")
    return getattr(ranking.design, "all_votes", None) or ranking.data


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
