"""Who judged the votes: finding them, choosing some, and treating a crowd as a sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import flag
from credrank.data import Data, Responses, WinTable
from credrank.data.labels import find_label
from credrank.data.limits import MAX_DENSE_PLAYERS, MAX_JUDGES
from credrank.data.vocabulary import is_judge
from credrank.errors import InputError

# Fewer are the very judges that the ranking is about, and no sample.
CROWD = 10
_UNNAMED = "(blank)"


def votes_by_judge(data: Data) -> NDArray[np.float64]:
    """Count each judge's votes or, for responses, the answers that it scored."""
    judges = pd.Categorical(data.judges)
    each = np.count_nonzero(data.trials, axis=0) if isinstance(data, Responses) else None
    if isinstance(data, WinTable):
        each = np.sum(data.results(), axis=0)
    return np.bincount(judges.codes, each, len(judges.categories)).astype(np.float64)


def with_usual_judges(data: Data) -> tuple[Data, str] | None:
    """Take the judges from a column with a usual name, if some of them vote more than once."""
    for name in filter(is_judge, data.metadata):
        labels = data.metadata[name].remove_unused_categories()
        if 1 < len(labels.categories) <= MAX_JUDGES and name not in data.schema.of("ignore"):
            if (labels.codes < 0).any() and _UNNAMED not in labels.categories:
                labels = labels.add_categories(_UNNAMED).fillna(_UNNAMED)
            judged = replace(data, judges=labels)
            if votes_by_judge(judged).max() > 1:
                return judged, name
    return None


def with_judges(data: Data) -> tuple[Data, str | None]:
    """Return data that has judges, and the name of any usual column that gave them."""
    if data.judges is not None:
        return data, None
    if not (usual := with_usual_judges(data)):
        raise InputError(
            f"That needs several judges' votes. Name their column with {flag('judge')}."
        )
    return usual


def check_judges(data: Data) -> None:
    """Refuse judges that cannot be compared."""
    votes, leave = votes_by_judge(data), f"Leave out {flag('judge')}."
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
    known = [each for each in (data.clusters, data.crossed_clusters) if each is not None]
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
