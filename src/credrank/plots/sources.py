"""What a figure is drawn from: the fit, the players to show, and what to say about them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank.comparison.result import Comparison, category_notes, compared_design
from credrank.comparison.settings import same_games_note, stretch_note
from credrank.data.labels import find_players
from credrank.errors import InputError, check_count
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

Source = Ranking | Comparison
MOST_ROWS = 400
PREDICTED = "‡ This player has no games in the category: its results in the others predict it."


def as_ranking(source: Source) -> Ranking:
    """Return the ranking, or that behind a comparison."""
    if not isinstance(source, Source):
        raise InputError(
            f"A plot needs a Fit, a Ranking or a Comparison, not {type(source).__name__}. "
            "Call credrank.fit first."
        )
    return source if isinstance(source, Ranking) else source.fit


def as_fit(source: Source, wanted: str) -> Fit:
    """Return the fit behind a ranking."""
    if not isinstance(fit := as_ranking(source).root, Fit):
        raise InputError(f"Only a fit by credrank.fit has {wanted}; for your own model, use ArviZ.")
    return fit


def as_comparison(source: Source) -> Comparison:
    """Return the comparison, or run the updaters on a fit's data."""
    return source if isinstance(source, Comparison) else Comparison(as_ranking(source))


def chosen(
    summary: pd.DataFrame, top: int | None, players: Iterable[object] | None
) -> pd.DataFrame:
    """Keep the rows to draw, best first."""
    if players is not None:
        if top is not None:
            raise InputError("Give top= or players=, not both.")
        table = summary.iloc[sorted(find_players(list(summary.index), players))]
    else:
        table = summary.head(MOST_ROWS if top is None else check_count("top", top))
    if not 0 < len(table) <= MOST_ROWS:
        raise InputError(f"A plot shows from 1 to {MOST_ROWS} players, not {len(table):,}.")
    return table


def groups(table: pd.DataFrame) -> NDArray[np.int64]:
    """Return the group of each player of a summary; the games compare players within one."""
    return np.broadcast_to(table.get("group", 1), len(table))


def unlinked(table: pd.DataFrame) -> pd.Series:
    """Mark the players of a summary that the games cannot compare with the largest group."""
    idle = (np.asarray(table.get("games", 1)) == 0) & ~_elsewhere(table)
    return pd.Series(idle | (groups(table) > 1), table.index)


def stopped(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the rows of those who no longer play."""
    return ~table["playing"].to_numpy(bool) if "playing" in table else np.zeros(len(table), bool)


def predicted(table: pd.DataFrame) -> pd.Series:
    """Mark the players of a category's summary whom only the other categories place."""
    absent = _elsewhere(table) | np.asarray(table.get("predicted", False))
    return ~unlinked(table) & absent


def _elsewhere(table: pd.DataFrame) -> NDArray[np.bool_]:
    return table.index.isin(table.attrs.get("predicted", []))


def extent(fit: Ranking, table: pd.DataFrame) -> str:
    """Say how much of the field a table holds."""
    shown, field = len(table), len(fit.players)
    if shown == field:
        return f"{field:,} players"
    return f"{'top ' if table['rank'].iloc[-1] == shown else ''}{shown:,} of {field:,} players"


def like_for_like(compared: Comparison) -> list[str]:
    """Say which games the updaters saw, and how their ratings were put on the posterior's scale."""
    design = compared_design(compared.fit)
    used = {name: ratings.settings for name, ratings in compared.ratings.items()}
    notes = [same_games_note(used, design), *category_notes(compared.fit)]
    return notes + stretch_note(compared.stretch, design)


def scope(table: pd.DataFrame) -> list[str]:
    """Return the sentences without which a figure of these players could mislead."""
    notes = [table.attrs["scope"]]
    if unlinked(table).any():
        notes.append(
            "† The games cannot compare this player with the main group: that order rests on the "
            "prior alone."
        )
    if predicted(table).any():
        notes.append(PREDICTED)
    if stopped(table).any():
        notes.append("§ Has stopped playing.")
    return notes + cautions(table)


def cautions(table: pd.DataFrame) -> list[str]:
    """Say that there are warnings, which are too long to stand under a figure."""
    count = len(table.attrs.get("warnings", ()))
    return [f"Read this with the {counted(count, 'warning')} about its data."] if count else []
