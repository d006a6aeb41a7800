"""Who judged the votes: finding them, choosing some, and treating a crowd as a sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._options import flag
from credrank.data import Data, Responses, WinTable
from credrank.data.labels import clusterings, find_label, spelling
from credrank.data.limits import MAX_DENSE_PLAYERS, MAX_JUDGES
from credrank.data.vocabulary import is_judge
from credrank.errors import InputError

# Fewer are the very judges that the ranking is about, and no sample.
CROWD = 10
# With fewer players, a judge's taste would pass for its sharpness. So would that of a camp.
FEWEST_PLAYERS, _CONTRARY, _CAMP = 4, -0.3, 0.1
_UNNAMED = "(blank)"


def votes_by_judge(data: Data) -> NDArray[np.float64]:
    """Count each judge's votes or, for responses, the answers that it scored."""
    judges = pd.Categorical(data.judges)
    each = np.count_nonzero(data.trials, axis=0) if isinstance(data, Responses) else None
    if isinstance(data, WinTable):
        each = np.sum(data.results(), axis=0)
    return np.bincount(judges.codes, each, len(judges.categories)).astype(np.float64)


def in_camps(data: Data, sharpness: NDArray[np.float64]) -> bool:
    """Tell whether the judges may differ in taste, more than in care."""
    votes = votes_by_judge(data)
    return (
        len(data.players) < FEWEST_PLAYERS or votes @ (sharpness < _CONTRARY) > _CAMP * votes.sum()
    )


def with_usual_judges(data: Data, wanted: Sequence[object] = ()) -> tuple[Data, str] | None:
    """Take the judges from a column with a usual name, if some of them vote more than once.

    A column that holds the `wanted` judges comes first, and one of users last.
    """

    def unlikely(name: str) -> tuple[bool, bool]:
        labels = data.metadata[name].categories
        return not all(spelling(each, labels) in labels for each in wanted), "user" in name.lower()

    for name in sorted(filter(is_judge, data.metadata), key=unlikely):
        labels = data.metadata[name].remove_unused_categories()
        if 1 < len(labels.categories) <= MAX_JUDGES and name not in data.schema.of("ignore"):
            if (labels.codes < 0).any() and _UNNAMED not in labels.categories:
                labels = labels.add_categories(_UNNAMED).fillna(_UNNAMED)
            judged = replace(data, judges=labels)
            if votes_by_judge(judged).max() > 1:
                return judged, name
    return None


def with_judges(data: Data, wanted: Sequence[object] = ()) -> tuple[Data, str | None]:
    """Return data that has judges, and the name of any usual column that gave them."""
    if data.judges is not None:
        return data, None
    if not (usual := with_usual_judges(data, wanted)):
        for name in filter(is_judge, data.metadata):
            if data.metadata[name].codes.min() >= 0:
                check_judges(replace(data, judges=data.metadata[name]), f"See column {name!r}.")
        raise InputError(
            f"That needs several judges' votes. Name their column with {flag('judge')}. A saved "
            "fit keeps its judges only if it told them apart."
        )
    return usual


def check_judges(data: Data, leave: str = f"Leave out {flag('judge')}.") -> None:
    """Refuse judges that cannot be compared."""
    votes = votes_by_judge(data)
    if np.count_nonzero(votes) < 2:
        raise InputError(f"There is only one judge, and no other to compare it with. {leave}")
    if votes.max() <= 1:
        raise InputError(
            f"Every vote has a judge of its own, so nothing can be learned of any. {leave}"
        )


def judges_are_categories(data: Data) -> bool:
    """Tell whether each judge is a category of its own."""
    if data.categories is None or data.judges is None:
        return False
    labels = data.categories.codes, data.judges.codes
    return np.array_equal(*(pd.factorize(each)[0] for each in labels))


def marked(data: Data, names: Sequence[object]) -> NDArray[np.bool_]:
    """Mark the rows of these judges."""
    judges = pd.Categorical(data.judges)
    places = [find_label(list(judges.categories), name, "judge", "judges") for name in names]
    chosen = {judges.categories[at].casefold() for at in places}
    twins = [name for name in judges.categories if name.casefold() in chosen]
    if len(twins) > len(set(places)):
        raise InputError(
            f"The judges {listed(twins)} differ only in case. Correct them, or trust them all."
        )
    return np.isin(judges.codes, places)


def judged_by(data: Data, rows: NDArray[np.bool_]) -> Data:
    """Keep some judges' rows, and only the labels that still tell rows apart."""
    part = data.take(np.flatnonzero(rows))
    judges = pd.Categorical(part.judges).remove_unused_categories()
    kept = [each for each in (part.clusters, part.crossed_clusters) if np.any(each)]
    fields: dict[str, Any] = {"judges": judges if len(judges.categories) > 1 else None}
    return replace(part, **fields | _as_clusters(part, kept))


def with_crowd_as_clusters(data: Data) -> Data:
    """Let the votes of each of many judges go together, as their tastes make them."""
    judges = pd.Categorical(data.judges).codes.astype(np.int64)
    known = clusterings(data)
    count, room = len(pd.unique(judges)), 1 if isinstance(data, WinTable) else 2
    if count < CROWD or len(data.players) > MAX_DENSE_PLAYERS:
        return data
    pairs = [len(pd.unique(judges * data.row_count + each)) for each in known]
    # Clusters that each lie within one judge's votes say no more than the judges do.
    known = [each for each, cells in zip(known, pairs, strict=True) if cells > each.max() + 1]
    if count in pairs or len(known) == room:
        return data
    return replace(data, **_as_clusters(data, sorted([*known, judges], key=np.max)))


def _as_clusters(data: Data, labels: list[Any]) -> dict[str, Any]:
    names = ("clusters", "crossed_clusters")[: 1 if isinstance(data, WinTable) else 2]
    return dict(zip(names, [*labels, None, None], strict=False))
