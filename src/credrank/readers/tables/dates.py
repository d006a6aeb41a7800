"""Dates as people write them."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank._notes import READING, Note
from credrank._options import Options, flag
from credrank.data.labels import as_text
from credrank.data.schema import NUMBERED_DAYS
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.names import keep_flag, vouched_for
from credrank.readers.roles import Roles

_NUMBERED = (
    r"^(?P<before>\D*?|\d+:[\d:]+\D+)(?P<one>\d{1,2})(?P<mark>[/. -]) ?(?P<two>\d{1,2})"
    r"(?P=mark) ?(?P<three>\d{4}|\d{2})(?![\d:])(?P<after>.*)$"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# Given less than a whole date, pandas would fill in the rest from today's.
_WHOLE_DATE = re.compile(
    rf"\D*\d{{4}}\D|(?=.*{_MONTH})(\D*\d+[^\d:]+\d+(?![\d:])|.*\d{{4}})", re.IGNORECASE
)
# Nor may it rescue 2024-13-01 by swapping the day and the month.
_NO_SUCH_MONTH = r"\d{4}\D(?:1[3-9]|[2-9]\d)\D"
_UNIX_UNITS = {"s": 1e8, "ms": 1e11, "us": 1e14, "ns": 1e17}
_COMPACT = {4: "%Y", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_CLOCK = re.compile(r"([01]?\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?( ?[ap]m| ?UTC|Z)?", re.IGNORECASE)
_GLANCE, _ENOUGH_DAYS = 1_000, 10
_ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}


def read_dates(
    column: Column, date_format: str | None, notes: list[Note], *, ahead: bool = False
) -> tuple[NDArray[np.datetime64], str | None]:
    """Read a column as times in UTC. The order of day, month and year is never guessed.

    The spelling comes back too, as a `date_format` for a later table. Only the dates of fixtures
    lie `ahead`.
    """
    if column.cells.dtype.kind == "M" and date_format is None:
        return _in_utc(column.cells), None
    numeric = column.is_numeric and date_format is None
    values = pd.Series(np.asarray(column.coded[1]) if numeric else column.texts[:-1])
    numbers = pd.to_numeric(values, errors="coerce")
    if date_format is None and numbers.between(0, 9_999).all() and numbers.min() < 1_000:
        date_format = NUMBERED_DAYS
    if date_format == NUMBERED_DAYS:
        text = f"Read {column.name!r} as numbered days or rounds, a day each from 1970-01-01."
        notes.append(Note(READING, text))
        dates = _in_utc(numbers, unit="D")
    elif date_format is not None:
        try:
            dates = _in_utc(values, format=date_format)
        except (TypeError, ValueError, re.error) as error:
            raise InputError(f"{flag('date_format', date_format)} is not valid: {error}") from None
        order = re.sub(r"\W", "", date_format).lower()
        if np.isnat(dates).any() and order in _ORDERS:  # a weekday or a time stands beside them
            dates, _ = _from_text(values, column, notes, order)
        dates = dates if ahead else _in_the_past(dates, values, notes)
    elif numbers.notna().all():
        dates = _from_numbers(numbers, column, notes)
    else:
        dates, date_format = _from_text(values, column, notes)
        dates = dates if ahead else _in_the_past(dates, values, notes)
    dates = column.spread(dates)
    spelled = flag("date_format", NUMBERED_DAYS if numbers.notna().all() else "%d/%m/%Y")
    without = f", or keep the order of the rows with {flag('ignore', [column.name])}" * (not ahead)
    column.refuse(
        np.isnat(dates), "which is not a date.", f"State the spelling, as in {spelled}{without}."
    )
    return dates, date_format


def find_time(table: Table, roles: Roles) -> None:
    """Settle a column of times of day beside the dates: one that is named, or that shows it."""
    if "time" in roles.options:
        roles.find("time")
    elif "date" in roles.chosen:
        for name, head in table.load(roles.candidates("time")[:1], _GLANCE).items():
            texts = [text for text in head.as_words().texts if text]
            if 2 * sum(map(bool, map(_CLOCK.fullmatch, texts))) >= max(len(texts), 1):
                roles.take("time", [name])


def with_times(dates: NDArray[np.datetime64], column: Column) -> NDArray[np.datetime64]:
    """Add the times of day to dates that have none. An empty one is midnight."""
    if (dates != dates.astype("datetime64[D]")).any():
        return dates
    texts = pd.Series([text if _CLOCK.fullmatch(text) else "?" for text in column.texts])
    times = column.spread(_in_utc("1970-01-01 " + texts, format="mixed"))
    absent = column.missing(frozenset({"tbd", "tba"}))
    column.refuse(
        (np.isnat(times) | column.spread(texts == "?")) & ~absent,
        "which is not a time of day.",
        f"Correct it, or give {flag('ignore', [column.name])}.",
    )
    return np.where(absent, dates, dates + (times - np.datetime64(0, "us")))


def refuse_stray_dates(column: Column, dates: NDArray[np.datetime64], options: Options) -> None:
    """Refuse the few dates that lie years beyond all others, as a mistyped year does."""
    days = np.sort(pd.unique(dates.astype("datetime64[D]").view(np.int64)))
    if len(days) < _ENOUGH_DAYS:
        return
    widest = int(np.diff(days).argmax())
    late = dates.astype("datetime64[D]").view(np.int64) > days[widest]
    stray = late if 2 * late.sum() < len(late) else ~late
    gap = days[widest + 1] - days[widest]
    ahead = dates[stray].min() > np.datetime64("now") > dates[~stray].max()
    far = gap > (365 if ahead else max(5 * 365, 2 * (np.ptp(days) - gap)))
    if far and stray.sum() <= max(1, len(dates) // 100):
        texts = list(dict.fromkeys(map(as_text, column.cells[stray])))
        if vouched_for(options).isdisjoint(texts):
            column.refuse(
                stray,
                f"which is {counted(gap / 365.25, 'year')} from the other dates. Correct it.",
                f"If it is right, give {keep_flag(options, texts[:1])}.",
            )


def _in_utc(values: pd.Series, **how: str) -> NDArray[np.datetime64]:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(values, utc=True, errors="coerce", **how)
    return times.dt.tz_localize(None).to_numpy(dtype="datetime64[us]", copy=True)


def _from_numbers(numbers: pd.Series, column: Column, notes: list[Note]) -> NDArray[np.datetime64]:
    for digits, layout in _COMPACT.items():
        years = numbers / 10 ** (digits - 4)
        # A longer number with an earlier year is more likely a Unix time.
        if (years.between(1000 if digits <= 8 else 1900, 2999.9999) & (numbers % 1 == 0)).all():
            dates = _in_utc(numbers.astype(np.int64).astype(str), format=layout)
            if digits <= 8 or not np.isnat(dates).any():
                return dates
    if numbers.between(10_000, 80_000).all():
        notes.append(Note(READING, f"Read {column.name!r} as a spreadsheet's day numbers."))
        return _in_utc(numbers, unit="D", origin="1899-12-30")
    for unit, earliest in _UNIX_UNITS.items():
        if numbers.between(earliest, earliest * 50).all():
            notes.append(Note(READING, f"Read {column.name!r} as Unix time in {unit}."))
            return _in_utc(numbers, unit=unit)
    return np.full(len(numbers), "NaT", dtype="datetime64[us]")


def _from_text(
    texts: pd.Series, column: Column, notes: list[Note], order: str | None = None
) -> tuple[NDArray[np.datetime64], str | None]:
    parts = texts.str.extract(_NUMBERED).dropna()
    if len(parts):
        order = order or _order(parts, texts, column)
        notes.append(Note(READING, f"Read the dates in {column.name!r} {_ORDERS[order]} first."))
        time = parts["before"].where(parts["before"].str.contains(":"), "")
        texts = texts.copy()
        texts[parts.index] = (_as_iso(parts, order) + parts["after"] + " " + time).str.strip()
    if order is None and texts.str.fullmatch(r"\d\d-[A-Za-z]{3}-\d\d").all():
        layouts = "%d-%b-%y", "%y-%b-%d"
        usual, turned = (np.ptp(_in_utc(texts, format=layout)) for layout in layouts)
        if turned < usual:
            ways = " or ".join(flag("date_format", layout) for layout in layouts)
            column.fail(0, f"and either number could be the year. Say which: {ways}.")
    texts = texts.where([bool(_WHOLE_DATE.match(text)) for text in texts])
    dates = _in_utc(texts, format="ISO8601")
    spelled = np.isnat(dates) & ~texts.str.match(_NO_SUCH_MONTH, na=True).to_numpy(bool)
    dates[spelled] = _in_utc(texts[spelled], format="mixed")
    return dates, order


def _order(parts: pd.DataFrame, texts: pd.Series, column: Column) -> str:
    """Find the one order of day, month and year that the whole column allows."""
    first, second = parts["one"].astype(int), parts["two"].astype(int)
    if (first > 12).any() and (second > 12).any():
        raise InputError(
            f"Column {column.name!r} mixes day-first and month-first dates, such as "
            f"{texts[first.idxmax()]!r} and {texts[second.idxmax()]!r}."
        )
    orders = ["mdy"] if (second > 12).any() else ["dmy"]
    if max(first.max(), second.max()) <= 12 and (first != second).any():
        orders.append("mdy")
    row = (first != second).idxmax()
    mark, short = parts["mark"][row], (parts["three"].str.len() == 2).all()
    if short and (parts["one"].str.len() == 2).all():
        usual, turned = (
            _in_utc(_as_iso(parts, each), format="ISO8601") for each in (orders[0], "ymd")
        )
        # Days that were taken for years scatter the dates.
        scatter = np.ptp(usual) - np.ptp(turned)
        if not np.isnat(turned).any() and np.isnat(usual).any():
            return "ymd"
        close = np.abs(scatter) <= np.timedelta64(3, "D")
        if scatter > np.timedelta64(0, "D") or (
            close and (first != parts["three"].astype(int)).any()
        ):
            orders.append("ymd")
    if len(orders) > 1:
        codes = {"d": "%d", "m": "%m", "y": "%y" if short else "%Y"}
        ways = [flag("date_format", mark.join(codes[part] for part in each)) for each in orders]
        column.fail(
            int((column.coded[0] == row).argmax()),
            "and no date in the column shows which number is the day.",
            f"Say which: {' or '.join(ways)}.",
        )
    return orders[0]


def _as_iso(parts: pd.DataFrame, order: str) -> pd.Series:
    year, month, day = (parts[("one", "two", "three")[order.index(part)]] for part in "ymd")
    return (
        year.str.zfill(2).map(lambda text: f"20{text}"[-4:])
        + "-"
        + month.str.zfill(2)
        + "-"
        + day.str.zfill(2)
    )


def _in_the_past(
    dates: NDArray[np.datetime64], texts: pd.Series, notes: list[Note]
) -> NDArray[np.datetime64]:
    """Move back a century the dates whose two-digit year would put a result in the future."""
    times = pd.Series(dates)
    future = times.dt.year > pd.Timestamp.now().year + 1
    for row in np.flatnonzero(future):
        future[row] = str(times[row].year) not in texts[row]
    if future.any():
        times[future] -= pd.DateOffset(years=100)
        text = f"Read two-digit years as past ones, such as {times[future].min().year}."
        notes.append(Note(READING, text))
    return times.to_numpy("datetime64[us]")
