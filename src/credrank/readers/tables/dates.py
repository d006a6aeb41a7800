"""Dates as people write them."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import flag
from credrank.errors import InputError
from credrank.readers.formats.cells import Column

_YEAR_LAST = r"^(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)(.*)$"
# Given less than a whole date, pandas would fill in the rest from today's.
_WHOLE_DATE = re.compile(r"\d{4}\D|(?=.*[A-Za-z]{3})\D*\d+[^\d:]+\d+(?![\d:])|.*[A-Za-z]{3}.*\d{4}")
# Nor may it rescue 2024-13-01 by swapping the day and the month.
_NO_SUCH_MONTH = r"\d{4}\D(?:1[3-9]|[2-9]\d)\D"
_UNIX_UNITS = {"s": 1e8, "ms": 1e11, "us": 1e14, "ns": 1e17}


def read_dates(column: Column, date_format: str | None, notes: list[str]) -> NDArray[np.datetime64]:
    """Read a column as times in UTC. The order of day and month is never guessed."""
    if column.cells.dtype.kind == "M" and date_format is None:
        return _in_utc(column.cells)
    numeric = column.is_numeric and date_format is None
    values = pd.Series(np.asarray(column.coded[1]) if numeric else column.texts[:-1])
    if date_format is not None:
        try:
            dates = _in_utc(values, format=date_format)
        except (TypeError, ValueError, re.error) as error:
            raise InputError(f"{flag('date_format', date_format)} is not valid: {error}") from None
    elif (numbers := pd.to_numeric(values, errors="coerce")).notna().all():
        dates = _from_numbers(numbers, column, notes)
    else:
        dates = _from_text(values, column, notes)
    dates = column.spread(dates)
    column.refuse(
        np.isnat(dates),
        f"which is not a date. State the spelling, as in {flag('date_format', '%d/%m/%Y')}, "
        f"or keep the order of the rows with {flag('ignore', [column.name])}.",
    )
    return dates


def _in_utc(values: pd.Series, **how: str) -> NDArray[np.datetime64]:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(values, utc=True, errors="coerce", **how)
    return times.dt.tz_localize(None).to_numpy(dtype="datetime64[us]", copy=True)


def _from_numbers(numbers: pd.Series, column: Column, notes: list[str]) -> NDArray[np.datetime64]:
    for layout, low, high in (("%Y", 1000, 2999), ("%Y%m%d", 10000101, 29991231)):
        if (numbers.between(low, high) & (numbers % 1 == 0)).all():
            return _in_utc(numbers.astype(np.int64).astype(str), format=layout)
    if numbers.between(10_000, 80_000).all():
        notes.append(f"Read {column.name!r} as a spreadsheet's day numbers.")
        return _in_utc(numbers, unit="D", origin="1899-12-30")
    for unit, earliest in _UNIX_UNITS.items():
        if numbers.between(earliest, earliest * 50).all():
            notes.append(f"Read {column.name!r} as Unix time in {unit}.")
            return _in_utc(numbers, unit=unit)
    return np.full(len(numbers), "NaT", dtype="datetime64[us]")


def _from_text(texts: pd.Series, column: Column, notes: list[str]) -> NDArray[np.datetime64]:
    parts = texts.str.extract(_YEAR_LAST).dropna()
    if len(parts):
        texts = texts.copy()
        texts[parts.index] = _year_first(parts, texts, column, notes)
    texts = texts.where([bool(_WHOLE_DATE.match(text)) for text in texts])
    dates = _in_utc(texts, format="ISO8601")
    spelled = np.isnat(dates) & ~texts.str.match(_NO_SUCH_MONTH, na=True).to_numpy(bool)
    dates[spelled] = _in_utc(texts[spelled], format="mixed")
    return dates


def _year_first(
    parts: pd.DataFrame, texts: pd.Series, column: Column, notes: list[str]
) -> pd.Series:
    """Rewrite 16/08/14 as 2014-08-16, where the column shows which number is the day."""
    first, second, year = (parts[place].astype(int) for place in (0, 2, 3))
    day_first, month_first = (first > 12).any(), (second > 12).any()
    if day_first and month_first:
        raise InputError(
            f"Column {column.name!r} mixes day-first and month-first dates, such as "
            f"{texts[first.idxmax()]!r} and {texts[second.idxmax()]!r}."
        )
    if not day_first and not month_first and (first != second).any():
        row = (first != second).idxmax()
        mark, years = parts[1][row], "%Y" if year[row] > 99 else "%y"
        column.fail(
            int((column.coded[0] == row).argmax()),
            "and no date in the column shows whether the day or the month comes first. Say "
            f"which: {flag('date_format', mark.join(['%d', '%m', years]))} or "
            f"{flag('date_format', mark.join(['%m', '%d', years]))}.",
        )
    order = "month" if month_first else "day"
    short = ", and two-digit years as 1969 to 2068" if (year < 100).any() else ""
    notes.append(f"Read the dates in {column.name!r} {order} first{short}.")
    year += np.select([year < 69, year < 100], [2000, 1900], 0)
    month, day = (parts[0], parts[2]) if month_first else (parts[2], parts[0])
    return year.astype(str) + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[4]
