"""The flags that choose which of a fit's rankings to show."""

import re
from argparse import Namespace
from typing import Any

from credrank._options import given
from credrank.data import Data, category_sizes
from credrank.data.labels import find_label
from credrank.data.selection import date_span
from credrank.errors import InputError, check_count, check_number
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking
from credrank.results.timeline import moment_in

# A name may hold commas and equals signs, since a weight holds neither.
_WEIGHT = re.compile(r"(.+?)=([^=,]*)(?:,|\Z)", re.DOTALL)
_WHOLE_FIELD = "cannot apply to compare or --holdout, where every method sees the whole log."
_FORMS = "--weights takes equal, size, or NAME=W,NAME=W such as law=2,math=1"


class Selection:
    """Refuses what it can from the flags alone, and the rest once the data is read."""

    def __init__(self, options: Namespace) -> None:
        by_category = getattr(options, "by_category", False)
        flags = {"--at": options.at, "--weights": options.weights, "--by-category": by_category}
        self.flags = [name for name, value in flags.items() if value not in (None, False)]
        if by_category and len(self.flags) > 1:
            raise InputError(f"Give only one of {' and '.join(self.flags)}.")
        if by_category and options.simultaneous:
            raise InputError(
                "--simultaneous cannot apply to --by-category. It does to one category: use --at."
            )
        self.at = options.at or []
        self.weights = None if options.weights is None else _weights(options.weights)
        self.among = given(min_games=options.min_games, active_since=options.active_since)
        if by_category and self.among:
            raise InputError(
                "--min-games and --active-since cannot apply to --by-category. They do to one "
                "category: use --at."
            )
        if options.min_games is not None:
            check_count("--min-games", options.min_games, at_least=0)
        self._compares = options.command == "compare" or getattr(options, "holdout", False)
        if self._compares and self.among:
            raise InputError(f"--min-games and --active-since {_WHOLE_FIELD}")
        self._may_be_dynamic = options.dynamic is not False

    def check(self, data: Data) -> None:
        """Refuse a category or a date that the data lacks."""
        if "active_since" in self.among:
            date_span("--active-since", self.among["active_since"], data)
            if data.dates is None:
                raise InputError("--active-since needs matches or questions with dates.")
        where = self._where(data)
        if data.dates is not None and "date" in where:
            if not self._may_be_dynamic:
                raise InputError("--at needs --dynamic for a date, or --category for a category.")
            if self._compares:
                raise InputError(f"A date in --at {_WHOLE_FIELD}")
            moment_in("--at", where["date"], data)
        flags = [name for name in self.flags if name != "--at" or "category" in where]
        if flags and data.categories is None:
            raise InputError(
                f"{flags[0]} needs categories, and the data was read without them. Give the "
                "data with --category and the name of their column."
            )
        if len(flags) > 1:
            raise InputError(f"Give only one of {' and '.join(flags)}, unless --at is a date.")
        known = list(category_sizes(data).index)
        for name in self.weights if isinstance(self.weights, dict) else [where.get("category")]:
            if name is not None:
                find_label(known, name, "category", "categories")

    def _where(self, data: Data) -> dict[str, str]:
        """Take each --at for a category if it names one, and else for a date if it can be one."""
        known, found = list(category_sizes(data).index), dict[str, str]()
        for text in self.at:
            dated = not known or (self._may_be_dynamic and text not in known and text[:1].isdigit())
            kind = "date" if dated and data.dates is not None else "category"
            if found.setdefault(kind, text) != text:
                raise InputError("--at takes one category and one date, at most.")
        return found

    def of(self, fit: Ranking) -> Ranking:
        """Return the chosen ranking."""
        ranking = fit
        if isinstance(fit, Fit):
            chosen = given(weights=self.weights, **self._where(fit.data))
            ranking = fit.at(**chosen) if chosen else fit
        elif self.flags:
            raise InputError(f"{self.flags[0]} needs a fit by credrank, not one of your own model.")
        return ranking.among(**self.among) if self.among else ranking


def _weights(text: str) -> Any:
    if text in ("equal", "size"):
        return text
    pairs = _WEIGHT.findall(text)
    if not pairs or _WEIGHT.sub("", text):
        raise InputError(f"{_FORMS}, not {text!r}.")
    weights = {}
    for spaced, number in pairs:
        if (name := spaced.strip()) in weights:
            raise InputError(f"--weights names {name!r} twice.")
        try:
            weight = float(number)
        except ValueError:
            raise InputError(f"{_FORMS}; {number!r} is not a number.") from None
        weights[name] = check_number(f"The weight of {name!r}", weight, at_least=0)
    if not any(weights.values()):
        raise InputError("At least one category needs a weight above zero.")
    return weights
