from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from tests.bayes.outside import registered


@pytest.fixture(scope="session")
def rich_log():
    """Ties, sides, neutral games, dates, clusters, a covariate, odd names and an idle player."""
    names = ["007", "é $x_1$", "a/b", "</script>", "NA"]
    strengths = dict(zip(names, np.linspace(-1, 1, 5), strict=True))
    log = cr.simulate.matches(strengths, games=400, tie_odds=0.5, order_effect=0.3, seed=0)
    rng = np.random.default_rng(1)
    return replace(
        log,
        players=(*names, "idle"),
        neutral=rng.random(400) < 0.2,
        dates=np.datetime64("2024-01-01") + np.arange(400),
        clusters=rng.integers(40, size=400),
        covariates={"length/words": rng.normal(0, 50, 400), "unused": np.ones(400)},
    )


@pytest.fixture(scope="session")
def rich_fit(rich_log):
    features = pd.DataFrame({"size": [1, 3, 2, 8, 9, 4]}, index=rich_log.players)
    return cr.fit(rich_log, order_effect=True, covariates=["length/words"], features=features)


@pytest.fixture(scope="session")
def responses_fit():
    abilities = {"ash": 1.0, "birch": 0.8, "cedar": -1.0, "dogwood": -1.2}
    return cr.fit(cr.simulate.responses(abilities, trials=3, interaction_sd=1, seed=0))


@pytest.fixture
def outside():
    """Register the terms and the family of `outside.py` for one test."""
    with registered():
        yield
