"""Text and HTML for people. Users' text stays text in both."""

import math
import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, SupportsFloat

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_ROWS = 10
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Spell out control characters, so that a name cannot move the cursor or break a line."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def level(prob: float) -> str:
    """Write an interval's mass, such as '95%' or '99.5%'."""
    return f"{100 * prob:g}%"


def chance(probability: float) -> str:
    """Write a probability in whole percent; a finite sample never shows 0% or 100%."""
    if probability < 0.01:
        return "<1%"
    return ">99%" if probability > 0.99 else f"{int(100 * probability + 0.5)}%"


def points(difference: float) -> str:
    """Write a difference of scores in points, with its sign."""
    return f"{100 * difference:+z.1f}"


def in_own_units(value: float) -> str:
    """Write a score in its own units, however large or small they are."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e12 else f"{value:z#.4g}"


def counted(count: SupportsFloat, noun: str, plural: str | None = None) -> str:
    """Write '1 game' or '1,200 games'."""
    whole = round(float(count))
    return f"{whole:,} {noun if whole == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote the first few names and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def joined(phrases: Sequence[str], most: int = 6) -> str:
    """Join the first few phrases with 'and', and count the rest."""
    rest = [f"{len(phrases) - most:,} more"] if len(phrases) > most else []
    return " and ".join([*phrases[:most], *rest])


def with_denominators(table: "pd.DataFrame") -> "pd.DataFrame":
    """Follow a summary's accuracy or mean rank with the number of questions behind it."""
    answered, columns = table.attrs.get("questions", {}), list(table.columns)
    known = answered and all(name in answered for name in table.index)
    last = "accuracy" if "accuracy" in columns else "mean_rank"
    if not known or last not in columns or "questions" in columns:
        return table
    shown = table.copy()
    shown.insert(columns.index(last) + 1, "questions", [answered[name] for name in table.index])
    return shown


_NUMBERS: dict[str, Any] = {
    "float_format": "{:.2f}".format,
    "formatters": {"mean_score": in_own_units},
}


def text_card(
    title: str,
    table: "pd.DataFrame | None",
    notes: Sequence[str] = (),
    headlines: Sequence[str] = (),
    rows: int = PREVIEW_ROWS,
) -> str:
    """Lay out a title, the head of a table and some sentences as plain text."""
    lines = [printable(title), *map(printable, headlines)]
    if table is not None:
        head = table.head(rows).rename(index=printable, columns=printable)
        lines.append(head.to_string(index_names=False, **_NUMBERS))
    return "\n".join([*lines, *map(printable, [*_rows_left(table, rows), *notes])])


def html_card(
    title: str,
    table: "pd.DataFrame | None",
    notes: Sequence[str] = (),
    headlines: Sequence[str] = (),
    rows: int = PREVIEW_ROWS,
) -> str:
    """Lay out the same for Jupyter, with MathJax kept off names that hold dollar signs."""
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    parts += [f"<p>{escape(line)}</p>" for line in headlines]
    if table is not None:
        head = table.head(rows)
        parts.append(head.to_html(index_names=False, border=0, **_NUMBERS))
    parts += [
        f"<p><small>{escape(note)}</small></p>" for note in [*_rows_left(table, rows), *notes]
    ]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Card:
    """Gives a class its text and Jupyter representations from one `_card` method."""

    _card_rows = PREVIEW_ROWS

    def _card(self) -> "tuple[str, pd.DataFrame | None, Sequence[str]]":
        raise NotImplementedError

    def _headlines(self) -> Sequence[str]:
        """Return what must be read before the table."""
        return ()

    def __repr__(self) -> str:
        return text_card(*self._card(), self._headlines(), self._card_rows)

    def _repr_html_(self) -> str:
        return html_card(*self._card(), self._headlines(), self._card_rows)


def _rows_left(table: "pd.DataFrame | None", rows: int) -> list[str]:
    left = 0 if table is None else len(table) - rows
    return [f"... and {counted(left, 'more row')}"] if left > 0 else []
