import tracemalloc
from collections import Counter
from itertools import combinations, islice, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.stats import chisquare

from credrank import simulate
from credrank.data import Matches, Responses, WinTable
from credrank.sequential import stream
from credrank.sequential.stream import TIE_POLICIES, open_stream

SHAPES = array_shapes(min_dims=3, max_dims=3, min_side=2, max_side=6)
SCORES = arrays(float, SHAPES, elements=st.sampled_from([0, 0.25, 1, np.nan]))


def games(data, ties="draw", batches=1, **keywords):
    found = open_stream(data, ties, **keywords).batches(batches)
    return [tuple(map(int, game)) for _, batch in found for game in zip(*batch[:4], strict=True)]


def wins(data, *args, **keywords):
    counts = np.zeros((len(data.players),) * 2)
    for a, b, outcome, _ in games(data, *args, **keywords):
        counts[a, b] += outcome == 1
        counts[b, a] += outcome == -1
    return counts


def kinds_of_data():
    responses = simulate.responses([0, 0.5, 1, 2], questions=12, trials=3, seed=0)
    matches = simulate.matches([0, 1, 2], games=50, tie_odds=0.5, seed=0)
    counts = Responses.from_array(responses.successes, out_of=3)
    return [responses, matches, matches.win_table(), counts]


@given(SCORES.filter(lambda scores: not np.isnan(scores).all()), st.sampled_from(TIE_POLICIES))
def test_each_player_meets_its_opponents_as_in_the_plain_loops(scores, ties):
    size, questions, trials = scores.shape
    plain = []
    for event in range(questions * trials):
        for i, j in combinations(range(size), 2):
            x, y = scores[[i, j], event % questions, event // questions]
            dropped = x == y and (ties == "skip" or (ties == "correct_draw_only" and x == 0))
            if not np.isnan(x + y) and not dropped:
                plain.append((i, j, np.sign(x - y), event))
    ours = games(Responses.from_array(scores), ties, 3)
    for player in range(size):
        assert [g for g in ours if player in g[:2]] == [g for g in plain if player in g[:2]]


@pytest.mark.parametrize("data", kinds_of_data())
@pytest.mark.parametrize("shuffle", [False, True])
def test_games_do_not_depend_on_the_size_of_a_batch(data, shuffle):
    assert games(data, batches=1, shuffle=shuffle) == games(data, batches=17, shuffle=shuffle)


@pytest.mark.parametrize("data", kinds_of_data()[:3])
def test_a_shuffle_changes_the_order_and_keeps_the_games(data):
    assert games(data, shuffle=True, seed=1) != games(data)
    np.testing.assert_array_equal(wins(data, shuffle=True, seed=1), data.win_table().wins)


def test_a_shuffle_of_responses_moves_the_players_too():
    data = Responses.from_array([[1], [0], [0]])
    orders = {tuple(games(data, shuffle=True, seed=seed)) for seed in range(60)}
    assert len(orders) == 6


def test_matches_follow_dates_and_then_the_file():
    dates = np.array(["2024-02-01", "2024-01-01", "2024-02-01", "2023-05-05"], "datetime64[D]")
    data = Matches(players=tuple("vwxyz"), a=[1, 2, 3, 4], b=[0] * 4, outcome=[1] * 4, dates=dates)
    assert [a for a, *_ in games(data)] == [4, 2, 1, 3]


def test_counts_are_dealt_whole_and_evenly():
    # Against an opponent who is always wrong, a player's wins are its successes.
    questions = 3000
    data = Responses.from_array(
        np.tile([[2], [0]], questions), out_of=np.tile([[4], [6]], questions)
    )
    won = np.zeros((6, questions), bool)
    won.flat[[event for *_, event in games(data, "skip")]] = True
    assert (won[:4].sum(axis=0) == 2).all()
    assert not won[4:].any()
    patterns = Counter(map(tuple, won.T))
    assert len(patterns) == 6
    assert chisquare(list(patterns.values())).pvalue > 1e-4


def test_a_fractional_count_goes_to_one_trial():
    data = Responses.from_array(np.tile([[2.5], [0]], 20), out_of=5)
    assert wins(data)[0, 1] == 3 * 20


def test_every_order_of_a_win_table_is_as_likely(monkeypatch):
    monkeypatch.setattr(stream, "BATCH_GAMES", 0)  # blocks as small as they can be
    table = WinTable.from_matrix([[0, 3], [2, 0]])
    orders = Counter(tuple(g[2] for g in games(table, seed=seed)) for seed in range(1000))
    assert set(orders) == set(permutations([1, 1, 1, -1, -1]))
    assert chisquare(list(orders.values())).pvalue > 1e-4


@pytest.mark.parametrize("ties", TIE_POLICIES)
def test_a_table_of_responses_keeps_both_kinds_of_tie_apart(ties):
    data = kinds_of_data()[0]
    assert Counter(g[:3] for g in games(data.win_table(), ties)) == Counter(
        g[:3] for g in games(data, ties)
    )


def test_fractional_table_counts_are_rounded_without_bias():
    table = WinTable.from_matrix(np.full((60, 60), 0.25))
    cells = 60 * 59
    assert wins(table).sum() == pytest.approx(cells / 4, abs=4 * np.sqrt(cells * 3 / 16))
    assert "rounded" in open_stream(table, "draw").notes[-1]


def test_a_billion_games_are_never_held_at_once():
    successes = np.random.default_rng(0).integers(0, 401, (200, 200))
    responses = Responses.from_array(successes, out_of=400)
    games(Responses.from_array([[1], [0]], out_of=1))  # compiling is not what is measured
    for data in (responses, responses.win_table()):
        tracemalloc.start()
        source = open_stream(data, "draw")
        sizes = [len(batch.a) for _, batch in islice(source.batches(), 20)]
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert source.events * source.pairs_per_event > 1e9
        assert max(sizes) <= stream.BATCH_GAMES
        assert peak < 50e6
