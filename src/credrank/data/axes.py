"""The labels of a frame that is given where an array would do."""

from collections.abc import Iterable

import pandas as pd

from credrank._display import listed
from credrank.data.labels import as_names, as_text
from credrank.data.vocabulary import is_usual_for, plain, summary_rows
from credrank.errors import InputError


def rows_lose(rows: object, columns: object = None) -> bool:
    """Tell by the titles of a win matrix's axes that the column beats the row."""
    return plain(rows).startswith(("loser", "losing")) or plain(columns).startswith("winn")


def label_axis(axis: pd.Index, names: Iterable[object] | None, kind: str) -> tuple[str, ...]:
    """Return the given names, or else the frame's own."""
    own = ["/".join(map(as_text, cell if isinstance(cell, tuple) else [cell])) for cell in axis]
    if names is None:
        if found := summary_rows(own, ()):
            raise InputError(
                f"{listed(found)} in the frame looks like a summary of the others. Drop it or, if "
                f"it is none, give the names in {kind}s=."
            )
        return as_names(own, None, kind)
    labels = as_names(names, len(own), kind)
    if list(labels) != own and set(labels) == set(own) and not isinstance(axis, pd.RangeIndex):
        raise InputError(
            f"{kind}s= has the frame's own names in another order, and would swap their results. "
            "Leave it out, or reorder the frame with .loc."
        )
    return labels


def refuse_question_rows(frame: pd.DataFrame) -> None:
    """Refuse a frame of scores whose labels suggest that the columns are the players."""
    down, across = frame.index, frame.columns
    if is_usual_for("player", down.name) or is_usual_for("question", across.name):
        return
    titled = is_usual_for("question", down.name) or is_usual_for("player", across.name)
    if titled or (down.dtype.kind in "iu" and across.dtype.kind not in "iu"):
        raise InputError(
            f"from_array takes a row for each player, but the frame's {len(frame):,} rows look "
            "like questions. If they are, give frame.T; if they are players, name them in players=."
        )
