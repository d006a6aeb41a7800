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

ASH = "'ash' has no score for 40 of 60 samples"


@pytest.fixture(scope="module")
def frame():
    scores = [1] * 20 + [np.nan] * 40 + ([0] * 18 + [1] * 2) * 3
    players = np.repeat(["ash", "birch"], 60)
    return pd.DataFrame({"model": players, "question": [*range(60)] * 2, "score": scores})


@pytest.fixture(scope="module")
def fit(frame):
    findings = warning("incomplete", ASH), warning("doubt", "The <b>reader</b> had doubts.")
    return cr.fit(replace(cr.read(frame, missing="skip"), findings=findings))


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("on_screen", [(), ("stderr",), ("stdout", "stderr")])
def test_the_terminal_has_them_once_after_the_verdict(
    fit, on_screen, tmp_path, capsys, monkeypatch
):
    fit.save(path := tmp_path / "fit.nc")
    for stream in on_screen:
        monkeypatch.setattr(getattr(sys, stream), "isatty", lambda: True)
    assert main(["rank", str(path), "--quiet", "--prob", "0.8"]) == 0
    out, err = map(flat, capsys.readouterr())
    warnings = " ".join(f"Warning: {each}" for each in fit.warnings)
    assert f"'ash' is clearly above every other player. {warnings}" in out
    assert re.search(r"accuracy questions .* 100\.0% 20 .* 10\.0% 60 ", out)
    assert (ASH in err) == (on_screen == ("stderr",))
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
    for format, shares in (("markdown", ("1.000", "0.100")), ("latex", ("100.0%", "10.0%"))):
        text = flat(cr.export(fit, format=format)).replace("\\%", "%").replace("`", "'")
        assert re.search("(?i)accuracy . questions .* {} . 20 .* {} . 60 ".format(*shares), text)
        assert ASH in text
    assert cr.export(fit, format="csv").split("\n")[0].endswith(",ess_bulk,accuracy")
    assert "| questions" not in cr.export(fit.summary().reset_index())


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
