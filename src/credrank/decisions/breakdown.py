"""A candidate set against a baseline in each category."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, level, listed
from credrank.data.head_to_head import HeadToHead
from credrank.decisions.judging import (
    COLUMNS,
    COUNTS,
    FEW_UNITS,
    estimate,
    interval,
    tally,
    units,
    verdict,
)


class Breakdown:
    """Each category judged by itself, at a level that makes all the intervals hold together.

    That level is Bonferroni's, which also holds where clusters span categories, and at every look.
    """

    def __init__(self, parts: dict[str, HeadToHead], prob: float, anytime: bool) -> None:
        self.parts, self.prob, self.anytime = parts, prob, anytime
        self.judged = [name for name, part in parts.items() if self._has_interval(part)]

    def table(self, margin: float) -> pd.DataFrame:
        """Return a row for each category."""
        index = pd.Index(list(self.parts), name="category")
        table = pd.DataFrame(list(map(self._row, self.parts.values())), index, COLUMNS)
        verdicts = [verdict(row["low"], row["high"], margin) for _, row in table.iterrows()]
        return table.assign(verdict=verdicts)

    def notes(self, unit: str) -> Iterator[str]:
        """Say what the intervals mean, and which are absent or rough."""
        if len(self.judged) > 1:
            yield (
                f"The intervals of the {len(self.judged):,} categories all hold together "
                f"{level(self.prob)} of the time, so each is wider than it would be alone."
            )
        sizes = {name: units(part) for name, part in self.parts.items()}
        if empty := [name for name, part in self.parts.items() if not len(part.rows)]:
            yield f"The two share no question in {listed(empty, 3)}."
        if lone := [name for name in sizes if name not in (*self.judged, *empty)]:
            yield f"There is no interval for a category of one cluster: {listed(lone, 3)}."
        if not self.anytime and (few := [name for name in self.judged if sizes[name] < FEW_UNITS]):
            yield (
                f"The interval is rough in {counted(len(few), 'category', 'categories')} with "
                f"fewer than {FEW_UNITS} {unit}s: {listed(few, 3)}."
            )

    def _has_interval(self, part: HeadToHead) -> bool:
        return _has_spread(part) or (self.anytime and len(part.rows) > 0)

    def _row(self, part: HeadToHead) -> dict[str, float]:
        if not len(part.rows):
            return dict.fromkeys(COUNTS, 0)
        row = tally(part)
        if self._has_interval(part):
            prob = 1 - (1 - self.prob) / len(self.judged)
            row["low"], row["high"] = interval(part, prob, self.anytime)
        if _has_spread(part):
            row["p_better"] = estimate(part).p_positive
        return row


def split(
    pair: HeadToHead, labels: pd.Categorical, rows: NDArray[np.intp]
) -> dict[str, HeadToHead]:
    """Divide the entries among the categories of these rows of the data; a part may be empty."""
    codes = labels.codes[pair.rows]
    present = np.unique(labels.codes[rows])
    return {labels.categories[code]: pair.take(codes == code) for code in present}


def _has_spread(part: HeadToHead) -> bool:
    """Tell whether there is any result, and with clusters, more than one of those."""
    return len(part.rows) > 0 and (part.clusters is None or units(part) > 1)
