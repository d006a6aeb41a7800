"""Drawing users' names as they were typed."""

import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

from credrank._display import listed, printable

LONGEST_NAME = 80


def label(name: str, longest: int = LONGEST_NAME) -> str:
    """Return a name to draw; one too long for any figure loses its middle."""
    text, half = printable(name), longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"


def as_typed(texts: Iterable[str]) -> dict[str, Any]:
    """Return text properties that turn off TeX, and add installed fonts for other scripts."""
    families = list(rcParams["font.family"])
    missing = _lacking(font_manager.findfont(FontProperties()), set("".join(texts)))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # The Last Resort font claims every character, and draws a box for each.
        plain = font.style == "normal" and font.weight == 400 and "Last" not in font.name
        if missing and plain and (left := _lacking(font.fname, missing)) != missing:
            families.append(font.name)
            missing = left
    if missing:
        warnings.warn(
            f"No installed font has {listed(sorted(missing))}, so they are drawn as boxes. "
            "Install one that does, or save as SVG.",
            MissingFontWarning,
            stacklevel=2,
        )
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def text_width(text: str, size: float, families: list[str] | None = None) -> float:
    """Measure one line of text, in points."""
    return text_size(text, FontProperties(family=families, size=size))[0]


def text_size(text: str, font: FontProperties) -> tuple[float, float, float]:
    """Return the width, height and descent of one line, in points."""
    # What a family such as "serif" stands for may change, so only named fonts are remembered.
    generic = font_manager.font_family_aliases.intersection(font.get_family())
    return _measured.__wrapped__(text, font) if generic else _measured(text, font.copy())


@lru_cache(maxsize=8192)
def _measured(text: str, font: FontProperties) -> tuple[float, float, float]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # as_typed has said so once
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)


class MissingFontWarning(UserWarning):
    """Some characters of a name cannot be drawn."""


def _lacking(path: str, characters: set[str]) -> set[str]:
    font = FT2Font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}
