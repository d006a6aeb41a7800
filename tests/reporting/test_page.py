import base64
import html
import io
import json
import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import credrank as cr
from credrank.reporting import page, picker
from credrank.reporting.accuracy import reversals
from credrank.reporting.methods import methods
from tests.plots import support


def text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def section(path, name):
    return re.search(rf'<section id="{name}".*?</section>', path.read_text("utf-8"), re.S)[0]


def column(path, name):
    body = section(path, "leaderboard").split("<tbody>")[1]
    return list(map(text, re.findall(rf'<t[dh] class="{name}[ "].*?</t[dh]>', body)))


def download(path, name):
    found = re.search(rf'download="{name}" href="[^,]*,([^"]*)"', path.read_text("utf-8"))
    return base64.b64decode(found[1]).decode()


def test_the_leaderboard_and_its_downloads_agree_with_the_table(report_of):
    fit = support.with_missing_cells()
    path, table = report_of(fit), fit.summary()
    assert column(path, "player") == list(table.index)
    assert column(path, "tier") == [str(tier) for tier in table["tier"]]
    shown = [re.findall(r"-?[\d.]+", cell.replace("\u2212", "-")) for cell in column(path, "mean")]
    expected = table[["mean", "hdi_low", "hdi_high"]]
    np.testing.assert_allclose(np.array(shown, float), expected, atol=0.00501)
    for kind in ("marginal", "simultaneous"):
        bounds = fit.rank_intervals()[[f"{kind}_low", f"{kind}_high"]].to_numpy()
        shown = [set(map(int, cell.split("\N{EN DASH}"))) for cell in column(path, kind)]
        assert shown == list(map(set, bounds))
    assert column(path, "accuracy")[column(path, "player").index("dogwood")] == "75.0% of 4"
    assert "1 player has no score on some questions" in text(section(path, "leaderboard"))
    sheet = pd.read_csv(io.StringIO(download(path, "ranking.csv")), index_col="Player")
    np.testing.assert_allclose(sheet["Strength, 95% low"], table["hdi_low"])
    assert sheet["Questions answered"]["dogwood"] == 4
    assert not any("_" in heading for heading in sheet)
    for suffix, heading in (("md", "Chance of being best"), ("tex", "P(best)")):
        assert heading in download(path, f"ranking.{suffix}")
        assert fit.notes[0] in download(path, f"ranking.{suffix}")
    records = pd.DataFrame(json.loads(download(path, "ranking.json"))).set_index("player")
    pd.testing.assert_frame_equal(records[table.columns], table, check_dtype=False)
    assert fit.notes[0] in text(section(path, "verdict"))
    assert " ".join(fit.notes) in text(section(path, "checks"))
    assert fit.provenance["data_sha256"] in section(path, "provenance")
    assert all(warning in text(section(path, "checks")) for warning in fit.warnings)


def test_no_winner_is_named_among_coin_flips(report_of, shared):
    fit = cr.fit(np.load(shared / "coin-flips.npz")["combined"][:, :30])
    verdict = text(section(report_of(fit, updaters=False), "verdict"))
    assert "No clear winner: the data cannot tell these 20 players apart" in verdict
    assert "likeliest" not in verdict


def test_the_winner_comes_from_the_test_of_all_pairs_not_from_p_best(report_of):
    # 60-42 gives P(best) of about 96%, but only a two-sided 90% interval excludes zero.
    fit = cr.fit(support.matches(("ash", "birch", 60, 42)), prior_sd=2)
    assert fit.prob_top(1)["ash"] > 0.95
    assert "No clear winner" in text(section(report_of(fit, updaters=False), "verdict"))
    laxer = report_of(fit, updaters=False, prob=0.8)
    assert "ash is the best" in text(section(laxer, "verdict"))
    assert "95%" not in text(section(laxer, "methods"))
    assert " a 80%" not in laxer.read_text("utf-8")
    assert 'id="updaters"' not in laxer.read_text("utf-8")


def test_order_across_groups_is_marked(report_of):
    path = report_of(support.two_groups())
    assert set(column(path, "player")) == {"ash", "birch", "cedar†", "dogwood†"}
    for name in ("verdict", "leaderboard", "plots"):
        assert "order across groups rests on the prior alone" in text(section(path, name))


@pytest.mark.parametrize(("first", "last"), [("ash", "birch"), ("birch", "ash")])
def test_elo_flips_with_the_order_while_the_verdict_stays(report_of, first, last):
    path = report_of(support.streaks(first, last))
    assert f"Elo Puts {last} first" in text(section(path, "updaters"))
    assert "cannot tell the two players apart" in text(section(path, "verdict"))


def test_failed_convergence_comes_before_the_verdict(report_of):
    fit = support.unconverged()
    opening = report_of(fit).read_text("utf-8").split('<section id="verdict"')[0]
    alert = text(opening.split('role="alert">')[1])
    assert alert.startswith("Do not rely on this report")
    assert fit.warnings[0] in alert
    assert 'role="alert"' not in report_of(support.ladder()).read_text("utf-8")


def test_a_loaded_fit_gives_the_same_bytes(report_of, tmp_path):
    fit = support.with_missing_cells()
    fit.save(tmp_path / "fit.nc")
    assert report_of(cr.load(tmp_path / "fit.nc")).read_bytes() == report_of(fit).read_bytes()


def test_swebench_is_under_4_mb_and_shows_where_accuracy_disagrees(report_of, shared):
    fit = support.swebench(shared)
    path = report_of(fit)
    assert path.stat().st_size < 4_000_000
    assert len(column(path, "player")) == 134
    solved = (500 * fit.summary()["accuracy"]).round()
    count = sum(upper < lower for upper, lower in combinations(solved, 2))
    assert f"In {count} of 8,911 pairs" in text(section(path, "leaderboard"))
    assert "no score" not in text(section(path, "leaderboard"))
    verdict = section(path, "verdict")
    assert not re.search("tier|HDI|log-odds|posterior", text(verdict), re.I)
    assert "79.2% on 500 questions" in verdict
    chances = list(map(int, re.findall(r"<b>(\d+)%</b></li>", verdict)))
    assert chances[0] == round(100 * fit.summary()["p_best"].max())
    assert abs(sum(chances) - 100) <= len(chances) / 2  # each is rounded by itself


def test_a_strong_player_that_met_only_hard_questions_is_a_reversal():
    scores = [[*[np.nan] * 3, 1, 1, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 1]]
    fit = cr.fit(cr.Responses.from_array(scores, players=["ash", "birch"]))
    (pair,) = reversals(fit, fit.summary())["pairs"]
    stronger, more_accurate = pair["sides"]
    assert not pair["same_questions"]
    assert (stronger["player"], stronger["accuracy"]) == ("ash", 0.4)
    assert (more_accurate["player"], more_accurate["accuracy"]) == ("birch", 0.5)


def test_a_field_past_the_limits_is_cut_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(page, "MOST_PLAYERS", 3)
    monkeypatch.setattr(picker, "_MOST_VALUES", 3000)
    path = cr.report(support.ladder(), tmp_path / "a.html", updaters=False)
    assert len(column(path, "player")) == len(json.loads(download(path, "ranking.json"))) == 3
    assert len(download(path, "ranking.csv").splitlines()) == 1 + 4
    assert "top 3 of 4 players" in text(section(path, "leaderboard"))
    assert "1,000 of the 4,000 draws" in text(section(path, "picker"))


def test_data_is_fitted_first_even_with_no_decisive_game(tmp_path):
    path = cr.report(np.ones((3, 5)), tmp_path / "a.html", seed=7, title="<i>Equal</i>")
    assert path == tmp_path / "a.html"
    assert "<h1>&lt;i&gt;Equal&lt;/i&gt;</h1>" in path.read_text("utf-8")
    assert "seed 7" in section(path, "methods")
    assert "The result is the prior alone." in section(path, "checks")


def test_bad_input_is_refused_and_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.html").write_text("old")
    with pytest.raises(cr.InputError, match="seed cannot apply to a finished fit"):
        cr.report(support.ladder(), path, seed=1)
    with pytest.raises(cr.InputError, match="between 0 and 1"):
        cr.report(support.ladder(), path, prob=95)
    with pytest.raises(cr.InputError, match="folder does not exist"):
        cr.report("never read.csv", tmp_path / "absent" / "a.html")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


PHRASES = {
    "corrected": "an adjusted composite-likelihood posterior",
    "uncorrected": "No correction was made",
    "learned": "HalfNormal(2)",
    "fixed": "mean 0 and standard deviation 1.5",
    "davidson": "Davidson",
    "half": "half a win",
    "dropped": "Ties were left out",
    "order": "order effect",
    "covariate": "adjusted linearly for 'length'",
    "feature": "mean that depends on 'size'",
    "trials": "trials of a question were averaged",
}


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("responses", {}, "corrected learned trials"),
        ("responses", {"dependence": "independent", "prior_sd": 1.5}, "uncorrected fixed"),
        ("matches", {"order_effect": True}, "learned davidson order"),
        ("matches", {"ties": "half", "covariates": "length"}, "learned half covariate"),
        ("matches", {"features": pd.DataFrame({"size": [1, 2, 4]})}, "learned davidson feature"),
        ("clusters", {"ties": "drop"}, "corrected learned dropped"),
    ],
)
def test_the_methods_paragraph_names_what_was_used_and_nothing_else(kind, settings, expected):
    log = cr.simulate.matches([0, 1, 2], games=200, tie_odds=0.5, seed=0)
    data = {
        "responses": cr.simulate.responses([0, 1, 2], questions=40, trials=2, seed=0),
        "matches": replace(log, covariates={"length": np.linspace(-1, 1, 200)}),
        "clusters": replace(log, clusters=np.arange(200) % 40),
    }[kind]
    paragraph = methods(cr.fit(data, draws=50, tune=60, chains=2, seed=3, **settings), None, 0.95)
    assert {name for name, phrase in PHRASES.items() if phrase in paragraph} == {*expected.split()}
    assert re.search("2 chains .* seed 3.* 50 draws from each after 60 tuning steps", paragraph)


def test_the_verdict_gives_one_set_of_who_could_be_best(report_of):
    noise = np.random.default_rng(0).normal(size=(4, 500, 12))
    means = -np.sqrt(2) * np.array([0, 0.5, 1, 2.8, 2.8, 2.8, 2.8, 2.8, 8, 8, 8, 8])
    ranking = cr.Ranking.from_idata(
        xr.DataTree.from_dict(
            {"posterior": xr.Dataset({"strength": (("chain", "draw", "player"), noise + means)})}
        )
    )
    assert (ranking.summary()["tier"] == 1).sum() == 8
    assert ranking.best_set() == ["0", "1", "2"]
    verdict = text(section(report_of(ranking, updaters=False), "verdict"))
    assert "3 players could be best" in verdict
    assert re.search(r"being the best 0 \d+% 1 \d+% 2 \d+% The rest of the field", verdict)
    assert "8 players" not in verdict
    assert "3 could be best: '0', '1', '2'." in repr(ranking)
