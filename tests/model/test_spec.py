"""Named models, spec files and the settings' errors."""

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.model.spec import named_specs


@pytest.fixture(scope="module")
def votes():
    rng = np.random.default_rng(0)
    sides = np.array([rng.permutation(list("xyz"))[:2] for _ in range(300)])
    return pd.DataFrame(
        {
            "model_a": sides[:, 0],
            "model_b": sides[:, 1],
            "winner": rng.choice(["model_a", "model_b", "tie"], 300),
            "prompt": rng.integers(40, size=300),
            "length_difference": rng.normal(size=300),
            "date": np.datetime64("2024-01-01") + np.arange(300) // 100,
        }
    )


SIZES = pd.DataFrame({"log_parameters": [1.0, 2, 4], "other": [0, 1, 0]}, index=list("xyz"))
EFFECTS = {
    "clustered": {"scale", "log_tie_odds"},
    "davidson": {"scale", "log_tie_odds"},
    "default": {"scale", "log_tie_odds"},
    "drop-ties": {"scale"},
    "dynamic": {"scale", "log_tie_odds", "order_effect", "form_spread", "form_memory"},
    "exchangeable": {"scale", "log_tie_odds"},
    "fixed-prior": {"log_tie_odds"},
    "half-ties": {"scale"},
    "independent": {"scale", "log_tie_odds"},
    "order-effect": {"scale", "log_tie_odds", "order_effect"},
    "player-features": {"scale", "log_tie_odds", "feature_effect[log_parameters]"},
    "style-control": {"scale", "covariate_effect[length_difference]"},
}


@pytest.mark.parametrize("name", sorted({*named_specs(), *EFFECTS}))
def test_every_named_model_runs(name, votes, tmp_path):
    votes.to_csv(tmp_path / "votes.csv", index=False)
    features = SIZES if name == "player-features" else None
    fit = cr.fit(tmp_path / "votes.csv", spec=name, features=features)
    assert set(fit.effects().index) == EFFECTS[name]
    assert fit.diagnostics()["corrected"] == (name != "independent")


def test_keywords_override_a_spec_file(votes, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('prior_sd = 2\nties = "half"\ndraws = 50', encoding="utf-8-sig")
    spec = cr.fit(votes, spec=path, ties="drop").spec
    assert (spec.prior_sd, spec.ties, spec.draws) == (2, "drop", 50)
    assert cr.fit(votes, spec=spec).spec == spec
    path.write_text("prior_sd = ")
    with pytest.raises(cr.InputError, match="not valid TOML"):
        cr.fit(votes, spec=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior_sd": 0}, "prior_sd must be greater than 0"),
        ({"prior_sd": float("nan")}, "finite"),
        ({"prior_sd": 400}, "log-odds"),
        ({"ties": "draw"}, "'davidson', 'half', 'drop'"),
        ({"dependence": "none"}, "'auto', 'independent'"),
        ({"draws": 2.5}, "draws must be a whole number"),
        ({"chains": 0}, "chains"),
        ({"seed": -1}, "seed"),
        ({"order_effect": "no"}, "True or False"),
        ({"spec": "nonesuch"}, "'fixed-prior'"),
        ({"spec": {"prior": 1}}, "no 'prior'"),
        ({"spec": "clustered"}, "cluster="),
        ({"spec": "player-features"}, "log_parameters"),
        ({"covariates": ["words"]}, "no numeric column 'words'"),
        ({"features": SIZES.drop("z")}, "no row for 'z'"),
        ({"features": SIZES.assign(other=["7", "7B", 2])}, "but '7B' for 'y'"),
        ({"features": SIZES.assign(other=[1, np.inf, 2])}, "but 'inf' for 'y'"),
        ({"features": SIZES.assign(other=list("pqr"))}, "no two players share"),
        ({"features": SIZES.assign(other=1)}, "same for every player"),
    ],
)
def test_bad_settings_name_the_cause(votes, options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(cr.read(votes, cluster=False), **options)


def test_settings_that_the_data_cannot_support(votes):
    with pytest.raises(cr.InputError, match="apply to match logs"):
        cr.fit(np.eye(3), order_effect=True)
    with pytest.raises(cr.InputError, match="at home or first"):
        cr.fit(cr.WinTable.from_matrix(np.ones((3, 3))), order_effect=True)
    with pytest.raises(cr.InputError, match="one question"):
        cr.fit(np.array([[1], [0]]))
    gap = votes.assign(length_difference=votes["length_difference"].mask(votes.index == 4))
    with pytest.raises(cr.InputError, match="missing or infinite in match 5"):
        cr.fit(cr.Matches.from_frame(gap), covariates="length_difference")


def test_a_reused_spec_keeps_the_clusters_and_features(votes):
    fit = cr.fit(votes, cluster="prompt", features=SIZES[["other"]], draws=50)
    assert fit.provenance["settings"]["cluster"] == "prompt"
    assert cr.fit(votes, spec=fit.spec, features=SIZES).summary().equals(fit.summary())
    with pytest.raises(cr.InputError, match="player feature 'other'"):
        cr.fit(votes, spec=fit.spec)


def test_the_spec_names_only_a_cluster_column_that_was_used(votes):
    judged = votes.assign(judge=votes.index % 7)
    assert cr.fit(judged, spec="clustered", cluster="judge", draws=50).spec.cluster == "judge"
    spec = cr.fit(cr.read(judged, cluster="judge"), spec="clustered", draws=50).spec
    assert spec.cluster is True
    with pytest.raises(cr.InputError, match="for clustered data"):
        cr.fit(judged.drop(columns="prompt"), spec=spec)
    assert cr.fit(judged, spec=spec, cluster=["judge", "prompt"], crossed=False).diagnostics()[
        "corrected"
    ]


def test_covariates_that_were_asked_for_are_never_ignored_silently(votes, tmp_path):
    def unused(fit):
        return [warning for warning in fit.warnings if "uses none" in warning]

    data = cr.read(votes, covariates="length_difference")
    cr.fit(data, draws=50).save(tmp_path / "fit.nc")
    assert "'length_difference'" in unused(cr.load(tmp_path / "fit.nc"))[0]
    assert unused(cr.fit(cr.Matches.from_frame(votes, covariates=["prompt"]), draws=50))
    assert not unused(cr.fit(data, covariates="length_difference", draws=50))
    assert not unused(cr.fit(cr.Matches.from_frame(votes), draws=50))
