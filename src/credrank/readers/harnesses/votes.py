"""From a judge's verdicts on pairs of answers to a match log, clustered by question."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from credrank._display import counted, listed
from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.formats.table import frame_table
from credrank.readers.harnesses.runs import Harness, parsing
from credrank.readers.harnesses.veil import Veil
from credrank.readers.rows import LABELS, Caution, Rows
from credrank.readers.tables.matches import match_rows

VOTE_OPTIONS = {"players", "keep", "drop_missing", "style", *LABELS}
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
    notes = [
        f"Read as {harness.name} logs: {counted(kept.sum(), 'verdict')} on "
        f"{counted(votes['question'][kept].nunique(), 'question')}"
        + ("." if "cluster" in options else ", each of which is a cluster."),
        *_unjudged(votes[~alone], judged[~alone]),
        *_doubts(votes[kept]),
    ]
    if alone.any():
        notes.append(f"Left out {counted(alone.sum(), 'game')} of a model against itself.")
    table = frame_table(votes[kept].reset_index(drop=True))
    rows = match_rows(table, {"cluster": "question", **options})
    rows.notes = notes
    return rows


def _unjudged(votes: pd.DataFrame, judged: pd.Series) -> Iterator[str]:
    if judged.all():
        return
    lacking = votes[_SIDES].assign(lacks=~judged).melt("lacks").groupby("value")["lacks"].mean()
    note = (
        f"Left out {counted((~judged).sum(), 'game')} with no usable verdict; the most for one "
        f"model is {lacking.max():.1%} of those of {lacking.idxmax()!r}."
    )
    yield Caution(note) if lacking.max() >= _MANY_UNJUDGED else note


def _doubts(votes: pd.DataFrame) -> Iterator[str]:
    if len(judges := votes["judge"].unique()) > 1:
        yield Caution(
            f"The verdicts of {listed(judges)} are pooled. For one judge's ranking give only its "
            f"files, or give {flag('category', 'judge')}."
        )
    if (again := votes.duplicated(votes.columns.intersection(_IDENTITY))).any():
        a, b = votes[_SIDES][again].iloc[0]
        yield Caution(
            f"{counted(again.sum(), 'verdict')}, the first between {a!r} and {b!r}, repeat a "
            "judge, a question and a seating. All count, so runs under one model's name are pooled."
        )
