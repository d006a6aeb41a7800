"""The figures, the report and the command, on a fit with categories and on views of it."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.inference import run as sampling
from credrank.reporting.methods import methods
from tests.cli.test_cli import run  # noqa: F401
from tests.plots.support import SUBJECTS, subjects
from tests.plots.test_figures import artist, assert_all_inside, drawn, ends, names, notes
from tests.reporting.test_page import section, text

LAW, MATH, ART = SUBJECTS


def marked(ax, name):
    """The player and the category of each mark in a heat map."""
    columns = [label.get_text().rpartition(" (")[0] for label in ax.get_xticklabels()]
    places = artist(ax, name).get_offsets()
    return {(names(ax)[round(y)], columns[round(x) - 1]) for x, y in places}


def signed(ax, sign):
    return [names(ax)[round(each.xy[1])] for each in ax.texts if each.get_text() == sign]


@pytest.mark.parametrize(("show", "column"), [("strength", "mean"), ("deviation", "deviation")])
def test_the_heat_map_writes_the_table_and_marks_clear_and_predicted_cells(show, column):
    ax = drawn("categories", subjects(), show=show, categories=[ART, LAW, MATH])
    table = subjects().by_category().set_index(["player", "category"])
    numbers = [each for each in ax.texts if each.get_gid() != "notes"]
    assert len(numbers) == len(table)
    for number in numbers:
        x, y = number.get_position()
        wanted = table.loc[(names(ax)[round(y)], [ART, LAW, MATH][round(x) - 1]), column]
        written = float(number.get_text().replace("\N{MINUS SIGN}", "-"))
        assert written == pytest.approx(wanted, abs=0.05)
    assert ("birch", LAW) in marked(ax, "Above its overall level")
    assert marked(ax, "Below its overall level") == set(table.query("stands_out == 'worse'").index)
    assert marked(ax, "Predicted: no results") == {("ash", ART)}
    assert not any(label.get_parse_math() for label in ax.get_xticklabels())
    assert_all_inside(ax)


def test_each_panel_of_the_forest_holds_its_own_leaders():
    ax = drawn("category_forest", subjects(), categories=[LAW, ART], top=2)
    law, art = (subjects().at(category=name).summary().head(2) for name in (LAW, ART))
    assert names(ax) == ["", "birch", "ash", "", *art.index]
    np.testing.assert_allclose(ends(ax, "95% HDI"), pd.concat([law, art])[["hdi_low", "hdi_high"]])
    assert (signed(ax, "‡"), signed(ax, "†")) == (["ash"], [])
    assert_all_inside(ax)
    assert names(drawn("category_forest", subjects(), players="cedar")) == ["", "cedar"] * 3


@pytest.mark.parametrize("name", ["categories", "category_forest"])
def test_an_unknown_category_is_refused(name):
    with pytest.raises(cr.InputError, match="Did you mean 'art'"):
        drawn(name, subjects(), categories="arts")


def test_a_player_whom_other_categories_predict_is_not_put_down_to_the_prior():
    art = subjects().at(category=ART)
    for ranking in (art, art.among(["ash", "cedar"])):
        ax = drawn("forest", ranking)
        assert (signed(ax, "‡"), signed(ax, "†")) == (["ash"], [])
        assert "category 'art'" in notes(ax)
        assert "the others predict it" in notes(ax)
        assert "prior alone" not in notes(ax)


def test_the_updaters_share_a_categorys_origin_though_the_best_player_is_absent():
    compared = cr.compare(subjects().at(category=ART))
    means = compared.summary().drop(index="ash")[["mean", "elo", "trueskill", "glicko"]].mean()
    assert means["mean"] < -0.2
    np.testing.assert_allclose(means, means["mean"])
    assert "only this category" in repr(compared)


def test_the_report_names_each_categorys_leader(tmp_path):
    path = cr.report(subjects(), tmp_path / "all.html", updaters=False)
    said = text(section(path, "categories"))
    assert "typically departs from its overall level" in said
    assert f"{LAW} 300 questions birch Clearly the best" in said
    assert f"{MATH} 400 questions ash Clearly the best" in said
    assert "ash‡" in said
    assert "<i>law" not in path.read_text("utf-8")
    assert "per player and category" in text(section(path, "checks"))
    assert "a factor for each category" in text(section(path, "methods"))


def test_the_report_of_a_view_says_what_it_is_of_and_why_it_has_no_updaters(tmp_path):
    path = cr.report(subjects().at(category=ART).among(["ash", "cedar"]), tmp_path / "some.html")
    paragraph = text(section(path, "methods"))
    for words in ("In each of 3 categories", "category 'art'", "among 2 of 4 players"):
        assert words in paragraph
    assert "among only some players" in text(section(path, "updaters"))
    assert "Does the model fit?" in section(path, "checks")
    assert "the others predict it" in text(section(path, "leaderboard"))
    assert "prior alone" not in text(section(path, "leaderboard"))


def test_a_view_of_your_own_model_is_still_described_as_one():
    own = cr.Ranking.from_idata(subjects().idata).among(["ash", "cedar"])
    assert "a model of our own" in methods(own, None, 0.95)
    with pytest.raises(cr.InputError, match="pass data="):
        cr.compare(own)


def test_a_category_without_data_is_all_predicted(run, tmp_path):  # noqa: F811
    data = subjects().data
    unasked = np.asarray(data.categories == ART)
    empty = replace(data, successes=data.successes * ~unasked, trials=data.trials * ~unasked)
    fit = cr.fit(empty, chains=2, draws=50, tune=100)
    fit.save("fit.nc")
    assert "art: no data" in run("rank", "fit.nc", "--at", ART).out
    assert run("rank", "fit.nc", "--by-category").out.count(" predicted\n") >= 4
    assert "this category has none" in run("compare", "fit.nc", "--at", ART, status=2).err
    run("report", "fit.nc", "--at", ART, "-o", "art.html")
    assert text(section(tmp_path / "art.html", "leaderboard")).count("‡") == 5


@pytest.fixture
def saved(run):  # noqa: F811
    subjects().save("fit.nc")
    return run


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        (["--at", ART], {"category": ART}),
        (["--weights", "equal"], {"weights": "equal"}),
        (["--weights", f"{MATH}=2, {ART}=0.5"], {"weights": {MATH: 2, ART: 0.5}}),
    ],
)
def test_the_command_selects_as_at_does_and_saves_the_whole_fit(saved, flags, keywords):
    view = subjects().at(**keywords)
    out, err = saved("rank", "fit.nc", *flags, "--format", "csv", "--save", "again.nc")
    table = pd.read_csv(io.StringIO(out), index_col=0)
    pd.testing.assert_frame_equal(table, view.summary(), check_dtype=False)
    assert all(sentence in err for sentence in [*view.notes, *view.warnings])
    assert cr.load("again.nc").summary().equals(subjects().summary())
    for command in ("rank", "compare"):
        shown = saved(command, "fit.nc", *flags).out
        assert view.notes[0] in " ".join(shown.split())
        assert "category_scale" not in shown


def test_the_command_gives_the_long_table_in_every_format(saved, tmp_path):
    asked = "rank", "fit.nc", "--by-category"
    table = pd.read_csv(io.StringIO(saved(*asked, "--format", "csv").out))
    wanted = subjects().by_category()
    pd.testing.assert_frame_equal(table.fillna({"stands_out": ""}), wanted, check_dtype=False)
    leaders = json.loads(saved(*asked, "--format", "json", "--top", 1).out)
    assert {row["category"]: row["player"] for row in leaders} == {
        LAW: "birch",
        MATH: "ash",
        ART: "ash",
    }
    assert saved(*asked, "--format", "markdown", "--top", 1).out.startswith("| category")
    assert r"\$a\_b\$" in saved(*asked, "--format", "latex").out
    assert "art: 100 questions" in saved(*asked, "--plot", "map.svg").out
    assert "Strength in 3 categories" in (tmp_path / "map.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--at", "lw"], "Did you mean 'law'"),
        (["--weights", "law=1,mth=2"], "Did you mean 'math'"),
        (["--weights", "law=-1"], "weight of 'law'"),
        (["--weights", "law=nan"], "weight of 'law'"),
        (["--weights", "law=much"], "not a number"),
        (["--weights", "law=1,math"], "NAME=W"),
        (["--weights", "even"], "equal, size"),
        (["--weights", "law=0"], "above zero"),
        (["--weights", "law=1,law=2"], "twice"),
        (["--weights", "equal", "--at", "law"], "only one of"),
        (["--by-category", "--simultaneous"], "use --at"),
        (["--by-category", "--ignore", "topic"], "with --category"),
    ],
)
def test_a_bad_choice_is_refused_before_sampling(run, monkeypatch, tmp_path, flags, reason):  # noqa: F811
    monkeypatch.setattr(sampling, "run", lambda *_, **__: pytest.fail("It began to sample."))
    rows = "".join(f"x,y,{'xy'[n % 3 > 0]},{['law', 'math'][n % 2]}\n" for n in range(20))
    (tmp_path / "games.csv").write_text("a,b,winner,topic\n" + rows)
    reading = [] if "--ignore" in flags else ["--category", "topic"]
    assert reason in run("rank", "games.csv", *reading, *flags, status=2).err
