"""`read`: from whatever the user has to one of the three kinds of data."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credrank._files import note_input
from credrank._notes import NAMED_BY_FILE
from credrank._options import Options, flag, given, refuse_others
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.reducers import check_reducer, is_reducer, reduced
from credrank.data.responses import checked_tolerance
from credrank.errors import InputError, check_choice
from credrank.readers import files, formats
from credrank.readers.arrays import array_data, xarray_data
from credrank.readers.build import build
from credrank.readers.clusters import with_usual_clusters, without_clusters
from credrank.readers.costs import PER_PLAYER, names_a_column, with_prices
from credrank.readers.formats.table import Table, column_names, frame_table
from credrank.readers.formats.text import reading
from credrank.readers.gaps import settle_built
from credrank.readers.grouping import (
    is_among,
    names_columns,
    with_dates,
    with_labels,
    with_metadata,
    with_suggestion,
)
from credrank.readers.harnesses import are_logs, log_rows
from credrank.readers.lazy import lazy_frames, lazy_rows, refuse_row_labels
from credrank.readers.merge import merge_rows
from credrank.readers.names import refuse_doubtful_names
from credrank.readers.options import LAYOUTS, MISSING, with_read_options
from credrank.readers.paths import pattern_name, player_names, refuse_two_ways
from credrank.readers.rows import LABELS, METADATA, Rows
from credrank.readers.side_tables import read_metadata
from credrank.readers.tables.layouts import table_rows


@with_read_options
def read(source: Any, **keywords: Any) -> Responses | Matches | WinTable:
    """Read responses, matches or counts of wins.

    The layout and the usual column names are recognised, and the result's `notes` say what was
    used, skipped or missing. Where two readings are possible, the error names the option that
    settles it. An option that cannot apply is an error.

    Parameters
    ----------
    source : path, list of paths, frame, DataArray, array_like or data
        A CSV, TSV, JSON, JSON Lines or PGN file (also gzipped); a Parquet, Excel, .npy or .npz
        file; the logs of an evaluation harness; or a folder of any of these. Several files or
        frames are merged by name, and a path may name its parts, as
        ``"runs/{player}/{trial}/results.csv"`` does. An array has the shape (players,
        questions[, trials]). Data that is already built is returned as it is, or with the
        clusters, categories or weights asked for. The matches in a lazy DuckDB, Polars, Ibis or
        Spark frame are counted by its engine, and give a win table.
    {options}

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
    return read_with(partial(parse, source), keywords, source)


def read_with(parser: Callable[[Options], Rows | Data], keywords: Options, source: object) -> Data:
    """Check the options, build what the parser makes of them, and add metadata and labels."""
    options = given(**keywords)
    check_choice("layout", options.get("layout"), (*LAYOUTS, None))
    check_choice("missing", options.get("missing"), (*MISSING, None))
    checked_tolerance(options.get("better"), options.get("tolerance"))
    if isinstance(players := options.get("players"), Iterable) and not isinstance(players, str):
        options["players"] = list(players)
    metadata = read_metadata(options.pop("metadata")) if "metadata" in options else {}
    options.pop("crossed", None)
    check_reducer(reducer := options.get("reduce"))
    if reducer != "mean":  # which only tells a harness to set its own score aside
        options.pop("reduce", None)
    prices = None if names_a_column(options.get("cost")) else options.pop("cost", None)
    if "cost" in options and isinstance(source, Data):
        raise InputError("Name a column of costs while reading the file.", PER_PLAYER)
    labels = {option: options[option] for option in LABELS if option in options}
    if not isinstance(labels.get("weight", ""), str) and names_columns(labels["weight"]):
        labels["weight"] = pd.Series(list(labels["weight"])).to_numpy()
    # A reader is told only of the labels that its own columns give.
    for option, grouping in labels.items():
        if isinstance(source, Data) or not names_columns(grouping) or is_among(grouping, metadata):
            del options[option]
    for option, grouping in labels.items():
        if not names_columns(grouping):
            refuse_row_labels(source, options, option)
    dating = {name: options[name] for name in ("date", "date_format") if name in options}
    if np.isscalar(date := dating.get("date")) and not isinstance(source, Responses):
        of_questions = is_among(str(date), metadata)
    else:
        of_questions = date is not None
    data = parser(
        {name: options[name] for name in options if not (of_questions and name in dating)}
    )
    if isinstance(data, Rows):
        columns = dict(data.schema.columns)
        labels = {use: list(columns[use]) for use in LABELS if use in columns} | labels
        for use in filter(options.__contains__, LABELS):
            columns[use] = tuple(
                key for key in data.named(METADATA) if is_among(options[use], [key])
            )
        logged, schema = data.schema.reduce, replace(data.schema, columns=columns, reduce=None)
        data = build(replace(data, schema=schema), options)
    else:
        logged = None
    data = _reduced(data, reducer, logged)
    if prices is not None:
        data = with_prices(data, prices)
    if isinstance(data, Matches):
        _check_aligned(labels.get("weight"), source)
    elif isinstance(data, Responses):
        _refuse_by_row(labels | dating, source, len(data.questions))
    if metadata:
        data = with_metadata(data, metadata)
    data = with_labels(data, options | labels | {"crossed": keywords.get("crossed")})
    if of_questions or (dating and isinstance(data, Responses)):
        data = with_dates(data, options)
    if keywords.get("cluster") is False:
        data = without_clusters(data)
    elif not isinstance(source, Data):
        data = with_usual_clusters(data)
    if keywords.get("judge") is False:
        data = replace(data, judges=None).noted(columns={**data.schema.columns, "judge": ()})
    if isinstance(source, Data):
        return data
    refuse_doubtful_names(data, options)
    return with_suggestion(data)


def _reduced(data: Data, asked: str | None, logged: str | None) -> Data:
    """Make one score of each question's trials: as the user asks, or else as the logs did."""
    if asked and (done := data.schema.reduce) and asked != done:
        raise InputError(
            f"The data is already scored by {done}. Read its trials again for {asked}."
        )
    if (name := asked or logged) in (None, "mean", data.schema.reduce):
        return data
    if not isinstance(data, Responses):
        raise InputError(f"{flag('reduce')} applies to the trials of responses, and not to games.")
    if not is_reducer(name):
        raise InputError(
            f"The logs reduce their trials in different ways: {name}.",
            f"Choose one for all with {flag('reduce')}, such as {flag('reduce', 'mean')}.",
        )
    return reduced(data, str(name), logged=name == logged)


def _check_aligned(weight: object, source: object) -> None:
    if (
        isinstance(weight, pd.Series)
        and isinstance(source, pd.DataFrame)
        and not weight.index.equals(source.index)
    ):
        raise InputError(
            "The weights have another index than the frame. Put them in a column of it, and name "
            f"that with {flag('weight')}."
        )


def _refuse_by_row(labels: Options, source: object, questions: int) -> None:
    """Refuse a column of a long frame, whose row numbers could pass for the questions' ids."""
    if isinstance(source, pd.DataFrame) and len(source) != questions and source.index.is_unique:
        for option, values in labels.items():
            if isinstance(values, pd.Series) and values.index.equals(source.index):
                raise InputError(
                    f"{flag(option)} has a value for each row of the frame, and needs one for each "
                    "question. Put it in a column of the frame, and give that column's name."
                )


def parse(source: Any, options: Options) -> Rows | Data:
    """Return the rows of tables and logs, or the data of a source that has no rows."""
    if frames := lazy_frames(source, options):
        return lazy_rows(frames, options)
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
    parts: dict[Path, dict[str, str]] = {}
    named: dict[Path, str] = {}
    for each in inputs:
        if isinstance(each, pd.DataFrame):
            found.append(each)
        else:
            parts |= (own := files.find_files(each))
            found += own
            named |= {path: pattern_name(each, path) for path in own if own[path]}
    _refuse_repeats([each for each in found if isinstance(each, Path)])
    for path in parts:
        note_input(path)
    if are_logs(found, options):
        return log_rows(found, options, parts)
    by_path = dict(zip(parts, player_names(list(parts), source), strict=True))
    return _from_tables(found, options, parts, by_path, named)


def _is_input(source: object) -> bool:
    return isinstance(source, str | os.PathLike | pd.DataFrame | Data)


def _built(inputs: list[Any], options: Options) -> Data:
    if len(inputs) == 1 and isinstance(inputs[0], Responses) and "missing" in options:
        refuse_others(options, {"missing", "keep"}, "data that is already built")
        return settle_built(inputs[0], options["missing"])
    refuse_others(options, {"keep"}, "data that is already built")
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


def _from_tables(
    found: list[Path | pd.DataFrame],
    options: Options,
    parts: Mapping[Path, Mapping[str, str]],
    named: Mapping[Path, str],
    by_pattern: Mapping[Path, str],
) -> Rows | Data:
    paths = list(parts)
    usable = {name for path in paths for name in formats.format_for(path).options}
    what = paths[0].name if paths else "a frame"
    refuse_others(options.keys() & formats.FORMAT_OPTIONS, usable, what)
    roles = {name: value for name, value in options.items() if name not in formats.FORMAT_OPTIONS}
    tables, names, distinct = [], [], len({path.name for path in paths}) == len(paths)
    for place, each in enumerate(found, 1):
        path = each if isinstance(each, Path) else None
        with reading(path) if path else nullcontext():
            content = formats.open_file(path, options) if path else _frame_table(each, options)
            if not isinstance(content, Table):
                if len(found) > 1:
                    raise InputError("An array has no names by which to merge it with others.")
                return array_data(content, roles)
            name = named[path] if path else f"Frame {place}" if found[1:] else None
            table = replace(content, name=name)
            if path and path in by_pattern:
                table = replace(content, name=by_pattern[path], parts=parts[path])
            tables.append(table_rows(table, roles))
        names.append(path.name if path and distinct else str(name))
    by_file = any(note.code == NAMED_BY_FILE for rows in tables for note in rows.notes)
    if by_file and not any(parts.values()) and "player" not in options:
        refuse_two_ways(paths)
    return merge_rows(tables, names)


def _frame_table(frame: Any, options: Options) -> Table:
    table = frame_table(frame)
    if options.get("layout") != "matches":
        return table
    numeric = column_names(name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf")
    return replace(table, numeric=numeric)
