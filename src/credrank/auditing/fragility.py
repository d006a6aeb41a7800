"""The fewest results found whose removal swaps two neighbours.

Results are tried in the order of their linear influence, after Huang and others (arXiv 2508.11847).
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data import Matches, Responses, WinTable, independent_units
from credrank.inference.clusters import Clusters, MatchClusters, clusters_of
from credrank.model.design import Design
from credrank.model.likelihood import Likelihood
from credrank.model.rows import aggregate
from credrank.results.fit import Fit

_MOST_REFITS, _MOST_REMOVED = 8, 0.5
# In standard deviations of the gap: past the error of sampling, so that any new fit agrees.
_MARGIN = 0.04


def fragility_table(fit: Fit, pairs: int) -> pd.DataFrame:
    """Try each of the first so many pairs of neighbours."""
    design, found, draws = fit.design, fit.run.approximation, fit.draws()
    order = list(fit.summary().index[: pairs + 1])
    total, unit = independent_units(design.data)
    table = pd.DataFrame(
        {"above": order[:-1], "below": order[1:], "remove": np.nan, "of": total, "unit": unit},
        pd.RangeIndex(1, len(order), name="place"),
    )
    removed: dict[int, list[int]] = {place: [] for place in table.index}
    if total > 1 and len(design.likelihood):
        laplace, units = found.laplace(design, rough=True).move({}), _Units(design, found.weights)
        strengths = design.layout.strength_map[draws.columns.get_indexer(order)].toarray()
        gaps = strengths[:-1] - strengths[1:]
        slopes = design.likelihood.slopes(laplace.mode) * found.weights[design.likelihood.strata]
        pulls = units.clusters.pulls(slopes, laplace.factor.solve(gaps.T))
        for place, gap, pull in zip(table.index, gaps, pulls.T, strict=True):

            def fall(chosen: Positions, gap: Floats = gap) -> float:
                if (rest := units.without(chosen)) is None:
                    return 0
                (refit := copy(laplace)).likelihood = rest
                return float(gap @ (laplace.mode - refit.move({}).mode))

            lead = draws[order[place - 1]] - draws[order[place]]
            ranked: Positions = np.argsort(-pull, kind="stable")[: (pull > 0).sum()]
            ranked = units.repeated(ranked, int(_MOST_REMOVED * total))
            need = max(lead.mean(), gap @ laplace.mode) + _MARGIN * lead.std()
            if count := _fewest(ranked, pull[ranked].cumsum(), need, fall):
                table.loc[place, "remove"] = count
                removed[place] = units.rows(ranked[:count]).tolist()
    return table.astype({"remove": "Int64"}).assign(rows=pd.Series(removed))


def _fewest(
    ranked: Positions, expected: Floats, need: float, fall: Callable[[Positions], float]
) -> int:
    """Search for the shortest start of the list that a refit confirms; 0 if there is none."""
    too_few, enough, ratio = 0, len(ranked) + 1, 1.0
    for turn in range(_MOST_REFITS):
        if too_few + 1 >= enough:
            break
        count = int(np.searchsorted(ratio * expected, need)) + 1
        if turn > _MOST_REFITS // 2:  # the guesses are not closing in
            count = min(2 * too_few, (too_few + enough) // 2) or count
        count = min(max(count, too_few + 1), enough - 1)
        ratio = (fallen := fall(ranked[:count])) / expected[count - 1]
        too_few, enough = (too_few, count) if fallen >= need else (count, enough)
    return enough if enough <= len(ranked) else 0


class _Units:
    """The questions, games or clusters that may be removed."""

    clusters: Clusters

    def __init__(self, design: Design, weights: Floats) -> None:
        data, rows = design.data, design.likelihood
        self._design, self._weights, self._copies = design, weights, None
        if isinstance(data, WinTable) and data.clusters is None:
            # Counts have no single games: a unit is one game of an outcome in a row.
            identity = sparse.eye_array(rows.counts.size, format="csc")
            starts = range(0, rows.counts.size, len(rows))
            counts = [sparse.csr_array(identity[:, at : at + len(rows)]) for at in starts]
            self.clusters, self._copies = MatchClusters(rows, counts), rows.counts.ravel()
        elif isinstance(data, Responses) or design.corrected:
            self.clusters = cast(Clusters, clusters_of(replace(design, corrected=True)))
        else:
            single = replace(data, crossed_clusters=None) if isinstance(data, Matches) else data
            rows, counted = aggregate(single, design.layout, design.family, corrected=True)
            self.clusters = MatchClusters(rows, cast(Any, counted))

    def repeated(self, ranked: Positions, most: int) -> Positions:
        """List each unit as often as it stands in the data, up to so many in all."""
        if self._copies is None:
            return ranked[:most]
        ends = self._copies[ranked].astype(np.int64).cumsum().clip(0, min(most, 10**7))
        return ranked.repeat(np.diff(ends, prepend=0))

    def rows(self, chosen: Positions) -> NDArray[np.intp]:
        """Return the positions of their questions or games in the data."""
        if self._copies is not None:
            return np.zeros(0, np.intp)
        labels = self._design.data.clusters
        return np.sort(chosen) if labels is None else np.flatnonzero(np.isin(labels, chosen))

    def without(self, chosen: Positions) -> Likelihood | None:
        """Return the likelihood of the rest, with its weights."""
        rows, data = self.clusters.likelihood, self._design.data
        if isinstance(self.clusters, MatchClusters):
            times = np.bincount(chosen, minlength=self.clusters.count)
            gone = np.array([times @ each for each in self.clusters.counts])
            return replace(rows, counts=(rows.counts - gone).clip(0)).weighted(self._weights)
        rest = self._design.take(np.delete(np.arange(data.row_count), self.rows(chosen)))
        return rest.likelihood.weighted(self._weights) if rest else None
