"""Options, which are keywords in Python and flags on the command line."""

import shlex
from collections.abc import Collection, Mapping
from typing import Any

from credrank._display import printable
from credrank.errors import InputError

Options = Mapping[str, Any]


def flag(option: str, value: object = None) -> str:
    """Write an option for both kinds of user, as in ``score_a='goals' (--score-a goals)``."""
    dashed = "--" + option.replace("_", "-")
    if value is None:
        return f"{option}= ({dashed})"
    if value is True:
        return f"{option}=True ({dashed})"
    if value is False:
        return f"{option}=False (--no-{dashed[2:]})"
    names = value if isinstance(value, list) else None
    typed = str(value) if names is None else ",".join(f'"{n}"' if "," in n else n for n in names)
    between = "=" if typed.startswith("-") else " "
    return f"{option}={value!r} ({dashed}{between}{printable(shlex.quote(typed))})"


def given(**options: Any) -> dict[str, Any]:
    """Keep the options that were set."""
    return {
        name: value for name, value in options.items() if value is not None and value is not False
    }


def refuse_others(options: Collection[str], allowed: Collection[str], what: str) -> None:
    """Refuse the options that would have no effect."""
    if others := [flag(name) for name in options if name not in allowed]:
        raise InputError(f"{' and '.join(others)} cannot apply to {what}.")
