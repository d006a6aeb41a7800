"""From the runs of an evaluation harness to rows of responses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._notes import READING, Note
from credrank._options import Options, flag, given
from credrank.data.labels import GROUPINGS
from credrank.data.schema import Schema
from credrank.data.vocabulary import is_usual_for
from credrank.errors import InputError
from credrank.readers.costs import PER_PLAYER
from credrank.readers.grouping import is_among
from credrank.readers.harnesses.attempts import Attempt, lost_notes, once_each
from credrank.readers.harnesses.players import named_by, with_players
from credrank.readers.harnesses.questions import question_names, separate_tasks
from credrank.readers.harnesses.runs import ABSENT, INVALID, Harness, Run, as_list, grouped
from credrank.readers.harnesses.scores import choose_scores, logged_scores, scaled
from credrank.readers.harnesses.selection import (
    Choice,
    check_alike,
    current_runs,
    parse_choice,
    wanted_runs,
)
from credrank.readers.harnesses.settings import cleaned, find_setting, is_secret
from credrank.readers.harnesses.stated import TASK_SHARE, check_stated, tasks_count_alike
from credrank.readers.harnesses.veil import Veil, is_identifier
from credrank.readers.rows import LABELS, METADATA, RESPONSES, Rows
from credrank.readers.scales import check_comparable, score_scale, suggests_failure


def run_rows(found: Iterable[Run], options: Options, harness: Harness) -> Rows:
    """Choose the runs, name their players and questions, and take one score from each sample."""
    scale = score_scale(options, full_mark=harness.full_mark)
    found = sorted(found, key=lambda run: run.started)
    parts = list(dict.fromkeys(name for run in found for name in run.place))
    options = {**_named_by_path(parts), **options}
    if is_among(options.get("judge", ()), ["judge"]):
        found, options = list(map(_with_its_judge, found)), {"run": "all", **options}
    veil = Veil(as_list(options.get("player", [])))
    runs = [cleaned(run, veil) for run in found]
    choice = parse_choice(options.get("run"), runs, veil)
    notes: list[Note] = []
    chosen = _choose_runs(runs, options, choice, veil, notes)
    tasks = grouped(chosen, lambda run: run.task)
    names: dict[Run, dict[str, str]] = {}
    for group in tasks.values():
        names |= question_names(group, choice, notes)
    headline = {"metric": harness.metric} if harness.metric else {}
    scores = choose_scores(tasks, {**headline, **options}, harness.grader or "scorer", scale)
    metrics = {task: metric or grader for task, (grader, metric) in scores.items()}
    logged = {run: logged_scores(run, *scores[run.task]) for run in chosen}
    attempts = [
        Attempt(run, *each)
        for run in chosen
        for each in zip(
            run.samples, scaled(run, logged[run], metrics[run.task], scale), strict=True
        )
    ]
    for run in chosen:
        notes += run.notes
        if "reduce" not in options:
            check_stated(run, logged[run], scores[run.task])
    attempts = once_each(attempts, notes)
    values = _values(attempts, names, options, parts)
    if (most := len(values["trial"].categories)) > 1:
        text = f"Took repeated attempts at a question as trials, up to {most:,} of them."
        notes.append(Note("trials", text))
    notes += lost_notes(attempts, harness, options)
    notes += _offered_costs(attempts, options)
    # A metric whose direction the log gives needs no word from the user.
    unsure = {
        name
        for run in chosen
        if (name := metrics[run.task]) and name not in run.directions
        if name not in run.passes or suggests_failure(name)
    }
    columns = {"score": tuple(sorted(unsure))}
    check_comparable(columns["score"])
    columns["cost"] = (options["cost"],) if "cost" in options else ()
    columns |= {use: (use,) for use in GROUPINGS if use in parts}
    if not options.keys() & {"reduce", "weight", "category"} and tasks_count_alike(logged, scores):
        sizes = pd.Series(values["question"]).groupby(values[METADATA + "task"].codes)
        values[METADATA + TASK_SHARE] = pd.Categorical(1 / sizes.transform("nunique"))
        columns["weight"] = (TASK_SHARE,)
        notes.append(Note("task-weights", "Each task counts the same, as in its group's score."))
    reducers = " and ".join(sorted({run.reducer or "mean" for run in chosen}))
    schema = Schema(columns, scale, reduce=reducers)
    return Rows(RESPONSES, values, [_opening(harness, chosen, scores), *notes], schema)


def _offered_costs(attempts: list[Attempt], options: Options) -> list[Note]:
    """Name the costs that every player has, and refuse one that none has."""
    own = [
        {name for each in group for name, value in each.sample.costs.items() if value}
        for group in grouped(attempts, lambda each: each.run.player).values()
    ]
    offered = sorted(set.intersection(*own))
    if "cost" not in options:
        text = f"The logs also give costs, for {flag('cost')}: {listed(offered)}."
        return [Note("costs", text)] * bool(offered)
    if not any(options["cost"] in each.sample.costs for each in attempts):
        raise InputError(
            f"The logs give no {options['cost']!r} for {flag('cost')}.",
            f"They give {listed(offered)}." if offered else PER_PLAYER,
        )
    return []


def _with_its_judge(run: Run) -> Run:
    """Turn a run's judge from a setting into a label of its samples."""
    if (judge := run.task_arguments.get("judge")) is None:
        return run
    label = {"judge": Veil().name(str(judge))}
    samples = [replace(each, metadata={**each.metadata, **label}) for each in run.samples]
    rest = {key: value for key, value in run.task_arguments.items() if key != "judge"}
    return replace(run, samples=samples, task_arguments=rest)


def _named_by_path(parts: list[str]) -> Options:
    return given(player=[name for name in parts if is_usual_for("player", name)] or None)


def _choose_runs(
    runs: list[Run], options: Options, choice: Choice, veil: Veil, notes: list[Note]
) -> list[Run]:
    """Return the runs to rank, each with its player."""
    runs = wanted_runs(runs, options, choice, notes)
    asked = as_list(options.get("player", []))
    naming = [find_setting(key, runs, veil) for key in asked]
    runs = current_runs(named_by(runs, naming), choice, notes)
    check_alike(runs, choice, naming, notes)
    return with_players(separate_tasks(runs, notes), notes)


def _values(
    attempts: list[Attempt], names: dict[Run, dict[str, str]], options: Options, parts: list[str]
) -> dict[str, Any]:
    several = len({run.task for run in names}) > 1
    rows = []
    for attempt in attempts:
        run, sample, _ = attempt
        if sample.fault != INVALID and (name := names[run].get(sample.question)) is not None:
            whole = not several or name.startswith(f"{run.task}/")
            rows.append((name if whole else f"{run.task}/{name}", attempt))
    if options.get("missing") != "wrong":
        # A question that was planned, but that no log reached, would be an empty column.
        reached = {name for name, each in rows if each.sample.fault != ABSENT}
        rows = [(name, each) for name, each in rows if name in reached]
    trials, turns = [], Counter[tuple[str, str]]()
    for name, each in rows:
        turns[each.run.player, name] += 1
        trials.append(str(turns[each.run.player, name]))
    costs = {}
    if (unit := options.get("cost")) is not None:
        costs["cost"] = np.array([each.sample.costs.get(unit, np.nan) for _, each in rows])
    return costs | {
        "player": pd.Categorical([each.run.player for _, each in rows]),
        "question": pd.Categorical([name for name, _ in rows]),
        "trial": pd.Categorical(trials),
        "score": np.array([each.value for _, each in rows]),
        METADATA + "task": pd.Categorical([each.run.task for _, each in rows]),
        **dict(_labels([each.sample.metadata for _, each in rows], options)),
        **{
            METADATA + n: pd.Categorical([each.run.place.get(n) for _, each in rows]) for n in parts
        },
    }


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


def _opening(harness: Harness, runs: list[Run], scores: dict[str, tuple[str, str]]) -> Note:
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
    return Note(READING, f"Read {logs} of {listed(scores, 3)}{how}.")
