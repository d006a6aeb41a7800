"""The options of `read` as command-line flags. Needs only the standard library."""

import argparse
import csv
from typing import Any


def _names(text: str) -> list[str]:
    """Split at commas; a name that holds one goes in double quotes."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def _number_or_column(text: str) -> int | str:
    return int(text) if text.isascii() and text.isdigit() else text


LAYOUTS = ("long", "wide", "matches", "counts", "matrix")
_COLUMN = {"metavar": "COL"}
_JOINED = {"metavar": "COL[,COL]"}
_NAME = {"metavar": "NAME"}
_FLAGS: dict[str, dict[str, tuple[str, dict[str, Any]]]] = {
    "reading any input": {
        "layout": ("the table's layout, where it is not recognised", {"choices": LAYOUTS}),
        "players": (
            "every player, in order; the names of an array's rows",
            {"metavar": "NAME,NAME", "type": _names},
        ),
        "cluster": ("groups questions or matches that are not independent", _JOINED),
        "ignore": ("columns to leave out", {**_JOINED, "type": _names}),
        "keep": (
            "rows or columns that are named like a total, but are none",
            {"metavar": "NAME[,NAME]", "type": _names},
        ),
        "drop_missing": ("drop and count rows that lack a needed value", {"action": "store_true"}),
        "encoding": ("of a text file, such as cp1252 (default: UTF-8)", _NAME),
        "sheet": ("the sheet of a workbook", _NAME),
        "key": ("the array of an .npz file", _NAME),
    },
    "reading responses": {
        "player": ("the model or agent", _JOINED),
        "question": ("the question or task", _JOINED),
        "score": ("0 to 1, true/false or pass/fail", _COLUMN),
        "trial": ("tells repeated trials apart", _COLUMN),
        "out_of": (
            "the number of trials, where the score counts successes",
            {"metavar": "COL|N", "type": _number_or_column},
        ),
        "max_score": ("the full mark, such as 100", {"metavar": "X", "type": float}),
    },
    "reading matches": {
        "a": ("the home or first side", _COLUMN),
        "b": ("the away or second side", _COLUMN),
        "winner": ("the winner's name, or the side that won", _COLUMN),
        "winner_as": ("what the winner column holds", {"choices": ("names", "sides")}),
        "loser": ("the loser, in a log with no sides", _COLUMN),
        "score_a": ("the score of side a", _COLUMN),
        "score_b": ("the score of side b", _COLUMN),
        "date": ("when the match was played", _COLUMN),
        "date_format": ("the dates' spelling, such as %%d/%%m/%%Y", {"metavar": "FORMAT"}),
        "neutral": ("true where no side was at home", _COLUMN),
        "covariates": ("numeric columns for the fit", {**_JOINED, "type": _names}),
        "wins_a": ("counts the wins of side a", _COLUMN),
        "wins_b": ("counts the wins of side b", _COLUMN),
        "tied": ("counts the ties, or marks them in a match log", _COLUMN),
        "count": ("how many matches a row stands for", _COLUMN),
        "mirrored": (
            "whether counts listed in both directions are of the same games",
            {"choices": ("same", "distinct")},
        ),
    },
    "reading lm-evaluation-harness and Inspect logs": {
        "task": ("the tasks to keep (default: all)", {"metavar": "NAME[,NAME]", "type": _names}),
        "metric": ("the metric, or the key of a score that has several", _NAME),
        "filter": ("lm-evaluation-harness's filter", _NAME),
        "scorer": ("Inspect's scorer", _NAME),
        "run": (
            "first, latest, all (as trials), or KEY=VALUE to choose by a task argument",
            {"metavar": "WHICH"},
        ),
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add one flag for each keyword of `read`."""
    for title, flags in _FLAGS.items():
        group = parser.add_argument_group(title)
        for name, (text, how) in flags.items():
            group.add_argument("--" + name.replace("_", "-"), default=None, help=text, **how)


def from_arguments(namespace: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords of `read` that were given."""
    values = {name: getattr(namespace, name) for flags in _FLAGS.values() for name in flags}
    return {name: value for name, value in values.items() if value is not None}
