"""The axes of one figure, with its title, legend and notes. Lengths are in points."""

import math
from collections.abc import Sequence
from textwrap import wrap
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import ScaledTranslation

from credrank._display import printable
from credrank.errors import InputError
from credrank.plots.lettering import as_typed, text_width
from credrank.plots.style import GRID, INK, MUTED

FONT = 9.0
_SMALL = 8.0
_NOTE = 7.5
_LEGEND_LINE = 12.5
_MARGIN = 6.0
_TRIMMINGS = 100.0  # about what the title, legend, scale and notes take of the height


class Sheet(Figure):
    """A figure that takes the size of the one plot on it, unless its width is fixed."""

    fixed_width: float | None = None

    def __init__(self, **options: Any) -> None:
        margins = ConstrainedLayoutEngine(w_pad=_MARGIN / 72, h_pad=_MARGIN / 72)
        options.update(layout=margins, facecolor="white")
        super().__init__(**options)


def blank_sheet(fixed_width: float | None = None) -> Axes:
    """Return the axes of a new sheet that pyplot does not know of."""
    sheet = Sheet()
    sheet.fixed_width = fixed_width
    return sheet.add_subplot(facecolor="white")


class Panel:
    """Axes that are either ours to size, or the user's, with the room that they have."""

    def __init__(self, ax: Axes | None, width: float, height: float) -> None:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(FigureClass=Sheet).add_subplot(facecolor="white")
        elif not isinstance(ax, Axes):
            raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
        self.ax = ax
        self.sheet = ax.figure if isinstance(ax.figure, Sheet) else None
        if self.sheet is not None:
            self.width, self.height = self.sheet.fixed_width or width, height
        else:
            # In a grid, a layout engine will add the gaps around the axes to their room.
            room = ax.figure.bbox if self._alone() else ax.bbox.expanded(1.3, 1.35)
            self.width, whole = (side * 72 / ax.figure.dpi for side in room.size)
            self.height = max(whole - _TRIMMINGS, whole / 2)
        self.left = self.right = 0.0  # taken beside the axes, by names and by columns of text
        self.above = 5.0
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.spines["bottom"].set_color(MUTED)
        ax.tick_params(colors=MUTED, labelsize=_SMALL, length=3)
        ax.tick_params(axis="y", length=0)
        ax.grid(False)
        ax.set_axisbelow(True)

    def grid(self, axis: Any = "x") -> None:
        """Rule the panel lightly along one axis."""
        self.ax.grid(True, axis=axis, color=GRID, linewidth=0.6, linestyle="-")

    def finish(
        self,
        xlabel: str,
        keys: Sequence[Artist],
        title: str,
        notes: Sequence[str],
        caption: bool | str,
    ) -> Axes:
        """Add the legend and, as a caption, the title and the notes; then size a sheet."""
        ax = self.ax
        # The label is centred under the axes, so the nearer edge of the figure bounds it.
        room = self.width - abs(self.left - self.right) - 4 * _MARGIN
        fits = len(xlabel) * room / max(text_width(xlabel, _SMALL), 1)
        labels = [xlabel] if fits >= len(xlabel) else wrap(xlabel, max(int(0.9 * fits), 12))
        ax.set_xlabel("\n".join(labels), color=MUTED, fontsize=_SMALL)
        self._label_drop = 10 * (len(labels) - 1)
        above, below = self.above + self._legend(keys), 28 + 2 * _MARGIN + self._label_drop
        if caption:
            title = printable(caption) if isinstance(caption, str) else title
            lines = wrap(title, max(int(self.width / 7.2), 20))
            heading = ax.set_title(
                "\n".join(lines),
                {"fontsize": 10.5, "fontweight": "bold", "color": INK, **as_typed(lines)},
                loc="left",
                y=1,
                pad=above + 7,
            )
            heading.set_transform(heading.get_transform() + self._shift(-self.left, 0))
            above += 7 + 13 * len(lines)
            below += self._notes(notes)
        if self.sheet is not None:
            self.sheet.set_size_inches(self.width / 72, (self.height + above + below) / 72)
        elif self._alone() and ax.figure.get_layout_engine() is None:
            self._widen_margins(above, below)
        return ax

    def _alone(self) -> bool:
        figure = self.ax.figure
        return isinstance(figure, Figure) and len(figure.axes) == 1

    def _widen_margins(self, above: float, below: float) -> None:
        """Keep the names and notes on a plain figure, whose margins are made for numbers."""
        figure: Any = self.ax.figure
        (width, height), now = figure.get_size_inches() * 72, figure.subplotpars
        left = max(now.left, (self.left + _MARGIN) / width)
        right = min(now.right, 1 - (self.right + _MARGIN) / width)
        bottom, top = max(now.bottom, below / height), min(now.top, 1 - (above + _MARGIN) / height)
        if left < right and bottom < top:
            figure.subplots_adjust(left, bottom, right, top)

    def _legend(self, keys: Sequence[Artist]) -> float:
        """Lay the keys above the axes, in as few lines as fit, and return their height."""
        if not keys:
            return 0
        widths = [text_width(str(key.get_label()), _SMALL) + 3.3 * _SMALL for key in keys]
        for lines in range(1, len(keys) + 1):
            needed = sum(max(widths[at : at + lines]) for at in range(0, len(keys), lines))
            if needed <= self.width - self.right - 2 * _MARGIN:
                break
        legend = self.ax.legend(
            handles=keys,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            bbox_transform=self.ax.transAxes + self._shift(-self.left, self.above),
            ncols=math.ceil(len(keys) / lines),
            fontsize=_SMALL,
            labelcolor=INK,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.5,
            handletextpad=0.6,
            columnspacing=1.2,
        )
        for text in legend.get_texts():  # a key may be a player's name
            text.set(**as_typed([text.get_text()]))
        return lines * _LEGEND_LINE

    def _notes(self, notes: Sequence[str]) -> float:
        text = " ".join(notes)
        per_character = text_width(text, _NOTE) / len(text)
        lines = wrap(text, max(int(0.9 * self.width / per_character), 20))
        self.ax.annotate(
            "\n".join(lines),
            (0, 0),
            xycoords="axes fraction",
            xytext=(-self.left, -35 - self._label_drop),
            textcoords="offset points",
            va="top",
            color=MUTED,
            fontsize=_NOTE,
            linespacing=1.35,
            usetex=False,
            gid="notes",
        )
        return 6 + 1.35 * _NOTE * len(lines)

    def _shift(self, x: float, y: float) -> ScaledTranslation:
        return ScaledTranslation(x / 72, y / 72, self.ax.figure.dpi_scale_trans)
