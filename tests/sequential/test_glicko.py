import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credrank import simulate
from credrank.data import Matches
from credrank.errors import InputError
from credrank.sequential.labelled import rate

Q = np.log(10) / 400


def glicko(data, **settings):
    return rate(data, {"glicko": settings})["glicko"].summary().loc[list(data.players)]


def plain_glicko(data, periods, c):
    """Glickman's three steps, for every player in every period, empty ones too."""
    rating, rd = np.full(len(data.players), 1500.0), np.full(len(data.players), 200.0)
    for period in range(periods.min(), periods.max() + 1):
        rd = np.minimum(np.hypot(rd, c), 350)
        g = 1 / np.sqrt(1 + 3 * (Q * rd / np.pi) ** 2)
        information, surprise = np.zeros((2, len(rating)))
        for row in np.flatnonzero(periods == period):
            a, b, score = data.a[row], data.b[row], (data.outcome[row] + 1) / 2
            for i, j, s in [(a, b, score), (b, a, 1 - score)]:
                expected = 1 / (1 + 10 ** (-g[j] * (rating[i] - rating[j]) / 400))
                information[i] += Q**2 * g[j] ** 2 * expected * (1 - expected)
                surprise[i] += g[j] * (s - expected)
        rd = (rd**-2 + information) ** -0.5
        rating = rating + Q * rd**2 * surprise
    return np.column_stack([rating, rd])


def test_published_example():
    data = Matches(players=tuple("wxyz"), a=[0, 0, 0], b=[1, 2, 3], outcome=[1, -1, -1])
    result = glicko(
        data,
        initial_rating={"x": 1400, "y": 1550, "z": 1700},
        initial_rd=pd.Series({"w": 200, "x": 30, "y": 100, "z": 300}),
        period=3,
    )
    assert result.loc["w", ["rating", "sd"]].tolist() == pytest.approx(
        [1464.106, 151.399], abs=5e-4
    )


@given(st.integers(0, 999), st.integers(1, 9), st.floats(0, 120))
def test_periods_of_matches_equal_the_plain_algorithm(seed, period, c):
    data = simulate.matches(np.arange(6) / 3, games=30, tie_odds=0.5, seed=seed)
    ours = glicko(data, period=period, c=c, initial_rd=200)[["rating", "sd"]]
    np.testing.assert_allclose(ours, plain_glicko(data, np.arange(30) // period, c), rtol=1e-11)


@pytest.mark.parametrize("period", ["day", "week", "month", "year"])
def test_calendar_periods_equal_the_plain_algorithm(period):
    games = simulate.matches([0, 0.5, 1, 1.5], games=120, tie_odds=0.5, seed=0)
    hours = np.random.default_rng(0).integers(24 * 500, size=120)
    dates = pd.Timestamp("1969-06-01") + pd.to_timedelta(hours, unit="h")
    data = Matches(players=games.players, a=games.a, b=games.b, outcome=games.outcome, dates=dates)
    periods = dates.to_period(period[0].upper()).asi8
    ours = glicko(data, period=period, c=20, initial_rd=200)[["rating", "sd"]]
    np.testing.assert_allclose(ours, plain_glicko(data, periods, 20), rtol=1e-11)


@pytest.mark.parametrize(
    ("period", "cause"),
    [("month", "needs matches with dates"), ("M", "'month'"), (0, "at least 1"), (1.5, "whole")],
)
def test_bad_periods(period, cause):
    with pytest.raises(InputError, match=cause):
        glicko(simulate.matches([0, 1], games=5, seed=0), period=period)
