"""Writing a figure with no display and none of pyplot's state."""

import io
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes

from credrank._files import check_destination, write_whole
from credrank.errors import InputError
from credrank.plots.lettering import MissingFontWarning
from credrank.plots.panel import blank_sheet
from credrank.plots.svg import as_svg

# Called as draw(ax=...), such as functools.partial(plots.forest, fit, top=20).
Draw = Callable[..., Axes]

# Without dates, one fit gives one file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
# Text stays text in SVG, and PDF gets TrueType fonts, which publishers ask for.
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "credrank", "pdf.fonttype": 42}


def check_figure_path(path: str | os.PathLike[str]) -> str:
    """Return the format that a path asks for, once it is known that it can be written."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"Cannot write a figure to {path}: end its name in .png, .svg or .pdf.")
    check_destination(path)
    return kind


def save(draw: Draw, path: str | os.PathLike[str], *, dpi: int = 200) -> None:
    """Draw a figure and write it whole, as PNG, SVG or PDF by the path's suffix."""
    write_whole(path, encode(draw, check_figure_path(path), dpi=dpi))


def encode(draw: Draw, kind: str, *, dpi: int = 200, width: float | None = None) -> bytes:
    """Return a figure's file. `width`, in points, overrides the one that the figure would take."""
    with warnings.catch_warnings(), matplotlib.rc_context(_SETTINGS):
        warnings.filterwarnings("ignore", "Glyph")  # MissingFontWarning says it once
        if kind == "svg":  # the viewer's fonts draw the text
            warnings.simplefilter("ignore", MissingFontWarning)
        figure: Any = draw(ax=blank_sheet(width)).figure
        if kind == "svg":
            return as_svg(figure, dpi, _METADATA[kind])
        figure.savefig(file := io.BytesIO(), format=kind, dpi=dpi, metadata=_METADATA[kind])
    return file.getvalue()
