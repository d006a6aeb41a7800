"""A panel with one row for each player, best at the top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from credrank.plots.lettering import as_typed, label, text_width
from credrank.plots.panel import FONT, Panel
from credrank.plots.sources import predicted, stopped, unlinked
from credrank.plots.style import BAND, INK, MUTED

# A bar runs this far past its end ranks, so that a range of one rank still shows.
RANK_REACH = 0.42
_NAME_LINE = 14.0
_FEW_ROWS = 8


class Rows(Panel):
    """Names go beside their rows or, where they would crowd the marks out, above them.

    `y` is the middle of each row's marks, and `depth` the share of a row that they may take.
    """

    def __init__(
        self, ax: Axes | None, table: pd.DataFrame, *, pitch: float = 14, width: float = 400
    ) -> None:
        names, count = [label(name) for name in table.index], len(table)
        self.lettering = as_typed(names)
        widths = [max(text_width(name, FONT, self.lettering["fontfamily"]), 1) for name in names]
        widest = max(widths)
        pitch = max(pitch, 24) if count <= _FEW_ROWS else pitch
        super().__init__(ax, widest + width, pitch * count)
        crowded = widest > 0.4 * self.width and self.width < widest + width
        if crowded and self.sheet is not None:
            self.height += _NAME_LINE * count
        self.pitch = self.height / count
        self.stacked = crowded and self.pitch >= _NAME_LINE + 10
        self.font = min(FONT, 0.8 * self.pitch)
        if crowded and not self.stacked:
            self.font = min(self.font, FONT * 0.45 * self.width / widest)
        name_share = _NAME_LINE / self.pitch * self.stacked
        self.y, self.depth = np.arange(count) + name_share / 2, 1 - name_share
        self.band_width = min(0.78 * self.depth * self.pitch, 19)
        self._name_rows(
            names,
            widths,
            np.select([unlinked(table), predicted(table), stopped(table)], ["†", "‡", "§"], ""),
        )

    def _name_rows(self, names: Sequence[str], widths: Sequence[float], signs: np.ndarray) -> None:
        ax = self.ax
        places = self.y - (self.depth / 2 + 4.5 / self.pitch) * self.stacked
        gap = 5 + 6 * any(signs)
        ax.set_yticks(places, names, color=INK, fontsize=self.font, **self.lettering)
        ax.yaxis.set_label_coords(0, 0.5)  # or each draw measures every name to place it
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.tick_params(axis="y", pad=-3 if self.stacked else gap)
        if self.stacked:
            for text, width in zip(ax.get_yticklabels(), widths, strict=True):
                text.set(ha="left", fontsize=FONT * min(1, 0.78 * self.width / width))
        else:
            self.left = max(widths) * self.font / FONT + gap
        for place, sign in zip(places, signs, strict=True):
            if sign:
                self._beside(sign, 0, place, (-3, 0))
        if self.height > 600:  # the scale at the foot is out of sight from the top
            ax.tick_params(axis="x", labeltop=True, top=False)
            self.above += 16

    def lanes(self, count: int) -> np.ndarray:
        """Split each row's marks into lanes, and return the middles, lane by lane."""
        return self.y + self.depth * 0.72 * ((np.arange(count)[:, None] + 0.5) / count - 0.5)

    def bars(
        self, y: ArrayLike, low: ArrayLike, high: ArrayLike, name: str, color: Any, width: float
    ) -> Line2D:
        """Draw an interval in each row, and return its key. `color` may differ by row."""
        thickness = width * min(1, self.pitch / 12)
        self.ax.hlines(y, low, high, color, linewidth=thickness, capstyle="butt", label=name)
        first = color if isinstance(color, str) else color[0]
        return Line2D([], [], color=first, linewidth=width, solid_capstyle="butt", label=name)

    def band(self, low: ArrayLike, high: ArrayLike, name: str, color: str) -> Line2D:
        """Draw intervals deep enough to lie behind every lane."""
        key = self.bars(self.y, low, high, name, color, self.band_width)
        key.set_linewidth(8)
        return key

    def points(self, y: ArrayLike, x: ArrayLike, name: str, size: float, **style: Any) -> Line2D:
        """Draw a mark in each row, and return its key."""
        style.update(linestyle="none", label=name)
        self.ax.plot(x, y, markersize=size * min(1, self.pitch / 12), **style)
        return Line2D([], [], markersize=min(size, 8), **style)

    def shade(self, first: int, last: int, zorder: float = 0) -> None:
        """Put a band behind some rows."""
        self.ax.axhspan(first - 0.5, last + 0.5, color=BAND, linewidth=0, zorder=zorder)

    def stripes(self) -> None:
        """Shade every other row, to lead the eye from a name to its marks."""
        for row in range(0, len(self.y), 2):
            self.shade(row, row)

    def column(self, heading: str, texts: Sequence[str]) -> None:
        """Add a column of text to the right of those already there."""
        small = min(self.font, 7.5)
        widths = [text_width(text, self.font) for text in set(texts)]
        self.right += 9 + max(*widths, *(text_width(line, small) for line in heading.split("\n")))
        for height, line in enumerate(reversed(heading.split("\n"))):
            place = (self.right, 3 + 1.15 * small * height)
            self._beside(line, 1, -0.5, place, va="baseline", fontsize=small, color=MUTED)
        for y, text in zip(self.y, texts, strict=True):
            self._beside(text, 1, y, (self.right, 0), in_layout=False)

    def rank_axis(self, worst: int) -> None:
        """Count whole ranks along the foot, from 1."""
        room = self.width - self.left - self.right
        steps = MaxNLocator(max(int(room / 30), 2), integer=True, steps=[1, 2, 5, 10])
        kept = [
            tick for tick in steps.tick_values(0, worst) if 1 + 12 * worst / room < tick <= worst
        ]
        self.ax.set_xticks([1, *kept])
        self.ax.set_xlim(0.5, worst + 0.5)

    def _beside(
        self, text: str, side: int, y: float, offset: tuple[float, float], **style: Any
    ) -> None:
        style = {"va": "center_baseline", "fontsize": self.font, "color": INK, **style}
        self.ax.annotate(
            text,
            (side, y),
            xycoords=self.ax.get_yaxis_transform(),
            xytext=offset,
            textcoords="offset points",
            annotation_clip=False,
            usetex=False,
            ha="right",
            **style,
        )
