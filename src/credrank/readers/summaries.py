"""Rows and columns that sum up the others, and so are no players or questions."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from credrank._display import listed
from credrank.errors import InputError
from credrank.readers.roles import plain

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
_SUBTOTAL = re.compile("total|average|avg|overall")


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
