"""Careless and biased judges, and the ranking that a trusted one would give."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import credrank as cr
from credrank.cli import main
from tests.studies.coverage import holds
from tests.studies.judge_worlds import Crowd, arena, two_kinds_of_judge
from tests.support import (
    ERRORS,
    assert_between,
    assert_mode_of_its_model,
    assert_same_posterior,
    chains,
)

CROWD = Crowd(judges=30, votes=3000, players=10)
VOTES, TRUTH, TRAITS = CROWD.draw(np.random.default_rng(0))
FEW = Crowd(bad=0.25, judges=4, votes=1200, players=5, bias_sd=0.7, sharpness_sd=0.3)
SOME = FEW.draw(np.random.default_rng(0)).votes


@pytest.fixture(scope="module")
def fit():
    return CROWD.fit(VOTES)


def test_a_crowd_is_found_by_default_and_its_bad_judges_are_marked(fit):
    table = fit.judges().join(TRAITS["bad"])
    assert fit.spec.judge == "judge"
    assert table.loc[table.bad & (table.votes >= 100), "careless"].all()
    assert table["careless"].any()
    assert not table.loc[~table.bad, "careless"].any()
    plain = CROWD.fit(VOTES, judge=False, chains=1)
    errors = [np.mean((each.draws().mean() - TRUTH) ** 2) for each in (fit, plain)]
    assert errors[0] < errors[1] * 2 / 3
    assert plain.judges().index.isin(table.index).all()


def test_the_intervals_hold_in_a_crowd():
    def held(seed):
        votes, truth, _ = CROWD.draw(np.random.default_rng([2, seed]))
        return holds(CROWD.fit(votes).draws().to_numpy(), truth)[0].mean()

    assert_between([held(seed) for seed in range(12)], 0.92, 0.98)


def test_judges_who_are_alike_are_taken_as_one():
    crowd = replace(CROWD, bad=0)
    found = crowd.fit(crowd.draw(np.random.default_rng(0)).votes, chains=1)
    assert (found.spec.judge, found.data.judges) == (False, None)
    assert not found.judges()["careless"].any()


def test_each_judges_traits_are_those_of_its_own_votes():
    truth, parts = {"ash": 1, "birch": 0, "cedar": -1}, []
    for seed, (sharpness, first, ties) in enumerate([(0.7, 1.5, 0.2), (1.3, 0, 1.5)]):
        own = {name: sharpness * value for name, value in truth.items()}
        log = cr.simulate.matches(own, games=20_000, order_effect=first, tie_odds=ties, seed=seed)
        parts.append(
            pd.DataFrame({"a": log.a, "b": log.b, "winner": (log.outcome + 1) / 2, "by": seed})
        )
    table = cr.fit(pd.concat(parts), judge="by").judges().loc[["0", "1"]]
    for name, wanted in (("sharpness", [0.7, 1.3]), ("first_side", [1.5, 0])):
        error = (table[f"{name}_high"] - table[f"{name}_low"]) / 3.92
        assert ((table[name] - wanted).abs() < ERRORS * error).all()
    tied = [0.2 / (0.2 + 2 * np.cosh(0.75)), 1.5 / 3.5]
    np.testing.assert_allclose(table["ties"], tied, atol=ERRORS * 0.5 / 20_000**0.5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_graph_defines_the_model():
    quick, exact = (FEW.fit(SOME, judge="judge", engine=name, chains=2) for name in (None, "pymc"))
    assert quick.provenance["engine"] == "laplace"
    assert_mode_of_its_model(exact)
    assert_same_posterior(chains(quick.idata), chains(exact.idata))


def test_counts_give_what_single_votes_do():
    counts = SOME.value_counts().reset_index()
    one, other = (FEW.fit(each, judge="judge").judges().sort_index() for each in (SOME, counts))
    pd.testing.assert_frame_equal(one, other, atol=1e-6)


def test_graded_answers_meet_only_within_a_judge():
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(
        [range(5), range(80), ["strict", "kind", "idle"]], names=["model", "question", "judge"]
    ).to_frame(index=False)
    quality = rng.normal(np.arange(5)[:, None] / 2, 1, (5, 80)).repeat(3)
    scores = (
        quality * (rows.judge != "idle") + 3 * (rows.judge == "kind") + rng.normal(size=len(rows))
    )
    with pytest.raises(cr.InputError, match="judge='judge'"):
        cr.read(rows.assign(score=scores), better="higher")
    found = cr.fit(rows.assign(score=scores), better="higher", judge="judge")
    assert found.diagnostics()["units"] == 80
    assert found.judges()["careless"].to_dict() == {"kind": False, "strict": False, "idle": True}
    assert list(found.summary().index) == list("43210")


def test_a_model_judge_helps_as_far_as_it_agrees():
    votes, truth = two_kinds_of_judge(np.random.default_rng(0))
    human = votes[votes.judge == "human"]
    noise = votes.assign(
        winner=votes.winner.where(
            votes.judge == "human", votes.winner.sample(frac=1, random_state=0).values
        )
    )
    alone, helped, unhelped = (
        cr.fit(each, players=range(len(truth)), trusted=trusted, chains=2)
        for each, trusted in ((human, None), (votes, "human"), (noise, "human"))
    )
    widths = [each.summary()["sd"].mean() for each in (alone, helped, unhelped)]
    assert widths[1] < 0.75 * widths[0]
    assert widths[2] == pytest.approx(widths[0], rel=0.1)
    assert len(helped.data) == len(human)
    assert "were worth about" in " ".join(helped.notes)
    assert "add little" in " ".join(unhelped.notes)


def test_a_player_that_the_trusted_judge_never_saw_is_marked():
    votes = two_kinds_of_judge(np.random.default_rng(0))[0]
    votes = votes[(votes.judge != "human") | ((votes.a != 0) & (votes.b != 0))]
    found = cr.fit(votes, trusted="human", chains=2)
    table = found.summary()
    assert table.loc["0", "games"] == 0
    assert table.loc["0", "sd"] > table["sd"].median()
    assert any("'0'" in warning for warning in found.warnings)


def test_a_diff_holds_the_trusted_lead_and_is_narrower_beside_a_biased_judge():
    def diffs(seed):
        rng = np.random.default_rng(seed)
        gap = rng.normal(0, 3, 600)
        won = rng.random(700) < expit(np.r_[gap[:100], gap + 1])
        votes = pd.DataFrame(
            {
                "a": "new",
                "b": "old",
                "winner": np.where(won, "a", "b"),
                "prompt": np.r_[:100, :600],
                "judge": ["human"] * 100 + ["model"] * 600,
            }
        )
        both = (
            cr.diff(each, baseline="old", candidate="new", trusted=trusted).summary()
            for each, trusted in ((votes, "human"), (votes[:100], None))
        )
        return [(each["low"] < 0 < each["high"], each["high"] - each["low"]) for each in both]

    found = np.array([diffs(seed) for seed in range(150)])
    assert_between(found[:, 0, 0], 0.95, 0.95)
    assert found[:, 0, 1].mean() < 0.95 * found[:, 1, 1].mean()


def test_a_liking_is_told_apart_from_a_flat_scale(shared):
    found = cr.fit(arena())
    first = found.judges().loc["gpt-3.5", "first_side"]
    assert expit(first) == pytest.approx(0.86, abs=0.02)
    table = found.by_judge().set_index(["judge", "player"])
    liked, rival = (table.loc[("claude-3-opus", name)] for name in ("claude-v1", "gpt-4"))
    assert (liked["rank"], liked["deviation"] > 0, rival["stands_out"]) == (1, True, "worse")


def test_the_reliability_of_the_essays_is_near_the_published_one(shared):
    found = cr.fit(
        shared / "essay-marking.csv", winner="candidate_chosen", loser="candidate_not_chosen"
    )
    assert found.reliability == pytest.approx(0.899, abs=0.03)


@pytest.mark.parametrize(
    ("votes", "options", "message"),
    [
        (SOME.assign(judge=0), {"judge": "judge"}, "only one judge"),
        (SOME.assign(judge=range(1200)), {"judge": "judge"}, "judge of its own"),
        (SOME, {"trusted": "nobody"}, "no judge 'nobody'"),
        (SOME.drop(columns="judge"), {"trusted": "human"}, "Name their column"),
    ],
)
def test_what_cannot_be_judged_is_refused(votes, options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(votes, **options)


def test_the_command_and_the_report_list_the_judges(fit, tmp_path, capsys):
    fit.save(tmp_path / "fit.nc")
    assert (
        main(["rank", str(tmp_path / "fit.nc"), "--judges", "--plot", str(tmp_path / "a.png")]) == 0
    )
    assert capsys.readouterr().out.count("careless") == fit.judges()["careless"].sum()
    page = cr.report(fit, tmp_path / "a.html").read_text(encoding="utf-8")
    assert "picks the first answer 99% of the time between equals" in page


def voted(judges, skill, among=None):
    rng, parts = np.random.default_rng(0), []
    for judge, (count, sharpness) in judges.items():
        pool = np.array((among or {}).get(judge, range(len(skill))))
        a, b = pool[rng.random((count, len(pool))).argsort()[:, :2].T]
        won = sharpness * (skill[a] - skill[b]) + rng.logistic(size=count) > 0
        parts.append(pd.DataFrame({"a": a, "b": b, "winner": np.where(won, "a", "b")}))
        parts[-1]["judge"] = judge
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("players", [2, 8])
def test_two_camps_of_taste_count_alike_unless_the_judges_are_named(players):
    camps = {f"u{at}": (40, 1 if at < 30 else -1) for at in range(40)}
    votes = voted(camps, np.linspace(1, -1, players))
    assert cr.fit(votes, engine="laplace").spec.judge is False
    assert any("larger camp" in each for each in cr.fit(votes, judge="judge").warnings)


@pytest.mark.parametrize("blind", ["human", "model"])
def test_a_player_that_one_kind_of_judge_never_saw_keeps_a_wide_interval(blind):
    skill = np.r_[np.linspace(1, -1, 19), 2.0]
    votes = voted({"human": (600, 1), "model": (6000, 1)}, skill, {blind: range(19)})
    table = cr.fit(votes, trusted="human", engine="laplace").summary()
    assert abs(table.loc["19", "mean"] - 1.9) < 3 * table.loc["19", "sd"]
    assert table.loc["19", "sd"] > 1.5 * table["sd"].median()


def test_one_of_a_crowd_can_be_trusted():
    votes = voted(dict.fromkeys(range(12), (40, 1)), np.linspace(1, -1, 5))
    assert len(cr.fit(votes, trusted=np.int64(0), engine="laplace").data) == 40


def test_a_few_trusted_votes_are_paired_by_their_prompts():
    rng = np.random.default_rng(0)
    winner = np.where(rng.random(3000) < 0.6, "a", "b")
    model = pd.DataFrame({"a": "x", "b": "y", "winner": winner, "prompt": range(3000)})
    votes = pd.concat([model.assign(judge="model"), model.head(100).assign(judge="human")])
    found = cr.diff(votes, baseline="y", trusted="human").summary()
    assert found["high"] - found["low"] < 0.2  # the 100 alone give 0.38


def test_scores_by_different_judges_are_not_compared_unasked():
    rows = [(m, q, q % 2, "strict" if m < 2 else "mild") for m in range(4) for q in range(8)]
    with pytest.raises(cr.InputError, match="different judges"):
        cr.read(pd.DataFrame(rows, columns=["model", "question", "score", "judge"]))
