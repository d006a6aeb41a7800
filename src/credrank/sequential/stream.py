"""Any data as games in order, a bounded batch at a time.

An event is one match, or one question in one trial. Only a batch of games exists at once,
and between batches Python can draw a progress bar and answer Ctrl-C. Kernels fill arrays
instead of returning them, since Ctrl-C while numba wraps a result becomes a SystemError.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank.data import Data, Matches, Responses, WinTable, from_responses
from credrank.data.contests import beaten_below

TIE_POLICIES = ("skip", "draw", "correct_draw_only")
BATCH_GAMES = 1 << 17

Places = tuple[NDArray[np.int32], ...]


class Games(NamedTuple):
    """A batch of games. `outcome` is 1, 0 or -1 for side `a`; `event` never decreases.

    With teams, `a` and `b` are (games, places), and -1 is an empty place. Soft or weighted games
    have both a `share` of the win for side `a` and a `weight`, which is at most 1.
    """

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    outcome: NDArray[np.int8]
    event: NDArray[np.int64]
    share: NDArray[np.float64] | None = None
    weight: NDArray[np.float64] | None = None

    @property
    def sides(self) -> tuple[Places, Places]:
        """The players in each place of side `a`, and of side `b`.

        A tuple's length is part of its type, so a kernel's loop over one place costs nothing.
        """
        first, second = (
            tuple(np.ascontiguousarray(np.atleast_2d(side.T))) for side in (self.a, self.b)
        )
        return first, second

    def take(self, rows: Any) -> "Games":
        """Keep some of the games."""
        return Games._make(None if column is None else column[rows] for column in self)

    def valued(self, share: Any, weight: Any) -> "Games":
        """Attach the shares and the weights, if there are either."""
        if share is None and weight is None:
            return self
        return self._replace(
            share=0.5 + 0.5 * self.outcome if share is None else np.array(share),
            weight=np.ones(len(self.outcome)) if weight is None else np.array(weight),
        )


class Stream(ABC):
    """The games of some data under one tie policy.

    With `shuffle`, the order of events and of players is drawn from the seed.
    """

    events: int
    pairs_per_event = 1
    questions: int | None = None  # the events in one trial, for responses
    dates: NDArray[np.datetime64] | None = None  # of each event, ascending
    soft = False  # whether each game is a share of a win
    side_size = 1.0  # the mean number of players on a side

    def __init__(self, data: Data, tie_handling: str, seed: int, shuffle: bool) -> None:
        self.players = data.players
        self.tie_handling = tie_handling
        self.seed = seed
        self.shuffle = shuffle
        self.from_responses = from_responses(data)
        self.notes: list[str] = []
        if data.weights is not None:
            self.notes.append("Each update was scaled by the game's weight, with the largest as 1.")

    @property
    def pace(self) -> float:
        """About how many games an event gives each player."""
        return 2 * self.pairs_per_event / len(self.players)

    def batches(self, at_least: int = 1) -> Iterator[tuple[int, Games]]:
        """Yield the number of events played so far, and the games that are new."""
        size = min(BATCH_GAMES // self.pairs_per_event, self.events // at_least)
        return self._batches(max(size, 1), np.random.default_rng(self.seed))

    @abstractmethod
    def _batches(self, size: int, rng: np.random.Generator) -> Iterator[tuple[int, Games]]:
        """Yield batches of at most `size` events; the games must not depend on `size`."""


def open_stream(data: Data, tie_handling: str, *, seed: int = 0, shuffle: bool = False) -> Stream:
    """Return the stream for this kind of data."""
    if isinstance(data, Responses):
        return _ResponseStream(data, tie_handling, seed, shuffle)
    if isinstance(data, Matches):
        return _MatchStream(data, tie_handling, seed, shuffle)
    return _TableStream(data, tie_handling, seed, shuffle)


class _MatchStream(Stream):
    def __init__(self, data: Matches, tie_handling: str, seed: int, shuffle: bool) -> None:
        super().__init__(data, tie_handling, seed, shuffle)
        self.events = len(data)
        self._data = data
        self._order = None
        if data.dates is not None:
            self._order = np.argsort(data.dates, kind="stable")
            self.dates = data.dates[self._order]
        self.notes.append(f"Matches ran in {'file' if data.dates is None else 'date'} order.")
        self.soft = data.shares is not None
        if self.soft:
            self.notes.append("Each soft vote counted as its share of a win.")
        if data.grades is not None:
            self.notes.append("The updaters see who won, and not by what grade.")
        if data.teams is not None:
            self.side_size = float((data.teams >= 0).sum(axis=1)[data.a].mean())
            self.notes.append("A team's rating is the sum of its players' ratings.")

    @property
    def pace(self) -> float:
        games = self._data.per_player(*np.ones((2, self.events)))
        return float(games[games > 0].mean()) / self.events

    def _batches(self, size: int, rng: np.random.Generator) -> Iterator[tuple[int, Games]]:
        order = rng.permutation(self.events) if self.shuffle else self._order
        data = self._data
        for start, stop in _spans(self.events, size):
            rows = slice(start, stop) if order is None else order[start:stop]
            # Copies, since numba would compile each kernel again for read-only arrays.
            a, b, outcome = data.a[rows].copy(), data.b[rows].copy(), data.outcome[rows].copy()
            if data.teams is not None:
                a, b = data.teams[a], data.teams[b]
            values = (None if each is None else each[rows] for each in (data.shares, data.weights))
            games = Games(a, b, outcome, np.arange(start, stop)).valued(*values)
            yield stop, games.take(outcome != 0) if self.tie_handling == "skip" else games


class _TableStream(Stream):
    def __init__(self, data: WinTable, tie_handling: str, seed: int, shuffle: bool) -> None:
        super().__init__(data, tie_handling, seed, shuffle)
        draws = data.tied * (tie_handling != "skip")
        if tie_handling == "correct_draw_only" and data.tied_wrong is not None:
            draws = draws - data.tied_wrong
        counts = np.concatenate([data.wins_a, draws, data.wins_b])
        self._counts = np.floor(counts).astype(np.int64)
        self.notes.append(f"A win table has no order, so one was drawn at random (seed {seed}).")
        if (fractions := counts - self._counts).any():
            self._counts += np.random.default_rng([seed, 1]).random(len(counts)) < fractions
            self.notes.append("Fractional counts were rounded up or down at random.")
        self.events = int(self._counts.sum())
        outcomes = np.repeat(np.array([1, 0, -1], dtype=np.int8), len(data.a))
        self._columns = np.tile(data.a, 3), np.tile(data.b, 3), outcomes

    def _batches(self, size: int, rng: np.random.Generator) -> Iterator[tuple[int, Games]]:
        # Dropping each game into a random block, then shuffling each block, shuffles them all.
        left, done = self._counts.copy(), 0
        for blocks in range(math.ceil(self.events / max(8 * BATCH_GAMES, len(left))), 0, -1):
            taken = rng.binomial(left, 1 / blocks)
            left -= taken
            rows = rng.permutation(np.repeat(np.arange(len(left)), taken))
            for start, stop in _spans(len(rows), size):
                a, b, outcome = (column[rows[start:stop]] for column in self._columns)
                yield done + stop, Games(a, b, outcome, np.arange(done + start, done + stop))
            done += len(rows)


class _ResponseStream(Stream):
    def __init__(self, data: Responses, tie_handling: str, seed: int, shuffle: bool) -> None:
        super().__init__(data, tie_handling, seed, shuffle)
        self._data = data
        self._trials = int(data.trials.max()) if data.scores is None else data.scores.shape[2]
        self.questions = len(data.questions)
        self.events = self.questions * self._trials
        self.pairs_per_event = math.comb(len(data.players), 2)
        self._order = np.arange(self.questions)
        if data.dates is None:
            self.notes.append("Games ran trial by trial, question by question and pair by pair.")
        else:
            self._order = np.argsort(data.dates, kind="stable")
            self.dates = data.dates[self._order].repeat(self._trials)
            self.questions = self._trials  # time passes between questions, not between trials
            self.notes.append("Questions ran in date order, trial by trial and pair by pair.")
        if data.scores is None:
            self.notes.append(f"Counts were dealt into trials at random (seed {seed}).")

    def _batches(self, size: int, rng: np.random.Generator) -> Iterator[tuple[int, Games]]:
        data = self._data
        arrange = rng.permutation if self.shuffle else np.arange
        players = arrange(len(data.players)).astype(np.int32)
        questions = rng.permutation(len(self._order)) if self.shuffle else self._order
        if data.scores is None:
            successes, trials = data.successes.T.copy(), data.trials.T.copy()
        else:
            trial_order = arrange(self._trials)
        # On any scale no answer is wrong, so "correct_draw_only" keeps every tie.
        ties = self.tie_handling != "skip"
        draws = ties, ties if data.better else self.tie_handling == "draw"
        for start, stop in _spans(self.events, size):
            trial, place = np.divmod(np.arange(start, stop), len(questions))
            if data.dates is not None:
                place, trial = np.divmod(np.arange(start, stop), self._trials)
            if data.scores is None:
                scores = rng.random((stop - start, len(players)))
                _deal(successes, trials, questions[place], scores)
            else:
                scores = data.scores[:, questions[place], trial_order[trial]].T
            bars = scores = np.ascontiguousarray(scores[:, players])
            if data.better:
                rule = data.by_size(scores)
                scores, bars = rule.scores, beaten_below(rule.scores, rule.tolerance)
            room = len(scores) * self.pairs_per_event
            columns = [np.empty(room, kind) for kind in (np.int32, np.int32, np.int8, np.int64)]
            count = _pair_off(scores, bars, players, start, *draws, *columns)
            games = Games._make([*columns, None, None]).take(slice(count))
            if data.weights is not None:
                games = games.valued(None, data.weights[questions[place[games.event - start]]])
            yield stop, games


def _spans(count: int, size: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + size, count)) for start in range(0, count, size))


@kernel()
def _deal(
    successes: NDArray[np.float64],
    trials: NDArray[np.int64],
    questions: NDArray[np.int64],
    scores: NDArray[np.float64],
) -> None:
    """Turn uniform draws in `scores` into one more trial of each question, and use it up."""
    for event, question in enumerate(questions):
        for player in range(scores.shape[1]):
            if trials[question, player] == 0:
                scores[event, player] = np.nan
            else:
                slot = math.floor(scores[event, player] * trials[question, player])
                scores[event, player] = min(max(successes[question, player] - slot, 0.0), 1.0)
                successes[question, player] -= scores[event, player]
                trials[question, player] -= 1


@kernel()
def _pair_off(
    scores: NDArray[np.float64],
    bars: NDArray[np.float64],
    players: NDArray[np.int32],
    first_event: int,
    draw_right: bool,
    draw_wrong: bool,
    a: NDArray[np.int32],
    b: NDArray[np.int32],
    outcome: NDArray[np.int8],
    event: NDArray[np.int64],
) -> np.uint64:
    """Write the games of each row of scores, and count them. NaN yields no game.

    A player beats the scores below its bar.

    Pairs i < j come in order of i + j. Every player then meets its opponents in the same
    sequence as in index order, so ratings are the same to the last bit; but neighbouring
    games share no player, and the processor overlaps them.
    """
    events, size = scores.shape
    count = np.uint64(0)  # unsigned positions spare numba its check for negative ones
    for row in range(events):
        before = count
        for total in range(1, 2 * size - 2):
            for low in range(max(0, total - size + 1), (total + 1) // 2):
                i, j = np.uint64(low), np.uint64(total - low)
                x, y = scores[row, i], scores[row, j]
                won, lost = y < bars[row, i], x < bars[row, j]
                level = (y >= bars[row, i]) & (x >= bars[row, j])
                # Written whether kept or not: a branch here could not be predicted.
                a[count], b[count] = players[i], players[j]
                outcome[count] = np.int8(won) - np.int8(lost)
                drawn = level & (draw_wrong | (draw_right & (x > 0)))
                count += np.uint64(won | lost | drawn)
        event[before:count] = first_event + row
    return count
