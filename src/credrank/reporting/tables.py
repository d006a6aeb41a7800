"""Tables as Markdown, LaTeX, CSV and JSON. Users' text stays text in each."""

import csv
import io
import json
import math
import os
import re
from ast import literal_eval
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from credrank._display import level, printable, with_denominators
from credrank._scale import measure, scale_of
from credrank.errors import InputError, check_choice
from credrank.reporting.latex import latex
from credrank.reporting.phrasing import without_advice

SUFFIXES = {"markdown": ".md", "latex": ".tex", "csv": ".csv", "json": ".json"}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# An underscore inside a word is never emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")


def render(table: pd.DataFrame, format: str, headings: Mapping[str, str] | None = None) -> str:
    """Write a table with its index first. CSV and JSON keep every digit.

    `headings` replaces the names of columns, in CSV and Markdown.
    """
    check_choice("format", format, SUFFIXES)
    if format in ("markdown", "latex"):
        table = with_denominators(table)
    numbered = table.index.name is None and isinstance(table.index, pd.RangeIndex)
    flat = table.reset_index(drop=numbered, allow_duplicates=True).rename(columns=str)
    if format in ("csv", "json") and scale_of(table.attrs).in_points:
        # These formats have no place for a note, and points mean nothing without their anchor.
        for name in filter(table.attrs.__contains__, ("scale", "reference", "origin")):
            value = table.attrs[name]
            quoted = name == "reference" and value[0] in "'\""  # a player, as a sentence has it
            flat.insert(flat.shape[1], name, literal_eval(value) if quoted else value, True)
    if format == "json":
        return _json(flat)
    if format == "latex":
        return latex(flat, table.attrs, _note(table, without_advice))
    flat = flat.rename(columns=headings or {})
    if format == "csv":
        return _csv(flat)
    return _markdown(flat, _note(table))


def format_of(path: str | os.PathLike[str]) -> str:
    """Return the format that a file's suffix stands for."""
    for format, suffix in SUFFIXES.items():
        if Path(path).suffix.lower() == suffix:
            return format
    raise InputError(
        f"Cannot tell a format from the name {path}. End it in {', '.join(SUFFIXES.values())}, "
        "or give format=."
    )


def escape_markdown(text: str) -> str:
    """Keep text from being read as Markdown or HTML."""
    return _MARKDOWN.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;")


def _note(table: pd.DataFrame, worded: Callable[[str], str] = str) -> str:
    """Say what the intervals of a summary are, what they apply to, and any warnings."""
    about, parts = table.attrs, []
    if "baseline" in about and "win_rate" in table:
        parts.append(
            f"Win rates are against {about['baseline']}, with {level(about['prob'])} HDIs."
        )
    elif "prob" in about and "hdi_low" in table:
        parts.append(f"Strengths are in {measure(about)}, with {level(about['prob'])} HDIs.")
    elif scale_of(about).in_points:
        what = "Strengths" if "reference" in about else "Differences"
        parts.append(f"{what} are in {measure(about)}.")
    if "rank_intervals" in about and "rank_low" in table:
        parts.append(f"Rank intervals are {about['rank_intervals']}.")
    parts += [about.get("scope", ""), *about.get("notes", [])]
    parts += [f"Warning: {warning}" for warning in about.get("warnings", [])]
    return printable(" ".join(map(worded, filter(None, parts))))


def _values(table: pd.DataFrame) -> list[list[object]]:
    return table.astype(object).where(table.notna(), None).to_dict("split")["data"]


def _csv(table: pd.DataFrame) -> str:
    def guarded(cell: object) -> object:
        runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if runs else cell

    def line(cells: list[object]) -> str:
        # The writer quotes a carriage return only if its own lines end in one.
        csv.writer(text := io.StringIO()).writerow(map(guarded, cells))
        return text.getvalue().removesuffix("\r\n") + "\n"

    return "".join(map(line, [list(table.columns), *_values(table)]))


def _json(table: pd.DataFrame) -> str:
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns are named {name!r}, and JSON can keep only one. Use CSV.")
    rows = [
        [None if isinstance(cell, float) and math.isinf(cell) else cell for cell in row]
        for row in _values(table)
    ]
    records = [dict(zip(table.columns, row, strict=True)) for row in rows]
    return json.dumps(records, indent=2, default=str) + "\n"


def _markdown(table: pd.DataFrame, note: str) -> str:
    head, *body = _aligned(table)
    rule = [
        "-" * (len(cell) - 1) + ":" if right else "-" * len(cell)
        for cell, right in zip(head, _numeric(table), strict=True)
    ]
    lines = [f"| {' | '.join(row)} |\n" for row in (head, rule, *body)]
    return "".join(lines) + (f"\n{escape_markdown(note)}\n" if note else "")


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [is_numeric_dtype(kind) and not is_bool_dtype(kind) for kind in table.dtypes]


def _aligned(table: pd.DataFrame) -> list[list[str]]:
    """Return the header and the rows as padded text, with floats rounded for reading."""
    columns = []
    for (name, values), right in zip(table.items(), _numeric(table), strict=True):
        layout, cells = (
            _float_layout(values) if right else ".3f",
            [escape_markdown(printable(name))],
        )
        for value in values:
            if pd.isna(value):
                cells.append("")
            elif right or isinstance(value, float):
                number = format(value, "z" + layout) if isinstance(value, float) else str(value)
                cells.append(number)
            else:
                cells.append(escape_markdown(printable(value)))
        width = max(3, *map(len, cells))
        columns.append([cell.rjust(width) if right else cell.ljust(width) for cell in cells])
    return [list(row) for row in zip(*columns, strict=True)]


def _float_layout(values: pd.Series) -> str:
    largest = values.astype(float).abs().max()
    if values.name == "ess_bulk":
        return ".0f"
    return ".1f" if largest >= 100 else ".2g" if 0 < largest < 0.01 else ".3f"
