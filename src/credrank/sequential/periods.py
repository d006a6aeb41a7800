"""Rating periods, inside which everyone updates from the state before."""

import numpy as np
from numpy.typing import NDArray

from credrank._display import counted
from credrank.errors import InputError, check_choice, check_count
from credrank.sequential.stream import Stream

_CALENDAR = {"day": "D", "week": "W", "month": "M", "year": "Y"}


class Periods:
    """Periods of a number of events, or of a calendar unit. The first is 0."""

    def __init__(self, stream: Stream, length: int | str) -> None:
        self._stream = stream
        self.length = length if isinstance(length, str) else check_count("period", length)
        self._calendar = self._by_date(length) if isinstance(length, str) else None

    def of(self, events: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the period of each event."""
        if self._calendar is not None:
            return self._calendar[events]
        return events if self.length == 1 else events // int(self.length)

    def reached(self, events: int) -> int:
        """Return the period of the last of so many events, or -1 before the first."""
        return int(self.of(np.array([events - 1]))[0]) if events else -1

    def note(self, label: str) -> str:
        """Say how long a period is, and how far to trust an RD."""
        if isinstance(self.length, str):
            period = f"one calendar {self.length}"
        elif self._stream.questions is None:
            period = counted(self.length, "match", "matches")
        else:
            period = f"{counted(self.length, 'question')} of a trial"
        return (
            f"{label}'s rating period is {period}. Its RD takes every game as independent and "
            "is not a calibrated interval."
        )

    def _by_date(self, unit: str) -> NDArray[np.int64]:
        check_choice("period", unit, _CALENDAR)
        if self._stream.dates is None:
            raise InputError(
                f"period={unit!r} needs matches with dates. Name the date column with "
                "date=, or give the period as a number of matches."
            )
        # NumPy's weeks start on a Thursday.
        dates = self._stream.dates + np.timedelta64(3 if unit == "week" else 0, "D")
        periods = dates.astype(f"datetime64[{_CALENDAR[unit]}]").astype(np.int64)
        return periods - periods[0]
