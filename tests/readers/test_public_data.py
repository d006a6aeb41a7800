"""The public data sets, against the figures that their sources give."""

import json
import shutil

import pytest

from credrank.errors import InputError
from credrank.readers.source import read


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("swebench-verified.jsonl", {}, "134 players x 500 questions x 1 trial"),
        ("terminal-bench.jsonl", {}, "83 players x 88 questions x 1 to 6 trials"),
        ("humaneval-plus.jsonl", {}, "49 players x 164 questions x 1 trial"),
        ("coin-flips.npz", {"key": "aime24"}, "20 players x 30 questions x 80 trials"),
        ("chatbot-arena.json", {}, "20 players, 26,919 matches"),
        (
            "llmfao.csv",
            {"cluster": "prompt"},
            "59 players, 8,931 matches (3,471 ties), 13 clusters",
        ),
        ("international-football.csv", {}, "337 players, 49,520 matches"),
        ("premier-league.csv", {}, "20 players, 337 matches (86 ties)"),
        ("four-players.csv", {}, "4 players, 650 matches (0 ties)"),
        ("baseball.csv", {}, "7 players, 273 games"),
        ("citations.csv", {}, "4 players, 3,727 games"),
        ("pudding.csv", {}, "6 players, 745 games (202 ties)"),
        ("lm-eval/two-models", {}, "2 players x 3 questions x 1 trial"),
        ("lm-eval/subtasks", {}, "2 players x 9 questions x 1 trial"),
        ("inspect/odd-logs", {}, "3 players x 3 questions x 1 to 2 trials"),
    ],
)
def test_sizes(shared, name, options, size):
    assert read(shared / name, **options).describe().startswith(size)


def test_results_agree_with_goals_and_dates_are_day_first(shared):
    path = shared / "premier-league.csv"
    data = read(path)
    assert (data.outcome == read(path, score_a="FTHG", score_b="FTAG").outcome).all()
    assert (data.outcome == 1).sum() == 149
    assert (data.dates[1:] >= data.dates[:-1]).all()


def test_teams_that_never_won(shared):
    data = read(shared / "international-football.csv")
    assert (data.win_table().wins.sum(axis=1) == 0).sum() == 23


def test_the_player_named_first_wins_on_a_one(shared):
    assert read(shared / "four-players.csv").win_table().wins.loc["3", "2"] == 2


@pytest.mark.parametrize(
    ("name", "options", "means"),
    [
        ("four-models", {"run": "first"}, [0.1739, 0.3043, 0.4783, 0.6957]),
        ("four-models", {"run": "with_background=false"}, [0.1739, 0.3913, 0.3913, 0.6522]),
        ("zstandard", {}, [0.70, 0.98]),
        ("odd-logs", {}, [0, 0.6667, 0.75]),
    ],
)
def test_inspect_means(shared, name, options, means):
    accuracy = read(shared / "inspect" / name, **options).accuracy
    assert sorted(accuracy) == pytest.approx(means, abs=5e-5)


@pytest.mark.parametrize(("name", "mean"), [("strict-match", 0.1), ("flexible-extract", 0.8)])
def test_lm_eval_means_beside_a_renamed_copy(shared, tmp_path, name, mean):
    original = shared / "lm-eval/two-filters"
    (results,) = shutil.copytree(original, tmp_path / "copy", copy_function=shutil.copyfile).glob(
        "*.json"
    )
    results.write_text(json.dumps(json.loads(results.read_text()) | {"model_name": "copy"}))
    data = read([original, tmp_path], filter=name)
    assert data.accuracy.tolist() == pytest.approx([mean, mean])
    assert data.trials.max() == 1


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("inspect/four-models", {}, "with_background: True or False"),
        ("lm-eval/two-filters", {}, "'strict-match', 'flexible-extract'"),
        ("lm-eval/two-filters", {"filter": "strict-match"}, "one player, 'microsoft/Phi-3"),
        ("inspect/odd-logs/2025-05-12T20-28-13-04-00_no-samples.json", {}, "no scored samples"),
        ("chatbot-arena-counts.json", {}, "'models', 'X', 'Y', is not a table"),
    ],
)
def test_what_cannot_be_ranked_says_why(shared, name, options, cause):
    with pytest.raises(InputError, match=cause):
        read(shared / name, **options)
