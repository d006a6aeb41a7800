"""Groups among the features, missing features, and the features of newcomers."""

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from tests.inference.test_engines import assert_compiled_density_is_the_graphs, log
from tests.studies.group_worlds import agents, judge
from tests.support import assert_between


@pytest.fixture(scope="module")
def crossed():
    games, table, _ = agents(np.random.default_rng(0), spreads=(1.5, 0.5, 0.1), games=20_000)
    return cr.fit(games, features=table), table


def test_the_shares_of_the_spread_are_those_of_an_analysis_of_variance(crossed):
    fit, table = crossed
    shares = fit.effects()["mean"].filter(like="share[")
    assert shares.sum() == pytest.approx(1)
    slope = fit.effects().loc["feature_effect[size]", "mean"]
    rest = fit.draws().mean().to_numpy() - slope * table["size"]
    ratio = np.divide(
        *(rest.groupby(table[n]).transform("mean").var() for n in ("model", "scaffold"))
    )
    # Each group's mean is measured to under 0.05, against spreads of 0.3 and more.
    assert shares["share[model_group]"] / shares["share[scaffold_group]"] == pytest.approx(
        ratio, rel=0.15
    )
    assert (fit.diagnostics()["divergences"], fit.warnings) == (0, [])


def test_a_newcomer_is_placed_by_its_features(crossed, tmp_path, capsys):
    fit, table = crossed
    best, worst = (int(fit.summary().index[at]) for at in (0, -1))
    twins = table.loc[[best, worst]].set_axis(["up", "down"])
    found = fit.predict([("up", "down"), ("up", "other")], features=twins)
    assert found["p_a"][0] == pytest.approx(fit.win_probability(best, worst), abs=0.01)
    assert 0.5 < found["p_a"][1] < found["p_a"][0]
    assert "never seen 'other':" in str(found.attrs["warnings"])
    unknown = fit.predict([("up", "down")], features=twins.assign(model=["new", None], size=np.nan))
    assert unknown["p_a"][0] < found["p_a"][0]
    with pytest.raises(cr.InputError, match="lacks the fit's 'size'"):
        fit.predict([("up", "down")], features=twins.drop(columns="size"))

    fit.save(tmp_path / "fit.nc")
    twins.to_csv(tmp_path / "new.csv", index_label="player")
    (tmp_path / "games.csv").write_text("a,b\nup,down\n")
    files = [str(tmp_path / name) for name in ("fit.nc", "games.csv", "new.csv")]
    assert main(["predict", *files[:2], "--features", files[2]]) == 0
    assert f"{found['p_a'][0]:.1%}" in capsys.readouterr().out


@pytest.mark.parametrize("clustered", [False, True])
def test_the_compiled_density_is_the_graphs(clustered):
    table = pd.DataFrame({"my lab": ["x", "x", "y", None, "y"], "size": [1, np.nan, 2, 8, 9]})
    assert_compiled_density_is_the_graphs(cr.fit(log(clustered), features=table, draws=20))


def test_a_file_gives_the_same_groups_and_gaps_as_a_frame(tmp_path):
    (tmp_path / "f.csv").write_text("player,lab,size\n0,x,1\n1,x,NA\n2,NA,2\n3,,\n4,NA,9\n")
    table = pd.DataFrame({"lab": ["x", "x", "NA", None, "NA"], "size": [1, None, 2, None, 9]})
    from_file, from_frame = (
        cr.fit(log(False), features=f, draws=20) for f in (tmp_path / "f.csv", table)
    )
    pd.testing.assert_frame_equal(from_file.effects(), from_frame.effects())
    (tmp_path / "f.csv").write_text("player,size\n0,1\n1,7B\n2,2\n3,3\n4,9\n")
    with pytest.raises(cr.InputError, match="7B"):
        cr.fit(log(False), features=tmp_path / "f.csv")


def test_strengths_are_held_where_features_are_missing():
    assert_between([judge(seed, blank=0.2)[0] for seed in range(10)], 0.92, 0.98)


def test_flat_lizards_are_near_their_published_fit(shared):
    spec = {"features": ["throat.PC1", "throat.PC3", "head.length", "SVL"]}
    fit = cr.fit(
        shared / "flatlizards.csv", spec=spec, features=shared / "flatlizards-features.csv"
    )
    throat = fit.effects().loc["feature_effect[throat.PC3]"]
    assert 0 < throat["hdi_low"] < 0.37 < throat["mean"]  # BradleyTerry2's, which it underrates
