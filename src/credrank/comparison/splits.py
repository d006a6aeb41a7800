"""Dividing data into training and test parts, along the lines of its dependence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from credrank._display import counted
from credrank._options import flag
from credrank._types import Floats
from credrank.data import Data, Matches, Responses
from credrank.errors import InputError, check_choice
from credrank.model.grouping import group_rows

Items = NDArray[np.intp]  # positions of questions, of matches or of a win table's rows

LATEST_SHARE = 0.2
# Errors on nearby dates share the same teams' form, so a standard error takes them in blocks.
DATE_BLOCKS = 20
_FEWEST_UNITS = 4


@dataclass(frozen=True)
class Groups:
    """The group of each item. Groups are independent, unless they are the cells of two ways."""

    labels: NDArray[np.integer]
    name: str
    ways: tuple[NDArray[np.integer], ...] = ()  # each group's cluster in each crossed way

    @property
    def size(self) -> int:
        """The number of groups."""
        return int(self.labels.max()) + 1

    def count(self, used: NDArray[np.bool_]) -> int:
        """Count what is independent among some of the groups."""
        return min((len(np.unique(way[used])) for way in self.ways), default=int(used.sum()))

    def described(self, used: NDArray[np.bool_]) -> str:
        """Say so in words."""
        counts = [len(np.unique(way[used])) for way in self.ways] or [used.sum()]
        return f"{' by '.join(f'{count:,}' for count in counts)} {self.name}"

    def standard_error(self, sums: Floats, games: Floats) -> float:
        """Return that of a mean over games, from its sums and the games in each group."""
        if (count := self.count(games > 0)) < 2:
            return np.nan
        residuals = sums - sums.sum() / games.sum() * games
        variance = residuals @ residuals
        if self.ways:
            one, other = ((np.bincount(way, residuals) ** 2).sum() for way in self.ways)
            variance = max(one + other - variance, one, other)
        return float(np.sqrt(count / (count - 1) * variance) / games.sum())


def choose_unit(data: Data, by: str | None, folds: int) -> str:
    """Check the unit to split by; by default take the cluster, else the date, if there is one."""
    units = ["cluster"] * (data.clusters is not None) + ["date"] * (data.dates is not None)
    if isinstance(data, Matches):
        units += ["match"]
    elif isinstance(data, Responses):
        units += ["question"]
    if not units:
        raise InputError(
            "This win table has no questions, clusters, dates or single matches to hold out. "
            f"Read its counts with {flag('cluster')}, or compare on the responses or the match "
            "log behind it."
        )
    by = units[0] if by is None else by
    check_choice("For this data, by", by, units)
    if (found := int(_units(data, by).max()) + 1) < max(folds, _FEWEST_UNITS):
        raise InputError(
            f"The data has {counted(found, by, 'matches' if by == 'match' else None)}; holding "
            f"out with folds={folds} needs at least {max(folds, _FEWEST_UNITS)}."
        )
    return by


def splits(data: Data, by: str, folds: int, seed: int) -> Iterator[tuple[Items, Items]]:
    """Yield training and test items, both in the data's order; neither is ever empty.

    By date, the latest matches are tested in blocks, each after training on all earlier ones.
    Otherwise each unit is tested once, after training on the other folds.
    """
    units = _units(data, by)
    if by == "date":
        labels = _latest_blocks(units, folds)
    else:
        labels = (np.random.default_rng(seed).permutation(units.max() + 1) % folds)[units]
    for fold in range(folds):
        train, test = labels < fold if by == "date" else labels != fold, labels == fold
        if train.any() and test.any():
            yield np.flatnonzero(train), np.flatnonzero(test)


def independent_groups(data: Data, by: str) -> Groups:
    """Label each item with the group that a standard error takes as independent."""
    if data.clusters is not None and data.crossed_clusters is not None:
        cells, examples = group_rows([data.clusters, data.crossed_clusters])
        ways = data.clusters[examples], data.crossed_clusters[examples]
        return Groups(cells, "crossed clusters", ways)
    if data.clusters is not None:
        return Groups(data.clusters, "clusters")
    if by == "date":
        return Groups(_latest_blocks(_units(data, by), DATE_BLOCKS) + 1, "blocks of dates")
    return Groups(_units(data, by), "questions" if by == "question" else "matches")


def _units(data: Data, by: str) -> NDArray[np.integer]:
    """Give each item the number of its unit, from 0; dates are numbered in order."""
    if by == "cluster" and data.clusters is not None:
        return data.clusters
    if by == "date" and data.dates is not None:
        return np.unique(data.dates, return_inverse=True)[1]
    return np.arange(data.row_count)


def _latest_blocks(dates: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """Cut the latest matches into blocks of whole dates; earlier matches get -1."""
    shares = 1 - LATEST_SHARE * np.arange(count, 0, -1) / count
    starts = np.maximum(np.quantile(dates, shares, method="higher"), 1)
    return np.searchsorted(starts, dates, side="right") - 1
