"""The direct record beside the field's view, and the games to play next."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import credrank as cr
from credrank.uncertainty.pairing import informative_pairs
from tests.studies.pairing import rank_errors

QUICK = {"draws": 300, "chains": 2}


@pytest.fixture(scope="module")
def bystanders():
    rows = [("ash", "birch", 66, 66), ("ash", "cedar", 180, 20), ("birch", "cedar", 100, 100)]
    table = pd.DataFrame(rows, columns=["a", "b", "wins_a", "wins_b"])
    return cr.fit(table, players=["ash", "birch", "cedar", "new"], **QUICK)


def test_a_contrast_warns_where_bystanders_part_a_level_pair(bystanders):
    with pytest.warns(UserWarning, match="head to head it won 66 games and lost 66"):
        contrast = bystanders.contrast("ash", "birch")
    assert contrast["prob_better"] > 0.9
    assert contrast[["wins", "ties", "losses", "disagrees"]].tolist() == [66, 0, 66, True]
    assert cr.diff(bystanders, baseline="ash", candidate="birch").summary()["p_better"] == 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("other", "record"), [("ash", [20, 0, 180]), ("new", [0, 0, 0])])
def test_a_record_that_agrees_or_is_absent_is_no_warning(bystanders, other, record):
    contrast = bystanders.contrast("cedar", other)
    assert contrast[["wins", "ties", "losses", "disagrees"]].tolist() == [*record, False]


def test_a_newcomer_plays_next_and_no_pair_repeats_early(bystanders):
    picks = bystanders.next_matches(8)
    assert list(picks) == ["a", "b", "gain"]
    assert "new" in picks.iloc[0].tolist()
    assert not picks[:6].duplicated(["a", "b"]).any()
    assert 0 < picks["gain"].sum() < 1
    for n, cause in ((0, "at least 1"), (10**9, "the limit")):
        with pytest.raises(cr.InputError, match=cause):
            bystanders.next_matches(n)


def test_each_gain_is_the_fall_in_weighted_variance_that_inverting_gives():
    rng = np.random.default_rng(0)
    means, root = rng.normal(size=12), rng.normal(0, 0.2, (12, 30))
    covariance = root @ root.T
    pairs = np.array([np.eye(12)[a] - np.eye(12)[b] for a in range(12) for b in range(a)])
    variances = np.einsum("pi,ij,pj->p", pairs, covariance, pairs)
    weights = np.exp(-((pairs @ means) ** 2) / variances / 2) / variances**0.5
    precision, left = np.linalg.inv(covariance), 1.0
    picks = list(informative_pairs(means, covariance, 6))
    for a, b, gain in picks:
        game = np.eye(12)[a] - np.eye(12)[b]
        shrink = (1 + np.pi * game @ covariance @ game / 8) ** -0.5
        chance = expit(shrink * game @ means)
        precision += shrink * chance * (1 - chance) * np.outer(game, game)
        after = weights @ np.einsum("pi,ij,pj->p", pairs, np.linalg.inv(precision), pairs)
        left -= gain
        assert after / (weights @ variances) == pytest.approx(left)
    assert np.bincount(np.array(picks)[:, :2].astype(int).ravel()).max() <= 2


def test_chosen_games_rank_better_than_random_ones():
    rng = np.random.default_rng(1)
    saved = [
        rank_errors(field, 2, 15, False, rng)[-1] - rank_errors(field, 2, 15, True, rng)[-1]
        for field in rng.normal(0, 2, (60, 20))
    ]
    assert np.mean(saved) > 2 * np.std(saved) / 60**0.5
