import csv
import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import credrank as cr
from tests.plots import support


def table(names, **columns):
    return pd.DataFrame(columns or {"mean": -1.5}, pd.Index(names, name="player", dtype=object))


def csv_rows(frame):
    return list(csv.reader(io.StringIO(cr.export(frame, format="csv"), newline="")))


@given(st.lists(st.text(), min_size=1, max_size=4))
def test_json_keeps_names_exactly_and_csv_keeps_them_in_their_cells(names):
    assert [row["player"] for row in json.loads(cr.export(table(names), format="json"))] == names
    for name, (cell, number) in zip(names, csv_rows(table(names))[1:], strict=True):
        assert cell in (name, f"'{name}")
        assert number == "-1.5"


def test_json_is_strict_and_keeps_types():
    frame = table(["007"], sd=np.nan, z=np.inf, rank=np.int64(1), clear=True, mean=0.1 + 0.2)
    (row,) = json.loads(cr.export(frame, format="json"), parse_constant=pytest.fail)
    assert list(row.values()) == ["007", None, None, 1, True, 0.1 + 0.2]
    assert [type(row[key]) for key in ("rank", "clear")] == [int, bool]


@pytest.mark.parametrize("name", ["=1+1", "+a", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_csv_guards_formulas_in_cells_and_headers(name):
    frame = table([name], **{name: [name], "mean": -2.0})
    assert csv_rows(frame) == [["player", f"'{name}", "mean"], [f"'{name}", f"'{name}", "-2.0"]]


def test_csv_leaves_numbers_and_plain_names():
    assert csv_rows(table(["-1", "a=b", "NA"], sd=[-1e-9, np.nan, 2]))[1:] == [
        ["-1", "-1e-09"],
        ["a=b", ""],
        ["NA", "2.0"],
    ]


def test_markdown():
    frame = table(["a|b <i>", "_x_ a_b\n"], hdi_low=[-0.0001, 1.23456], rank=[1, 2])
    assert cr.export(frame).splitlines() == [
        r"| player       | hdi_low | rank |",
        r"| ------------ | ------: | ---: |",
        r"| a\|b &lt;i>  |   0.000 |    1 |",
        r"| \_x\_ a_b\\n |   1.235 |    2 |",
    ]


def test_latex_keeps_names_as_text():
    text = cr.export(table(["[a]--$b_c$ & 5%", r"\input{x}"]), format="latex")
    assert text.splitlines()[4:8] == [
        r"Player & Mean \\",
        r"\midrule",
        r"{[}a{]}-{}-\$b\_c\$ \& 5\% & $-$1.500 \\",
        r"\textbackslash{}input\{x\} & $-$1.500 \\",
    ]
    assert r"\begin{longtable}" in cr.export(table(list(map(str, range(134)))), format="latex")


def test_a_summary_in_latex_could_be_printed(responses_fit):
    head, _, first = cr.export(responses_fit, format="latex").splitlines()[4:7]
    assert "Strength" in head
    assert "_" not in head
    best = responses_fit.summary().iloc[0]
    estimate = f"{best['mean']:.2f} {{[}}{best.hdi_low:.2f}, {best.hdi_high:.2f}{{]}}"
    assert first.split(" & ")[:3] == ["1", best.name, estimate]
    assert f"{100 * best.accuracy:.1f}\\%" in first
    assert "R-hat" in cr.export(responses_fit.summary()[["rank", "r_hat"]], format="latex")
    found = cr.diff(responses_fit.data, baseline="cedar", candidate="ash")
    row = cr.export(found, format="latex").splitlines()[6]
    assert row.startswith(f"ash - cedar & {100 * found.summary()['baseline']:.1f}\\% &")


def test_the_methods_cite_what_the_fit_used_and_no_more(responses_fit):
    corrected, plain = cr.methods(responses_fit), cr.methods(support.ladder())
    assert "Bradley" in corrected.splitlines()[2]
    assert (corrected.count("Ribatet"), plain.count("Ribatet")) == (2, 0)


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_a_summary_says_what_its_intervals_are(format):
    fit = support.ladder()
    assert f"Rank intervals are marginal. {fit.notes[0]}" in cr.export(fit, format=format)
    other = cr.export(fit.summary(0.8, simultaneous=True), format=format).replace("\\", "")
    assert "80% HDIs. Rank intervals are simultaneous." in other


def test_every_kind_of_result_exports_with_its_index_first():
    compared = support.streaks("ash", "birch")
    for source, first in [
        (compared, ["player", "mean"]),
        (compared.ratings["elo"], ["player", "rating"]),
        (compared.fit.prob_top(1), ["player", "p_top_1"]),
        (compared.fit.rank_probabilities(), ["player", "1"]),
        (compared.order_sensitivity(per_player=True), ["method", "player"]),
        (compared.fit.predictive_check().pairs, ["a", "b"]),
    ]:
        assert csv_rows(source)[0][:2] == first
        assert all(name in cr.export(source).splitlines()[0] for name in first)


def test_a_file_takes_its_format_from_its_suffix(tmp_path):
    fit = support.ladder()
    for name, format in {"a.md": "markdown", "a.tex": "latex", "a.CSV": "csv"}.items():
        text = cr.export(fit, tmp_path / name)
        assert (tmp_path / name).read_text("utf-8") == text == cr.export(fit, format=format)
    cr.export(fit, tmp_path / "a.json")
    saved = pd.DataFrame(json.loads((tmp_path / "a.json").read_text())).set_index("player")
    pd.testing.assert_frame_equal(saved, fit.summary(), check_dtype=False, check_exact=True)


def test_bad_input_is_named(tmp_path):
    with pytest.raises(cr.InputError, match=r"\.md, \.tex, \.csv, \.json"):
        cr.export(table(["a"]), tmp_path / "a.xlsx")
    with pytest.raises(cr.InputError, match="'markdown', 'latex'"):
        cr.export(table(["a"]), format="html")
    with pytest.raises(cr.InputError, match="not list"):
        cr.export([1])
    with pytest.raises(cr.InputError, match="Two columns are named 'player'"):
        cr.export(table(["a"], player=1), format="json")


def test_tables_load_neither_matplotlib_nor_jinja():
    code = "import sys, credrank.reporting.tables; print({'matplotlib', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_a_table_names_its_reference_and_a_failed_sampler(format):
    data = cr.simulate.matches({"ash": 1, "birch": 0, "cedar": -1}, seed=0)
    good, hasty = cr.fit(data), cr.fit(data, tune=5, draws=20)
    text = cr.export(good.summary(reference="birch"), format=format)
    assert re.search("log-odds from [`']birch'", text)
    assert "Warning" not in text
    for table in (hasty.summary()[["mean"]], cr.compare(hasty)):
        assert "failed its convergence checks" in cr.export(table, format=format)
