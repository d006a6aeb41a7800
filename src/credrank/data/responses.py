"""Scores of models on questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from credrank._display import counted
from credrank._options import flag
from credrank.data.axes import label_axis, refuse_question_rows
from credrank.data.base import Results
from credrank.data.categories import usable_categories
from credrank.data.contests import Contests, HigherBeatsLower, RightBeatsWrong
from credrank.data.labels import (
    as_dates,
    as_names,
    as_numbers,
    as_written,
    category_labels,
    cluster_codes,
    count_groups,
    label_rows,
    sealed,
    set_fields,
)
from credrank.data.limits import BLOCK_CELLS, check_tensor
from credrank.data.sampling import weigh_and_cross
from credrank.data.win_table import WinTable, from_dense, lost_in_counts
from credrank.errors import InputError, check_choice, check_number


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Results):
    """Scores of players on questions, over one or more trials.

    They lie in [0, 1] and are chances of being right or, with `better`, are on any scale.
    Build one with `from_array`, `from_frame` or `credrank.read`.

    Attributes
    ----------
    players, questions : tuple of str
        The names.
    successes, trials : ndarray of shape (players, questions)
        The sum and the number of each cell's scores. A missing cell has no trials.
    scores : ndarray of shape (players, questions, trials), or None
        Every score, NaN where missing; None where only the counts are known.
    costs : ndarray of shape (players, questions), or None
        What each cell's score cost, NaN where that is not known.
    better : {"higher", "lower"} or None
        For scores on any scale, which of two wins the question.
    tolerance : float or None
        With `better`, the largest difference that is a tie.
    weights : ndarray or None
        How much each question matters, with the largest at 1; None if all matter alike.
    dates : ndarray of datetime64, or None
        When each question was set, or each race was run.
    clusters : ndarray or None
        The cluster of each question, numbered from 0.
    crossed_clusters : ndarray or None
        A second clustering that cuts across the first. `clusters` is the coarser one.
    judges : Categorical or None
        Who judged each question.
    categories : Categorical or None
        The category of each question.
    metadata : mapping of str to Categorical
        Further labels of each question, which `cluster=` and `category=` can name later.
    notes : tuple of str
        What the reader chose or left out.
    warnings : tuple of str
        Those of the notes that could change a conclusion. Every fit repeats them.
    """

    _layout: ClassVar[str] = "long"
    unit: ClassVar[str] = "question"
    _: KW_ONLY
    players: tuple[str, ...]
    questions: tuple[str, ...]
    successes: NDArray[np.float64]
    trials: NDArray[np.int64]
    scores: NDArray[np.float64] | None = None
    costs: NDArray[np.float64] | None = None
    better: str | None = None
    tolerance: float | None = None
    weights: NDArray[np.float64] | None = None
    dates: NDArray[np.datetime64] | None = None
    clusters: NDArray[np.int32] | None = None
    crossed_clusters: NDArray[np.int32] | None = None
    categories: pd.Categorical | None = None
    judges: pd.Categorical | None = None
    metadata: Mapping[str, pd.Categorical] = field(default_factory=dict)

    def __post_init__(self) -> None:
        players, questions = self.successes.shape
        check_tensor(players, questions)
        set_fields(
            self,
            players=as_names(self.players, players, "player"),
            questions=as_names(self.questions, questions, "question"),
        )
        label_rows(self, questions, "question")
        weigh_and_cross(self, questions, "question")
        set_fields(self, dates=as_dates(self.dates, questions, "question"))
        set_fields(self, tolerance=checked_tolerance(self.better, self.tolerance))
        if self.better and self.scores is None:
            raise InputError(f"Give {flag('out_of')} or {flag('better')}, not both.")
        if not self.trials.any():
            raise InputError("Every cell is missing, so there is nothing to rank.")
        for array in (self.successes, self.trials, self.scores, self.costs):
            if array is not None:
                sealed(array)

    @classmethod
    def from_array(
        cls,
        scores: ArrayLike,
        *,
        players: Iterable[object] | None = None,
        questions: Iterable[object] | None = None,
        out_of: ArrayLike | None = None,
        better: str | None = None,
        tolerance: float | None = None,
        weight: ArrayLike | None = None,
        cluster: ArrayLike | None = None,
        category: ArrayLike | None = None,
    ) -> "Responses":
        """Build responses from a tensor.

        Parameters
        ----------
        scores : array_like
            Scores in [0, 1], of shape (players, questions, trials) or (players, questions).
            NaN is a missing cell. With `out_of`, successes of shape (players, questions).
        players, questions : iterable, optional
            The names; by default a frame's index and columns, or 0, 1, 2 and so on.
        out_of : int or array_like, optional
            The number of trials behind each count of successes.
        better : {"higher", "lower"}, optional
            Take scores on any scale, or finishing places: the better score wins the question.
        tolerance : float, optional
            With `better`, scores that differ by no more than this are tied.
        weight : array_like, optional
            How much each question matters. Only the ratios count.
        cluster : array_like, optional
            A label for each question. Questions that share one are not taken as independent.
        category : array_like, optional
            The category of each question, such as its subject.

        Returns
        -------
        Responses
        """
        if hasattr(scores, "shape"):  # refuse a huge array before it is copied
            check_shape(np.shape(scores))
        if isinstance(scores, pd.DataFrame):
            if players is None:
                refuse_question_rows(scores)
            players = label_axis(scores.index, players, "player")
            questions = label_axis(scores.columns, questions, "question")
        values = (as_written if better else as_numbers)(scores, "Scores")
        check_shape(values.shape)
        labels = (
            as_names(players, values.shape[0], "player"),
            as_names(questions, values.shape[1], "question"),
        )
        if out_of is None:
            tensor = np.atleast_3d(values)
            if checked_tolerance(better, tolerance) is None:
                _refuse((tensor < 0) | (tensor > 1), tensor, labels, "scores must lie in [0, 1]")
            else:
                _refuse(np.isinf(tensor), tensor, labels, "scores must be finite")
            seen = ~np.isnan(tensor)
            trials = seen.sum(axis=2)
            # One full trial is its own sum, and a large one is better held once.
            whole = tensor.shape[2] == 1 and seen.all()
            successes = tensor[:, :, 0] if whole else tensor.sum(axis=2, where=seen)
        else:
            tensor = None
            successes, trials = _counts(values, out_of, labels)
        if (categories := category_labels(category, values.shape[1], "question")) is not None:
            categories = usable_categories(categories, len(categories), "question")
        return cls(
            players=labels[0],
            questions=labels[1],
            successes=successes,
            trials=trials,
            scores=tensor,
            better=better,
            tolerance=tolerance,
            weights=None if weight is None else np.asarray(weight),
            clusters=cluster_codes(cluster, values.shape[1], "question"),
            categories=categories,
        )

    @property
    def row_count(self) -> int:
        """The number of questions, which are the rows that `take` chooses among."""
        return len(self.questions)

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of those who meet, as for matches."""
        return self.players

    @property
    def mean_scores(self) -> NDArray[np.float64]:
        """Each player's mean score on each question, NaN where missing."""
        return self.successes / np.where(self.trials > 0, self.trials, np.nan)

    @property
    def accuracy(self) -> pd.Series:
        """Each player's mean score over the questions that it answered, by their weights."""
        if self.better:
            raise InputError("Scores on any scale have no accuracy. See mean_scores.")
        return self._means.rename("accuracy")

    @property
    def _means(self) -> pd.Series:
        rows = zip(self.successes, self.trials, strict=True)
        return self._average(successes / np.maximum(trials, 1) for successes, trials in rows)

    def _average(self, rows: Iterable[NDArray[np.float64]]) -> pd.Series:
        """Average each player's values, which are 0 where it gave no answer."""
        if (weights := self.weights) is None:
            return np.array([row.sum() for row in rows]) / self.answered
        total = pd.Series([weights @ (row > 0) for row in self.trials], self.answered.index)
        return np.array([weights @ row for row in rows]) / total

    @property
    def standing(self) -> pd.DataFrame:
        """What a table shows of each player's own answers, then the number of questions."""
        if not self.better:
            return self.accuracy.to_frame().join(self.answered)
        # As in the Friedman test, players are ranked by their means, and ties share their ranks.
        won, lost = self.by_size(self.mean_scores[..., None]).records()
        present = self.trials > 0
        ranks = present * (present.sum(axis=0) + 1 + lost - won) / 2
        columns = {"mean_score": self._means, "mean_rank": self._average(ranks)}
        return pd.DataFrame(columns).join(self.answered)

    def standing_by(self, shares: NDArray[np.float64]) -> pd.DataFrame:
        """Return the same, with each category that a player answered counting by its share."""
        total: Any = 0.0
        weight: Any = 0.0
        questions: Any = 0
        counts = np.ones(len(self.questions), bool) if self.weights is None else self.weights > 0
        codes = pd.Categorical(self.categories).codes
        for at in np.flatnonzero(shares):
            rows = np.flatnonzero((codes == at) & counts)
            if self.trials[:, rows].any():
                own = self.take(rows).standing
                questions, seen = questions + own.pop("questions"), own.notna()
                total, weight = total + shares[at] * own.fillna(0), weight + shares[at] * seen
        if isinstance(total, float):
            return (self.standing * np.nan).assign(questions=0)
        return (total / weight.where(weight > 0)).assign(questions=questions)

    @property
    def answered(self) -> pd.Series:
        """The number of questions behind each accuracy."""
        counts = np.count_nonzero(self.trials, axis=1)
        return pd.Series(counts, pd.Index(self.players, name="player"), name="questions")

    def trial_noise(
        self, player: int, questions: NDArray[np.integer]
    ) -> NDArray[np.float64] | None:
        """Estimate each mean score's variance over reruns, lending to questions with one trial."""
        trials = self.trials[player, questions]
        if not (repeated := trials > 1).any():
            return None
        means = self.successes[player, questions] / trials
        if self.scores is None:
            squares = trials * means * (1 - means)
        else:
            squares = np.nansum((self.scores[player, questions] - means[:, None]) ** 2, axis=1)
        variances = squares / np.maximum(trials - 1, 1)
        return np.where(repeated, variances, variances[repeated].mean()) / trials

    def win_table(self) -> WinTable:
        """Count the games that the responses induce.

        A player beats another in a trial of a question where it is right and the other is
        wrong. Both right and both wrong are ties, and a missing cell yields no game. Partial
        credit and counts with no trial order give expected counts, which may be fractions.
        With `better`, the better score wins the trial, and scores within `tolerance` tie.

        Returns
        -------
        WinTable
        """
        counts = np.zeros((3, len(self.players), len(self.players)))
        for repeats, _, layer in self.layers():
            for total, count in zip(counts, (layer.wins(), *layer.ties()), strict=True):
                total += repeats * count
        wins, both_right, both_wrong = counts
        table = from_dense(self.players, wins, both_right + both_wrong, both_wrong)
        warnings = lost_in_counts(self.findings, ["weights"] * (self.weights is not None))
        return replace(table, findings=warnings) if warnings else table

    def trial_wins(self, questions: NDArray[np.integer] | None = None) -> NDArray[np.float64]:
        """Count the row's wins over the column, trial by trial, on some questions or on all."""
        wins = np.zeros((len(self.players),) * 2)
        for repeats, _, layer in self.layers(questions):
            wins += repeats * layer.wins()
        return wins

    def describe(self) -> str:
        """Say in a few words how much data there is."""
        most = self.trials.max()
        fewest = self.trials.min(where=self.trials > 0, initial=most)
        trials = counted(most, "trial") if fewest == most else f"{fewest:,} to {most:,} trials"
        sizes = counted(len(self.players), "player"), counted(len(self.questions), "question")
        parts = [" x ".join([*sizes, trials]), *count_groups(self)]
        if missing := int((self.trials == 0).sum()):
            parts.append(counted(missing, "missing cell"))
        if self.schema.reduce:
            parts.append(f"scored by {self.schema.reduce}")
        if self.better:
            parts.append(f"{self.better} is better")
        if self.tolerance:
            parts.append(f"ties within {self.tolerance:g}")
        return ", ".join(parts)

    def take(self, questions: NDArray[np.integer]) -> "Responses":
        """Keep the questions at these distinct positions."""
        columns = {
            name: column[questions]
            for name in ("weights", "dates", "clusters", "crossed_clusters", "categories", "judges")
            if (column := getattr(self, name)) is not None
        }
        return replace(
            self,
            questions=tuple(self.questions[index] for index in questions),
            successes=self.successes[:, questions],
            trials=self.trials[:, questions],
            scores=None if self.scores is None else self.scores[:, questions],
            costs=None if self.costs is None else self.costs[:, questions],
            metadata={name: labels[questions] for name, labels in self.metadata.items()},
            **columns,
        )

    def appearances(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the player and the question of every answer."""
        players, questions = np.nonzero(self.trials)
        return players, questions

    def contests(self) -> Contests:
        """Set every trial of a question against every other, as one game for each pair."""
        if self.better and self.scores is not None:
            return self.by_size(self.scores)
        once = self.trials.max() == 1  # then the sums are the means, and need no copy
        right = self.successes if once else self.successes / np.maximum(self.trials, 1)
        return RightBeatsWrong(right, (self.trials > 0) - right)

    def by_size(self, scores: NDArray[np.float64]) -> HigherBeatsLower:
        """Apply `better` and `tolerance` to some scores in this data's units."""
        return HigherBeatsLower(-scores if self.better == "lower" else scores, self.tolerance or 0)

    def layers(
        self, questions: NDArray[np.integer] | None = None
    ) -> Iterator[tuple[int, Any, Contests]]:
        """Yield how often a trial repeats, a block of the questions, and the trial's games."""
        step = max(BLOCK_CELLS // len(self.players), 1)
        for start in range(0, len(self.questions if questions is None else questions), step):
            some = slice(start, start + step)
            block: Any = np.s_[:, some if questions is None else questions[some]]
            if self.scores is not None:
                for trial in np.moveaxis(self.scores[block], 2, 0):
                    if self.better:
                        yield 1, block[1], self.by_size(trial[..., None])
                    else:
                        right, wrong = np.nan_to_num(trial), np.nan_to_num(1 - trial)
                        yield 1, block[1], RightBeatsWrong(right, wrong)
                continue
            # Two players meet on a question as often as the one with fewer trials tried it.
            trials, reached = self.trials[block], 0
            means = self.successes[block] / np.maximum(trials, 1)
            for depth in np.unique(trials[trials > 0]):
                met = trials >= depth
                right, wrong = np.where(met, means, 0), np.where(met, 1 - means, 0)
                yield depth - reached, block[1], RightBeatsWrong(right, wrong)
                reached = depth

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        by = "mean_rank" if self.better else "accuracy"
        best_first = self.standing.sort_values(by, ascending=bool(self.better), kind="stable")
        return f"Responses: {self.describe()}", best_first, self.notes


_Labels = tuple[tuple[str, ...], tuple[str, ...]]


def checked_tolerance(better: object, tolerance: float | None) -> float | None:
    """Return the tolerance of scores on any scale, and None for scores that are chances."""
    check_choice("better", better, ("higher", "lower", None))
    if better is not None:
        check_number("tolerance", 0 if tolerance is None else tolerance, at_least=0)
        return float(as_written(tolerance or 0, "tolerance"))
    if tolerance is not None:
        raise InputError(f"{flag('tolerance')} applies only with {flag('better')}.")
    return None


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse an array that cannot be scores, or that is past the limits."""
    if len(shape) not in (2, 3):
        raise InputError(
            "Scores must have the shape (players, questions, trials) or (players, questions), "
            f"not {shape}."
        )
    check_tensor(*shape)


def _counts(
    successes: NDArray[np.float64], out_of: ArrayLike, labels: _Labels
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    trials = as_numbers(out_of, "out_of")
    if successes.ndim != 2 or trials.shape not in ((), successes.shape[1:], successes.shape):
        raise InputError(
            "With out_of, give successes of shape (players, questions), and the trials as one "
            "number, one for each question or one for each cell."
        )
    trials = np.where(np.isnan(successes), 0, trials)
    whole = np.isfinite(trials) & (trials >= 0) & (trials == np.floor(trials))
    _refuse(~whole, trials, labels, "out_of must be a whole number of trials")
    beyond = (successes < 0) | (successes > trials)
    _refuse(beyond, successes, labels, "successes must lie between 0 and out_of")
    return np.nan_to_num(successes), trials.astype(np.int64)


def _refuse(
    bad: NDArray[np.bool_], values: NDArray[np.float64], labels: _Labels, rule: str
) -> None:
    if bad.any():
        cell = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"Player {labels[0][cell[0]]!r} has {values[cell]:g} on question "
            f"{labels[1][cell[1]]!r}; {rule}."
        )
