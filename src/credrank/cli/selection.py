"""The flags that choose which of a fit's rankings to show."""

import re
from argparse import Namespace
from typing import Any

from credrank._options import given
from credrank.api.fitting import is_saved_fit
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
        flags = {
            "--at": options.at is not None,
            "--weights": options.weights is not None,
            "--by-category": by_category,
        }
        self.flags = [name for name, given in flags.items() if given]
        if len(self.flags) > 1:
            raise InputError(f"Give only one of {' and '.join(self.flags)}.")
        if by_category and options.simultaneous:
            raise InputError(
                "--simultaneous cannot apply to --by-category. It does to one category: use --at."
            )
        self.at = options.at
        self.weights = None if options.weights is None else _weights(options.weights)
        self.among = given(min_games=options.min_games, active_since=options.active_since)
        if by_category and self.among:
            raise InputError(
                "--min-games and --active-since cannot apply to --by-category. They do to one "
                "category: use --at."
            )
        if options.min_games is not None:
            check_count("--min-games", options.min_games, at_least=0)
        if options.active_since is not None:
            date_span("--active-since", options.active_since)
        self._compares = options.command == "compare" or getattr(options, "holdout", False)
        if self._compares and self.among:
            raise InputError(f"--min-games and --active-since {_WHOLE_FIELD}")
        self._may_be_dynamic = options.dynamic or options.spec or is_saved_fit(options.inputs[0])

    def check(self, data: Data) -> None:
        """Refuse a category or a date that the data lacks."""
        dates = data.dates
        if "active_since" in self.among and dates is None:
            raise InputError("--active-since needs a log of matches with dates.")
        if self.at is not None and data.categories is None and dates is not None:
            if not self._may_be_dynamic:
                raise InputError("--at needs --dynamic for a date, or --category for a category.")
            if self._compares:
                raise InputError(f"A date in --at {_WHOLE_FIELD}")
            moment_in("--at", self.at, dates)
            return
        if self.flags and data.categories is None:
            raise InputError(
                f"{self.flags[0]} needs categories, and the data was read without them. Give the "
                "data with --category and the name of their column."
            )
        known = list(category_sizes(data).index)
        for name in self.weights if isinstance(self.weights, dict) else [self.at]:
            if name is not None:
                find_label(known, name, "category", "categories")

    def of(self, fit: Fit) -> Ranking:
        """Return the chosen ranking."""
        where = {"date" if fit.data.categories is None else "category": self.at}
        chosen = given(weights=self.weights, **where)
        ranking = fit.at(**chosen) if chosen else fit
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
