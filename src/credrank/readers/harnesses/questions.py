"""Which samples of different runs are the same question. Content comes before ids."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from credrank._display import counted, listed
from credrank._notes import Note, warning
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, grouped
from credrank.readers.harnesses.selection import Choice

# The digests of each question, by its id or its name.
_Contents = dict[str, tuple[str, ...]]


def separate_tasks(runs: list[Run], notes: list[Note]) -> list[Run]:
    """Give their own names to unrelated sets of questions that share a task's name and ids."""
    names: dict[Run, str] = {}
    for task, group in grouped(runs, lambda run: run.task).items():
        parts = _data_sets(group)
        players = [{run.name for run in part} for part in parts]
        most = max(players, key=len)
        # Questions that were merely worded for each model leave no such link between the sets.
        if len(parts) > 1 and len(most) > 1 and all(each & most for each in players):
            labels = [task, *(f"{task} ({place})" for place in range(2, len(parts) + 1))]
            names |= {run: name for name, part in zip(labels, parts, strict=True) for run in part}
            notes.append(
                Note(
                    "separate-tasks",
                    f"The logs of {task!r} ask different questions under the same ids, so they "
                    f"are read as the tasks {listed(labels)}.",
                )
            )
    return [replace(run, task=names.get(run, run.task)) for run in runs]


def question_names(runs: list[Run], choice: Choice, notes: list[Note]) -> dict[Run, dict[str, str]]:
    """Name the question behind each id in the runs of one task.

    An id is left out where it has no content and the ids cannot be trusted.
    """
    task, contents = runs[0].task, {run: _contents(run) for run in runs}
    disputed = _disputed_levels(contents.values())
    known: _Contents = {}
    names, changed, revised, reordered = {}, set[str](), set[str](), False
    for run, own in contents.items():
        paired = _pair(own, known, disputed)
        moved = any(key != name and not name.startswith(f"{key} (") for key, name in paired.items())
        reordered |= moved
        taken = set(paired.values())
        fresh = [key for key in own if key not in paired]
        others = {key for key in fresh if key in known and key not in taken and not moved}
        # A few other texts are revised questions; mostly other texts are another wording.
        by_id = choice.pick == "all" or 2 * len(others) > len(own)
        (changed if by_id else revised).update(others)
        for key in fresh:
            if by_id and key in others:
                paired[key] = key
            else:
                paired[key] = _unused(key, known)
                known[paired[key]] = own[key]
        names[run] = paired
    if reordered:
        text = f"Paired the questions of {task!r} by content, since the logs' ids disagree."
        notes.append(Note("by-content", text))
    else:
        names = {run: {s.question: s.question for s in run.samples} | names[run] for run in runs}
    if changed:
        notes.append(_changed(task, [key for key in known if key in changed], known, choice))
    if revised:
        text = (
            f"The content of {counted(len(revised), 'question')} of {task!r} is not the same in "
            f"every run ({listed(sorted(revised), 3)}), so each version is a question of its own. "
            f"To pair them by id, give {choice.plus('all')}."
        )
        notes.append(Note("revised", text))
    alike = [keys for keys in grouped(known, known.get).values() if len(keys) > 1]
    numbered = sum(key.isdigit() for keys in alike for key in keys)
    if numbered and any(run.shuffled for run in runs):
        notes.append(
            warning(
                "look-alike",
                f"The data set of {task!r} was shuffled, and {counted(numbered, 'question')} look "
                "alike in the logs, so these are paired by number. That is right only if they are "
                "duplicates, or every run had the same order or the data set's own ids.",
            )
        )
    return names


def _contents(run: Run) -> _Contents:
    return {sample.question: sample.content for sample in run.samples if sample.content}


def _data_sets(runs: list[Run]) -> list[list[Run]]:
    """Put each run with those that share some content, or else with those that share no id."""
    parts: list[tuple[list[Run], set[str], set[str]]] = []
    for run in runs:
        own = _contents(run)
        texts = {content[-1] for content in own.values()}
        fitting = [part for part in parts if not texts.isdisjoint(part[2])]
        fitting += [part for part in parts if part[1].isdisjoint(own)]
        if not fitting:
            parts.append(([], set(), set()))
        members, ids, seen = fitting[0] if fitting else parts[-1]
        members.append(run)
        ids.update(own)
        seen.update(texts)
    return [members for members, _, _ in parts]


def _disputed_levels(contents: Iterable[_Contents]) -> list[bool]:
    """Tell, for each level of exactness, whether some id stands for two questions."""
    first: _Contents = {}
    disputed = defaultdict[int, bool](bool)
    for own in contents:
        for key, content in own.items():
            for level, other in enumerate(first.setdefault(key, content)):
                disputed[level] |= content[level] != other
    return list(disputed.values())


def _pair(own: _Contents, known: _Contents, disputed: list[bool]) -> dict[str, str]:
    """Pair ids with known questions of the same content, the most exact matches first."""
    paired: dict[str, str] = {}
    free = dict(known)
    for level, doubtful in enumerate(disputed):
        for key, content in own.items():
            if key not in paired and key in free and free[key][level] == content[level]:
                paired[key] = key
                del free[key]
        if not doubtful:
            break
        ours, theirs = _by_content(own, level), _by_content(known, level)
        # Where many questions share one prompt, the prompt says nothing about which is which.
        twins = [(keys, theirs[content]) for content, keys in ours.items() if content in theirs]
        shuffled = any(len(a) == len(b) == 1 and a != b for a, b in twins)
        for keys, others in twins if shuffled else ():
            left = [key for key in keys if key not in paired]
            for key, name in zip(left, [name for name in others if name in free], strict=False):
                paired[key] = name
                del free[name]
    return paired


def _by_content(contents: _Contents, level: int) -> dict[str, list[str]]:
    return grouped(contents, lambda key: contents[key][level])


def _unused(key: str, known: _Contents) -> str:
    names = (key if number == 1 else f"{key} ({number})" for number in count(1))
    return next(name for name in names if name not in known)


def _changed(task: str, changed: list[str], known: _Contents, choice: Choice) -> Note:
    """Note the ids whose content differs. Refuse if that is most, and they are only numbers."""
    if choice.pick is None and 2 * len(changed) > len(known) and all(map(str.isdigit, changed)):
        raise InputError(
            f"Document {changed[0]} of {task!r} is not the same in every run, nor are most "
            "others, so the runs did not answer the same questions.",
            f"If only the wording differs, pair them by number with {choice.plus('all')}.",
        )
    return Note(
        "reworded",
        f"The content of {counted(len(changed), 'question')} of {task!r} is not the same in every "
        f"run ({listed(changed, 3)}). The runs are paired by id all the same.",
    )
