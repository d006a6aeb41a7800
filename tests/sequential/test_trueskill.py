import mpmath
import numpy as np
import pytest

from credrank.data import Matches
from credrank.errors import InputError
from credrank.sequential.labelled import rate
from credrank.sequential.runner import finish, start
from credrank.sequential.trueskill import draw_moments, win_moments

LEADS = [-1e5, -300, -38.5, -12, -6.4, -6.001, -5.999, -3, -0.3, 0, 1e-9, 1, 6.3, 9, 30, 45, 700]


def one_game(outcome, **settings):
    data = Matches(players=("ash", "birch"), a=[0], b=[1], outcome=[outcome])
    return rate(data, {"trueskill": settings})["trueskill"].summary().loc[["ash", "birch"]]


def truncated(low, high):
    """The v and w of a standard normal between two bounds, to many digits."""
    if low + high < 0:
        v, w = truncated(-high, -low)
        return -v, w
    mass = mpmath.ncdf(-low) - mpmath.ncdf(-high)
    v = (mpmath.npdf(low) - mpmath.npdf(high)) / mass
    return v, v * v + (high * mpmath.npdf(high) - low * mpmath.npdf(low)) / mass


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(80):
        yield


def test_published_win_and_draw():
    won, drawn = one_game(1), one_game(0)
    assert won["rating"].tolist() == pytest.approx([29.395832, 20.604168], abs=1e-6)
    assert won["sd"].tolist() == pytest.approx([7.171476] * 2, abs=1e-6)
    assert drawn["rating"].tolist() == pytest.approx([25, 25], abs=1e-12)
    # The published 6.457520 carries the error of the trueskill package's approximate erfc;
    # with its mpmath backend that package gives the second value.
    assert drawn["sd"].tolist() == pytest.approx([6.457520] * 2, abs=5e-6)
    assert drawn["sd"].tolist() == pytest.approx([6.457515683245051] * 2, abs=1e-12)


@pytest.mark.parametrize("lead", LEADS)
def test_win_moments_equal_mpmath(lead):
    exact = truncated(-mpmath.mpf(lead), mpmath.mpf(10**6))
    assert win_moments(float(lead)) == pytest.approx(list(map(float, exact)), rel=1e-12, abs=1e-300)


@pytest.mark.parametrize("margin", [1e-14, 1e-7, 1e-4, 9e-4, 2e-3, 0.06, 0.5, 3.0, 40.0])
def test_draw_moments_equal_mpmath(margin):
    for lead in LEADS:
        exact = truncated(-margin - mpmath.mpf(lead), margin - mpmath.mpf(lead))
        ours = draw_moments(float(lead), margin)
        assert ours == pytest.approx(list(map(float, exact)), rel=1e-10, abs=1e-10), lead


@pytest.mark.parametrize("outcome", [1, 0])
def test_a_huge_upset_equals_mpmath(outcome):
    mu, sigma, margin = np.array([-300.0, 0.0]), np.array([3.0, 2.0]), 0.74
    result = one_game(
        outcome,
        mu_initial={"ash": -300, "birch": 0},
        sigma_initial={"ash": 3, "birch": 2},
        draw_margin=margin,
    )
    variance = sigma**2 + (25 / 300) ** 2
    c = np.sqrt(2 * (25 / 6) ** 2 + variance.sum())
    bounds = (margin, 1e6) if outcome else (-margin, margin)
    v, w = map(float, truncated(*(mpmath.mpf(bound + 300) / c for bound in bounds)))
    assert v > 0
    np.testing.assert_allclose(result["rating"], mu + [1, -1] * variance / c * v, rtol=1e-12)
    np.testing.assert_allclose(result["sd"] ** 2, variance * (1 - variance / c**2 * w), rtol=1e-12)


def test_an_impossible_draw_is_an_error():
    with pytest.raises(InputError, match=r"'ash' and 'birch' drew.*draw probability of 0"):
        one_game(0, draw_probability=0)


def test_drift_comes_only_before_a_players_own_match():
    data = Matches(players=("ash", "birch", "cedar"), a=[0, 0], b=[1, 1], outcome=[1, -1])
    summary = rate(data, {"trueskill": {"tau": 2.0}})["trueskill"].summary()
    assert summary.loc["cedar", "sd"] == pytest.approx(25 / 3)


def test_lead_is_the_odds_of_a_decisive_win():
    data = Matches(players=("ash", "birch"), a=[0], b=[1], outcome=[1])
    [updater] = start(data, [("trueskill", {"draw_margin": 3.0})])
    [(mu, sigma)] = finish([updater], progress=False)
    size = 400_000
    rng = np.random.default_rng(0)
    gap = rng.normal(mu, np.hypot(sigma, 25 / 6), (size, 2)) @ [1, -1]
    wins, losses = (gap > 3).sum(), (gap < -3).sum()
    error = np.sqrt(1 / wins + 1 / losses)
    lead = updater.lead(np.array([0]), np.array([1]))
    assert lead == pytest.approx(np.log(wins / losses), abs=4 * error)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"draw_probability": 1}, "less than 1"),
        ({"draw_probability": -0.1}, "at least 0"),
        ({"draw_probability": 0.1, "draw_margin": 1}, "not both"),
    ],
)
def test_bad_draw_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        one_game(1, **settings)
