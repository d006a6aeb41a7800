"""The flags that choose which of a fit's rankings to show."""

import re
from argparse import Namespace
from typing import Any

from credrank.data import Data, category_sizes
from credrank.data.labels import find_label
from credrank.errors import InputError, check_number
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

# A name may hold commas and equals signs, since a weight holds neither.
_WEIGHT = re.compile(r"(.+?)=([^=,]*)(?:,|\Z)", re.DOTALL)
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
        self.category = options.at
        self.weights = None if options.weights is None else _weights(options.weights)

    def check(self, data: Data) -> None:
        """Refuse a category that the data lacks."""
        if self.flags and data.categories is None:
            raise InputError(
                f"{self.flags[0]} needs categories, and the data was read without them. Give the "
                "data with --category and the name of their column."
            )
        known = list(category_sizes(data).index)
        for name in self.weights if isinstance(self.weights, dict) else [self.category]:
            if name is not None:
                find_label(known, name, "category", "categories")

    def of(self, fit: Fit) -> Ranking:
        """Return the chosen ranking."""
        if self.category is None and self.weights is None:
            return fit
        return fit.at(category=self.category, weights=self.weights)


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
