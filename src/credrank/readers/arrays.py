"""NumPy and xarray arrays, which are data with no table between."""

from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._notes import READING, Note
from credrank._options import Options, flag, refuse_others
from credrank.data import Responses, WinTable
from credrank.data.labels import as_names, as_numbers, as_written
from credrank.data.limits import check_cells, check_players
from credrank.data.responses import check_shape
from credrank.data.schema import Schema
from credrank.data.win_table import REVERSED_NOTE
from credrank.errors import InputError
from credrank.readers.gaps import Gaps, settle_gaps
from credrank.readers.roles import Roles
from credrank.readers.rows import LABELS
from credrank.readers.scales import SCALES, check_direction, on_scale, score_scale
from credrank.readers.tables.matrix import MATRIX_NOTE

_OPTIONS = {"players", "keep", "tolerance", "missing", *SCALES, *LABELS}


def array_data(array: Any, options: Options) -> Responses | WinTable:
    """Read a tensor of scores, or a square matrix of wins."""
    layout = options.get("layout")
    if layout not in (None, "matrix", "wide"):
        raise InputError(f"{flag('layout', layout)} cannot apply to an array.")
    if layout == "matrix" or (options.keys() <= {"players", "keep"} and _is_win_matrix(array)):
        refuse_others(options, {"layout", "players", "keep"}, "a win matrix")
        check_players(np.shape(array)[0] if hasattr(array, "shape") and array.ndim else 2)
        table = WinTable.from_matrix(array, players=options.get("players"))
        return table if REVERSED_NOTE in table.findings else table.noted([MATRIX_NOTE])
    refuse_others(options, _OPTIONS | {"layout"}, "an array")
    note = Note(READING, "Read as scores of players x questions x trials.")
    return _responses(array, options, None, note)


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
    note, named = roles.sentence("an array of scores"), {"players": players, **options}
    data = _responses(array.data, named, questions, note, str(array.name or ""))
    labels = {
        str(name): pd.Categorical(each.values)
        for name, each in array.coords.items()
        if each.dims == (dims[1],)
    }
    return replace(data, metadata=labels)


def _responses(
    array: Any, options: Options, questions: pd.Index | None, note: Note, metric: str = ""
) -> Responses:
    if isinstance(out_of := options.get("out_of"), str):
        raise InputError(f"{flag('out_of')} cannot name a column, since an array has none.")
    scale = score_scale(options)
    schema = Schema({"score": (metric,) * bool(metric)}, scale)
    if hasattr(array, "shape"):
        check_shape(tuple(array.shape))
    if type(array) is not np.ndarray or array.dtype.kind not in "fiu":
        array = (as_written if scale.better else as_numbers)(array, "Scores")
        check_shape(array.shape)

    def fail(position: int, why: str, hint: str) -> NoReturn:
        cell = np.unravel_index(position, array.shape)
        player = as_names(options.get("players"), len(array), "player")[cell[0]]
        question = as_names(questions, array.shape[1], "question")[cell[1]]
        square = hint and array.shape == (len(array), len(array))
        raise InputError(
            f"Player {player!r} has {array[cell]:g} on question {question!r}, {why}",
            hint + f" For a matrix of wins give {flag('layout', 'matrix')}." * bool(square),
        )

    if out_of is None:
        array = on_scale(array, scale, fail, metric)
    check_direction(schema)
    data = Responses.from_array(
        array,
        players=options.get("players"),
        questions=questions,
        out_of=out_of,
        better=scale.better,
        tolerance=scale.tolerance,
    )
    if out_of is not None:
        data = replace(data, successes=on_scale(data.successes, scale, fail, metric, data.trials))
    depth: Any = out_of if data.scores is None else data.scores.shape[2]
    unasked = np.nan_to_num(depth - data.trials).astype(int) if "missing" in options else 0
    data = data.noted([note], **vars(schema))
    return settle_gaps(data, Gaps(unasked=unasked), options.get("missing"))


def _is_win_matrix(array: Any) -> bool:
    """Tell a square of counts, with an empty diagonal, from scores."""
    if hasattr(array, "shape") and (array.ndim != 2 or array.shape[0] != array.shape[1]):
        return False
    check_cells(getattr(array, "shape", ()))
    counts = as_numbers(array, "Scores")
    square = counts.ndim == 2 and counts.shape[0] == counts.shape[1]
    return square and bool((counts > 1).any()) and not np.nan_to_num(counts.diagonal()).any()
