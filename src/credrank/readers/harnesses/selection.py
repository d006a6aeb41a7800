"""The choice of the runs that may be ranked together."""

import re
from collections.abc import Callable, Hashable, Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from credrank._display import counted, listed
from credrank._notes import INCOMPLETE, Note, warning
from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.harnesses.runs import ERRORED, Run, as_list, grouped
from credrank.readers.harnesses.settings import (
    differences,
    every_setting,
    find_setting,
    identity,
    player_hint,
)
from credrank.readers.harnesses.veil import Veil

_PICKS = ("first", "latest", "all")
# Any other comma belongs to a value.
_BETWEEN = re.compile(rf",\s*(?=[\w./#-]+=|(?:{'|'.join(_PICKS)})\s*(?:,|$))")


class Choice(NamedTuple):
    """What `run=` asks for. A run must have one of the values given for each key."""

    pick: str | None
    conditions: list[tuple[str, str]]

    def plus(self, part: str) -> str:
        """Write the option with one more part."""
        given = [f"{key}={value}" for key, value in self.conditions]
        return flag("run", ",".join([*given, part]))


def parse_choice(choice: Any, runs: list[Run], veil: Veil) -> Choice:
    """Read `run=`, which is a text or a list of them."""
    texts = choice if isinstance(choice, list | tuple | set) else [] if choice is None else [choice]
    parts = [part.strip() for text in texts for part in _BETWEEN.split(str(text))]
    picks = [part for part in parts if "=" not in part]
    if len(picks) > 1 or not set(picks) <= set(_PICKS):
        raise InputError(f"run is {listed(picks)}; use one of {listed(_PICKS)} or KEY=VALUE.")
    pairs = [part.partition("=")[::2] for part in parts if "=" in part]
    conditions = []
    for asked, value in pairs:
        key = find_setting(asked, runs, veil)
        shown = {str(every_setting(run).get(key)).casefold() for run in runs}
        # The user may give the value as it is logged, or what is shown in its place.
        forms = [value, veil.name(value, key), str(veil.setting(key, value))]
        conditions.append((key, next((v for v in forms if v.casefold() in shown), forms[-1])))
    return Choice(next(iter(picks), None), conditions)


def wanted_runs(runs: list[Run], options: Options, choice: Choice, notes: list[Note]) -> list[Run]:
    """Keep the runs that have scores, and the tasks and settings that were asked for."""
    runs = _main_ones(_of_tasks(runs, options.get("task"), notes), notes)
    empty = {run for run in runs if not any(any(s.scores.values()) for s in run.samples)}
    # Warn where a model goes altogether, or a variant's task goes because of errors.
    scored = {_entry(run, whole) for run in runs if run not in empty for whole in (True, False)}
    lost = any(
        _entry(run, any(s.fault == ERRORED for s in run.samples)) not in scored for run in empty
    )
    latest = {(run.name, run.task): run for run in runs}
    lost = lost or any(run in empty and run.status != "success" for run in latest.values())
    runs = _leave_out(runs, empty.__contains__, "with no scored samples", notes, lost)
    if not runs:
        raise InputError("The logs hold no scored samples, so there is nothing to rank.")
    for key, pairs in grouped(choice.conditions, lambda pair: pair[0]).items():
        runs = _with_setting(runs, key, [value for _, value in pairs], notes)
    return runs


def current_runs(runs: list[Run], choice: Choice, notes: list[Note]) -> list[Run]:
    """Leave out the runs that others take the place of."""
    finished = grouped((r for r in runs if r.status == "success"), lambda r: (r.name, r.task))
    failed = {run for run in runs if run.status != "success" and (run.name, run.task) in finished}
    if newer := [
        run.path.name
        for run in runs
        if run in failed and run.started > max(r.started for r in finished[run.name, run.task])
    ]:
        text = f"The latest run, {listed(newer, 2)}, did not finish, so an earlier one is ranked."
        notes.append(warning("stale", text))
    complete = {_entry(run, True) for run in runs if run.status == "success"}
    unique = any(_entry(run, True) not in complete for run in failed)
    why = "that did not finish, of a model that has a finished one"
    why += " with other settings" if unique else ""
    runs = _leave_out(runs, failed.__contains__, why, notes, unique and not newer)
    if choice.pick not in ("first", "latest"):
        return runs
    kept = set(_one_each(runs if choice.pick == "first" else runs[::-1]))
    if undated := [run.path.name for run in runs if run not in kept and not run.started]:
        raise InputError(
            f"{undated[0]} has no time by which to find the {choice.pick} run. Give only the "
            f"files to rank, or choose by a setting, as in {flag('run', 'folder=NAME')}."
        )
    return _leave_out(runs, lambda run: run not in kept, f"other than the {choice.pick}", notes)


def check_alike(runs: list[Run], choice: Choice, naming: list[str], notes: list[Note]) -> None:
    """Refuse runs that did not set the same task, unless the user chose them.

    The settings in `naming` name the players, and so are meant to differ.
    """
    chosen = {*naming, *(key for key, _ in choice.conditions)}
    unlike: dict[tuple[str, ...], list[str]] = {}
    for task, group in grouped(runs, lambda run: run.task).items():
        arguments = differences([run.task_arguments for run in group])
        for side in grouped(group, lambda run: run.side).values():
            within = differences([run.task_arguments for run in side])
            open_ones = {key: values for key, values in within.items() if key not in chosen}
            if open_ones and choice.pick is None:
                raise InputError(_unlike(task, runs, open_ones, choice, naming))
        details = [
            key
            for key in differences([run.task_details for run in group])
            if len({str(run.task_details[key]) for run in group if key in run.task_details}) > 1
        ]
        # Details follow from the arguments, so they add nothing where those differ.
        if keys := tuple(key for key in arguments or details if key not in naming):
            # What is also a run's setup is part of its player, as HELM's adapter is.
            open_keys = set(keys).difference(chosen, *(run.setup for run in group))
            if not arguments and choice.pick is None and open_keys:
                settings = differences([run.task_details for run in group])
                raise InputError(
                    _unlike(task, runs, {k: settings[k] for k in keys}, choice, naming)
                )
            unlike.setdefault(keys, []).append(task)
    notes += [
        Note(
            "task-arguments",
            f"The runs of {listed(tasks, 3)} have different task arguments ({listed(keys)}), and "
            "are ranked together.",
        )
        for keys, tasks in unlike.items()
    ]


def _unlike(
    task: str, runs: list[Run], differing: dict[str, list[str]], choice: Choice, naming: list[str]
) -> str:
    shown = "; ".join(
        f"{key}: {' or '.join(values[:4])}" for key, values in list(differing.items())[:6]
    )
    key = min(differing, key=lambda key: max(len(differing[key][0]), 40))
    alone = len({run.name for run in runs}) == 1
    names = player_hint([*(naming or ([] if alone else ["model"])), *differing], runs)
    opening = (
        f"The runs of {task!r} have different task arguments ({shown}), so they are not repeated "
        "trials."
    )
    if alone:
        return f"{opening} If these name the players, give {names}."
    judged = f" To allow for the judges, give {flag('judge', 'judge')}."
    judged *= "judge" in differing
    return (
        f"{opening}{judged} Choose by an argument, as in "
        f"{choice.plus(f'{key}={differing[key][0]}')}; "
        f"take {choice.plus('first')} or {choice.plus('latest')} of each model; rank each variant "
        f"with {names}; or merge them with {choice.plus('all')}."
    )


def _entry(run: Run, whole: bool) -> Hashable:
    return (run.name, run.task, frozenset(identity(run).items())) if whole else run.name


def _of_tasks(
    runs: list[Run], patterns: str | Iterable[str] | None, notes: list[Note]
) -> list[Run]:
    if patterns is None:
        return runs
    kept = set()
    for pattern in as_list(patterns):
        found = [run for run in runs if run.task == pattern] or [
            run for run in runs if fnmatchcase(run.task, pattern) or pattern in run.groups
        ]
        if not found:
            tasks = sorted({run.task for run in runs if run.task})
            groups = sorted({group for run in runs for group in run.groups})
            more = f" Their groups: {listed(groups, 30)}." if groups else ""
            raise InputError(f"There is no task {pattern!r}. The tasks: {listed(tasks, 30)}.{more}")
        kept.update(found)
    files = {run.path for run in kept}
    if others := dict.fromkeys(
        r.task for r in runs if r.task and r.path not in files and not r.secondary
    ):
        notes.append(Note("left-out", f"Left out the tasks {listed(others)}."))
    return [run for run in runs if run in kept]


def _main_ones(runs: list[Run], notes: list[Note]) -> list[Run]:
    """Leave out a secondary split where the main one is there too."""
    main = {run.path for run in runs if not run.secondary}
    left = [run for run in runs if run.secondary and run.path in main]
    if tasks := dict.fromkeys(run.task for run in left):
        text = f"Took each scenario's main split, and left out {listed(tasks, 3)}."
        notes.append(Note("main-split", text))
    return [run for run in runs if run not in left]


def _with_setting(runs: list[Run], key: str, wanted: list[str], notes: list[Note]) -> list[Run]:
    values = {run: str(every_setting(run).get(key)) for run in runs}
    kept = set()
    for value in wanted:
        if not (found := [run for run in runs if values[run].casefold() == value.casefold()]):
            known = sorted(set(values.values()))
            raise InputError(f"No run has {key}={value}. Its values: {listed(known)}.")
        kept.update(found)
    return _leave_out(runs, lambda run: run not in kept, f"with another {key!r}", notes)


def _leave_out(
    runs: list[Run],
    unwanted: Callable[[Run], bool],
    why: str,
    notes: list[Note],
    warn: bool = False,
) -> list[Run]:
    if left := [run.path.name for run in runs if unwanted(run)]:
        note = f"Left out {counted(len(left), 'log')} {why}: {listed(dict.fromkeys(left), 2)}."
        notes.append(warning(INCOMPLETE, note) if warn else Note("left-out", note))
    return [run for run in runs if not unwanted(run)]


def _one_each(runs: list[Run]) -> Iterable[Run]:
    """Yield each model's leading run of each task, and that of each variant of the model."""
    for group in grouped(runs, lambda run: (run.name, run.task)).values():
        alike = [run for run in group if run.task_arguments == group[0].task_arguments]
        variants = grouped(alike, lambda run: run.player or frozenset(identity(run).items()))
        yield from (same[0] for same in variants.values())
