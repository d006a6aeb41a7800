"""Effects and differences that the games cannot determine."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space

import credrank as cr
from credrank.inference.identification import identify
from credrank.model.design import make_design
from credrank.model.spec import Spec


def counts(*rows):
    return pd.DataFrame(rows, columns=["a", "b", "wins_a", "wins_b"])


BASELINE_FIRST = [("base", "ash", 400, 100), ("base", "birch", 250, 250)]


def test_a_baseline_that_is_always_first_is_placed_by_the_prior_alone():
    fit = cr.fit(counts(*BASELINE_FIRST), order_effect=True)
    warnings = " ".join(fit.warnings)
    assert "cannot separate the order effect from the players' strengths" in warnings
    assert "group 1: 'ash', 'birch'; group 2: 'base'" in warnings
    assert fit.contrast("base", "ash")["prior_only"]
    assert fit.contrast("birch", "ash")["clear"]
    with pytest.raises(cr.InputError, match="both sides"):
        fit.data_needed("base", "birch")


def test_swapped_sides_or_no_order_effect_settle_it():
    swapped = cr.fit(counts(*BASELINE_FIRST, ("ash", "base", 30, 70)), order_effect=True)
    for fit in (swapped, cr.fit(counts(*BASELINE_FIRST))):
        assert "group" not in fit.summary()
        assert not any("cannot separate" in warning for warning in fit.warnings)


def test_a_repeated_covariate_is_named_and_leaves_the_ranking_alone():
    rng = np.random.default_rng(0)
    length = rng.normal(size=200)
    log = pd.DataFrame({"a": "ash", "b": "birch", "winner": rng.choice(["ash", "birch"], 200)})
    log = log.assign(words=length, letters=5 * length, lists=rng.normal(size=200))
    fit = cr.fit(log, covariates=["words", "lists", "letters"])
    assert any("separate 'words' and 'letters' from the rest" in each for each in fit.warnings)
    assert "group" not in fit.summary()


@pytest.mark.parametrize("seed", range(40))
def test_groups_agree_with_the_null_space_of_the_design(seed):
    rng = np.random.default_rng(seed)
    games, size = rng.integers(3, 12), rng.integers(3, size=7).astype(float)
    a, b = np.transpose([rng.permutation(7)[:2] for _ in range(games)])
    columns = {"size": size[a] - size[b], "noise": rng.normal(size=games)}
    columns = {name: each for name, each in columns.items() if each.any() and rng.random() < 0.6}
    log = cr.Matches(
        players=tuple("abcdefg"), a=a, b=b, outcome=np.ones(games, int), covariates=columns
    )
    rows = make_design(
        log, Spec(ties="drop", order_effect=True, covariates=tuple(columns))
    ).likelihood
    flat = null_space(rows.contrasts.toarray())
    comparable = np.linalg.norm(flat[:7, None] - flat[:7], axis=2) < 1e-8
    found = identify(rows)
    np.testing.assert_array_equal(found.groups[:, None] == found.groups, comparable)
    np.testing.assert_array_equal(found.unmeasured, np.linalg.norm(flat[7:], axis=1) > 1e-8)
