import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import credrank as cr
from tests.outside import registered

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for the workers, which have a core each
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of something optional; in CI nothing is optional."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared(unavailable):
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("CREDRANK_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        unavailable("the public data sets are absent; name their folder in CREDRANK_DATA")
    return folder.resolve()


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
    """Register the family of `outside.py` for one test."""
    with registered():
        yield
