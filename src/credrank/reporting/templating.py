"""Filling the templates. Users' text stays text in all of them."""

import base64
import math
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from credrank._display import chance, counted, in_own_units, points, printable
from credrank.plots.sources import PREDICTED
from credrank.plots.style import span
from credrank.reporting.phrasing import at_home, without_advice


def fill(template: str, context: dict[str, Any], *, home: bool = False) -> str:
    """Return one of the pages."""
    environment = Environment(
        loader=PackageLoader("credrank.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters |= {
        "base64": lambda content: Markup(base64.b64encode(content).decode()),
        "chance": chance,
        "counted": counted,
        "in_own_units": in_own_units,
        "number": _number,
        "plain": lambda text: (at_home if home else str)(without_advice(text)),
        "points": lambda value: _with_minus(value, points(value)),
        "share": lambda value: _number(value, ".0%"),
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"span": span, "PREDICTED": PREDICTED}
    return environment.get_template(template).render(context)


def _number(value: Any, layout: str = ",.0f") -> str:
    sign = "+" * layout.startswith("+")
    return _with_minus(value, format(float(value), f"{sign}z{layout.removeprefix('+')}"))


def _with_minus(value: float, text: str) -> str:
    return "n/a" if math.isnan(value) else text.replace("-", "\N{MINUS SIGN}")
