"""What every harness is read into: runs, each with its samples."""

import hashlib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from credrank._display import printable
from credrank._files import note_input
from credrank._notes import Note
from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.formats.text import reading

# Why an attempt may have no score.
ERRORED, UNSCORED, ABSENT, INVALID = "errored", "unscored", "not in the log", "invalidated"
_LONGEST_LABEL = 100
_FIELD = re.compile(r"[a-zA-Z_]{1,24}[12]?")
_TRUTHS = {"true": 1.0, "false": 0.0}
_Item = TypeVar("_Item")
Stated = Mapping[tuple[str, str], Sequence[Any]]


@dataclass(frozen=True)
class Label:
    """A setting's value that the harness knows to be a name, and so is shown if it is plain."""

    text: str


@dataclass(slots=True, eq=False)
class Sample:
    """One attempt at one question.

    Attributes
    ----------
    scores
        Each filter or scorer ('' where there are none), with its metrics' values.
    fault
        The cause, should there be no score.
    content
        Digests of the question, from the most exact to the loosest.
    attempt
        The same in every log that holds this attempt.
    slot
        The same for an attempt and for the retry that takes its place.
    costs
        What the log gives of 'usd', 'tokens' and 'seconds'.
    """

    question: str
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    fault: str = UNSCORED
    content: tuple[str, ...] = ()
    attempt: Hashable = None
    slot: Hashable = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    costs: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one task.

    Attributes
    ----------
    started
        Sorts by time, and is empty where the log has no time.
    task_arguments
        Must agree between the runs of a task, or the user chooses.
    task_details
        Should agree where two logs both have them, or the user chooses.
    model_arguments
        Tell a model's variants apart, across tasks too.
    setup
        Tells them apart within one task only, since each task brings its own.
    groups
        Other names that select the task.
    directions
        'higher' or 'lower', for each metric of which the log says which is better.
    passes
        The metrics that are logged as right or wrong, which mean success unless named otherwise.
    stated
        The scores that the log gives for the whole run, by grader and metric. One of them must be
        the mean of the samples.
    reducer
        What the tool makes of a question's trials, as ``reduce=`` names it, if not their mean.
    group_scores
        The same for each group of tasks that the run is in, with the number of its tasks.
    lost_is_wrong
        Whether the tool's own mean counts an attempt with no score as wrong.
    secondary
        Whether the file's other run is the main one, as a test split is.
    place
        The names of the file, its folder and the parts of its path. Never set by a harness.
    player
        Set by `players.py`, never by a harness.
    side
        Opens the player's name, where two inputs are kept apart.
    """

    path: Path
    model: str
    task: str
    samples: Sequence[Sample]
    started: str = ""
    task_arguments: Mapping[str, Any] = field(default_factory=dict)
    task_details: Mapping[str, Any] = field(default_factory=dict)
    model_arguments: Mapping[str, Any] = field(default_factory=dict)
    setup: Mapping[str, Any] = field(default_factory=dict)
    groups: Sequence[str] = ()
    status: str = "success"
    shuffled: bool = False
    directions: Mapping[str, str] = field(default_factory=dict)
    passes: frozenset[str] = frozenset()
    stated: Stated = field(default_factory=dict)
    reducer: str | None = None
    group_scores: Mapping[str, tuple[int, Stated]] = field(default_factory=dict)
    lost_is_wrong: bool = False
    secondary: bool = False
    notes: Sequence[Note] = ()
    place: Mapping[str, str] = field(default_factory=dict)
    player: str = ""
    side: str = ""

    @property
    def name(self) -> str:
        """The player where it is settled, or else the model."""
        return self.side + (self.player or self.model)


class Harness(NamedTuple):
    """How to recognise and read one tool's logs.

    Attributes
    ----------
    wrote
        Takes a path and, for a JSON file, its first bytes.
    runs, votes
        One of the two. A tool that judges pairs of answers has `votes`, which yields the rows of a
        match log: model_a, model_b, winner or share (None if unjudged), question, judge and more.
    grader
        The option that chooses among a sample's `scores`.
    metric
        The tool's own headline, where it has one.
    host
        Whether the tool's folders hold tables or other tools' reports, which are then no input.
    is_table
        Whether a file is also a plain table, which a table's options then select.
    """

    name: str
    wrote: Callable[[Path, bytes], bool]
    runs: Callable[[Sequence[Path]], Iterable[Run]] = lambda paths: ()
    grader: str | None = None
    metric: str | None = None
    full_mark: float = 1
    host: bool = False
    is_table: Callable[[Path], bool] = lambda path: False
    votes: Callable[[Path], Iterable[dict[str, Any]]] | None = None


def document(path: Path) -> Any:
    """Load a JSON file, which may be one that the user did not name."""
    with reading(path):
        note_input(path)
        return next(json_values(path))


@contextmanager
def parsing(path: Path, expected: str) -> Iterator[None]:
    """Say that a log is malformed, but not in the exception's words, which may quote it."""
    with reading(path):
        try:
            yield
            return
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
            key = str(error.args[0]) if isinstance(error, KeyError) and error.args else ""
    cause = f"it lacks {key!r}" if _FIELD.fullmatch(key) else "a value is not of the usual form"
    raise InputError(f"{printable(path.name)} is not {expected}: {cause}.")


def content_name(*content: Any) -> str:
    """Name a question that has no id by its content, of which the name shows nothing."""
    return f"q-{digest(*content)[:12]}"


def digest(*parts: Any) -> str:
    """Stand in for any JSON value with a short text."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


def without_addresses(value: Any) -> Any:
    """Drop the memory addresses with which Python logs functions and images."""
    text, found = re.subn(r" at 0x[0-9a-fA-F]+", "", json.dumps(value))
    return json.loads(text) if found else value


def short_labels(fields: Any) -> dict[str, str]:
    """Keep the fields of a record that could label a group of questions."""
    return {
        sys.intern(key): sys.intern(text)
        for key, value in (fields.items() if isinstance(fields, dict) else ())
        if isinstance(value, str | int | float) and value == value
        if 0 < len(text := str(value).strip()) <= _LONGEST_LABEL
    }


def spent(**figures: Any) -> dict[str, float]:
    """Keep the costs that are logged as numbers. A list stands for its sum."""
    lists = {name: each if isinstance(each, list) else [each] for name, each in figures.items()}
    return {
        name: float(sum(parts))
        for name, parts in lists.items()
        if parts and all(isinstance(part, int | float) for part in parts)
    }


def seconds_between(start: Any, end: Any) -> float | None:
    """Subtract two logged times, if both are there."""
    try:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    except (TypeError, ValueError):
        return None


def as_number(value: Any) -> Any:
    """Read a number or a truth value that was logged as text, and leave the rest alone."""
    try:
        return float(_TRUTHS.get(value.lower(), value)) if isinstance(value, str) else value
    except ValueError:
        return value


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> dict[Any, list[_Item]]:
    """Group runs or samples, keeping their order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def as_list(value: str | Iterable[str]) -> list[str]:
    """Read names given as a list, or as one text with commas."""
    names = value if isinstance(value, list | tuple | set) else str(value).split(",")
    return [str(name).strip() for name in names]
