"""`read`: from whatever the user has to one of the three kinds of data."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import pandas as pd

from credrank._files import note_input
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.match_rows import COUNTS, MATCHES, pair_fields
from credrank.data.roles import Options, given, refuse_others
from credrank.data.tables import Rows, Table, frame_table
from credrank.data.tensor import response_fields
from credrank.errors import InputError, check_choice
from credrank.readers import files
from credrank.readers.arrays import array_data, xarray_data
from credrank.readers.inspect_logs import inspect_runs, is_inspect
from credrank.readers.layouts import table_rows
from credrank.readers.lm_eval import lm_eval_runs
from credrank.readers.merge import merge_rows
from credrank.readers.options import LAYOUTS
from credrank.readers.run_scores import run_rows
from credrank.readers.text import reading


def read(
    source: Any,
    *,
    layout: str | None = None,
    players: Iterable[object] | None = None,
    cluster: Any = None,
    ignore: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    drop_missing: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    key: str | None = None,
    player: str | Sequence[str] | None = None,
    question: str | Sequence[str] | None = None,
    score: str | None = None,
    trial: str | None = None,
    out_of: Any = None,
    max_score: float | None = None,
    a: str | None = None,
    b: str | None = None,
    winner: str | None = None,
    winner_as: str | None = None,
    loser: str | None = None,
    score_a: str | None = None,
    score_b: str | None = None,
    date: str | None = None,
    date_format: str | None = None,
    neutral: str | None = None,
    covariates: str | Sequence[str] | None = None,
    wins_a: str | None = None,
    wins_b: str | None = None,
    tied: str | None = None,
    count: str | None = None,
    mirrored: str | None = None,
    task: str | Sequence[str] | None = None,
    metric: str | Sequence[str] | None = None,
    filter: str | Sequence[str] | None = None,
    scorer: str | Sequence[str] | None = None,
    run: str | None = None,
) -> Responses | Matches | WinTable:
    """Read responses, matches or counts of wins.

    The layout and the usual column names are recognised, and the result's `notes` say what was
    used, skipped or missing. Where two readings are possible, the error names the option that
    settles it. An option that cannot apply is an error.

    Parameters
    ----------
    source : path, list of paths, DataFrame, DataArray, array_like or data
        A CSV, TSV, JSON or JSON Lines file (also gzipped); a Parquet, Excel, .npy or .npz file;
        logs of lm-evaluation-harness or Inspect; or a folder of any of these. Several files or
        frames are merged by name. An array has the shape (players, questions[, trials]). Data
        that is already built is returned as it is.
    layout : {"long", "wide", "matches", "counts", "matrix"}, optional
        The table's layout, where it is not recognised.
    players : iterable, optional
        Every player, in the order to keep, including any who never play; by default in order of
        first appearance. For an array, the names of its rows.
    cluster : str or list of str, optional
        The column that groups questions or matches which are not independent. It is never
        guessed. For harness logs, "task"; for an array, a label for each question.
    ignore : list of str, optional
        Columns to leave out.
    keep : list of str, optional
        Rows or columns of a wide table or a win matrix that are named like a summary, as "Mean"
        is, but are players or questions.
    drop_missing : bool, default False
        Drop and count the rows that lack a name, a result or a date, which are otherwise an error.
    encoding : str, optional
        The encoding of a text file that is not UTF-8.
    sheet, key : str, optional
        The sheet of a workbook, or the array of an .npz file, that holds several.
    player, question : str or list of str, optional
        For responses, the columns of names. Several columns are joined into one name. In a wide
        table, give only the one that labels the rows; "index" is a frame's index, or the rows'
        numbers in a file.
    score : str, optional
        The column of scores: numbers in [0, 1], true/false or pass/fail. An empty score is
        missing, not wrong.
    trial : str, optional
        The column that tells trials apart. Without one, repeated rows are trials.
    out_of : str or int, optional
        The number of trials, or its column, where scores count successes.
    max_score : float, optional
        The full mark, such as 100 for percentages.
    a, b : str, optional
        For matches and counts, the columns of the two sides. Side `a` is at home or first.
    winner : str, optional
        The column of the winner's name or of the side that won: model_a/model_b/tie, left/right,
        H/D/A, 1/0/0.5 or 1-0. Any other value is an error, never a tie.
    winner_as : {"names", "sides"}, optional
        How to read `winner` where its values could be either.
    loser : str, optional
        The column of losers, in a log with no sides. All its matches are neutral.
    score_a, score_b : str, optional
        The columns of the two sides' scores. The higher one wins.
    date, date_format : str, optional
        The column of dates, and its `strptime` format where the spelling is ambiguous.
    neutral : str, optional
        A true/false column that marks matches with no home side.
    covariates : list of str, optional
        Numeric columns of a match log to load. A fit uses those that it is given by name.
    wins_a, wins_b, tied : str, optional
        The columns that count each side's wins, and the ties. In a match log, `tied` marks the
        ties by true/false or by words such as "draw".
    count : str, optional
        The column that says how many matches a row of a match log stands for.
    mirrored : {"same", "distinct"}, optional
        Where every pair is listed in both directions with the same counts, whether the two rows
        count the same games.
    task : str or list of str, optional
        The tasks to keep from harness logs, by name or by a pattern such as "mmlu_*".
    metric, filter, scorer : str or list of str, optional
        Which score to take where a log has several. `filter` is lm-evaluation-harness's and
        `scorer` is Inspect's. Each task takes the first of a list that it has.
    run : str, optional
        Which runs to take: each model's "first" or "latest", "all" as trials, or those with one
        task argument, as in "num_fewshot=5".

    Returns
    -------
    Responses, Matches or WinTable

    Raises
    ------
    InputError
        If the input cannot be read, is ambiguous or is past a limit on size.

    Examples
    --------
    >>> read("votes.csv", a="left", b="right", cluster="prompt")  # doctest: +SKIP
    >>> read("logs/", scorer="match", run="latest")  # doctest: +SKIP
    """
    options = given(**locals())
    options.pop("source", None)
    check_choice("layout", layout, (*LAYOUTS, None))
    if isinstance(players, Iterable) and not isinstance(players, str):
        options["players"] = list(players)
    if isinstance(source, list | tuple) and source and all(isinstance(r, dict) for r in source):
        source = pd.DataFrame(source)
    elif hasattr(source, "to_pandas") and not hasattr(source, "dims"):
        source = source.to_pandas()
    several = isinstance(source, list | tuple) and any(map(_is_input, source))
    inputs = list(source) if several else [source]
    if any(isinstance(each, Data) for each in inputs):
        return _built(inputs, options)
    if not several and not _is_input(source):
        return _unlabelled(source, options)
    if not all(map(_is_input, inputs)):
        raise InputError("A list of inputs may hold paths and frames. Stack arrays into one first.")
    found: list[Path | pd.DataFrame] = []
    for each in inputs:
        found += [each] if isinstance(each, pd.DataFrame) else files.find_files(each)
    paths = [each for each in found if isinstance(each, Path)]
    _refuse_repeats(paths)
    logs = any(map(files.is_log, paths))
    data = _build(_log_rows(found, options), options) if logs else _from_tables(found, options)
    for path in paths:
        note_input(path)
    return data


def _is_input(source: object) -> bool:
    return isinstance(source, str | os.PathLike | pd.DataFrame | Data)


def _built(inputs: list[Any], options: Options) -> Data:
    refuse_others(options, (), "data that is already built")
    if len(inputs) > 1 and not all(isinstance(each, WinTable) for each in inputs):
        raise InputError(
            "Of data that is already built only win tables can be merged. Give the files or "
            "frames instead."
        )
    return reduce(add, inputs)


def _unlabelled(source: Any, options: Options) -> Data:
    if hasattr(source, "data_vars"):
        raise InputError("Give one variable of the xarray Dataset, as in dataset['score'].")
    if hasattr(source, "dims"):
        return xarray_data(source, options)
    if not isinstance(source, list | tuple) and not hasattr(source, "__array__"):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a pandas DataFrame or an array."
        )
    return array_data(source, options)


def _refuse_repeats(paths: list[Path]) -> None:
    seen = set()
    for path in paths:
        if path.resolve() in seen:
            raise InputError(f"{path.name} is given twice, which would count its results twice.")
        seen.add(path.resolve())


def _log_rows(found: list[Path | pd.DataFrame], options: Options) -> Rows:
    logs = [each for each in found if isinstance(each, Path) and files.is_log(each)]
    if len(logs) < len(found) or len(set(map(is_inspect, logs))) > 1:
        raise InputError(
            "The logs of a harness cannot be merged with tables or with another harness's logs, "
            "since their questions are named differently."
        )
    if is_inspect(logs[0]):
        return run_rows(inspect_runs(logs), options, "Inspect", "scorer")
    return run_rows(lm_eval_runs(logs), options, "lm-evaluation-harness", "filter")


def _from_tables(found: list[Path | pd.DataFrame], options: Options) -> Data:
    paths = [each for each in found if isinstance(each, Path)]
    usable = {name for path in paths for name in files.format_for(path).options}
    what = paths[0].name if paths else "a frame"
    refuse_others(options.keys() & files.FORMAT_OPTIONS, usable, what)
    roles = {name: value for name, value in options.items() if name not in files.FORMAT_OPTIONS}
    sole_players = dict(zip(paths, files.player_names(paths), strict=True)) if found[1:] else {}
    parts, names = [], []
    for place, each in enumerate(found, 1):
        path = each if isinstance(each, Path) else None
        with reading(path) if path else nullcontext():
            content = files.open_file(path, options) if path else frame_table(each)
            if not isinstance(content, Table):
                if len(found) > 1:
                    raise InputError("An array has no names by which to merge it with others.")
                return array_data(content, roles)
            parts.append(table_rows(content, roles, sole_players.get(path) if path else None))
        names.append(path.name if path else f"Frame {place}")
    return _build(merge_rows(parts, names), options)


def _build(rows: Rows, options: Options) -> Data:
    players = options.get("players")
    if rows.kind == MATCHES:
        return Matches(**pair_fields(rows, players))
    if rows.kind == COUNTS:
        return WinTable(**pair_fields(rows, players))
    return Responses(**response_fields(rows, players))
