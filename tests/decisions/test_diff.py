import json
import re
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import credrank as cr
from credrank.cli import main
from credrank.decisions.difference import verdict
from tests.studies import difference as study


def answers(fixed, regressed, right=0, wrong=0):
    """The baseline's and the candidate's scores."""
    counts = fixed, regressed, right, wrong
    return np.repeat([0, 1, 1, 0], counts), np.repeat([1, 0, 1, 0], counts)


def long(**models):
    rows = [(name, f"q{n}", s) for name, scores in models.items() for n, s in enumerate(scores)]
    return pd.DataFrame(rows, columns=["model", "question", "score"])


def test_right_or_wrong_answers_give_the_interval_of_bonett_and_price():
    row = cr.diff(*answers(40, 25, 300, 135)).summary()
    up, down = 41 / 502, 26 / 502
    reach = stats.t.ppf(0.975, 501) * ((up + down - (up - down) ** 2) / 502) ** 0.5
    assert row[["low", "high"]].tolist() == pytest.approx([up - down - reach, up - down + reach])
    assert row.drop(["low", "high", "p_better"]).to_dict() == pytest.approx(
        {"baseline": 0.65, "candidate": 0.68, "difference": 0.03}
        | {"fixed": 40, "regressed": 25, "questions": 500}
    )


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-0.03, -0.001, "worse"),
        (0.001, 0.03, "better"),
        (0.001, 0.009, "equivalent"),
        (-0.01, 0.01, "equivalent"),
        (-0.005, 0.03, "undecided"),
    ],
)
def test_verdicts(low, high, expected):
    assert verdict(low, high, 0.01) == expected


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.3, 1])] * 2), min_size=1), st.booleans())
def test_swapping_the_sides_mirrors_the_result(pairs, anytime):
    old, new = np.array(pairs, float).T
    forth, back = (cr.diff(*two, anytime=anytime).summary() for two in ((old, new), (new, old)))
    assert -1 <= forth["low"] <= forth["difference"] + 1e-9 <= forth["high"] + 2e-9
    assert (forth["low"], forth["p_better"]) == pytest.approx((-back["high"], 1 - back["p_better"]))
    if not anytime:
        assert (forth["low"] > 0) == (forth["p_better"] > 0.975)


def test_identical_answers_leave_room_for_a_rare_difference():
    same = cr.diff(*answers(0, 0, 60, 40))
    # No difference in 100 questions is still likely enough where they differ on 2.5%.
    assert same.summary()["high"] > 0.025
    assert same.verdict == "undecided"
    assert "same score on every question" in same.warnings[0]
    assert cr.diff(*answers(0, 0, 600, 400)).verdict == "equivalent"


@pytest.mark.parametrize("options", [{}, {"missing": "wrong"}])
def test_other_models_never_change_it(options):
    old, new = answers(9, 4, 20, 7)
    names = {"baseline": "v1", "candidate": "v2", **options}
    alone = cr.diff(long(v1=old, v2=new[:-2]), **names).summary()
    crowd = long(other=np.ones(90), v1=old, v2=new[:-2])
    assert cr.diff(crowd, **names).summary().equals(alone)
    assert cr.diff(cr.read(crowd), **names).summary().equals(alone)


def test_questions_of_one_side_are_named_and_never_wrong():
    result = cr.diff(
        {"a": 1, "b": 0, "c": 1}, {"b": 1, "c": 0.5, "d": 1, "a": None}, missing="skip"
    )
    assert result.summary()[["baseline", "candidate", "questions"]].tolist() == [0.5, 0.75, 2]
    assert (list(result.fixed.index), list(result.regressed.index)) == (["b"], ["c"])
    assert list(result.unpaired.index) == ["a", "d"]
    assert "only 'baseline' answered: 'a'" in result.warnings[0]


@pytest.mark.parametrize("named", [True, False])
def test_two_files_of_one_name(tmp_path, named):
    for folder, scores in zip(("old", "new"), answers(3, 1, 2), strict=True):
        (tmp_path / folder).mkdir()
        table = long(ash=scores)[:: 1 if folder == "old" else -1]
        table.iloc[:, 1 - named :].to_csv(tmp_path / folder / "out.csv", index=False)
    for ending in ("", "out.csv"):
        result = cr.diff(tmp_path / "old" / ending, tmp_path / "new" / ending)
        assert result.summary()[["fixed", "regressed"]].tolist() == [3, 1]
        assert ("old" in result.baseline, "new" in result.candidate) == (True, True)


def test_one_model_from_each_of_two_boards():
    old, new = answers(3, 1, 2)
    boards = long(ash=old, oak=new), cr.read(long(elm=old, ash=new))
    assert cr.diff(*boards, baseline="ash", candidate="ash").summary()["fixed"] == 3
    with pytest.raises(cr.InputError, match=r"'elm', 'ash'. Choose one with candidate="):
        cr.diff(*boards, baseline="ash")


def test_a_cluster_that_moves_as_one_counts_once():
    old, new = answers(3, 1, 2, 2)
    whole = cr.diff(old, new).summary()
    split = cr.diff(old.repeat(5), new.repeat(5), cluster=np.arange(40) // 5)
    width = split.summary()["high"] - split.summary()["low"]
    # It has two degrees of freedom fewer, and the factor 8/7 on the squares.
    assert 1 <= width / (whole["high"] - whole["low"]) <= stats.t.ppf(0.975, 7) / 2.26 * 1.07
    assert "Only 8 clusters" in split.warnings[0]


@pytest.mark.parametrize("interaction", [0, 0.25])
def test_the_share_that_trials_would_remove(interaction):
    rng, size = np.random.default_rng(0), 4000
    # Four trials leave p(1 - p) / 4 for each side, beside the variance of the true differences.
    chances = np.array([np.full(size, 0.5), 0.5 + interaction * rng.choice([-1, 1], size)])
    noise = (0.25 + 0.25 - interaction**2) / 4
    expected = noise / (noise + interaction**2)
    scores = rng.random((2, size, 4)) < chances[..., None]
    for data in (scores, cr.Responses.from_array(scores.sum(axis=2), out_of=4)):
        share = cr.diff(data, baseline="0").trial_share
        assert share == pytest.approx(expected, rel=4 * (2 / size) ** 0.5)
    assert cr.diff(scores[..., 0], baseline="0").trial_share is None


def test_the_detectable_difference_is_found_four_times_in_five():
    rng, runs = np.random.default_rng(0), 2000
    gap = cr.diff(*answers(100, 100, 800)).detectable
    counts = study.looks(gap, 0.2, 1000, runs, rng, every=1000)
    assert study.clear_of_zero(counts, anytime=False)[0].mean() == pytest.approx(
        0.8, abs=4 * (0.16 / runs) ** 0.5
    )


@pytest.mark.parametrize("counts", [(0, 0, 300), (1, 1, 98)])
def test_the_detectable_difference_allows_for_the_disagreements_that_it_needs(counts):
    gap, runs = cr.diff(*answers(*counts)).detectable, 2000
    fixed = np.random.default_rng(0).binomial(sum(counts), gap, (runs, 1))
    found = study.clear_of_zero(np.stack([fixed, sum(counts) - fixed, 0 * fixed], -1), False)[0]
    assert found.mean() >= 0.8 - 4 * (0.16 / runs) ** 0.5


def test_fine_grained_scores_get_about_the_paired_t_interval():
    rng = np.random.default_rng(0)
    old = rng.uniform(0.3, 0.7, 500)
    new = old + rng.normal(-0.02, 0.02, 500)
    result, plain = cr.diff(old, new), stats.ttest_rel(new, old).confidence_interval()
    assert result.verdict == "worse"
    assert 1 < np.ptp(result.summary()[["low", "high"]]) / (plain.high - plain.low) < 1.05


def test_anytime_keeps_the_figures_of_uneven_clusters():
    old, new = answers(200, 1000, 800)
    cluster = np.r_[np.arange(200), 200 + np.arange(1800) % 10]
    fixed, anytime = (cr.diff(old, new, cluster=cluster, anytime=each) for each in (False, True))
    ends = ["low", "high"]
    assert anytime.summary().drop(ends).equals(fixed.summary().drop(ends))
    assert anytime.summary()["low"] < -0.4 < anytime.summary()["high"]


def test_votes_are_compared_by_win_share_as_a_log_or_as_counts():
    winners = ["new"] * 30 + ["old"] * 10 + ["tie"] * 10
    log = pd.DataFrame({"a": ["old", "new"] * 25, "b": ["new", "old"] * 25, "winner": winners})
    log.loc[50] = "old", "third", "third"
    rows = [
        cr.diff(each, baseline="old", candidate="new").summary()
        for each in (log, cr.read(log).win_table())
    ]
    assert rows[0].to_dict() == pytest.approx(rows[1].to_dict())
    assert rows[0][["candidate", "fixed", "regressed", "questions"]].tolist() == [0.7, 30, 10, 50]
    seated = cr.diff(log[:50].assign(a="new", b="old"), baseline="old")
    assert "'new' was first or at home" in seated.warnings[0]


@pytest.mark.parametrize("questions", [30, 100, 500])
def test_coverage_and_width_on_a_real_benchmark(shared, questions):
    scores, samples = cr.read(shared / "swebench-verified.jsonl").mean_scores, 1500
    held, _, width, plain = study.coverage(
        study.from_board(scores, questions), samples, np.random.default_rng(1)
    )
    assert held >= 0.95 - 3 * (0.95 * 0.05 / samples) ** 0.5
    assert questions < 500 or width <= 1.05 * plain


def test_looking_often_misleads_only_the_fixed_interval():
    counts = study.looks(0, 0.2, 1000, 200, np.random.default_rng(1), every=20)
    anytime, fixed = (np.any(study.clear_of_zero(counts, a), axis=(0, 2)).mean() for a in (1, 0))
    assert anytime <= 0.05 + 3 * (0.05 * 0.95 / 200) ** 0.5 < fixed


@pytest.mark.parametrize("counts", [(12, 0, 88), (9, 1, 90), (70, 30, 200), (60, 35, 200)])
def test_the_study_judges_as_diff_does(counts):
    fixed, regressed, level = counts
    better = study.clear_of_zero(np.array([[[fixed, level, regressed]]]), anytime=True)[0].item()
    assert (cr.diff(*answers(*counts), anytime=True).verdict == "better") == better


def test_a_sorted_file_is_a_warning_only_for_stopping_early():
    old, new = answers(30, 20, 100, 50)
    order = np.random.default_rng(0).permutation(200)
    mixed = long(old=old[order], new=new[order])
    topics = mixed.assign(topic=np.tile(np.arange(200) // 50, 2))
    for table, cause in ((long(old=old, new=new), "score"), (topics, "'topic'")):
        assert f"sorted by {cause}" in cr.diff(table, baseline="old", anytime=True).warnings[0]
        assert not cr.diff(table, baseline="old").warnings
    assert not cr.diff(mixed, baseline="old", anytime=True).warnings


PAIR = long(ash=[1, 0], birch=[1, 1])


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        ([PAIR], {"baseline": "ashe"}, "no player 'ashe'. Did you mean 'ash'"),
        ([PAIR], {}, "Say which is the baseline"),
        ([PAIR], {"baseline": "ash", "candidate": "ash"}, "against itself"),
        ([PAIR], {"baseline": "ash", "margin": -0.01}, "margin must be at least 0"),
        ([PAIR], {"baseline": "ash", "margin": 2}, "2 points are 0.02"),
        ([PAIR], {"baseline": "ash", "cluster": lambda _: 0}, "one cluster"),
        ([{"a": 1}, {"b": 1}], {}, "No question has scores from two"),
        ([[1, 0, 1], [1, 0]], {}, "3 scores and the candidate 2"),
        ([cr.read(PAIR).win_table()], {"baseline": "ash"}, "Give diff the responses"),
        ([pd.DataFrame({"winner": ["x"], "loser": "y"})] * 2, {}, "holds games"),
        (
            [pd.DataFrame({"winner": ["x", "z"], "loser": "y"})],
            {"baseline": "x", "candidate": "z"},
            "never met",
        ),
    ],
)
def test_errors_name_the_cause(inputs, options, cause):
    with pytest.raises(cr.InputError, match=cause):
        cr.diff(*inputs, **options)


@pytest.fixture
def run(tmp_path, capsys):
    def run(table, *words):
        table.to_csv(tmp_path / "t.csv", index=False)
        status = main(["diff", str(tmp_path / "t.csv"), "--baseline", "old", *words])
        return status, capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("counts", "worse", "unproven"),
    [((40, 5, 55), 0, 0), ((5, 40, 55), 1, 1), ((10, 10, 80), 0, 1), ((2, 2, 996), 0, 0)],
)
def test_the_gate(run, counts, worse, unproven):
    table = long(**dict(zip(("old", "new"), answers(*counts), strict=True)))
    gates = [], ["--fail-on", "worse"], ["--fail-on", "unproven"]
    assert [run(table, *gate)[0] for gate in gates] == [0, worse, unproven]


def test_json_keeps_its_keys(run):
    content = json.loads(run(long(old=[0, 1, 1], new=[1, 1]), "--format", "json")[1])
    assert set(content) >= set(
        re.findall(
            r"\w+",
            "version verdict baseline_name candidate_name baseline candidate difference low high "
            "p_better fixed regressed questions margin prob anytime detectable trial_share "
            "fixed_questions regressed_questions only_baseline only_candidate warnings notes",
        )
    )
    assert (content["fixed_questions"], content["only_baseline"]) == (["q0"], ["q2"])


def test_names_stay_text_and_a_comment_stays_short(run, tmp_path):
    name = "<b>@you</b> $x$ \x1b[2J|*"
    table = long(old=np.zeros(3000), **{name: np.ones(3000)})
    table["question"] = "`<i>" + table["question"] + "x" * 500
    _, comment = run(table, "--format", "markdown", "--plot", str(tmp_path / "d.svg"))
    assert len(comment) < 65_536
    assert not re.search("<b>|@you|\x1b", comment)
    assert "- `` `<i>q0" in comment
    assert "$x$" in (tmp_path / "d.svg").read_text()
    assert "\x1b" not in run(table)[1]
    assert "<b>" not in cr.diff(table, baseline="old")._repr_html_()


def test_the_plot_draws_the_interval_in_points():
    result = cr.diff(*answers(40, 25, 300, 135))
    (segment,) = cr.plots.diff(result).collections[0].get_segments()
    assert segment[:, 0] == pytest.approx(100 * result.summary()[["low", "high"]].to_numpy(float))
    plt.close("all")


def test_the_command_imports_no_sampler(tmp_path):
    PAIR.to_csv(path := tmp_path / "t.csv", index=False)
    code = (
        "import sys; from credrank.cli import main; main(sys.argv[1:]);"
        "sys.exit(bool({'pymc', 'numba', 'xarray', 'matplotlib'} & set(sys.modules)))"
    )
    words = [sys.executable, "-c", code, "diff", path, "--baseline", "ash"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, "Undecided" in done.stdout) == (0, True)
