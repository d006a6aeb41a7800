"""The colours and marks that all figures share. They are set on artists, never globally."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.colors import is_color_like

from credrank._display import listed
from credrank.data.labels import as_text
from credrank.errors import InputError

INK = "#1c2733"
MUTED = "#5a6775"
GRID = "#dfe4ea"
BAND = "#f2f5f9"
BLUE = "#1259a8"
SLATE = "#66788c"
PALE_BLUE = "#a9c7e9"
WASH = "#d0e0f3"

DOT = {"marker": "o", "color": INK, "markerfacecolor": "white", "markeredgewidth": 0.7}

# After Okabe and Ito's palette, each with a shape and a dash, so that none is told by hue alone.
_UPDATERS = [
    ("#d55e00", "^", "-"),
    ("#009e73", "s", "--"),
    ("#b5588c", "D", ":"),
    ("#9a7400", "v", "-."),
]


def updater_style(place: int) -> dict[str, Any]:
    """Return the colour, marker and line style of the updater at this place in a comparison."""
    color, marker, dashes = _UPDATERS[place % len(_UPDATERS)]
    return {"color": color, "marker": marker, "markeredgewidth": 0, "linestyle": dashes}


def span(low: int, high: int) -> str:
    """Write a range of ranks."""
    return f"{low:d}" if low == high else f"{low:d}\N{EN DASH}{high:d}"


def colours_for(names: Sequence[str], given: Any, usual: Sequence[Any], kind: str) -> list[Any]:
    """Take one colour for all, or a mapping that gives some of these names their own."""
    if given is None:
        return list(usual)
    if isinstance(given, Mapping | pd.Series):
        own = {as_text(name): colour for name, colour in given.items()}
        if unknown := [name for name in own if name not in names]:
            raise InputError(f"colors names {listed(unknown)}, which is no {kind} here.")
    else:
        own = dict.fromkeys(names, given)
    if bad := [colour for colour in own.values() if not is_color_like(colour)]:
        raise InputError(
            f"colors takes a colour, or a mapping of each {kind} to one; not {bad[0]!r}."
        )
    return [own.get(name, colour) for name, colour in zip(names, usual, strict=True)]
