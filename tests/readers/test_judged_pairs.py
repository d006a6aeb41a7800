"""The logs of tools whose judge compares two answers."""

import json

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from tests.hints import advised, refusal


@pytest.fixture
def public(shared):
    return shared / "harnesses"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def judgment(uid, model, *scores, judge="oak"):
    """A line of Arena-Hard 2, in which a failed request is a null game."""
    games = [None if score == "failed" else {"score": score} for score in scores]
    head = {"uid": uid, "category": "hard_prompt", "judge": judge}
    return head | {"model": model, "baseline": "base", "games": games}


def annotation(instruction, preference, model="ash"):
    texts = {"instruction": instruction, "output_1": "abc", "output_2": "a"}
    return texts | {"generator_1": "base", "generator_2": model, "preference": preference}


def test_arena_hard_seats_the_baseline_first_and_then_second(public):
    log = cr.read(public / "arena-hard")
    games = pd.read_json(public / "arena-hard/saiga_llama3_8b.jsonl", lines=True)["games"]
    grades = {"A>B": 1, "B>A": -1, "B>>A": -2}
    assert log.grades.tolist() == [grades[game["score"]] for pair in games for game in pair]
    assert [log.players[side] for side in log.a[:2]] == ["baseline", "saiga_llama3_8b"]
    assert log.clusters.tolist() == np.repeat(range(14), 2).tolist()


def test_arena_hard_2_names_its_baseline_and_may_lack_verdicts(write):
    write("oak/ash.jsonl", lines(judgment("u", "ash", "B>>A", "A>B"), judgment("v", "ash", "A=B")))
    other = write("oak/elm.jsonl", lines(judgment("v", "elm", "failed", "A<B", None, "A>>>B")))
    log = cr.read(other.parent)
    assert (log.players, log.grades.tolist()) == (("base", "ash", "elm"), [-2, 1, 0, -1])
    assert (log.a.tolist(), log.clusters.tolist()) == ([0, 1, 0, 2], [0, 0, 1, 1])
    assert "3 games with no usable verdict" in log.warnings[0]
    assert "75.0% of those of 'elm'" in log.warnings[0]
    with pytest.raises(cr.InputError, match="both sides take part"):
        cr.diff(other.with_name("ash.jsonl"), other)


def test_pooled_judges_and_repeated_runs_are_questioned(write):
    once, other = judgment("u", "ash", "B>A", "A>B"), judgment("u", "ash", "A>B", judge="fir")
    assert not cr.read(write("a.jsonl", lines(once))).warnings
    for second, option, games in ((other, "ignore", 3), (once, "run", 4)):
        path = write("b.jsonl", lines(once, second))
        assert len(cr.read(path, **advised(refusal(cr.read, path), option))) == games


def test_mt_bench_pairs_give_the_tools_own_tally(public):
    path = public / "mt-bench/gpt-4_pair.jsonl"
    log = cr.read(path)
    for_first = pd.Series(np.where(log.a == 0, log.outcome, -log.outcome)).groupby(log.clusters)
    # The tool skips a pair with an error, and calls it a tie unless both orders agree.
    both = for_first.sum()[for_first.size() == 2]
    assert ((both == 2).sum(), (both == -2).sum(), (both.abs() < 2).sum()) == (18, 20, 35)
    assert (log.players, len(log), log.a[:2].tolist()) == (("phi-3", "phi-3-dpo"), 147, [0, 1])
    assert len(cr.read(path, winner="g1_winner", drop_missing=True)) == 74


def test_alpaca_eval_1_gives_the_published_win_rates(public):
    log = cr.read(public / "alpaca-eval")
    rates = pd.Series(log.shares).groupby(np.array(log.players)[log.a]).mean()
    assert (100 * rates).round(1).to_dict() == {"alpaca-7b": 26.5, "text_davinci_001": 15.2}
    assert log.describe().endswith("soft votes, 805 clusters")
    assert log.neutral.all()
    assert not log.warnings


def test_alpaca_eval_2_has_soft_preferences_and_lengths(write):
    records = [annotation("p", 1.25), annotation("q", 2), annotation("p", 1.5, model="base")]
    log = cr.read(write("annotations.json", json.dumps(records)), style="length")
    assert (log.shares.tolist(), log.covariates["length"].tolist()) == ([0.25, 1], [-0.5, -0.5])
    assert "1 game of a model against itself" in log.notes[1]
    with pytest.raises(cr.InputError, match=r"annotations\.json: Record 2 has the preference 3"):
        cr.read(write("annotations.json", json.dumps([records[0], annotation("q", 3)])))
