"""Each option of `read`: its keyword, its flag and its help. Needs only the standard library."""

import argparse
import csv
import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from credrank._keywords import check_keywords

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Value(NamedTuple):
    """What an option takes: its type in a docstring, and how argparse reads it."""

    described: str
    parsed: Mapping[str, Any]
    default: bool | None = None


def _names(text: str) -> list[str]:
    """Split at commas; a name that holds one goes in double quotes."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def _number_or_column(text: str) -> int | str:
    return int(text) if text.isascii() and text.isdigit() else text


def _one_of(*choices: str) -> Value:
    return Value(f"{{{', '.join(map(repr, choices))}}}", {"choices": choices})


def _text(metavar: str) -> Value:
    return Value("str", {"metavar": metavar})


LAYOUTS = ("long", "wide", "matches", "counts", "matrix")
WINNER_AS = ("names", "sides", "columns")
MISSING = ("skip", "failed", "wrong")
_COLUMN, _NAME = _text("COL"), _text("NAME")
# These are split later, since the commas may belong to one name.
_JOINED = Value("str or list of str", {"metavar": "COL[,COL]"})
_CHOSEN = Value("str or list of str", {"metavar": "NAME[,NAME]"})
_COLUMNS = Value("str or list of str", {"metavar": "COL[,COL]", "type": _names})
_NAMES = Value("str or list of str", {"metavar": "NAME[,NAME]", "type": _names})
_GATHERED = Value(_NAMES.described, {**_NAMES.parsed, "action": "extend"})
_SWITCH = Value("bool", {"action": "store_true"}, False)

OPTIONS: dict[str, dict[str, tuple[Value, str]]] = {
    "any input": {
        "layout": (_one_of(*LAYOUTS), "The table's layout, where it is not recognised."),
        "players": (
            Value("iterable", {"metavar": "NAME,NAME", "type": _names}),
            "Every player, in the order to keep, with any who never play; or an array's rows.",
        ),
        "cluster": (
            Value("str, list of str, mapping, function or array_like", _JOINED.parsed),
            "Groups questions or matches that are not independent: a column, a key of the "
            "metadata, a harness's 'task', or in Python each question's label. By default votes "
            "are grouped by a prompt and a judge with usual names, which False turns off.",
        ),
        "crossed": (
            Value("bool", {"action": argparse.BooleanOptionalAction}),
            "Whether two cluster columns, such as the prompt and the judge, each group the "
            "results, as they do by default. If not, a cluster is a combination of their values.",
        ),
        "weight": (
            Value("str, mapping, function or array_like", _COLUMN.parsed),
            "How much each match or question matters, given as for cluster. Only the ratios "
            "count: weights are no counts of games.",
        ),
        "category": (
            Value("str, list of str, mapping, function or array_like", _JOINED.parsed),
            "The subject or kind of each question or match, given as for cluster. A fit or a diff "
            "then has a result in each category.",
        ),
        "judge": (
            Value("str, list of str, mapping, function or array_like", _JOINED.parsed),
            "Who cast each vote or gave each score, given as for cluster. A fit then allows for "
            "each judge's sharpness, bias and readiness to tie. By default it does so for a column "
            "with a usual name where the judges clearly differ, which False turns off.",
        ),
        "cost": (
            Value("str, path, mapping or array_like", {"metavar": "COL|FILE"}),
            "What each answer cost: a column of a long table, or a harness's 'usd', 'tokens' or "
            "'seconds'. Or one number for each player, which a file gives in its second column.",
        ),
        "ignore": (_GATHERED, "Columns to leave out."),
        "keep": (
            _GATHERED,
            "Names or values that look like a total, a placeholder or a slip, but are none.",
        ),
        "drop_missing": (
            _SWITCH,
            "Drop and count the rows that lack a name, a result or a date, or that set a player "
            "against itself.",
        ),
        "encoding": (_NAME, "The encoding of a text file that is not UTF-8, such as cp1252."),
        "sheet": (_NAME, "The sheet of a workbook that has several."),
        "key": (_NAME, "The array of an .npz file, or the records inside a JSON document."),
    },
    "responses": {
        "player": (
            _JOINED,
            "The model or agent; several columns make one name. For harness logs, the settings "
            "that name it.",
        ),
        "question": (
            _JOINED,
            "The question or task. In a wide table give only what labels the rows; 'index' is a "
            "frame's index, or a file's row numbers.",
        ),
        "score": (_COLUMN, "A number from 0 to 1, true/false or pass/fail. Empty is missing."),
        "trial": (_COLUMN, "Tells trials apart, or 'file'. Without it, repeated rows are trials."),
        "out_of": (
            Value("str or int", {"metavar": "COL|N", "type": _number_or_column}),
            "The number of trials, or its column, where the score counts successes.",
        ),
        "max_score": (
            Value("float", {"metavar": "X", "type": float}),
            "The full mark, such as 100 for percentages.",
        ),
        "score_range": (
            Value("pair of float", {"metavar": "WORST,BEST", "type": _names}),
            "The worst and the best possible score, such as 1,5 for stars or 1,0 for an error "
            "rate.",
        ),
        "better": (
            _one_of("higher", "lower"),
            "Take scores on any scale, such as grades, latencies, errors or finishing places: the "
            "better score wins the question.",
        ),
        "tolerance": (
            Value("float", {"metavar": "X", "type": float}),
            "With better, scores that differ by no more than this are tied.",
        ),
        "metadata": (
            Value("path or DataFrame", {"metavar": "FILE"}),
            "A table of questions, then their labels, such as a passage or a category.",
        ),
        "missing": (
            _one_of(*MISSING),
            "'skip' leaves out empty and errored scores, 'failed' counts them as wrong, and "
            "'wrong' also counts every question that a player lacks.",
        ),
        "reduce": (
            _text("HOW"),
            "One score from each question's trials: 'pass@K' if any of K is right, 'pass^K' if all "
            "are, or 'at_least_K', 'max', 'median' or 'mode'. Inspect's logs name their own. "
            "'mean' ranks a log by the plain mean of its samples, whatever score it states.",
        ),
        "na_values": (_GATHERED, "Scores that stand for none, such as -1, or 0 for unranked."),
    },
    "matches": {
        "a": (_JOINED, "The home or first side. Several columns make a team."),
        "b": (_JOINED, "The away or second side."),
        "winner": (
            _JOINED,
            "The winner's name or side: model_a/model_b/tie, H/D/A, 1/0/0.5, 1-0, A>>B. Beside "
            "loser, several columns make a team.",
        ),
        "outcomes": (
            Value("mapping or str", {"metavar": "LABEL=N,LABEL=N"}),
            "The grade of each label in the winner column, such as 2 for a clear win of side a, 0 "
            "for a tie and -1 for a narrow win of side b.",
        ),
        "winner_as": (
            _one_of(*WINNER_AS),
            "What the winner column holds, where that is in doubt: names, sides (in 3-1, side a's "
            "score is first), or scores in the order of the columns.",
        ),
        "loser": (_JOINED, "The loser, in a log with no sides. All its matches are neutral."),
        "share": (_COLUMN, "A soft vote: side a's share of the win, from 0 to 1."),
        "score_a": (_COLUMN, "The score of side a. The higher wins, unless better says otherwise."),
        "score_b": (_COLUMN, "The score of side b."),
        "date": (
            Value("str, mapping, function or array_like", _COLUMN.parsed),
            "The column that says when each match was played. The dates of questions, such as "
            "races, may also be given as for cluster.",
        ),
        "time": (_COLUMN, "The time of day, where it has a column of its own."),
        "date_format": (_text("FORMAT"), "The dates' spelling, such as %d/%m/%Y."),
        "neutral": (_COLUMN, "True where no side was at home."),
        "covariates": (_COLUMNS, "Numeric columns for the fit, which uses those that it is given."),
        "style": (
            _NAMES,
            "Counts to hold equal between the sides: 'tokens' reads tokens_a and tokens_b, and "
            "every fit adjusts for (a - b) / (a + b).",
        ),
        "wins_a": (_COLUMN, "Counts the wins of side a."),
        "wins_b": (_COLUMN, "Counts the wins of side b."),
        "tied": (_COLUMN, "Counts the ties, or marks them in a match log."),
        "count": (_COLUMN, "How many matches a row stands for."),
        "mirrored": (
            _one_of("same", "distinct"),
            "Whether rows that are listed in both directions are of the same games.",
        ),
    },
    "harness logs": {
        "task": (_NAMES, "The tasks to keep, by name, by group or by a pattern such as 'mmlu_*'."),
        "metric": (_CHOSEN, "The metric or a score's key. Each task takes the first that it has."),
        "filter": (_CHOSEN, "lm-evaluation-harness's filter."),
        "scorer": (_CHOSEN, "Inspect's scorer."),
        "run": (
            Value("str or list of str", {"metavar": "WHICH", "action": "append"}),
            "Each model's 'first' or 'latest' run, 'all' as trials, or those that meet "
            "KEY=VALUE[,KEY=VALUE].",
        ),
    },
}
_TURNED_OFF = {"cluster": "take each vote by itself", "judge": "take all judges as one"}
KEYWORDS = {name: option for group in OPTIONS.values() for name, option in group.items()}


def with_read_options(function: _Function) -> _Function:
    """Give a function of a source and ``**keywords`` each option in its signature and docstring."""
    declared = inspect.signature(function)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value.default)
        for name, (value, _) in KEYWORDS.items()
    ]
    signature = declared.replace(parameters=[declared.parameters["source"], *keywords])
    checked = check_keywords(KEYWORDS)(function)
    entries = "\n".join(
        f"{name} : {value.described}, optional\n"
        + textwrap.indent(textwrap.fill(text, 88), " " * 4)
        for name, (value, text) in KEYWORDS.items()
    )
    checked.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{options}", entries)
    vars(checked)["__signature__"] = signature
    return checked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add one flag for each keyword of `read`."""
    for title, options in OPTIONS.items():
        group = parser.add_argument_group(f"reading {title}")
        for name, (value, text) in options.items():
            dashed, escaped = "--" + name.replace("_", "-"), text.replace("%", "%%")
            group.add_argument(dashed, default=None, help=escaped, **value.parsed)
            if name in _TURNED_OFF:
                off: Any = {"action": "store_false", "help": _TURNED_OFF[name]}
                group.add_argument(f"--no-{name}", dest=name, default=None, **off)


def from_arguments(namespace: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords of `read` that were given."""
    return {name: value for name in KEYWORDS if (value := getattr(namespace, name)) is not None}
