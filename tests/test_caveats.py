"""Whatever could change the answer stands beside the answer."""

import html
import io
import re
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank._notes import warning
from credrank.cli import main
from credrank.inference.missing import uneven_gaps

ASH = "'ash' answered 20 of 60 questions, and its accuracy of 100.0% would be 33.3%"


@pytest.fixture(scope="module")
def frame():
    scores = [1] * 20 + [np.nan] * 40 + [0] * 18 + [1] * 37 + [0] * 5
    players = np.repeat(["ash", "birch"], 60)
    return pd.DataFrame({"model": players, "question": [*range(60)] * 2, "score": scores})


@pytest.fixture(scope="module")
def fit(frame):
    return cr.fit(
        replace(cr.read(frame), findings=(warning("doubt", "The <b>reader</b> had doubts."),))
    )


def flat(text):
    return " ".join(text.split())


def test_uneven_gaps_are_a_warning_whose_hint_gives_its_figures(fit, frame):
    [warning] = [each for each in fit.warnings if ASH in each]
    assert "missing='wrong' (--missing wrong)" in warning
    assert "birch" not in warning
    strict = cr.read(frame, missing="wrong")
    assert strict.accuracy.tolist() == pytest.approx([20 / 60, 37 / 60])
    assert list(uneven_gaps(strict)) == []


def gapped(*lacking):
    scores = np.tile([1.0, 0.0], (len(lacking), 250))
    for player, count in enumerate(lacking):
        scores[player, 2 * player : 2 * player + count] = np.nan
    return cr.Responses.from_array(scores)


@pytest.mark.parametrize("lacking", [(0, 0), (2, 0, 4), (200, 200), (500, 0, 0)])
def test_gaps_that_are_trivial_or_even_or_total_raise_no_such_warning(lacking):
    assert list(uneven_gaps(gapped(*lacking))) == []


def test_the_most_flattered_are_named_and_the_rest_counted():
    [warning] = uneven_gaps(gapped(0, 100, 300, 100, 100, 100, 100, 100))
    assert "'2' answered 200 of 500 questions, and its accuracy of 50.0% would be 20.0%" in warning
    assert "'1' answered 400 (50.0% would be 40.0%)" in warning
    assert "2 more." in warning


def test_real_benchmarks(shared):
    assert list(uneven_gaps(cr.read(shared / "terminal-bench.jsonl"))) == []
    table = pd.read_csv(shared / "mmlu-pro.csv", index_col=0).drop(columns=["category", "src"])
    [warning] = uneven_gaps(cr.Responses.from_array(table.T))
    assert table.isna().any().sum() == 3
    assert [name for name in table if repr(name) in warning] == ["DeepSeek-Coder-V2"]
    assert f"would be {table['DeepSeek-Coder-V2'].fillna(0).mean():.1%}" in warning


@pytest.mark.parametrize("on_screen", [False, True])
def test_the_terminal_has_them_after_the_verdict(fit, on_screen, tmp_path, capsys, monkeypatch):
    fit.save(path := tmp_path / "fit.nc")
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: on_screen)
    assert main(["rank", str(path), "--quiet", "--prob", "0.8"]) == 0
    out, err = map(flat, capsys.readouterr())
    warnings = " ".join(f"Warning: {each}" for each in fit.warnings)
    assert f"'ash' is clearly above every other player. {warnings}" in out
    assert re.search(r"accuracy questions .* 100\.0% 20 .* 61\.7% 60 ", out)
    assert (ASH in err) != on_screen
    assert main(["compare", str(path)]) == 0
    assert warnings in flat(capsys.readouterr().out)


def test_jupyter_has_them_before_the_table(fit):
    for result in (fit, cr.compare(fit)):
        before = result._repr_html_().split("<table")[0]
        assert all(html.escape(each) in before for each in fit.warnings)
        assert ASH in repr(result)
    assert re.search(r"accuracy +questions\nash .* 1\.00 +20\n", repr(fit))


def test_the_report_has_them_in_its_verdict(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("credrank.reporting.figures.svg", lambda *arguments: b"")
    page = cr.report(fit, tmp_path / "report.html", updaters=False).read_text(encoding="utf-8")
    verdict = re.search(r'<section id="verdict".*?</section>', page, re.S)[0]
    assert ASH in html.unescape(verdict)
    assert "The &lt;b&gt;reader&lt;/b&gt; had doubts." in verdict
    assert re.findall(r'<td class="accuracy".*?<small>of (.*?)<', page) == ["20", "60"]


def test_tables_for_people_have_them_and_those_for_programs_keep_their_columns(fit):
    for format in ("markdown", "latex"):
        text = flat(cr.export(fit, format=format)).replace("\\%", "%")
        assert re.search(r"accuracy . questions .* 1\.000 . 20 .* 0\.617 . 60 ", text)
        assert ASH in text
    assert cr.export(fit, format="csv").split("\n")[0].endswith(",ess_bulk,accuracy")
    assert "| questions" not in cr.export(fit.summary().reset_index())


def test_a_category_is_warned_of_its_own_missing_answers_alone():
    scores = (np.random.default_rng(0).random((3, 200)) < 0.7).astype(float)
    scores[0, 140:] = np.nan
    fit = cr.fit(scores, category=np.repeat(["law", "art"], 100), chains=1, draws=100)

    def gaps(ranking):
        return [each for each in ranking.warnings if "missing unevenly" in each]

    for ranking in (fit, fit.at(weights="equal")):
        (warning,) = gaps(ranking)
        assert "140 of 200 questions, and its unweighted accuracy" in warning
    (warning,) = gaps(fit.at(category="art"))
    assert "40 of 100 questions, and its accuracy" in warning
    assert gaps(fit.at(category="law")) == []


def test_a_warning_goes_with_the_players_that_it_is_about(tmp_path, capsys):
    wins = [[0, 30, 0, 0, 0], [20, 0, 0, 0, 0], [1, 0, 0, 0, 0], [0, 0, 0, 0, 2], [0, 0, 0, 2, 0]]
    table = cr.WinTable.from_matrix(wins, players=["ash", "birch", "lucky", "far", "away"])
    fit = cr.fit(table, chains=1, draws=100)

    def warned(players):
        said = " ".join(fit.among(players).warnings)
        return "won every game" in said, "never meet" in said

    assert warned(fit.players) == (True, True)
    assert warned(["ash", "lucky"]) == (True, False)
    assert warned(["ash", "far"]) == (False, True)
    assert warned(["ash", "birch"]) == (False, False)
    pair = fit.among(["ash", "birch"])
    assert "won every game" in str(pair.summary(reference="lucky").attrs["warnings"])
    assert "won every game" in str(pair.win_rates("lucky").attrs["warnings"])
    assert "won every game" not in str(pair.win_rates("ash").attrs["warnings"])
    fit.save(saved := tmp_path / "fit.nc")
    for layout, flag in product(
        ("table", "markdown", "latex", "csv"), ("--reference", "--baseline")
    ):
        flags = ["--min-games", "10", flag, "far", "--format", layout]
        assert main(["rank", str(saved), *flags]) == 0
        out, err = capsys.readouterr()
        assert "never meet" in " ".join((err if layout == "csv" else out).split())
    assert pd.read_csv(io.StringIO(out))["win_rate_prior_only"].all()
    assert "Win rates are against 'far'" in err


def test_a_baseline_named_mean_is_a_player():
    wins = np.kron(np.diag([10, 1]), [[0, 2], [1, 0]])
    table = cr.WinTable.from_matrix(wins, players=["ash", "birch", "mean", "zed"])
    kept = cr.fit(table, chains=1, draws=100).among(min_games=10)
    assert "never meet" in str(kept.win_rates("mean").attrs["warnings"])
    assert "never meet" not in str(kept.summary(reference="mean").attrs["warnings"])


def test_a_warning_counts_the_groups_that_it_does_not_name():
    table = cr.WinTable.from_matrix(np.kron(np.eye(7), [[0, 2], [1, 0]]))
    said = " ".join(cr.fit(table, chains=1, draws=100).warnings)
    assert "; group 5: '8', '9'; and 2 more groups). Their order" in said
