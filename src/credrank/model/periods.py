"""Cutting a log's dates into periods, each of which gives its players a state."""

import re

import numpy as np
from numpy.typing import NDArray

from credrank._options import flag
from credrank._types import Positions
from credrank.data import Data, category_sizes
from credrank.data.limits import MAX_STATES
from credrank.errors import InputError

Dates = NDArray[np.datetime64]
Numbers = NDArray[np.int64]

YEAR = np.timedelta64(31_556_952, "s")
_UNITS = {"Y": ("Y", 1), "Q": ("M", 3), "M": ("M", 1), "W": ("W", 1), "D": ("D", 1), "H": ("h", 1)}
_WORDS = {"Y": "year", "Q": "quarter", "M": "month", "W": "week", "D": "day", "H": "hour"}
_USUAL = (
    *("1H", "6H", "1D", "3D", "1W", "2W", "1M", "2M", "3M", "6M"),
    *(f"{years}Y" for years in (1, 2, 4, 10, 25, 100)),
)
# Finer periods hardly change a forecast, and each one costs time.
_MOST_PERIODS, _FEWEST_PERIODS, _EASY_WORK, _EASY_ROWS = 80, 8, 2e10, 1_000_000


def as_period(text: object) -> str:
    """Check a period's spelling, and return the standard one."""
    words = "|".join(f"{unit}|{word}s?" for unit, word in _WORDS.items())
    if not (found := re.fullmatch(rf"([1-9]\d{{0,5}})? ?({words})", str(text).strip(), re.I)):
        raise InputError(
            f"period is {text!r}; give a number of years, quarters, months, weeks, days or hours, "
            "such as '1Y', '1Q', '3M', '2W', '1D' or '6H'."
        )
    return f"{found[1] or 1}{found[2][0].upper()}"


def in_words(period: str) -> str:
    """Write a period for a sentence."""
    return f"{period[:-1]} {_WORDS[period[-1]]}{'s' * (period[:-1] != '1')}"


def numbered(dates: Dates, period: str) -> Numbers:
    """Give each date the number of its period, from the one that starts in 1970."""
    unit, times = _UNITS[period[-1]]
    return dates.astype(f"M8[{unit}]").astype(np.int64) // (times * int(period[:-1]))


def starts(numbers: Numbers, period: str) -> Dates:
    """Return the first moment of each numbered period."""
    unit, times = _UNITS[period[-1]]
    return (numbers * times * int(period[:-1])).astype(f"M8[{unit}]").astype("M8[us]")


def appearances(data: Data) -> tuple[Positions, Dates]:
    """Return the player and the date of every answer, or of every place in every match."""
    if data.dates is None:
        raise InputError(
            f"{flag('dynamic')} needs single matches or questions with dates, and this data has no "
            f"dates. If it has them, name their column with {flag('date')}."
        )
    players, rows = data.appearances()
    return players, data.dates[rows]


def settled_period(data: Data, asked: str | None) -> str:
    """Choose a period from the schedule, never from the results; refuse one that cannot work."""
    players, dates = appearances(data)
    first, last, categories = dates.min(), dates.max(), len(category_sizes(data))
    if first == last:
        raise InputError(
            f"Every {data.unit} has the same date, so no change over time can be seen."
        )
    spans = {each: int(np.ptp(numbered(np.array([first, last]), each))) + 1 for each in _USUAL}
    if asked is None:
        usable = [each for each, count in spans.items() if count <= _MOST_PERIODS]
        usable = (
            [each for each in usable if spans[each] >= _FEWEST_PERIODS] or usable[:1] or ["100Y"]
        )
        works = {each: _size(players, dates, each, categories)[2] for each in usable}
        asked = next(
            e for e, work in works.items() if work <= max(_EASY_WORK, 1.5 * min(works.values()))
        )
    periods, states, _ = _size(players, dates, asked, categories)
    if periods < 2:
        raise InputError(
            f"Every {data.unit} lies in one period of {in_words(asked)}, so no change can be seen. "
            f"Give a shorter {flag('period')}, or fit without {flag('dynamic')}."
        )
    if states > MAX_STATES:
        raise InputError(
            f"Periods of {in_words(asked)} give {states:,} states, one for each player in each "
            f"period that it played in; the limit is {MAX_STATES:,}. Give a longer "
            f"{flag('period')}, or keep fewer players or years with data.select."
        )
    return asked


def is_quick(data: Data) -> bool:
    """Tell whether a dynamic fit is possible, and short enough to make without being asked."""
    try:
        period = settled_period(data, None)
    except InputError:
        return False
    return factor_work(data, period) <= _EASY_WORK and data.row_count <= _EASY_ROWS


def factor_work(data: Data, period: str) -> float:
    """Estimate the operations of one exact factorisation of a dynamic fit."""
    return _size(*appearances(data), period, len(category_sizes(data)))[2]


def _size(players: Positions, dates: Dates, period: str, categories: int) -> tuple[int, int, float]:
    """Count the periods with games and the states, and estimate one factorisation's work."""
    used, when = np.unique(numbered(dates, period), return_inverse=True)
    owner, when = np.divmod(np.unique(players.astype(np.int64) * len(used) + when), len(used))
    debut, farewell = (np.diff(owner, **{end: -1}) != 0 for end in ("prepend", "append"))
    own, joining, leaving = (
        np.bincount(when[at], minlength=len(used)) for at in (slice(None), debut, farewell)
    )
    in_career = joining.cumsum() - leaving.cumsum()
    # A career holds a level, a state and a deviation for each category until it ends.
    front = (2.0 + categories) * in_career + own + categories * leaving
    return len(used), len(owner), float((own + categories * leaving) @ front**2)
