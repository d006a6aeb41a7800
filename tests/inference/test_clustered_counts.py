"""Counts for each pair and cluster say all that the log behind them does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.comparison.outcomes import Outcomes
from credrank.comparison.splits import splits
from credrank.inference.approximation import approximate
from credrank.model.design import make_design
from credrank.model.spec import make_spec, resolve

PLAYERS = ["ash", "birch", "cedar", "dogwood"]
READ = {"cluster": "prompt", "players": PLAYERS}


def votes():
    """Each prompt favours some players, so its games go together."""
    rng = np.random.default_rng(0)
    prompt, a = np.arange(1500) // 50, rng.integers(4, size=1500)
    b = (a + rng.integers(1, 4, size=1500)) % 4
    strength = np.arange(4) / 2 + rng.normal(size=(30, 4))
    lead = strength[prompt, a] - strength[prompt, b] + rng.logistic(size=1500)
    winner = np.select([lead > 0.4, lead < -0.4], ["a", "b"], "tie")
    sides = {"a": np.take(PLAYERS, a), "b": np.take(PLAYERS, b)}
    neutral = rng.random(1500) < 0.2
    return pd.DataFrame({"prompt": prompt, **sides, "winner": winner, "neutral": neutral})


VOTES = votes()
COUNTS = VOTES.groupby(list(VOTES)).size().rename("count").reset_index()
LOG, TABLE = cr.read(VOTES, **READ), cr.read(COUNTS, **READ)


def design(data, **options):
    return make_design(data, resolve(make_spec(None, **options), data))


def test_the_fit_is_the_same_to_the_last_draw():
    options = {"order_effect": True, "chains": 2, "draws": 100, "tune": 100, "progress": False}
    of_log, of_table = cr.fit(LOG, **options), cr.fit(TABLE, **options)
    assert of_table.diagnostics()["weight"] == of_log.diagnostics()["weight"] < 0.5
    assert of_table.idata.posterior.equals(of_log.idata.posterior)
    assert of_table.idata.observed_data.equals(of_log.idata.observed_data)
    assert of_table.warnings == of_log.warnings


@pytest.mark.parametrize("ties", ["davidson", "half", "drop"])
def test_the_order_of_the_counts_changes_only_rounding(ties):
    shuffled = cr.read(COUNTS.sample(frac=1, random_state=0), **READ)
    found, wanted = (approximate(design(data, ties=ties)) for data in (shuffled, LOG))
    assert found.likelihood_weight == pytest.approx(wanted.likelihood_weight, rel=1e-9)
    np.testing.assert_allclose(found.mode, wanted.mode, atol=1e-9)
    np.testing.assert_allclose(found.steps[0].own, wanted.steps[0].own, atol=1e-9)


def test_the_same_games_are_held_out():
    for of_log, of_table in zip(*(splits(d, "cluster", 3, 0) for d in (LOG, TABLE)), strict=True):
        log, table = LOG.take(of_log[1]), TABLE.take(of_table[1])
        sums = []
        for part in (log, table):
            rows = Outcomes(part, design(part))
            sums.append(np.bincount(part.clusters, rows.totals(rows.a + 1.0, rows.b * 10.0)))
        assert log.win_table().wins.equals(table.wins)
        assert np.array_equal(*sums)


def test_tables_add_by_the_names_of_their_clusters():
    first, second = (cr.read(part, **READ) for part in (COUNTS[::2], COUNTS[1::2][::-1]))
    found, wanted = approximate(design(first + second)), approximate(design(LOG))
    assert (first + second).describe().endswith("30 clusters")
    assert found.likelihood_weight == pytest.approx(wanted.likelihood_weight, rel=1e-9)


def test_clusters_that_cannot_be_aligned_are_refused():
    with pytest.raises(cr.InputError, match="cannot be added to one without"):
        TABLE + LOG.win_table()
    for numbered in (replace(TABLE, metadata={}), replace(TABLE, clusters=TABLE.clusters // 2)):
        with pytest.raises(cr.InputError, match="only numbers"):
            TABLE + numbered
