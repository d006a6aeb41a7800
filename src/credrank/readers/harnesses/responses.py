"""From the runs of an evaluation harness to rows of responses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._options import Options, flag
from credrank.errors import InputError, check_number
from credrank.readers.grouping import is_among
from credrank.readers.harnesses.attempts import Attempt, lost_notes, once_each
from credrank.readers.harnesses.players import named_by, with_players
from credrank.readers.harnesses.questions import question_names, separate_tasks
from credrank.readers.harnesses.runs import ABSENT, INVALID, Harness, Run, as_list, grouped
from credrank.readers.harnesses.scores import Scale, choose_scores, score_of
from credrank.readers.harnesses.selection import (
    Choice,
    check_alike,
    current_runs,
    parse_choice,
    wanted_runs,
)
from credrank.readers.harnesses.settings import cleaned, find_setting, is_secret
from credrank.readers.harnesses.veil import Veil, is_identifier
from credrank.readers.rows import LABELS, METADATA, RESPONSES, Rows


def run_rows(found: Iterable[Run], options: Options, harness: Harness) -> Rows:
    """Choose the runs, name their players and questions, and take one score from each sample."""
    if options.keys() >= {"max_score", "better"}:
        raise InputError(f"Give {flag('max_score')} or {flag('better')}, not both.")
    top = check_number("max_score", options.get("max_score", harness.full_mark), above=0)
    scale = Scale(top, options.get("better"))
    veil = Veil(as_list(options.get("player", [])))
    runs = [cleaned(run, veil) for run in sorted(found, key=lambda run: run.started)]
    choice = parse_choice(options.get("run"), runs, veil)
    notes: list[str] = []
    chosen = _choose_runs(runs, options, choice, veil, notes)
    tasks = grouped(chosen, lambda run: run.task)
    names: dict[Run, dict[str, str]] = {}
    for group in tasks.values():
        names |= question_names(group, choice, notes)
    headline = {"metric": harness.metric} if harness.metric else {}
    scores = choose_scores(tasks, {**headline, **options}, harness.grader or "scorer", scale)
    attempts = [
        Attempt(run, sample, score_of(run, sample, *scores[run.task], scale))
        for run in chosen
        for sample in run.samples
    ]
    attempts = once_each(attempts, notes)
    for run in chosen:
        notes += run.notes
        if run.status != "success":
            notes.append(f"{run.path.name!r} did not finish (its status is {run.status!r}).")
    as_wrong = options.get("missing", harness.missing) == "wrong"
    values = _values(attempts, names, as_wrong, options)
    if "missing" not in options and harness.missing == "wrong":
        values["score"] = np.nan_to_num(values["score"])
    if (most := len(values["trial"].categories)) > 1:
        notes.append(f"Took repeated attempts at a question as trials, up to {most:,} of them.")
    notes += lost_notes(attempts, harness, options)
    opening = _opening(harness, chosen, scores)
    return Rows(RESPONSES, values, list(dict.fromkeys([opening, *notes])), gaps_explained=True)


def _choose_runs(
    runs: list[Run], options: Options, choice: Choice, veil: Veil, notes: list[str]
) -> list[Run]:
    """Return the runs to rank, each with its player."""
    runs = wanted_runs(runs, options, choice, notes)
    asked = as_list(options.get("player", []))
    naming = [find_setting(key, runs, veil) for key in asked]
    runs = current_runs(named_by(runs, naming), choice, notes)
    check_alike(runs, choice, naming, notes)
    return with_players(separate_tasks(runs, notes), notes)


def _values(
    attempts: list[Attempt], names: dict[Run, dict[str, str]], as_wrong: bool, options: Options
) -> dict[str, Any]:
    several = len({run.task for run in names}) > 1
    rows = []
    for attempt in attempts:
        run, sample, _ = attempt
        if sample.fault != INVALID and (name := names[run].get(sample.question)) is not None:
            whole = not several or name.startswith(f"{run.task}/")
            rows.append((name if whole else f"{run.task}/{name}", attempt))
    if not as_wrong:
        # A question that was planned, but that no log reached, would be an empty column.
        reached = {name for name, each in rows if each.sample.fault != ABSENT}
        rows = [(name, each) for name, each in rows if name in reached]
    _check_shared([(each.run, name) for name, each in rows if not each.lost or as_wrong])
    trials, turns = [], Counter[tuple[str, str]]()
    for name, each in rows:
        turns[each.run.player, name] += 1
        trials.append(str(turns[each.run.player, name]))
    return {
        "player": pd.Categorical([each.run.player for _, each in rows]),
        "question": pd.Categorical([name for name, _ in rows]),
        "trial": pd.Categorical(trials),
        "score": np.array([each.score for _, each in rows]),
        METADATA + "task": pd.Categorical([each.run.task for _, each in rows]),
    } | dict(_labels([each.sample.metadata for _, each in rows], options))


def _labels(metadata: list[Mapping[str, str]], options: Options) -> Iterator[tuple[str, Any]]:
    """Yield the samples' metadata. A value that is hidden still groups the questions."""
    veil = Veil()
    for key in dict.fromkeys(key for labels in metadata for key in labels):
        uses = {use for use in LABELS if use in options and is_among(options[use], [key])}
        worded = is_identifier(re.sub("[ .-]", "_", key, count=2))
        if key.strip() and key != "task" and (uses or (worded and not is_secret(key))):
            column = pd.Categorical([labels.get(key) for labels in metadata])
            if not uses - {"cluster"}:
                # Addresses that differ only in their logins become one label.
                shown = {text: veil.label(key, text) for text in column.categories}
                column = pd.Categorical(column.map(shown, na_action="ignore"))
            yield METADATA + key, column


def _check_shared(answers: list[tuple[Run, str]]) -> None:
    cells = {(run.player, question) for run, question in answers}
    players = sorted({player for player, _ in cells})
    if len(players) > 1 and len({question for _, question in cells}) == len(cells):
        tasks = dict.fromkeys(run.task for run, _ in answers)
        raise InputError(
            "No question has scores from two players, so there is nothing to compare. The "
            f"players: {listed(players, 4)}. The tasks: {listed(tasks, 4)}."
        )


def _opening(harness: Harness, runs: list[Run], scores: dict[str, tuple[str, str]]) -> str:
    used = dict.fromkeys(
        ", ".join(
            f"{option}={name!r}"
            for option, name in zip((harness.grader, "metric"), names, strict=True)
            if name
        )
        for names in scores.values()
    )
    logs = counted(len({run.path for run in runs}), f"{harness.name} log")
    how = f": {'; '.join(used)}" if any(used) else ""
    return f"Read {logs} of {listed(scores, 3)}{how}."
