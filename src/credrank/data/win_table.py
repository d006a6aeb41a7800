"""Counts of wins and ties for each pair of players."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import union_categoricals
from scipy import sparse

from credrank._display import counted, joined, listed
from credrank._notes import READING, Note, warning, warnings_among
from credrank.data.axes import label_axis, rows_lose
from credrank.data.base import Results
from credrank.data.labels import (
    GROUPINGS,
    as_names,
    as_numbers,
    as_sides,
    as_text,
    cluster_codes,
    count_groups,
    frozen,
    label_rows,
    sealed,
    set_fields,
)
from credrank.data.limits import check_players, check_square
from credrank.data.pairings import Pairings
from credrank.errors import InputError

REVERSED_NOTE = Note(
    READING, "Read as a win matrix: the column beats the row, since the rows are the losers."
)
_FRACTIONS = warning(
    "fractional-counts",
    "The counts are not whole numbers. The intervals take them for numbers of games, and are wrong "
    "if they are weights.",
)
# The key of the metadata that keeps the clusters' names, by which two tables are aligned.
CLUSTER_NAMES = "cluster name"


@dataclass(frozen=True, eq=False, repr=False)
class WinTable(Results, Pairings):
    """Wins and ties between pairs of players, with no order in time.

    Build one with `from_matrix`, `credrank.read` or the `win_table` method of other data.
    Only pairs that met are stored, and a pair may stand in several rows. Tables add:
    ``table + table`` aligns the names of the players, the clusters and the categories.

    Attributes
    ----------
    players : tuple of str
        The names.
    a, b : ndarray
        The two sides of each row, as positions in `players`.
    wins_a, wins_b, tied : ndarray
        The counts of each row.
    seated : ndarray of bool
        Whether `a` was at home or shown first, which an order effect needs.
    tied_wrong : ndarray or None
        For a table made from responses, the ties in which both were wrong.
    clusters : ndarray or None
        The cluster of each row, numbered from 0.
    judges : Categorical or None
        Who judged each row.
    categories : Categorical or None
        The category of each row.
    metadata : mapping of str to Categorical
        Further labels of each row, which `cluster=` and `category=` can name later.
    notes : tuple of str
        What the reader chose or left out.
    warnings : tuple of str
        Those of the notes that could change a conclusion. Every fit repeats them.
    """

    _layout: ClassVar[str] = "counts"
    _: KW_ONLY
    players: tuple[str, ...]
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    wins_a: NDArray[np.float64]
    wins_b: NDArray[np.float64]
    tied: NDArray[np.float64]
    seated: NDArray[np.bool_]
    tied_wrong: NDArray[np.float64] | None = None
    clusters: NDArray[np.int32] | None = None
    categories: pd.Categorical | None = None
    judges: pd.Categorical | None = None
    metadata: Mapping[str, pd.Categorical] = field(default_factory=dict)

    def __post_init__(self) -> None:
        players = as_names(self.players, None, "player")
        check_players(len(players))
        a, b = as_sides(players, self.a, self.b)
        set_fields(self, players=players, a=a, b=b)
        label_rows(self, len(a), "row")
        set_fields(self, seated=frozen(np.broadcast_to(self.seated, a.shape), np.bool_))
        for name in ("wins_a", "wins_b", "tied", "tied_wrong"):
            if getattr(self, name) is not None:
                set_fields(self, **{name: self._checked(getattr(self, name))})

    def _checked(self, values: ArrayLike) -> NDArray[np.float64]:
        counts = as_numbers(values, "Counts")
        if counts.shape != self.a.shape:
            raise InputError("A win table needs one count for each pair.")
        if (bad := ~np.isfinite(counts) | (counts < 0)).any():
            row = int(bad.argmax())
            raise InputError(
                f"A count of {self.players[self.a[row]]!r} against {self.players[self.b[row]]!r} "
                f"is {counts[row]:g}; counts must be finite and not negative."
            )
        return sealed(counts)

    @classmethod
    def from_matrix(
        cls,
        wins: ArrayLike | pd.DataFrame,
        *,
        players: Iterable[object] | None = None,
        ties: ArrayLike | pd.DataFrame | None = None,
    ) -> "WinTable":
        """Build a table from a square matrix in which the row beats the column.

        Parameters
        ----------
        wins : array_like or DataFrame
            The counts. The diagonal is ignored. A frame's columns are aligned to its index,
            and if that is named "loser" the column beats the row.
        players : iterable, optional
            The names; by default a frame's index, or 0, 1, 2 and so on.
        ties : array_like or DataFrame, optional
            A symmetric matrix of ties.

        Returns
        -------
        WinTable
        """
        index, reverse = None, False
        if isinstance(wins, pd.DataFrame):
            index = as_names(wins.index, None, "player")
            players = label_axis(wins.index, players, "player")
            reverse = rows_lose(wins.index.name, wins.columns.name)
        counts = _square(wins, index)
        names = as_names(players, len(counts), "player")
        tied = np.zeros_like(counts) if ties is None else _square(ties, index)
        if tied.shape != counts.shape or not np.array_equal(tied, tied.T, equal_nan=True):
            raise InputError("ties must be a symmetric matrix of the same size as wins.")
        table = from_dense(names, counts.T if reverse else counts, tied)
        warnings = doubtful_counts(table.a, table.b, table.wins_a, table.wins_b, table.tied)
        return replace(table, findings=(REVERSED_NOTE,) * reverse + warnings)

    @property
    def wins(self) -> pd.DataFrame:
        """Square frame of the times that the row beat the column."""
        return self._spread(self.wins_a, self.wins_b)

    @property
    def ties(self) -> pd.DataFrame:
        """Symmetric frame of ties."""
        return self._spread(self.tied, self.tied)

    @property
    def both_wrong(self) -> pd.DataFrame:
        """For responses, the ties in which both were wrong."""
        if self.tied_wrong is None:
            raise InputError("Only a win table made from responses has two kinds of tie.")
        return self._spread(self.tied_wrong, self.tied_wrong)

    @property
    def both_right(self) -> pd.DataFrame:
        """For responses, the ties in which both were right."""
        return self.ties - self.both_wrong

    @property
    def games_first(self) -> sparse.csr_array:
        """The games in which the row was at home or first against the column."""
        games = np.sum(self.results(), axis=0)[self.seated]
        places = self.a[self.seated], self.b[self.seated]
        found = sparse.csr_array((games, places), (len(self.players),) * 2)
        found.eliminate_zeros()
        return found

    def win_table(self) -> "WinTable":
        """Return the table itself, as every kind of data gives one."""
        return self

    def describe(self) -> str:
        """Say in a few words how much data there is."""
        ties = self.tied.sum()
        games = counted(self.wins_a.sum() + self.wins_b.sum() + ties, "game")
        text = f"{counted(len(self.players), 'player')}, {games} ({counted(ties, 'tie')})"
        return ", ".join([text, *count_groups(self)])

    def __add__(self, other: "WinTable") -> "WinTable":
        if not isinstance(other, WinTable):
            return NotImplemented
        if (self.tied_wrong is None) != (other.tied_wrong is None):
            raise InputError(
                "A win table made from responses cannot be added to one of matches: "
                "their ties mean different things."
            )
        players = tuple(dict.fromkeys(self.players + other.players))
        position = pd.Index(players).get_indexer(pd.Index(other.players))
        columns = ["wins_a", "wins_b", "tied", "seated"]
        columns += [] if self.tied_wrong is None else ["tied_wrong"]
        both: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in columns
        }
        metadata = {
            name: pd.Categorical(np.concatenate([labels, other.metadata[name]], dtype=object))
            for name, labels in self.metadata.items()
            if name in other.metadata
        }
        for option, name in GROUPINGS.items():
            if (getattr(self, name) is None) != (getattr(other, name) is None):
                raise InputError(
                    f"A win table with {name} cannot be added to one without. Read both with the "
                    f"same {option}=, or both without it."
                )
        for name in ("categories", "judges"):
            if getattr(self, name) is not None:
                both[name] = union_categoricals([getattr(self, name), getattr(other, name)])
        if self.clusters is not None:
            self._check_cluster_names()
            other._check_cluster_names()
            both["clusters"] = metadata[CLUSTER_NAMES].codes
        return WinTable(
            players=players,
            metadata=metadata,
            a=np.concatenate([self.a, position[other.a]]),
            b=np.concatenate([self.b, position[other.b]]),
            schema=self.schema,
            findings=self.findings + other.findings,
            **both,
        )

    def __radd__(self, other: object) -> "WinTable":
        # sum() starts from 0.
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _check_cluster_names(self) -> None:
        """Refuse to be added to clustered counts, unless it is known which clusters are shared."""
        named = cluster_codes(self.metadata.get(CLUSTER_NAMES), len(self.a), "row")
        if named is None or (named != self.clusters).any():
            raise InputError(
                "A win table's clusters have only numbers, so they cannot be aligned with "
                "another's. Read the counts again from their files or frames, as in "
                "credrank.read([first, second], cluster='prompt')."
            )

    def take(self, rows: NDArray[np.integer]) -> "WinTable":
        """Keep the rows at these positions, and every player."""
        counts = "wins_a", "wins_b", "tied", "tied_wrong"
        columns = {
            name: getattr(self, name)[rows]
            for name in ("a", "b", *counts, "seated", *GROUPINGS.values())
            if getattr(self, name) is not None
        }
        metadata = {name: labels[rows] for name, labels in self.metadata.items()}
        return replace(self, metadata=metadata, **columns)

    def _spread(self, forward: NDArray[np.float64], back: NDArray[np.float64]) -> pd.DataFrame:
        check_square(len(self.players), "A square table", "Keep fewer with select().")
        whole = not (forward % 1).any() and not (back % 1).any()
        matrix = np.zeros((len(self.players),) * 2, dtype=np.int64 if whole else np.float64)
        np.add.at(matrix, (self.a, self.b), forward.astype(matrix.dtype))
        np.add.at(matrix, (self.b, self.a), back.astype(matrix.dtype))
        names = pd.Index(self.players)
        return pd.DataFrame(matrix, names.rename("player"), names.rename("opponent"), copy=False)

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        return f"WinTable: {self.describe()}", self.records(), self.notes

    def results(self) -> list[NDArray[np.float64]]:
        """Return the wins, ties and losses of side a in each row."""
        return [self.wins_a, self.tied, self.wins_b]


def lost_in_counts(findings: Iterable[Note], lost: Sequence[str]) -> tuple[Note, ...]:
    """Return the warnings of a table's source, and one of what it had and counts cannot hold."""
    said = f"The win table has lost the {joined(lost)} of the data that it was counted from."
    own = (warning("lost-in-counts", f"{said} Fit that data itself."),) if lost else ()
    return warnings_among(findings) + own


def from_dense(
    players: tuple[str, ...],
    wins: NDArray[np.float64],
    ties: NDArray[np.float64],
    both_wrong: NDArray[np.float64] | None = None,
) -> WinTable:
    """Keep the pairs of square matrices that have any game."""
    a, b = np.nonzero(np.triu((wins != 0) | (wins.T != 0) | (ties != 0), 1))
    return WinTable(
        players=players,
        a=a.astype(np.int32),
        b=b.astype(np.int32),
        wins_a=wins[a, b],
        wins_b=wins[b, a],
        tied=ties[a, b],
        seated=np.zeros(len(a), dtype=bool),
        tied_wrong=None if both_wrong is None else both_wrong[a, b],
    )


def doubtful_counts(
    a: NDArray[np.integer], b: NDArray[np.integer], *results: NDArray[np.float64]
) -> tuple[Note, ...]:
    """Refuse wins, losses and ties that are rates, and warn of other fractions than halves."""
    counts = np.array(results)
    if not (counts % 1).any():
        return ()
    pairs = [np.minimum(a, b), np.maximum(a, b)]
    by_row = pd.Series(counts.sum(axis=0))
    fractions = (counts % 0.5).any()
    for totals in (by_row[by_row > 0], by_row.groupby(pairs).sum().loc[lambda each: each > 0]):
        if any(
            np.allclose(totals, whole, rtol=0.011 * fractions)
            for whole in (1, 100)[not fractions :]
        ):
            raise InputError("The table holds win rates. A fit needs the counts behind them.")
    return (_FRACTIONS,) if fractions else ()


def _square(matrix: ArrayLike | pd.DataFrame, names: Sequence[str] | None) -> NDArray[np.float64]:
    if isinstance(matrix, pd.DataFrame) and names is not None:
        frame = matrix.rename(index=as_text, columns=as_text)
        for axis in (frame.index, frame.columns):
            if odd := set(as_names(axis, None, "player")) ^ set(names):
                raise InputError(
                    f"Rows and columns must name the same players; {listed(sorted(odd))} "
                    "stand on one side only."
                )
        matrix = frame.loc[list(names), list(names)]
    counts = as_numbers(matrix, "A win matrix")
    if counts.ndim != 2 or counts.shape[0] != counts.shape[1]:
        raise InputError(f"A win matrix must be square, not of shape {counts.shape}.")
    return counts
