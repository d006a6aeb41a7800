"""A grid of numbers beside the names, in a few classes of colour."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from numpy.typing import NDArray

from credrank._display import chance
from credrank.plots.rows import Rows
from credrank.plots.style import INK

_LUMINANCE = (0.2126, 0.7152, 0.0722)
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
_MOST_VECTOR_CELLS = 3000


def draw_cells(
    rows: Rows,
    classes: NDArray[np.integer],
    colours: Mapping[str, str],
    numbers: NDArray[np.float64],
    write: Callable[[float], str] | None = None,
    margin: float = 0,
) -> list[Patch]:
    """Fill columns 1, 2, ... by class, leaving -1 blank, and return the keys of those used.

    Where they fit, the numbers that are not NaN are written in the cells, by default as
    percentages. They leave `margin` points of a cell's width free.
    """
    width = cell_width(rows, classes.shape[1])
    gap = 0.8 if width > 6 else 0  # between narrow cells, gaps would shimmer
    outline = _CORNERS * (1 - gap / width, rows.depth - gap / max(rows.pitch, 6))
    font = min(8, (width - margin) / 2.65, 0.6 * rows.pitch * rows.depth)
    keys, sign = [], "%" if width < 34 else ""
    for place, (name, colour) in enumerate(colours.items()):
        row, column = np.nonzero(classes == place)
        if not len(row):
            continue
        middles = np.column_stack([column + 1, rows.y[row]])
        cells = PolyCollection(middles[:, None] + outline, facecolor=colour, linewidth=0)
        cells.set(label=name, rasterized=classes.size > _MOST_VECTOR_CELLS, antialiased=gap > 0)
        rows.ax.add_collection(cells, autolim=False).set_zorder(2)
        keys.append(Patch(facecolor=colour, linewidth=0, label=name))
        if font >= 5.5:
            ink = ink_on(colour)
            for middle, number in zip(middles, numbers[row, column], strict=True):
                if not np.isnan(number):
                    text = write(number) if write else chance(number).removesuffix(sign)
                    _write(rows, middle, text, ink, font)
    rows.ax.set_xlim(0.5, classes.shape[1] + 0.5)
    return keys


def ink_on(colour: str) -> str:
    """Return the colour to write in on a cell."""
    return "white" if np.dot(to_rgb(colour), _LUMINANCE) < 0.45 else INK


def cell_width(rows: Rows, columns: int) -> float:
    """Return the points that each of so many columns gets."""
    return (rows.width - rows.left - rows.right - 12) / columns


def _write(rows: Rows, middle: NDArray[np.float64], text: str, ink: str, font: float) -> None:
    x, y = middle
    style = {"ha": "center", "va": "center_baseline", "usetex": False, "in_layout": False}
    rows.ax.text(x, y, text, style, color=ink, fontsize=font)
