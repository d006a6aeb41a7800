"""The report's figures, as SVG for a wide page and again for a phone."""

import re
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import matplotlib.style

from credrank import plots
from credrank._progress import progress_bar
from credrank._scale import Scale
from credrank.comparison.result import Comparison
from credrank.data import on_any_scale
from credrank.plots.files import Draw, encode
from credrank.results.ranking import Ranking

WIDE, NARROW = 720, 300  # points
_WHOLE_FIELD = 25
# The rows shown of a larger field.
_FOREST_ROWS, _ROWS, _PHONE_ROWS = 40, 20, 12
# So few rows look better in narrow figures, side by side.
_FEW_PLAYERS = 8
# Figures are laid out for DejaVu Sans, which is wider than any of these.
_PAGE_FONT = (
    b"<style>text{font-family:Inter,system-ui,-apple-system,'Segoe UI',Roboto,Arial,sans-serif"
    b"!important}</style></svg>"
)
_WORDS = re.compile(rb"(>[^<]*</text>)")
# A third of a file: digits past a hundredth of a point, turns by nothing, indents and numbering.
_NEEDLESS = re.compile(
    rb'(?<=\d\d\.\d\d)\d+| transform="rotate\(-0 [^"]*"|\n *(?=<)| id="(?:text|line2d)_\d+"'
)


def figures(
    fit: Ranking,
    compared: Comparison | None,
    prob: float,
    shuffles: int,
    units: Scale,
    progress: bool | None,
) -> dict[str, dict[str, Any]]:
    """Draw the top of the field. Each entry has `narrow`, `wide` or None, and what it shows."""
    field = len(fit.players)
    top = field if field <= _WHOLE_FIELD else _ROWS
    draws: dict[str, partial[Any]] = {
        "forest": partial(
            plots.forest, fit, top=min(field, _FOREST_ROWS), prob=prob, **units.keywords
        ),
        "densities": partial(plots.densities, fit, top=top, prob=prob, **units.keywords),
        "rank_intervals": partial(plots.rank_intervals, fit, top=top, prob=prob),
        "rank_probabilities": partial(plots.rank_probabilities, fit, top=top),
        "pairwise": partial(plots.pairwise, fit, top=top, prob=prob),
    }
    if on_any_scale(fit.data):
        draws["critical_difference"] = partial(plots.critical_difference, fit, top=top, prob=prob)
    if compared:
        shown: dict[str, Any] = {"prob": prob, "scale": units.name, "origin": units.origin}
        draws["comparison"] = partial(plots.comparison, compared, top=top, **shown)
        if shuffles:
            draws["order"] = partial(
                plots.order_sensitivity, compared, top=top, prob=prob, shuffles=shuffles
            )
        for name, player in zip(("leader", "runner_up"), fit.prob_top().index, strict=False):
            draws[name] = partial(plots.trajectory, compared, player=player, **shown)
    drawn = {}
    with progress_bar("Drawing", len(draws), progress) as bar:
        for name, draw in draws.items():
            rows = draw.keywords.get("top", 0)
            fewer = {"top": _PHONE_ROWS} if rows and field > _WHOLE_FIELD else {}
            drawn[name] = figure(draw, rows, wide=rows > _FEW_PLAYERS or name == "forest", **fewer)
            drawn[name]["player"] = draw.keywords.get("player")
            bar.update()
    return drawn


def figure(draw: Draw, rows: int = 0, *, wide: bool = True, **on_a_phone: Any) -> dict[str, Any]:
    """Draw one figure at both widths. `on_a_phone` changes the keywords of the narrow one."""
    with page_style():
        return {
            "wide": svg(draw, WIDE) if wide else None,
            "narrow": svg(partial(draw, **on_a_phone), NARROW),
            "rows": rows,
            "phone_rows": on_a_phone.get("top", rows),
        }


def page_style() -> AbstractContextManager[None]:
    """Set the user's matplotlib style aside."""
    return matplotlib.style.context(["default", {"font.family": "DejaVu Sans"}])


def svg(draw: Draw, width: float) -> bytes:
    """Draw a figure for the page, which gives it its caption."""
    parts = _WORDS.split(encode(partial(draw, caption=False), "svg", width=width))
    parts[::2] = [_NEEDLESS.sub(b"", markup) for markup in parts[::2]]
    return b"".join(parts).replace(b"</svg>", _PAGE_FONT)
