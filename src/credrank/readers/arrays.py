"""NumPy and xarray arrays, which are data with no table between."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._options import Options, flag, refuse_others
from credrank.data import Responses, WinTable
from credrank.data.labels import GROUPINGS, as_numbers, as_written
from credrank.data.limits import check_cells, check_players
from credrank.data.win_table import REVERSED_NOTE
from credrank.errors import InputError, check_choice, check_number
from credrank.readers.build import checked_notes
from credrank.readers.options import MISSING
from credrank.readers.roles import Roles
from credrank.readers.tables.matrix import MATRIX_NOTE
from credrank.readers.tensor import wrong_score

_OPTIONS = {"players", "keep", "out_of", "max_score", "better", "tolerance", "missing", *GROUPINGS}


def array_data(array: Any, options: Options) -> Responses | WinTable:
    """Read a tensor of scores, or a square matrix of wins."""
    layout = options.get("layout")
    if layout not in (None, "matrix", "wide"):
        raise InputError(f"{flag('layout', layout)} cannot apply to an array.")
    if layout == "matrix" or (options.keys() <= {"players"} and _is_win_matrix(array)):
        refuse_others(options, {"layout", "players"}, "a win matrix")
        check_players(np.shape(array)[0] if hasattr(array, "shape") and array.ndim else 2)
        table = WinTable.from_matrix(array, players=options.get("players"))
        note = REVERSED_NOTE if REVERSED_NOTE in table.findings else MATRIX_NOTE
        return replace(table, **checked_notes(vars(table), [note], options))
    refuse_others(options, _OPTIONS | {"layout"}, "an array")
    return _responses(array, options, None, "Read as scores of players x questions x trials.")


def xarray_data(array: Any, options: Options) -> Responses | WinTable:
    """Read a DataArray, whose dimensions are recognised by name and labelled by coordinates."""
    if options.get("layout") == "matrix":
        return array_data(array.to_pandas() if array.ndim == 2 else array, options)
    allowed = _OPTIONS | {"player", "question", "trial"}
    refuse_others(options, allowed, "an xarray array")
    array = array.rename({name: str(name) for name in array.dims})
    axes = {role: options[role] for role in ("player", "question", "trial") if role in options}
    roles = Roles(array.dims, axes)
    needed = ["player", "question", "trial"][: max(array.ndim, 2)]
    lost = [role for role in needed if not roles.find(role)]
    if len(lost) == len(roles.free) == 1:
        roles.chosen[lost[0]] = roles.free
    dims = [name for role in needed for name in roles.chosen.get(role, [])]
    if len(dims) != len(needed) or set(dims) != set(array.dims):
        raise InputError(
            f"Say which of the dimensions {listed(array.dims)} is which, with {flag('player')}, "
            f"{flag('question')} and, for a third, {flag('trial')}."
        )
    array = array.transpose(*dims)
    players, questions = (array.get_index(name) for name in dims[:2])
    if "players" in options and dims[0] in array.coords:
        raise InputError(f"{flag('players')} cannot apply: the array names its players itself.")
    for option in GROUPINGS:
        if isinstance(coordinate := options.get(option), str):
            check_choice(option, coordinate, list(array.coords))
            options = {**options, option: array[coordinate].values}
    note = roles.sentence("an array of scores")
    return _responses(array.data, {"players": players, **options}, questions, note)


def _responses(array: Any, options: Options, questions: pd.Index | None, note: str) -> Responses:
    for name in ("out_of", *GROUPINGS):
        if isinstance(options.get(name), str):
            raise InputError(f"{flag(name)} cannot name a column, since an array has none.")
    if options.keys() >= {"out_of", "better"}:
        raise InputError(f"Give {flag('out_of')} or {flag('better')}, not both.")
    if "max_score" in options:
        if other := next((name for name in ("out_of", "better") if name in options), None):
            raise InputError(f"Give {flag(other)} or {flag('max_score')}, not both.")
        check_cells(getattr(array, "shape", ()))
        array = as_numbers(array, "Scores") / check_number(
            "max_score", options["max_score"], above=0
        )
    notes = [note]
    check_choice("missing", options.get("missing", "skip"), MISSING)
    if options.get("missing") == "wrong":
        check_cells(getattr(array, "shape", ()))
        array = (as_written if "better" in options else as_numbers)(array, "Scores")
        absent, (worst, called) = (
            np.isnan(array),
            wrong_score(array, options.get("better"), options.get("tolerance")),
        )
        notes.append(f"Counted {counted(absent.sum(), 'absent score')} as {called}.")
        array[absent] = worst if np.isfinite(worst) else np.nan  # refused below, at its own cell
    try:
        data = Responses.from_array(
            array,
            players=options.get("players"),
            questions=questions,
            out_of=options.get("out_of"),
            better=options.get("better"),
            tolerance=options.get("tolerance"),
            cluster=options.get("cluster"),
            category=options.get("category"),
        )
    except InputError as error:
        if "[0, 1]" not in str(error) or "max_score" in options:
            raise
        raise InputError(
            f"{error} For percentages or marks give {flag('max_score')}, for counts of successes "
            f"{flag('out_of')}, for any other scale {flag('better')}, and for a square matrix of "
            f"wins {flag('layout', 'matrix')}."
        ) from None
    return replace(data, **checked_notes({"players": data.players}, notes, options))


def _is_win_matrix(array: Any) -> bool:
    """Tell a square of counts, with an empty diagonal, from scores."""
    if hasattr(array, "shape") and (array.ndim != 2 or array.shape[0] != array.shape[1]):
        return False
    check_cells(getattr(array, "shape", ()))
    counts = as_numbers(array, "Scores")
    square = counts.ndim == 2 and counts.shape[0] == counts.shape[1]
    return square and bool((counts > 1).any()) and not np.nan_to_num(counts.diagonal()).any()
