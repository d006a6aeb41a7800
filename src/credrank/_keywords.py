"""Catching a mistyped keyword in the function that was called, before any work."""

import inspect
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import Any, TypeVar, cast

from credrank.errors import InputError

_Function = TypeVar("_Function", bound=Callable[..., Any])
_CLOSE = 0.65


class KeywordTypeError(InputError, TypeError):
    """A keyword that a function does not take. Either kind of handler catches it."""


def keywords_of(function: Callable[..., Any]) -> list[str]:
    """Return the keywords that a function names, and those that it is known to pass on."""
    parameters = inspect.signature(function).parameters.values()
    named = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
    return [*named, *getattr(function, "_forwarded", ())]


def check_keywords(
    forwarded: Iterable[str] = (), hint: str = ""
) -> Callable[[_Function], _Function]:
    """Make a function refuse any keyword but its own and those that it passes on."""

    def decorate(function: _Function) -> _Function:
        @wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            for name in given:
                if name not in valid:
                    spellings = {each.lower(): each for each in valid}
                    close = get_close_matches(name.lower(), spellings, n=1, cutoff=_CLOSE)
                    advice = (
                        f"The nearest valid keyword is {spellings[close[0]]!r}."
                        if close
                        else f"See help(credrank.{function.__name__})."
                        if function.__name__ == function.__qualname__
                        else ""
                    )
                    raise KeywordTypeError(
                        f"{function.__name__}() got an unexpected keyword argument {name!r}.",
                        f"{advice} {hint}",
                    )
            return function(*arguments, **given)

        vars(checked)["_forwarded"] = tuple(forwarded)
        valid = frozenset(keywords_of(checked))
        return cast(_Function, checked)

    return decorate
