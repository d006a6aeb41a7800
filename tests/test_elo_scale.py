"""Strengths in points, from a chosen anchor, in every output."""

import io
import json
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from tests.plots.test_figures import artist

POINTS = 173.717792761  # in a unit of log-odds
ANCHORED = {"scale": "elo", "reference": "cedar", "origin": 1000}
FLAGS = ["--scale", "elo", "--reference", "cedar", "--origin", "1000"]
SAID = "Elo-like points ('cedar' = 1000)"
ENDS = ["mean", "hdi_low", "hdi_high"]


@pytest.fixture(scope="module")
def fit():
    log = cr.simulate.matches({"ash": 1.0, "birch": 0.3, "cedar": -0.5}, games=300, seed=0)
    surface = np.where(np.arange(300) % 2, "clay", "grass")
    return cr.fit(log, category=surface, chains=2, draws=500, tune=200)


@pytest.fixture(scope="module")
def compared(fit):
    return cr.compare(fit)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_400_points_are_odds_of_ten_to_one(fit):
    points = fit.draws(**ANCHORED)
    assert (points["cedar"] == 1000).all()
    expected = 1 / (1 + 10 ** ((points["birch"] - points["ash"]) / 400))
    assert expected.mean() == pytest.approx(fit.win_probability("ash", "birch"))
    assert points.attrs == {"scale": "elo", "reference": "'cedar'", "origin": 1000}


@pytest.mark.parametrize(("origin", "centre"), [(None, 1500), (1000, 1000), (0, 0)])
def test_only_the_strengths_of_a_summary_change(fit, origin, centre):
    for ranking in (fit, fit.at(category="clay"), fit.among(["ash", "birch"])):
        plain, points = ranking.summary(), ranking.summary(scale="elo", origin=origin)
        np.testing.assert_allclose(points[ENDS], centre + POINTS * plain[ENDS])
        np.testing.assert_allclose(points["sd"], POINTS * plain["sd"])
        rest = plain.columns.difference([*ENDS, "sd"])
        pd.testing.assert_frame_equal(points[rest], plain[rest])


def test_the_anchor_may_be_a_player_that_was_left_out(fit):
    some = fit.among(["ash", "birch"]).summary(**ANCHORED)
    pd.testing.assert_frame_equal(some[ENDS], fit.summary(**ANCHORED)[ENDS].drop("cedar"))
    assert SAID in cr.export(some)


def test_a_contrast_and_its_rope_are_in_points(fit):
    with warnings.catch_warnings(action="ignore"):
        plain = fit.contrast("ash", "birch", rope=0.7)
        points = fit.contrast("ash", "birch", rope=0.7 * POINTS, scale="elo")
    assert list(points[ENDS]) == pytest.approx(list(POINTS * plain[ENDS]))
    assert 0 < points["prob_equivalent"] == plain["prob_equivalent"] < 1
    assert "Differences are in Elo-like points." in cr.export(points)


def test_each_category_is_anchored(fit):
    plain, points = (
        fit.by_category(**each).set_index(["category", "player"]) for each in ({}, ANCHORED)
    )
    clay = fit.at(category="clay").summary(**ANCHORED)
    pd.testing.assert_frame_equal(points.loc["clay"][ENDS], clay[ENDS])
    np.testing.assert_allclose(points["deviation"], POINTS * plain["deviation"])


def test_each_method_is_measured_from_its_own_rating_of_the_anchor(compared):
    table, own = compared.summary(**ANCHORED), compared.ratings["glicko"].summary()
    assert list(table.loc["cedar", ["mean", "elo", "trueskill", "glicko"]]) == [1000] * 4
    own = own.loc[table.index]
    np.testing.assert_allclose(table["glicko"], own["rating"] - own["rating"]["cedar"] + 1000)
    np.testing.assert_allclose(table["glicko_sd"], own["sd"])
    drawn = artist(cr.plots.comparison(compared, **ANCHORED), "Glicko").get_xdata()
    np.testing.assert_allclose(drawn, table["glicko"])


@pytest.mark.parametrize("name", ["forest", "densities", "category_forest", "order_sensitivity"])
def test_the_origin_shifts_a_plot_and_is_named(compared, name):
    draw = getattr(cr.plots, name)
    usual, moved = (draw(compared, scale="elo", origin=each) for each in (None, 1000))
    np.testing.assert_allclose(moved.get_xlim(), np.array(usual.get_xlim()) - 500)
    assert "field mean = 1500" in usual.get_xlabel()
    assert "field mean = 1000" in moved.get_xlabel()


def test_the_heat_map_and_the_trajectory_are_in_points(fit, compared):
    written = [text.get_text() for text in cr.plots.categories(fit, **ANCHORED).texts]
    assert {f"{mean:.0f}" for mean in fit.by_category(**ANCHORED)["mean"]} <= set(written)
    ax = cr.plots.trajectory(compared, "ash", scale="elo", origin=1000)
    assert artist(ax, "Elo").get_ydata()[0] == pytest.approx(1000)
    assert "field mean = 1000" in ax.get_ylabel()


def test_every_format_names_the_scale_and_the_anchor(fit):
    for format in ("markdown", "latex"):
        assert SAID in cr.export(fit, format=format, **ANCHORED).replace("`", "'")
        assert SAID in cr.export(fit.summary(**ANCHORED)[["mean"]], format=format).replace("`", "'")
    last = json.loads(cr.export(fit, format="json", **ANCHORED))[-1]
    assert [last[name] for name in ("mean", *ANCHORED)] == [1000, "elo", "cedar", 1000]
    assert "origin" not in cr.export(fit, format="csv")


def test_the_commands(fit, tmp_path, capsys):
    fit.save(saved := str(tmp_path / "fit.nc"))
    table = fit.summary(**ANCHORED)
    lead = f"{table['mean']['ash']:.0f}"
    clay = f"{fit.at(category='clay').summary(**ANCHORED)['mean']['ash']:.0f}"
    runs = {("rank",): lead, ("compare",): lead, ("rank", "--by-category"): clay}
    for command, number in runs.items():
        assert main([*command, saved, *FLAGS]) == 0
        out = capsys.readouterr().out
        assert SAID in out
        assert number in out.split()
    assert main(["rank", saved, "--format", "csv", *FLAGS]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col=0)
    np.testing.assert_allclose(printed[ENDS], table[ENDS])
    page = tmp_path / "page.html"
    assert main(["report", saved, "-o", str(page), *FLAGS]) == 0
    text = page.read_text(encoding="utf-8").replace("&#39;", "'")
    assert text.count(SAID) == 2  # the leaderboard and the methods
    assert f"<b>{lead}</b>" in text
    assert f'data-field="mean">{table["mean"]["ash"] - table["mean"]["birch"]:.0f}<' in text


def test_bad_scales_are_refused(fit, compared):
    calls = {
        "Add scale='elo'": lambda: fit.summary(origin=1000),
        "origin must be a finite": lambda: fit.draws(scale="elo", origin=np.nan),
        "log-odds": lambda: cr.report("never opened.csv", "page.html", scale="points"),
        "method that made the table": lambda: cr.export(fit.summary(), scale="elo"),
        "no prior's mean": lambda: compared.summary(reference=None),
    }
    for message, call in calls.items():
        with pytest.raises(cr.InputError, match=message):
            call()
