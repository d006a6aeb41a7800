"""A log of head-to-head matches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import Card, counted
from credrank.data.labels import (
    ReadOnly,
    as_names,
    as_sides,
    count_groups,
    frozen,
    label_rows,
    set_fields,
)
from credrank.data.limits import check_players
from credrank.data.selection import Selectable
from credrank.data.win_table import WinTable
from credrank.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Card, Selectable):
    """Head-to-head matches, one a row, in the order given.

    Build one with `from_frame` or `credrank.read`.

    Attributes
    ----------
    players : tuple of str
        The names, which may include players who never play.
    a, b : ndarray
        The two sides of each match, as positions in `players`. Side `a` is at home or first.
    outcome : ndarray
        1 where `a` won, 0 for a tie and -1 where `b` won.
    dates : ndarray of datetime64, or None
        When each match was played.
    clusters : ndarray or None
        The cluster of each match, numbered from 0.
    neutral : ndarray of bool, or None
        The matches in which neither side was at home or first.
    covariates : mapping of str to ndarray
        Numeric columns that a fit may use.
    asked_covariates : tuple of str
        Those that were asked for by name. A fit that uses none of them warns.
    categories : Categorical or None
        The category of each match.
    metadata : mapping of str to Categorical
        Further labels of each match, which `cluster=` and `category=` can name later.
    notes : tuple of str
        What the reader chose or left out.
    warnings : tuple of str
        Those of the notes that could change a conclusion. Every fit repeats them.
    """

    _: KW_ONLY
    players: tuple[str, ...]
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    outcome: NDArray[np.int8]
    dates: NDArray[np.datetime64] | None = None
    clusters: NDArray[np.int32] | None = None
    neutral: NDArray[np.bool_] | None = None
    covariates: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    asked_covariates: tuple[str, ...] = ()
    categories: pd.Categorical | None = None
    metadata: Mapping[str, pd.Categorical] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if np.size(self.a) == 0:
            raise InputError("The log has no matches.")
        players = as_names(self.players, None, "player")
        a, b = as_sides(players, self.a, self.b)
        check_players(len(players))
        set_fields(self, players=players, a=a, b=b)
        label_rows(self, len(a), "match")
        outcome = np.asarray(self.outcome)
        if not ((outcome == 1) | (outcome == 0) | (outcome == -1)).all():
            raise InputError("An outcome must be 1 (a won), 0 (a tie) or -1 (b won).")
        covariates = {
            str(name): self._column(name, values, np.float64)
            for name, values in self.covariates.items()
        }
        set_fields(
            self,
            outcome=self._column("outcome", outcome, np.int8),
            dates=self._column("dates", self.dates, "datetime64[us]"),
            neutral=self._column("neutral", self.neutral, np.bool_),
            covariates=ReadOnly(covariates),
            asked_covariates=tuple(self.asked_covariates),
        )
        if self.dates is not None and (undated := np.isnat(self.dates)).any():
            raise InputError(f"The date of match {undated.argmax() + 1:,} is missing.")

    def _column(self, name: str, values: Any, dtype: Any) -> Any:
        if values is None:
            return None
        if np.shape(values) != self.a.shape:
            raise InputError(f"{name} needs one value for each of the {len(self.a):,} matches.")
        return frozen(values, dtype)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        a: str | None = None,
        b: str | None = None,
        winner: str | None = None,
        winner_as: str | None = None,
        loser: str | None = None,
        tied: str | None = None,
        score_a: str | None = None,
        score_b: str | None = None,
        date: str | None = None,
        date_format: str | None = None,
        cluster: str | Sequence[str] | None = None,
        category: str | Sequence[str] | None = None,
        neutral: str | None = None,
        covariates: Sequence[str] | None = None,
        players: Iterable[object] | None = None,
        ignore: Sequence[str] | None = None,
        keep: Sequence[str] | None = None,
        drop_missing: bool = False,
    ) -> "Matches":
        """Build a log from a frame that has one match in each row.

        Columns that are not named are recognised by their usual names, and `notes` says which
        were used.

        Parameters
        ----------
        frame : DataFrame
            Two sides and a winner, two sides and their scores, or a winner and a loser.
        a, b : str, optional
            The columns of the two sides. Side `a` is at home or first.
        winner : str, optional
            The column of the winner's name or of the side that won: model_a/model_b/tie,
            left/right, H/D/A, 1/0/0.5 or 1-0. Any other value is an error, never a tie.
        winner_as : {"names", "sides", "columns"}, optional
            How to read `winner` where that is in doubt, as in `credrank.read`.
        loser : str, optional
            The column of losers, in a log with no sides. All its matches are neutral.
        tied : str, optional
            A column that marks ties, by true/false or by words such as "draw".
        score_a, score_b : str, optional
            The columns of the two scores. The higher one wins.
        date, date_format : str, optional
            The column of dates, and its `strptime` format where the spelling is ambiguous.
        cluster : str or list of str, optional
            A column, such as the prompt, that groups matches which are not independent.
        category : str or list of str, optional
            The column of each match's category, such as a subject or a language.
        neutral : str, optional
            A true/false column that marks matches with no home side.
        covariates : list of str, optional
            Numeric columns that a fit may use; by default all that have no other role.
        players : iterable, optional
            Every player, in the order to keep, including any who never play; by default in order
            of first appearance.
        ignore : list of str, optional
            Columns not to recognise.
        keep : list of str, optional
            Names that look like a total or a placeholder, but are none.
        drop_missing : bool, default False
            Drop and count the rows that lack a needed value, which are otherwise an error.

        Returns
        -------
        Matches
        """
        arguments = dict(locals())
        from credrank.readers.frames import matches_from_frame

        return matches_from_frame(**arguments)

    def __len__(self) -> int:
        return len(self.a)

    def win_table(self) -> WinTable:
        """Count the wins and ties of each pair, keeping who was at home or first.

        Returns
        -------
        WinTable
        """
        size = len(self.players)
        keys = (self.a.astype(np.int64) * size + self.b) * 2
        keys += 1 if self.neutral is None else ~self.neutral
        rows, keys = pd.factorize(keys, sort=True)
        counts = np.bincount(rows * 3 + (self.outcome + 1), minlength=3 * len(keys))
        wins_b, tied, wins_a = counts.reshape(-1, 3).T.astype(np.float64)
        a, b = np.divmod(keys // 2, size)
        return WinTable(
            players=self.players,
            a=a,
            b=b,
            wins_a=wins_a,
            wins_b=wins_b,
            tied=tied,
            seated=keys % 2 == 1,
            notes=self.warnings,
            warnings=self.warnings,
        )

    def describe(self) -> str:
        """Say in a few words how much data there is."""
        matches = counted(len(self), "match", "matches")
        ties = counted(int((self.outcome == 0).sum()), "tie")
        text = f"{counted(len(self.players), 'player')}, {matches} ({ties})"
        return ", ".join([text, *count_groups(self)])

    def _take(self, rows: NDArray[np.intp]) -> "Matches":
        """Keep the matches at these positions, and every player."""
        columns = {
            name: getattr(self, name)[rows]
            for name in ("a", "b", "outcome", "dates", "clusters", "categories", "neutral")
            if getattr(self, name) is not None
        }
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        metadata = {name: labels[rows] for name, labels in self.metadata.items()}
        return replace(self, covariates=covariates, metadata=metadata, **columns)

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        return f"Matches: {self.describe()}", self.win_table()._records(), self.notes
