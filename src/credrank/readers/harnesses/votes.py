"""From a judge's verdicts on pairs of answers to a match log, clustered by question."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from credrank._display import counted, listed
from credrank._notes import READING, Note, warning
from credrank._options import Options, flag, given
from credrank.data.labels import GROUPINGS
from credrank.errors import InputError, check_choice
from credrank.readers.formats.table import frame_table
from credrank.readers.grouping import is_among
from credrank.readers.harnesses.runs import Harness, as_list, parsing
from credrank.readers.harnesses.veil import Veil
from credrank.readers.rows import LABELS, Rows
from credrank.readers.tables.matches import match_rows

VOTE_OPTIONS = {"players", "keep", "drop_missing", "style", "ignore", "run", *LABELS}
_SIDES = ["model_a", "model_b"]
_IDENTITY = [*_SIDES, "judge", "question", "turn"]
_MANY_UNJUDGED = 0.02


def vote_rows(harness: Harness, paths: Sequence[Path], options: Options) -> Rows:
    """Read every file's votes, and account for those that cannot count."""
    assert harness.votes is not None
    records: list[dict[str, Any]] = []
    for path in paths:
        with parsing(path, f"a file of {harness.name} judgments"):
            records += harness.votes(path)
    votes, veil = pd.DataFrame(records), Veil()
    for column in votes.columns.intersection([*_SIDES, "judge", "category", "dataset"]):
        if column != options.get("category"):
            shown = {each: veil.name(str(each)) for each in votes[column].dropna().unique()}
            votes[column] = votes[column].map(shown)
    alone = votes["model_a"] == votes["model_b"]
    judged = votes["share" if "share" in votes else "winner"].notna()
    if not (kept := judged & ~alone).any():
        raise InputError(f"The {harness.name} logs hold no verdict between two models.")
    _refuse_pooling(votes[kept], options)
    opening = (
        f"Read as {harness.name} logs: {counted(kept.sum(), 'verdict')} on "
        f"{counted(votes['question'][kept].nunique(), 'question')}"
        + ("." if "cluster" in options else ", each of which is a cluster.")
    )
    notes = [Note(READING, opening), *_unjudged(votes[~alone], judged[~alone], options)]
    if alone.any():
        text = f"Left out {counted(alone.sum(), 'game')} of a model against itself."
        notes.append(Note("left-out", text))
    table = frame_table(votes[kept].reset_index(drop=True))
    rows = match_rows(table, given(**{"cluster": "question", **options, "run": None}))
    rows.notes = notes
    return rows


def _unjudged(votes: pd.DataFrame, judged: pd.Series, options: Options) -> Iterator[Note]:
    if judged.all():
        return
    lacking = votes[_SIDES].assign(lacks=~judged).melt("lacks").groupby("value")["lacks"].mean()
    note = (
        f"Left out {counted((~judged).sum(), 'game')} with no usable verdict; the most for one "
        f"model is {lacking.max():.1%} of those of {lacking.idxmax()!r}."
    )
    many = lacking.max() >= _MANY_UNJUDGED and "drop_missing" not in options
    yield warning("unjudged", note) if many else Note("unjudged", note)


def _refuse_pooling(votes: pd.DataFrame, options: Options) -> None:
    check_choice("run", "".join(as_list(options.get("run", "all"))), ["all"])
    named = any(is_among(options.get(use, ()), ["judge"]) for use in (*GROUPINGS, "ignore"))
    if len(judges := votes["judge"].unique()) > 1 and not named:
        raise InputError(
            f"The verdicts are those of several judges, {listed(judges)}.",
            f"For one judge's ranking give only its files; to allow for their differences, "
            f"{flag('judge', 'judge')}; and to pool them, {flag('ignore', ['judge'])}.",
        )
    again = votes.duplicated(votes.columns.intersection(_IDENTITY))
    if again.any() and "run" not in options:
        a, b = votes[_SIDES][again].iloc[0]
        raise InputError(
            f"{counted(again.sum(), 'verdict')}, the first between {a!r} and {b!r}, repeat a "
            "judge, a question and a seating. If they are copies, give each file once.",
            f"If the judge was run again, count them all with {flag('run', 'all')}.",
        )
