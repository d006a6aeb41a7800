"""The error for bad input, and the argument checks that raise it."""

import math
import secrets
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """Data, a file or an argument that credrank cannot use.

    The message is the `cause` and then any `hint`, which names the options that settle it.
    """

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(f"{cause} {hint.strip()}" if hint else cause)
        self.cause, self.hint = cause, hint.strip()

    def within(self, place: str) -> "InputError":
        """Say which input it is about."""
        return InputError(f"{place}: {self.cause}", self.hint)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} is {value!r}; use one of {', '.join(map(repr, choices))}.")


def check_number(
    name: str, value: object, *, above: float | None = None, at_least: float | None = None
) -> float:
    """Return a finite number that meets its bound."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    number = float(value)
    if above is not None and number <= above:
        raise InputError(f"{name} must be greater than {above:g}, not {number:g}.")
    if at_least is not None and number < at_least:
        raise InputError(f"{name} must be at least {at_least:g}, not {number:g}.")
    return number


def check_count(name: str, value: object, *, at_least: int = 1) -> int:
    """Return a whole number that meets its bound."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise InputError(f"{name} must be a whole number of at least {at_least}, not {value!r}.")
    return int(value)


def check_seed(seed: object) -> int:
    """Return the seed that was given or, for None, a new one to record."""
    return secrets.randbits(31) if seed is None else check_count("seed", seed, at_least=0)


def check_probability(name: str, value: object) -> float:
    """Return a number strictly between 0 and 1."""
    number = check_number(name, value)
    if not 0 < number < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as 0.95, not {number:g}.")
    return number
