import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from tests.studies import difference as study

ODD = "<b>@you</b> $x$ \x1b[2J|*"
# Fixed, regressed and level questions.
COUNTS = {"math": (60, 5, 35), ODD: (4, 40, 56), "art": (9, 2, 29), "tiny": (1, 0, 0)}
WIDE = pd.DataFrame(
    [
        (name, *scores)
        for name, counts in COUNTS.items()
        for scores in np.repeat([(0, 1), (1, 0), (1, 1)], counts, axis=0)
    ]
    + [("lacking", 1, None)],
    columns=["subject", "old", "new"],
).rename_axis("question")
WIDE["passage"] = np.arange(len(WIDE)) % 20
READ = {"baseline": "old", "category": "subject", "ignore": ["passage"]}


@pytest.mark.parametrize("anytime", [False, True])
@pytest.mark.parametrize("clusters", [{}, {"cluster": "passage"}])
def test_each_row_is_that_categorys_diff_at_the_stricter_level(anytime, clusters):
    options = {"baseline": "old", "anytime": anytime, **(clusters or {"ignore": ["passage"]})}
    diff = cr.diff(WIDE, category="subject", **options)
    table = diff.by_category()
    assert diff.summary().equals(cr.diff(WIDE, **options).summary())
    assert list(table) == [*diff.summary().index, "verdict"]
    assert list(table.index) == [*COUNTS, "lacking"]
    judged = 3 if clusters and not anytime else 4
    assert table["low"].count() == judged
    for name in list(COUNTS)[:3]:
        alone = cr.diff(WIDE[WIDE.subject == name], prob=1 - 0.05 / judged, **options)
        assert table.loc[name].tolist() == pytest.approx([*alone.summary(), alone.verdict])
    assert table.loc["lacking", ["questions", "verdict"]].tolist() == [0, "undecided"]
    assert table.loc["tiny", ["difference", "verdict"]].tolist() == [1, "undecided"]


def test_votes_and_their_counts_agree_and_other_players_change_nothing():
    votes = WIDE.dropna().assign(a="new", b="old")
    votes = votes.assign(winner=(votes.new - votes.old + 1) / 2)[["a", "b", "winner", "subject"]]
    others = pd.concat([votes, votes.assign(a="third", subject="elsewhere")])
    sources = votes, others, votes.value_counts(sort=False).reset_index()
    tables = [
        cr.diff(each, baseline="old", candidate="new", category="subject") for each in sources
    ]
    first, *rest = (each.by_category().sort_index() for each in tables)
    assert first.loc["math", ["fixed", "regressed", "verdict"]].tolist() == [60, 5, "better"]
    for table in rest:
        pd.testing.assert_frame_equal(table, first)


def test_built_data_and_two_inputs_keep_their_categories():
    expected = cr.diff(WIDE, **READ).by_category()
    data = cr.read(WIDE, category="subject", ignore=["passage"])
    old, new = (WIDE[["subject", s]].rename(columns={s: "score"}) for s in ("old", "new"))
    for diff in (
        cr.diff(data, baseline="old"),
        cr.diff(data, WIDE["new"], baseline="old"),
        cr.diff(old, new, category="subject"),
    ):
        pd.testing.assert_frame_equal(diff.by_category(), expected)
    with pytest.raises(cr.InputError, match=r"no categories\. Give diff category="):
        cr.diff(old, new).by_category()


def test_the_intervals_hold_together():
    rng, samples = np.random.default_rng(0), 300
    wholes = rng.integers(2, size=(10, 2, 1000)) * 1.0
    joint, alone, *_ = np.mean([study.joint_coverage(wholes, 100, rng) for _ in range(samples)], 0)
    assert joint > 0.95 - 3 * (0.95 * 0.05 / samples) ** 0.5 > alone


def test_every_output_shows_the_categories_and_the_gate_ignores_them(tmp_path, capsys):
    WIDE.drop(columns="passage").to_csv(path := tmp_path / "t.csv")
    words = ["diff", str(path), "--baseline", "old", "--category", "subject", "--fail-on", "worse"]
    shown = {}
    for form in ("table", "markdown", "json"):
        assert main([*words, "--missing", "skip", "--format", form]) == 0
        shown[form] = capsys.readouterr().out
    diff = cr.diff(WIDE, **READ)
    for text in (shown["table"], shown["markdown"], repr(diff), diff._repr_html_()):
        assert all(part in text for part in ("+55.0", "-36.0", "worse in", "lacking"))
        assert "nan" not in text.casefold()
    assert "\x1b" not in shown["table"] + shown["markdown"] + repr(diff)
    assert "<b>" not in shown["markdown"] + diff._repr_html_()
    records = json.loads(shown["json"], parse_constant=pytest.fail)["categories"]
    assert [each["verdict"] for each in records] == ["better", "worse", *["undecided"] * 3]
    assert (records[1]["category"], records[-1]["low"]) == (ODD, None)


def test_the_plot_has_a_row_for_each_category():
    diff = cr.diff(WIDE, **READ)
    ax, table = cr.plots.diff(diff), diff.by_category()
    names = [text.get_text() for text in ax.get_yticklabels()]
    segment = ax.collections[1].get_segments()[names.index("math") - 1]
    assert (names[0], len(names)) == ("Overall", 6)
    assert segment[:, 0] == pytest.approx(100 * table.loc["math", ["low", "high"]].to_numpy(float))
    plt.close("all")


def test_a_short_view_keeps_the_category_that_got_worse():
    labels = np.r_[np.arange(4000) // 40, [100] * 30]
    text = repr(cr.diff(np.ones(4030), (labels < 100) * 1.0, category=labels))
    assert "Of 101 categories, 30 are shown" in text
    assert any(line.startswith("100 ") and line.endswith("worse") for line in text.splitlines())
