"""The tables that a page offers as files, under headings for people."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from credrank._display import level
from credrank._scale import scale_of
from credrank.reporting import tables
from credrank.reporting.phrasing import without_advice

_FORMATS = {
    "csv": ("CSV", "text/csv"),
    "json": ("JSON", "application/json"),
    "markdown": ("Markdown", "text/markdown"),
    "latex": ("LaTeX", "application/x-tex"),
}
_ENCODINGS = {"csv": "utf-8-sig"}  # without that mark, Excel garbles accents
_SAMPLER = ["r_hat", "ess_bulk"]


def download(
    table: pd.DataFrame, stem: str, format: str, headings: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Return one file."""
    label, media = _FORMATS[format]
    table = table.copy(deep=False)
    table.attrs["warnings"] = list(map(without_advice, table.attrs.get("warnings", [])))
    return {
        "label": label,
        "file": stem + tables.SUFFIXES[format],
        "type": media,
        "content": tables.render(table, format, headings).encode(_ENCODINGS.get(format, "utf-8")),
    }


def leaderboard_files(table: pd.DataFrame, rows: int) -> list[dict[str, Any]]:
    """Return the leaderboard in each format. The CSV has every row, and the JSON every column."""
    readable, headings = table.drop(columns=_SAMPLER), _headings(table)
    cuts = {
        "csv": readable if len(table) <= rows else readable.round(3),
        "json": table.head(rows),
        "latex": table.head(rows),
    }
    return [
        download(cuts.get(format, readable.head(rows)), "ranking", format, headings)
        for format in _FORMATS
    ]


def _headings(table: pd.DataFrame) -> dict[str, str]:
    mass = level(table.attrs["prob"])
    names = map(str, [table.index.name, *table.columns, "scale", "reference", "origin"])
    return {name: name.replace("_", " ").capitalize() for name in names} | {
        "mean": f"Strength ({scale_of(table.attrs).unit})",
        "sd": "Standard deviation",
        "hdi_low": f"Strength, {mass} low",
        "hdi_high": f"Strength, {mass} high",
        "rank_low": f"Rank, {mass} best",
        "rank_high": f"Rank, {mass} worst",
        "p_best": "Chance of being best",
        "questions": "Questions answered",
    }
