"""The totals and averages round a wide table or a win matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._options import flag
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.names import summary_columns, summary_rows, vouched_for
from credrank.readers.roles import Roles


def data_rows(
    columns: Sequence[Column], labels: pd.Categorical, roles: Roles, notes: list[str]
) -> NDArray[np.bool_]:
    """Mark the rows to read, and refuse summaries. An ignored one goes as a row too."""
    headers = [column.name for column in columns]
    kept = vouched_for(roles.options)
    if strangers := vouched_for({"keep": roles.options.get("keep", ())}).difference(
        headers, labels.categories
    ):
        raise InputError(f"There is no row or column {listed(strangers)} for {flag('keep')}.")
    filled = np.zeros(len(labels), dtype=bool)  # a footnote may follow the totals
    for column in columns:
        filled |= ~column.blank()
        if filled.all():
            break
    rows = summary_rows(list(labels[filled].unique()), kept)
    if found := summary_columns(headers, kept):
        raise InputError(
            f"Column {found[0]!r} looks like a summary of the others. Leave it out with "
            f"{flag('ignore', [*roles.named('ignore'), *found])} or, if it is none, give "
            f"{flag('keep', found)}."
        )
    if found := [name for name in rows if name not in roles.named("ignore")]:
        raise InputError(
            f"A row, {found[0]!r}, looks like a summary of the others. Remove {listed(found)} or, "
            f"if it is none, give {flag('keep', found)}."
        )
    if rows:
        notes.append(f"Left out {listed(rows)} as a row too.")
    return ~labels.isin(rows)
