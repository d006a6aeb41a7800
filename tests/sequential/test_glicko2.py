import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import credrank as cr
from credrank.sequential.runner import finish, start

Q = np.log(10) / 400


def glicko2(data, **settings):
    [updater] = start(data, [("glicko2", settings)])
    [(rating, rd)] = finish([updater], progress=False)
    return np.c_[rating, rd, updater.volatilities(len(data))]


def likeliest_volatility(before, variance, delta, tau):
    def loss(x):
        spread = variance + np.exp(x)
        return np.log(spread) + delta**2 / spread + ((x - 2 * np.log(before)) / tau) ** 2

    return np.exp(minimize_scalar(loss, bounds=(-12, 1), options={"xatol": 1e-9}).x / 2)


def plain_glicko2(data, period, tau):
    """Glickman's steps for every player in every period, with a general optimiser."""
    mu, phi, sigma = np.tile(np.c_[[0, 100 * Q, 0.1]], len(data.players))
    for first in range(0, len(data), period):
        information, surprise = np.zeros((2, len(mu)))
        for row in range(first, min(first + period, len(data))):
            a, b, score = data.a[row], data.b[row], (data.outcome[row] + 1) / 2
            for i, j, s in [(a, b, score), (b, a, 1 - score)]:
                g = 1 / np.sqrt(1 + 3 * (phi[j] / np.pi) ** 2)
                expected = 1 / (1 + np.exp(-g * (mu[i] - mu[j])))
                information[i] += g**2 * expected * (1 - expected)
                surprise[i] += g * (s - expected)
        for i in np.flatnonzero(information):
            v = 1 / information[i]
            sigma[i] = likeliest_volatility(sigma[i], phi[i] ** 2 + v, v * surprise[i], tau)
        phi = (1 / (phi**2 + sigma**2) + information) ** -0.5
        mu = mu + phi**2 * surprise
    return np.c_[1500 + mu / Q, phi / Q, sigma]


def test_published_example():
    data = cr.Matches(players=tuple("wxyz"), a=[0, 0, 0], b=[1, 2, 3], outcome=[1, -1, -1])
    rating, rd, volatility = glicko2(
        data,
        initial_rating={"x": 1400, "y": 1550, "z": 1700},
        initial_rd={"w": 200, "x": 30, "y": 100, "z": 300},
        period=3,
    )[0]
    assert [rating, rd] == pytest.approx([1464.05, 151.52], abs=5e-3)
    assert volatility == pytest.approx(0.059996, abs=5e-7)


@pytest.mark.parametrize(("period", "tau"), [(1, 0.5), (3, 1.2), (25, 0.8)])
def test_periods_equal_the_plain_algorithm(period, tau):
    data = cr.simulate.matches(np.arange(6), games=60, tie_odds=0.5, seed=0)
    ours = glicko2(data, period=period, tau=tau, initial_rd=100, initial_volatility=0.1)
    # Each of up to 60 searches stops within 1e-6.
    np.testing.assert_allclose(ours, plain_glicko2(data, period, tau), rtol=6e-5)


def test_a_huge_upset_stays_finite():
    data = cr.Matches(players=("x", "y"), a=[0] * 50, b=[1] * 50, outcome=[1] * 50)
    found = glicko2(data, initial_rating={"x": -1e6}, period=25)
    assert np.isfinite(found).all()
    assert found[0, 0] > -1e6


def test_by_default_a_period_gives_a_player_ten_games():
    log = cr.simulate.matches(np.zeros(8), games=200, seed=0)
    assert cr.glicko2(log).settings["period"] == 40
    assert cr.glicko2(cr.simulate.responses(np.zeros(6), seed=0)).settings["period"] == 2
