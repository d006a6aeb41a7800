"""The totals and averages round a wide table or a win matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._notes import Note
from credrank.data.vocabulary import summary_columns, summary_rows
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.names import keep_flag, vouched_for
from credrank.readers.roles import Roles


def data_rows(
    columns: Sequence[Column], labels: pd.Categorical, roles: Roles, notes: list[Note]
) -> NDArray[np.bool_]:
    """Mark the rows to read, and refuse summaries. An ignored one goes as a row too."""
    headers = [column.name for column in columns]
    kept = vouched_for(roles.options)
    filled = np.zeros(len(labels), dtype=bool)  # a footnote may follow the totals
    for column in columns:
        filled |= ~column.blank()
        if filled.all():
            break
    rows = summary_rows(list(labels[filled].unique()), kept)
    if found := summary_columns(headers, kept):
        raise InputError(
            f"Column {found[0]!r} looks like a summary of the others.",
            f"Leave it out with {roles.ignoring(found)} or, if it is none, give "
            f"{keep_flag(roles.options, found)}.",
        )
    if found := [name for name in rows if name not in roles.named("ignore")]:
        raise InputError(
            f"A row, {found[0]!r}, looks like a summary of the others. Remove {listed(found)}.",
            f"If it is none, give {keep_flag(roles.options, found)}.",
        )
    if rows:
        notes.append(Note("left-out", f"Left out {listed(rows)} as a row too."))
    return ~labels.isin(rows)
