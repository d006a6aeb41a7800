"""Names that are probably no player or question: totals, placeholders and second spellings."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from unicodedata import normalize

import numpy as np

from credrank._display import listed
from credrank._options import Options, flag
from credrank.data.labels import as_names, as_text
from credrank.errors import InputError
from credrank.readers.formats.cells import MISSING_WORDS
from credrank.readers.roles import plain
from credrank.readers.rows import Caution

_STATISTIC = (
    "(grand|sub|row|col|column|overall|weighted|macro|micro)?"
    "(totals?|sum|averages?|avg|mean|overall|median|std|stdev|stddev|stderr|sd|standarddeviation)"
)
_MEASURE = "(scores?|acc|accuracy|results?|wins|losses|games|points|correct|passed|passrate|rate)"
_SUMMARY = re.compile(
    f"all|accuracy|passrate|winrate|{_STATISTIC}((of)?{_MEASURE})?|{_MEASURE}{_STATISTIC}"
)
# These are as likely to name a task, so they count only beside a summary.
_COMPANIONS = frozenset({"min", "max", "count", "n", "var", "variance", "se", "sem", "rank"})
_PLACEHOLDERS = MISSING_WORDS | {"bye", "tbd", "tba", "?", "--", "unknown", "\N{EM DASH}"}
_SPACING = re.compile(r"(?<=.)[\s_-]+")
_SUBTOTAL = re.compile("total|average|avg|overall")


def vouched_for(options: Options) -> set[str]:
    """Return the names that the user has said are real."""
    keep, players = options.get("keep", ()), options.get("players", ())
    kept = as_names([keep] if isinstance(keep, str) else keep, None, "kept")
    return {*kept, *map(as_text, players if np.iterable(players) else ())}


def doubtful_names(names: Sequence[str], kind: str, options: Options) -> Iterator[str]:
    """Warn of such names among the players or the questions, whatever the layout."""
    kept, spellings = vouched_for(options), defaultdict(list)
    for name in names:
        spellings[
            _SPACING.sub(" ", normalize("NFKC", name).casefold().rstrip(".,;")).removesuffix(".0")
        ].append(name)
    doubts = {
        "a total": summary_rows(names, kept)
        if kind == "question"
        else list(filter(is_summary, names))
    }
    if kind == "player":
        doubts["a placeholder"] = [name for name in names if name.casefold() in _PLACEHOLDERS]
        doubts["rows that a stray quote has joined"] = [name for name in names if "\n" in name]
    for what, found in doubts.items():
        if found := [name for name in found if name not in kept]:
            yield Caution(
                f"Took {listed(found)} as a {kind}, but it looks like {what}. Correct or remove "
                f"its rows or, if it is a {kind}, give {flag('keep', found)}."
            )
    # Every fit warns of the players that differ in letter case alone.
    fold = str.casefold if kind == "player" else str
    twins = [each for each in spellings.values() if len(set(map(fold, each))) > 1]
    if twins := [each for each in twins if kept.isdisjoint(each)]:
        more = f" So are {len(twins) - 1:,} more such sets." if len(twins) > 1 else ""
        yield Caution(f"{listed(twins[0])} look alike, and are taken as different {kind}s.{more}")


def is_summary(name: str) -> bool:
    """Tell names such as 'Grand Total', 'Avg Score' and 'Mean (%)' from ones such as 'sum_list'."""
    return bool(_SUMMARY.fullmatch(plain(re.sub(r"\(.*\)$", "", name))))


def summary_columns(names: Sequence[str], kept: Collection[str]) -> list[str]:
    """Return the names that look like summaries, but for those that the user vouches for."""
    names = [name for name in names if name not in kept]
    if not any(map(is_summary, names)):
        return []
    return [name for name in names if _may_sum_up(name)]


def summary_rows(names: Sequence[str], kept: Collection[str]) -> list[str]:
    """Do the same for rows. Among the others, 'sum' or 'mean' is a task and no subtotal."""
    ends = [*takewhile(_may_sum_up, names), *takewhile(_may_sum_up, reversed(names))]
    inner = [name for name in names if _SUBTOTAL.search(name.casefold()) and is_summary(name)]
    return summary_columns(list(dict.fromkeys(ends + inner)), kept)


def refuse_summary_labels(labels: Sequence[str], option: str) -> None:
    """Refuse the margins of a frame that was given as an array."""
    if found := summary_rows(labels, ()):
        raise InputError(
            f"{listed(found)} in the frame looks like a summary of the others. Drop it or, if it "
            f"is none, give the names in {option}=."
        )


def _may_sum_up(name: str) -> bool:
    return is_summary(name) or plain(name) in _COMPANIONS or name in ("25%", "50%", "75%")
