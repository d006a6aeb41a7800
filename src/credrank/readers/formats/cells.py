"""The cells of one column, read as names, numbers or true and false.

Logs repeat a few values millions of times, so only the distinct values are parsed.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank._options import flag
from credrank.data.labels import as_text
from credrank.errors import InputError

MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "-"})
# What stands in for the result of a game or an attempt that has none.
NO_RESULT = frozenset(
    re.split(
        ", ",
        "*, ?, error, errored, timeout, invalid, unknown, skip, skipped, void, no result, "
        "abandoned, cancelled, canceled, postponed",
    )
)
TRUTH_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n"], 0.0),
}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,}|(\.\d{3})+,\d+)")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+(e[+-]?\d+)?")


@dataclass(frozen=True, eq=False)
class Groups:
    """For a table that an engine has grouped, how many rows each stands for and what they share."""

    sizes: NDArray[np.int64]
    labels: pd.DataFrame

    def place(self, position: int) -> str:
        """Name a group by its cells, since its rows have no numbers."""
        cells = [
            f"{name}={'null' if pd.isna(cell) is True else repr(as_text(cell)[:60])}"
            for name, cell in self.labels.iloc[position].items()
        ]
        return f"In {counted(self.sizes[position], 'row')} with {', '.join(cells)}"


@dataclass(frozen=True)
class Column:
    """A named column. The index of `cells` holds each row's position in its table.

    In a grouped table the index is named by the `Groups`, which so outlast any choice of rows.
    """

    name: str
    cells: pd.Series

    @cached_property
    def coded(self) -> tuple[NDArray[np.integer], pd.Index]:
        """Each row's position among the distinct values (-1 for a null), and those values."""
        try:
            if isinstance(self.cells.dtype, pd.CategoricalDtype):
                codes, values = self.cells.array.codes, self.cells.array.categories
                used = np.zeros(len(values) + 1, dtype=bool)
                used[codes] = True
                if used[:-1].all():
                    return codes, values
            codes, values = pd.factorize(self.cells)
        except (TypeError, NotImplementedError):
            raise InputError(
                f"Column {self.name!r} holds lists or records, where single values are needed."
            ) from None
        return codes.astype(np.min_scalar_type(-len(values) - 1)), values

    @cached_property
    def texts(self) -> list[str]:
        """The distinct values as text, and last the empty text that stands for a null."""
        return [*map(as_text, self.coded[1].tolist()), ""]

    @property
    def is_numeric(self) -> bool:
        """Whether the cells are real numbers already."""
        return self.cells.dtype.kind in "biuf"

    @property
    def is_single(self) -> bool:
        """Whether they are floats of 32 bits."""
        return self.cells.dtype.kind == "f" and getattr(self.cells.dtype, "itemsize", 0) == 4

    def spread(self, per_text: Any, dtype: Any = None) -> NDArray[Any]:
        """Turn one value for each of `texts` into one for each row."""
        return np.asarray(per_text, dtype=dtype)[self.coded[0]]

    def blank(self) -> NDArray[np.bool_]:
        """Mark the empty cells."""
        if self.cells.dtype.kind in "biufM":
            return self.cells.isna().to_numpy()
        return self.spread([not text for text in self.texts])

    def missing(self, more: frozenset[str] = frozenset()) -> NDArray[np.bool_]:
        """Mark the cells that are empty or say so, as 'NA' does. Not for names."""
        if self.cells.dtype.kind in "biufM":
            return self.blank()
        words = MISSING_WORDS | more
        return self.spread([text.casefold() in words for text in self.texts])

    def names(self) -> pd.Categorical:
        """Read the cells as names. Only an empty cell is missing: 'NA' is a name."""
        names = pd.Series([text or None for text in self.texts], dtype=object)
        codes, distinct = pd.factorize(names)
        rows = self.spread(codes, np.min_scalar_type(-len(codes)))
        return pd.Categorical.from_codes(rows, distinct, validate=False)

    def digests(self) -> NDArray[np.uint64]:
        """Stand in for each cell's text with a number, the same in every table. Empty is 0."""
        if pd.api.types.infer_dtype(self.cells) == "string" and not self.cells.hasnans:
            texts = np.array([cell.strip() for cell in self.cells.to_numpy(object)], dtype=object)
            return pd.util.hash_array(texts, categorize=False) * (texts != "")
        words = self.as_words()
        return words.spread(Column("", pd.Series(words.texts, dtype=object)).digests())

    def labels(self) -> pd.Categorical:
        """Read a column that has no role, and so may hold anything, as names."""
        return self.as_words().names()

    def as_words(self) -> "Column":
        """Write lists and records as text, so that they can be compared."""
        if self.cells.dtype != object or pd.api.types.infer_dtype(self.cells) == "string":
            return self
        return Column(self.name, self.cells.map(as_text, na_action="ignore"))

    def numbers(
        self,
        expected: str = "a number",
        *,
        words: Mapping[str, float] | None = None,
        percent_of: float | None = None,
    ) -> NDArray[np.float64]:
        """Read the cells as finite numbers, NaN where missing."""
        if self.is_numeric:
            numbers = self.cells.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            texts = np.array(self.texts, dtype=object)
            parsed = pd.to_numeric(texts, errors="coerce").astype(np.float64)
            for index in np.flatnonzero(np.isnan(parsed)):
                parsed[index] = _number(self.texts[index].casefold(), words or {}, percent_of)
            numbers = self.spread(parsed)
        self.refuse(np.isinf(numbers), f"which is not {expected}.")
        return numbers

    def refuse_thousands(self, marks: str) -> None:
        """Refuse 1,234 unless another cell shows the mark to be a decimal one."""
        if self.is_numeric:
            return
        # Beside decimal commas, a point may mark thousands too.
        for mark in marks + "." * any("," in text for text in self.texts):
            grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
            marked = {text for text in self.texts if mark in text and not _GROUPED.fullmatch(text)}
            if marked and all(map(grouped.fullmatch, marked)):
                self.refuse(
                    self.spread([text in marked for text in self.texts]),
                    f"where {mark!r} could mark thousands or decimals. Write numbers without "
                    "a thousands separator.",
                )

    def counts(self) -> NDArray[np.float64]:
        """Read the cells as numbers that are not negative, NaN where missing."""
        self.refuse_thousands(",.")
        counts = self.numbers("a count", percent_of=None)
        self.refuse(counts < 0, "but a count cannot be negative.")
        return counts

    def weights(self) -> NDArray[np.float64]:
        """Do the same for weights, among which 1.250 and 40% are usual."""
        self.refuse_thousands(",")
        weights = self.numbers("a weight", percent_of=1)
        self.refuse(weights < 0, "but a weight cannot be negative.")
        return weights

    def truths(self) -> NDArray[np.bool_]:
        """Read the cells as true or false; an empty one is false."""
        expected = f"true or false. Correct it, or give {flag('ignore', [self.name])}"
        numbers = np.nan_to_num(self.numbers(expected, words=TRUTH_WORDS))
        self.refuse((numbers != 0) & (numbers != 1), f"which is not {expected}.")
        return numbers == 1

    def refuse(self, bad: NDArray[np.bool_], why: str, hint: str = "") -> None:
        """Raise an error for the first bad row, if there is one."""
        if bad.any():
            self.fail(int(bad.argmax()), why, hint)

    def fail(self, row: int, why: str, hint: str = "") -> NoReturn:
        """Raise an error that names a row and shows its cell."""
        cell = self.cells.iloc[row]
        text = "" if pd.isna(cell) is True else as_text(cell)
        shown = f"holds {text[:60]!r}" if text else "is empty"
        raise InputError(f"{self.place(row)}: column {self.name!r} {shown}, {why}", hint)

    def place(self, row: int) -> str:
        """Name a row as its table counts it, from 1 and without the header."""
        index = self.cells.index
        if isinstance(index.name, Groups):
            return index.name.place(index[row])
        return f"Data row {index[row] + 1:,}"

    @property
    def sizes(self) -> NDArray[np.int64] | None:
        """How many of the user's rows each cell stands for, if the table is grouped."""
        index = self.cells.index
        return index.name.sizes[index] if isinstance(index.name, Groups) else None

    def tally(self, marked: NDArray[np.bool_]) -> int:
        """Count the user's rows behind the marked cells."""
        return int(marked.sum() if self.sizes is None else self.sizes[marked].sum())


def _number(text: str, words: Mapping[str, float], percent_of: float | None) -> float:
    """Read what is not a plain number. Infinity marks text that is no number at all."""
    if text in MISSING_WORDS:
        return np.nan
    if text in words:
        return words[text]
    if percent_of is not None and text.endswith("%"):
        return _number(text[:-1].strip(), {}, None) / 100 * percent_of
    text = text.replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):  # the first mark can only be that of thousands
        text = text.replace(grouped[1][0], "")
    try:
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return np.inf
