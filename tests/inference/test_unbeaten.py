"""Players that win, or lose, nearly every game."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import credrank as cr
from tests.studies import best
from tests.studies.worlds import TIED
from tests.support import ERRORS, assert_between


def answers(questions, *right):
    """Models that get so many questions right, each its own."""
    rng = np.random.default_rng(0)
    return np.array([rng.permutation(questions) < count for count in right], dtype=float)


def test_all_right_none_right_and_two_at_chance():
    fit = cr.fit(answers(100, 100, 0, 50, 50))
    table = fit.summary(simultaneous=True).sort_index()
    expected = [[1, 1, 1], [3, 4, 4], [2, 2, 3], [2, 2, 3]]
    assert table[["tier", "rank_low", "rank_high"]].values.tolist() == expected
    assert (fit.winner(), fit.best_set()) == ("0", ["0"])
    assert [fit.contrast(2, other)["clear"] for other in (0, 1, 3)] == [True, True, False]
    assert "is clearly above every other player" in fit._repr_html_()
    assert fit.data_needed(0, 1) == fit.data_needed(1, 2) == 0
    assert cr.Ranking.from_idata(fit.idata).winner() == "0"


@pytest.mark.parametrize("rivals", [(35,), (30, 25, 20)])
@pytest.mark.parametrize("right", [49, 50])
def test_98_and_100_percent_both_win(right, rivals):
    assert cr.fit(answers(50, right, *rivals)).winner() == "0"


def test_98_and_100_percent_cannot_be_told_apart():
    fit = cr.fit(answers(50, 50, 49, 25, 25))
    assert (fit.winner(), fit.best_set()) == (None, ["0", "1"])
    assert fit.summary()["tier"].tolist() == [1, 1, 2, 2]
    assert fit.data_needed(0, 1) > 0


def test_a_sweep_needs_more_data_only_while_it_is_short():
    assert cr.fit(answers(100, 100, 0)).data_needed(0, 1) == 0
    assert cr.fit(answers(2, 2, 0)).data_needed(0, 1) > 0


@pytest.mark.parametrize("side", [1, -1])
def test_a_better_record_never_pulls_the_near_end_back(side):
    # In a large, close field the prior pulls hard on an outlier, and the correction allows for it.
    rivals, ends, clear = answers(50, *np.linspace(15, 30, 39)), [], []
    for right in (42, 46, 49, 50):
        scores = np.vstack([np.arange(50) < right, rivals])
        fit = cr.fit(scores if side == 1 else 1 - scores, chains=2, seed=right)
        lead = side * fit.draws()["0"].to_numpy()
        low, next_up = np.quantile(lead, [0.025, 0.16])
        ends.append((low, 2.67 * (next_up - low) / np.sqrt(1000)))
        above = fit.clearly_above()
        clear.append((above.loc["0"] if side == 1 else above["0"]).sum())
    for (before, error), (after, other_error) in pairwise(ends):
        assert after > before - ERRORS * np.hypot(error, other_error)
    assert ends[-1][0] > ends[0][0] + ERRORS * np.hypot(ends[0][1], ends[-1][1])
    assert min(clear[2:]) > clear[0]


def test_the_outer_widening_is_undone_saved_and_in_the_graph(tmp_path):
    cr.fit(answers(50, 50, *np.linspace(15, 30, 11)), draws=50).save(tmp_path / "fit.nc")
    fit = cr.load(tmp_path / "fit.nc")
    assert fit.run.approximation.outer_widening.gains[0] > 0.1
    raw = fit.idata.posterior["raw_strength"].values[0, 0]
    graph = fit.model["strength"].eval({fit.model["raw_strength"]: raw}, mode="FAST_COMPILE")
    np.testing.assert_allclose(graph, fit.draws().iloc[0], atol=1e-9)


def test_equal_leaders_near_the_ceiling_stay_in_the_set():
    world = TIED["4 equal leaders at 96%, 10 x 50 x 1"]()
    rows = [best.judge(best.fitted(world, repeat), world.truth) for repeat in range(12)]
    assert_between([row["held", "`best_set`"] for row in rows], 0.93)
    assert sum(row["split"] for row in rows) <= stats.binom.ppf(0.999, len(rows), 0.05)
