"""The colours and marks that all figures share. They are set on artists, never globally."""

from typing import Any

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
