"""Counts for pairs that list the same games once for each side."""

import numpy as np

from credrank._options import flag
from credrank.errors import InputError, check_choice
from credrank.readers.rows import Rows, number_names


def settle_mirrors(rows: Rows, mirrored: str | None) -> Rows:
    """Where every row has a mirror image, keep both or one of the two, as the user says."""
    check_choice("mirrored", mirrored, ("same", "distinct", None))
    if mirrored == "distinct":
        return rows
    values = rows.values
    names, (a, b) = number_names([values["a"], values["b"]])
    counts = values["wins_a"], values["wins_b"], values["tied"]
    forward = np.array([a, b, *counts])[:, a < b]
    back = np.array([b, a, counts[1], counts[0], counts[2]])[:, a > b]
    if forward.shape != back.shape or not np.array_equal(
        forward[:, np.lexsort(forward)], back[:, np.lexsort(back)]
    ):
        if mirrored:
            raise InputError(
                f"{flag('mirrored', 'same')} cannot apply: not every row has a mirror image with "
                "the sides and their wins swapped."
            )
        return rows
    if mirrored is None:
        raise InputError(
            f"Every pair is listed in both directions with the same counts, as {names[a[0]]!r} and "
            f"{names[b[0]]!r} are. If both rows count the same games choose "
            f"{flag('mirrored', 'same')}, and if not {flag('mirrored', 'distinct')}."
        )
    half = {role: column[a < b] for role, column in values.items()}
    half["neutral"] = np.ones(forward.shape[1], dtype=bool)
    note = "Counted each pair's two rows once, with no side at home."
    return Rows(rows.kind, half, [*rows.notes, note])
