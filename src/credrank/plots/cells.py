"""A grid of probabilities beside the names, in a few classes of colour."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.patches import Patch
from numpy.typing import NDArray

from credrank.plots.rows import Rows
from credrank.plots.style import INK, chance

_LUMINANCE = (0.2126, 0.7152, 0.0722)
_MOST_VECTOR_CELLS = 3000


def draw_cells(
    rows: Rows,
    classes: NDArray[np.integer],
    colours: Mapping[str, str],
    numbers: NDArray[np.float64],
) -> list[Patch]:
    """Fill columns 1, 2, ... by class, leaving -1 blank, and return the keys of those used.

    Where they fit, the numbers that are not NaN are written in the cells as percentages.
    """
    count = classes.shape[1]
    # Every other row of the mesh is the gap that holds a stacked name.
    edges = (rows.y[:, None] + np.array([-0.5, 0.5]) * rows.depth).ravel()
    mesh = np.full((len(edges) - 1, count), -1)
    mesh[::2] = classes
    palette = list(colours.values())
    cell_width = (rows.width - rows.left - rows.right - 12) / count
    rows.ax.pcolormesh(
        np.arange(count + 1) + 0.5,
        edges,
        np.ma.masked_less(mesh, 0),
        cmap=ListedColormap(palette),
        vmin=-0.5,
        vmax=len(palette) - 0.5,
        edgecolors="white",
        linewidth=min(0.8, cell_width / 14),
        rasterized=classes.size > _MOST_VECTOR_CELLS,
        shading="flat",
    )
    size = min(8, cell_width / 2.65, 0.6 * rows.pitch * rows.depth)
    if size >= 5.5:
        inks = ["white" if np.dot(to_rgb(each), _LUMINANCE) < 0.45 else INK for each in palette]
        for row, column in np.argwhere(~np.isnan(numbers)):
            rows.ax.text(
                column + 1,
                rows.y[row],
                chance(numbers[row, column]).removesuffix("%" if cell_width < 34 else ""),
                color=inks[classes[row, column]],
                fontsize=size,
                ha="center",
                va="center_baseline",
                usetex=False,
                in_layout=False,
            )
    return [
        Patch(facecolor=colour, linewidth=0, label=name)
        for place, (name, colour) in enumerate(colours.items())
        if (classes == place).any()
    ]
