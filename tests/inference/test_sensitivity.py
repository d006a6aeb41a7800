"""Power scaling, against refits under the scaled prior."""

from dataclasses import replace

import numpy as np
import pytest

import credrank as cr
from tests.support import ERRORS, chains, estimate, table

FIELD = {"ash": 2.0, "birch": 0.5, "cedar": -0.5, "dogwood": -2.0}
LOG = cr.simulate.matches(FIELD, games=60, seed=0)
COPIES = replace(LOG.take(np.arange(240) // 4), clusters=np.arange(240) // 4)


@pytest.mark.parametrize("data", [LOG, COPIES, cr.simulate.responses(FIELD, questions=40, seed=0)])
def test_the_shift_is_that_of_a_refit_also_where_the_fit_is_corrected(data):
    def fit(power):
        return cr.fit(data, prior_sd=power**-0.5, draws=4000)

    found, ends = fit(1).sensitivity().loc["strength"], [fit(2**n) for n in (-0.5, 0.5)]
    shift, raw = found["prior_shift"][list(FIELD)], [chains(e.idata, "raw_strength") for e in ends]
    (low, one), (high, other) = (estimate(each - each.mean(axis=0), "mean") for each in raw)
    # The shift's own error is like that of one more mean, and a refit also learns a new weight.
    weights = np.log([each.diagnostics()["weight"] for each in ends])
    slack = np.ptp(weights) * shift.abs()
    assert (np.abs(high - low - shift) < ERRORS * 1.5 * np.hypot(one, other) + slack).all()
    # The rest of the correction gives back a part of the prior's pull.
    reported = ends[1].summary()["mean"] - ends[0].summary()["mean"]
    assert (
        shift["ash"] - ERRORS * 1.5 * np.hypot(one, other)[0] < reported["ash"] < shift["ash"] / 2
    )
    assert found.loc["ash", "rests_on"] == "prior"


def test_many_games_leave_nothing_to_the_prior_but_an_unbeaten_player():
    games = [("ash", "birch", 600, 400), ("birch", "cedar", 600, 400), ("ash", "cedar", 700, 300)]
    assert not cr.fit(table(*games)).sensitivity().loc[["strength", "rank"], "rests_on"].any()
    found = cr.fit(table(*games, ("oak", "ash", 4, 0))).sensitivity()
    assert "pooling" in found.loc[("strength", "oak"), "rests_on"]


@pytest.mark.parametrize("name", ["Normal", "Laplace"])
def test_an_effect_rests_on_a_tight_prior(name):
    log = cr.simulate.matches(FIELD, games=200, order_effect=1, seed=0)
    prior = cr.Prior(name, mu=0, **{"sigma" if name == "Normal" else "b": 0.05})
    found = cr.fit(log, priors={"order_effect": prior}, chains=2).sensitivity()
    assert "prior" in found.loc[("effect", "order_effect"), "rests_on"]
    assert found.loc[("effect", "order_effect"), "prior_shift"] < 0
