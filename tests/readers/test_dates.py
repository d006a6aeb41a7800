from datetime import date

import numpy as np
import pandas as pd
import pytest

from credrank.data import Matches
from credrank.errors import InputError


def dates_of(cells, **options):
    frame = pd.DataFrame({"winner": "x", "loser": "y", "date": cells})
    return Matches.from_frame(frame, **options).dates


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-03-15"],
        ["2024/2/1", "2024/3/15"],
        ["01/02/2024", "15/03/2024"],
        ["2/1/24", "3/15/24"],
        ["1.2.2024 00:00", "15.3.2024 00:00"],
        ["1 Feb 2024", "March 15, 2024"],
        ["01-Feb-24", "15-Mar-24"],
        ["2024-02-01T02:00:00+02:00", "2024-03-15T00:00:00Z"],
        ["Thu 01/02/2024", "Fri 15/03/2024"],
        ["00:00 01/02/2024", "00:00 15/03/2024"],
        ["Thu 2024-02-01", "Fri 2024-03-15"],
        ["01-02-24", "15-03-24"],
        [20240201, 20240315],
        [202402010000, 202403150000],
        ["20240201000000", "20240315000000"],
        ["1706745600", "1710460800"],
        [1706745600000, 1710460800000],
        [45323, 45366],
        [date(2024, 2, 1), date(2024, 3, 15)],
        pd.to_datetime(["2024-02-01 09:00+09:00", "2024-03-15 09:00+09:00"]),
    ],
)
def test_spellings_of_the_same_two_days(cells):
    np.testing.assert_array_equal(dates_of(cells), np.array(["2024-02-01", "2024-03-15"], "M8[D]"))


def test_day_and_month_are_never_guessed():
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r"row 2: .*'01/02/2024'.*--date-format %d/%m/%Y"):
        dates_of(cells)
    assert dates_of(cells, date_format="%m/%d/%Y")[1] == np.datetime64("2024-01-02")
    assert dates_of(cells, ignore=["date"]) is None


@pytest.mark.parametrize(
    ("cells", "date_format", "expected"),
    [
        (["24-03-15"], "%y-%m-%d", "2024-03-15"),
        (["24/03/15", "24/04/02"], "%y/%m/%d", "2024-03-15"),
        (["24-Mar-15", "24-Apr-02"], "%y-%b-%d", "2024-03-15"),
        (["Tue 02/04/2024 18:30"], "%d/%m/%Y", "2024-04-02T18:30"),
        (["02/04/66"], "%d/%m/%y", "1966-04-02"),
    ],
)
def test_the_format_that_a_question_offers_gives_the_date(cells, date_format, expected):
    with pytest.raises(InputError, match=f"--date-format {date_format}"):
        dates_of(cells)
    assert dates_of(cells, date_format=date_format)[0] == np.datetime64(expected)


@pytest.mark.parametrize("cell", ["15-Mar-66", "15/03/66", "66-03-15"])
def test_a_two_digit_year_never_puts_a_result_in_the_future(cell):
    assert dates_of([cell])[0] == np.datetime64("1966-03-15")


@pytest.mark.parametrize(
    "cell", ["today", "12:30", "Jan 5", "2024-13-01", "2024/13/01", "2023-02-30", "31/02/2024", "7"]
)
def test_what_is_not_a_whole_date_is_refused(cell):
    with pytest.raises(InputError, match=r"row 2: .*not a date"):
        dates_of(["2024-01-01", cell])


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["13/01/2024", "01/13/2024"], {}, "mixes day-first and month-first"),
        (["2024-01-01", None], {}, "row 2: .*--drop-missing.*--ignore date"),
        (["2024-01-01"], {"date_format": "%Q"}, "--date-format %Q.* is not valid"),
    ],
)
def test_errors_name_the_cause(cells, options, cause):
    with pytest.raises(InputError, match=cause):
        dates_of(cells, **options)
