"""Clustering votes by the prompt and the judge that they share, where nobody said otherwise."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, joined
from credrank._notes import CLUSTERED, LIKELY_CLUSTER, Note, warning
from credrank._options import flag
from credrank._types import Positions
from credrank.data import Data, Responses, WinTable
from credrank.data.judging import CROWD
from credrank.data.vocabulary import is_judge, is_prompt, plain
from credrank.data.win_table import CLUSTER_NAMES

# Fewer are the very prompts, kinds of task or judges that the ranking is about, and no sample.
_FEWEST_PROMPTS, _FEWEST_OTHERS = 5, CROWD
_SHARED = 1.2  # the votes in a typical vote's cluster


def with_usual_clusters(data: Data) -> Data:
    """Cluster by the coarsest column of prompts and that of judges, crossed unless they nest."""
    if isinstance(data, Responses) or data.clusters is not None:
        return data
    found = _coarsest(data, is_prompt) | _coarsest(data, is_judge)
    names = sorted(found, key=lambda name: found[name].max())
    if len(names) == 2 and _nest(*(found[name] for name in names)):
        del names[1]
    if len(names) == 2 and isinstance(data, WinTable):
        said = f"Counts take one clustering, so the intervals do not allow for {names.pop()!r}"
        data = data.noted(
            [warning("one-clustering", f"{said}. Give single votes to allow for both.")]
        )
    if not names:
        return data
    fields: dict[str, Any] = dict(
        zip(("clusters", "crossed_clusters"), map(found.get, names), strict=False)
    )
    if isinstance(data, WinTable):
        fields["metadata"] = {**data.metadata, CLUSTER_NAMES: data.metadata[names[0]]}
    blank = max(int((data.metadata[name].codes < 0).sum()) for name in names)
    text = (
        f"Clustered by {joined(list(map(repr, names)))}{', crossed' * (len(names) - 1)}, since "
        f"votes that share one are not independent; {flag('cluster', False)} takes each by itself."
    ) + f" Rows that leave one blank ({counted(blank, 'row')}) each stand alone." * bool(blank)
    data = replace(data, **fields, findings=_without_advice(data))
    return data.noted([Note(CLUSTERED, text)], columns={**data.schema.columns, "cluster": names})


def without_clusters(data: Data) -> Data:
    """Take each question or game by itself."""
    fields: dict[str, Any] = {
        name: None for name in ("clusters", "crossed_clusters") if getattr(data, name) is not None
    }
    schema = replace(data.schema, columns={**data.schema.columns, "cluster": ()})
    return replace(data, **fields, schema=schema, findings=_without_advice(data))


def _without_advice(data: Data) -> tuple[Note, ...]:
    return tuple(note for note in data.findings if note.code not in (LIKELY_CLUSTER, CLUSTERED))


def _coarsest(data: Data, is_wanted: Callable[[str], bool]) -> dict[str, Positions]:
    """Pick the usable column of one kind that has the fewest labels, if there is one."""
    usable = {}
    for name in filter(is_wanted, data.metadata):
        codes = data.metadata[name].codes.astype(np.int64)
        labels = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
        sizes = np.bincount(labels)
        fewest = _FEWEST_OTHERS if is_judge(name) or plain(name) == "task" else _FEWEST_PROMPTS
        shared = len(pd.unique(codes[codes >= 0])) >= fewest and sizes @ sizes >= _SHARED * len(
            labels
        )
        if shared and name not in data.schema.of("category"):
            usable[name] = labels
    return dict(sorted(usable.items(), key=lambda each: each[1].max())[:1])


def _nest(coarse: Positions, fine: Positions) -> bool:
    return len(pd.unique(fine * len(coarse) + coarse)) == fine.max() + 1
