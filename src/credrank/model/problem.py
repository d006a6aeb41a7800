"""From data and a spec to the rows of the likelihood."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._display import listed
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.labels import as_names
from credrank.data.limits import MAX_DENSE_PLAYERS
from credrank.errors import InputError
from credrank.model.clusters import Clusters, MatchClusters, QuestionClusters
from credrank.model.likelihood import Floats, Likelihood
from credrank.model.spec import Spec, is_corrected


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that a posterior is computed from."""

    data: Data
    spec: Spec
    features: pd.DataFrame  # as given, one row a player
    likelihood: Likelihood
    clusters: Clusters | None
    # Features and covariates are divided by these, so that one prior suits any unit.
    feature_units: Floats
    covariate_units: Floats

    @property
    def coords(self) -> dict[str, list[str]]:
        """The labels of each dimension that the model has."""
        coords = {
            "player": list(self.data.players),
            "feature": list(self.features.columns),
            "covariate": list(self.spec.covariates),
        }
        return {name: labels for name, labels in coords.items() if labels}


def pose(data: Data, spec: Spec, features: pd.DataFrame | None = None) -> Problem:
    """Aggregate the data as a resolved spec asks."""
    table = _player_features(features, data.players, spec.features)
    spec = replace(spec, features=tuple(table.columns))
    values = table.to_numpy(np.float64)
    feature_units = values.std(axis=0)
    standard = (values - values.mean(axis=0)) / feature_units
    covariates, covariate_units = _covariates(data, spec)
    corrected = is_corrected(spec, data)
    clusters: Clusters | None = None
    if isinstance(data, Responses) and corrected:
        clusters = _questions(data, standard)
        likelihood = clusters.likelihood
    elif isinstance(data, Matches) and (corrected or spec.covariates):
        seated = np.ones(len(data), bool) if data.neutral is None else ~data.neutral
        counts = (data.outcome == 1, data.outcome == -1, data.outcome == 0)
        settings = _settings(spec, seated, covariates)
        labels = data.clusters if corrected else None
        likelihood, clusters = _merge(data, counts, settings, spec, standard, labels)
    else:
        rows = data.win_table()
        settings = _settings(spec, rows.seated, [])
        likelihood, _ = _merge(
            rows, (rows.wins_a, rows.wins_b, rows.tied), settings, spec, standard
        )
    if corrected:
        _check_correctable(data)
    return Problem(data, spec, table, likelihood, clusters, feature_units, covariate_units)


def independent_units(data: Data) -> tuple[int, str]:
    """Count and name what the intervals treat as drawn independently."""
    if not isinstance(data, WinTable) and data.clusters is not None:
        return int(data.clusters.max()) + 1, "cluster"
    if isinstance(data, Responses):
        return len(data.questions), "question"
    if isinstance(data, Matches):
        return len(data), "game"
    return round(data.wins_a.sum() + data.wins_b.sum() + data.tied.sum()), "game"


def _check_correctable(data: Data) -> None:
    count, unit = independent_units(data)
    remedy = 'or take every game as independent with dependence="independent" (--dependence).'
    if count < 2:
        raise InputError(
            f"The data has one {unit}, so it cannot show how results vary from {unit} to {unit}. "
            f"Add {unit}s, {remedy}"
        )
    if len(data.players) > MAX_DENSE_PLAYERS:
        raise InputError(
            f"The correction for clusters serves up to {MAX_DENSE_PLAYERS:,} players, and the "
            f"data has {len(data.players):,}. Keep fewer players, {remedy}"
        )


def _questions(data: Responses, features: Floats) -> QuestionClusters:
    means = data.mean_scores
    right, wrong = np.nan_to_num(means), np.nan_to_num(1 - means)
    wins = right @ wrong.T
    a, b = np.nonzero(np.triu(wins + wins.T, 1))
    likelihood = Likelihood(
        a=a.astype(np.int32),
        b=b.astype(np.int32),
        wins=wins[a, b],
        losses=wins[b, a],
        ties=np.zeros(len(a)),
        settings=np.zeros((len(a), 0)),
        features=features,
        davidson=False,
    )
    questions = np.arange(len(data.questions))
    labels = questions if data.clusters is None else data.clusters
    membership = sparse.csr_array((np.ones(len(questions)), (labels, questions)))
    trials = float(data.trials[data.trials > 0].mean())
    return QuestionClusters(likelihood, right, wrong, membership, max_weight=trials)


def _merge(
    sides: Matches | WinTable,
    counts: tuple[NDArray[np.generic], ...],
    settings: Floats,
    spec: Spec,
    features: Floats,
    labels: NDArray[np.int32] | None = None,
) -> tuple[Likelihood, MatchClusters | None]:
    """Turn every row to face the same way, and add up those that are alike."""
    wins, losses, ties = (np.asarray(count, dtype=np.float64) for count in counts)
    if spec.ties == "half":
        wins, losses = wins + ties / 2, losses + ties / 2
    if spec.ties != "davidson":
        ties = np.zeros_like(ties)
    kept = np.flatnonzero(wins + losses + ties)
    turned = sides.a > sides.b
    a, b = np.minimum(sides.a, sides.b)[kept], np.maximum(sides.a, sides.b)[kept]
    wins, losses = np.where(turned, losses, wins)[kept], np.where(turned, wins, losses)[kept]
    ties = ties[kept]
    settings = np.where(turned[:, None], -settings, settings)[kept]

    row, keys = pd.factorize(a.astype(np.int64) * len(sides.players) + b, sort=True)
    for column in settings.T:
        codes, values = pd.factorize(column, sort=True)
        row, keys = pd.factorize(row * len(values) + codes, sort=True)
    example = np.zeros(len(keys), dtype=np.intp)
    example[row] = np.arange(len(row))
    totals = [np.bincount(row, count, len(keys)).astype(float) for count in (wins, losses, ties)]
    likelihood = Likelihood(
        a=a[example],
        b=b[example],
        wins=totals[0],
        losses=totals[1],
        ties=totals[2],
        settings=settings[example],
        features=features,
        davidson=spec.ties == "davidson",
    )
    if labels is None:
        return likelihood, None
    places, shape = (labels[kept], row), (int(labels.max()) + 1, len(keys))
    split = [sparse.csr_array((count, places), shape) for count in (wins, losses, ties)]
    return likelihood, MatchClusters(likelihood, *split)


def _settings(spec: Spec, seated: NDArray[np.bool_], covariates: list[Floats]) -> Floats:
    if spec.order_effect and not seated.any():
        raise InputError(
            "An order effect needs games in which one side was at home or first, and this data "
            "has none: every game is neutral, or only winners and losers are recorded."
        )
    columns = [seated.astype(np.float64)] * spec.order_effect + covariates
    return np.column_stack(columns) if columns else np.zeros((len(seated), 0))


def _covariates(data: Data, spec: Spec) -> tuple[list[Floats], Floats]:
    columns, units = [], []
    for name in spec.covariates if isinstance(data, Matches) else ():
        values = data.covariates[name]  # type: ignore[union-attr]
        if not (finite := np.isfinite(values)).all():
            raise InputError(
                f"Covariate {name!r} is missing or infinite in match {finite.argmin() + 1:,}."
            )
        if not values.any():
            raise InputError(f"Covariate {name!r} is 0 in every match, so it explains nothing.")
        # Not centred: 0 means that the sides are level, whichever is first.
        units.append(np.sqrt(np.mean(values**2)))
        columns.append(values / units[-1])
    return columns, np.array(units)


def _player_features(
    features: pd.DataFrame | None, players: tuple[str, ...], wanted: tuple[str, ...]
) -> pd.DataFrame:
    index = pd.Index(players, name="player")
    features = pd.DataFrame(index=index) if features is None else features
    if not isinstance(features, pd.DataFrame | pd.Series | dict):
        raise InputError("features must be a data frame indexed by player.")
    table = pd.DataFrame(features)
    table.index = pd.Index(as_names(table.index, None, "player"))
    table.columns = pd.Index(as_names(table.columns, None, "feature"))
    if absent := [name for name in players if name not in table.index]:
        raise InputError(f"features has no row for {listed(absent)}; index it by player.")
    if absent := [name for name in wanted if name not in table]:
        raise InputError(
            f"The spec uses the player feature {listed(absent)}. Pass a table that has it as "
            "features= (--features)."
        )
    table = table.reindex(index=index, columns=wanted or table.columns)
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(f"Feature {name!r} is not numeric; code categories as 0/1 columns.")
        if not (finite := np.isfinite(column.to_numpy(float, na_value=np.nan))).all():
            raise InputError(f"Feature {name!r} is missing for {listed(index[~finite])}.")
        if column.nunique() == 1:
            raise InputError(f"Feature {name!r} is the same for every player; leave it out.")
    return table.astype(np.float64)
