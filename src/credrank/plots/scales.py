"""How a figure names the scale of its strengths."""

from credrank._scale import Scale
from credrank.plots.lettering import label


def anchor(units: Scale) -> str:
    """Say where the reference lies."""
    names: dict[object, str] = {"mean": "field mean", None: "prior mean"}
    return f"{names.get(units.reference, label(str(units.reference)))} = {units.zero:.12g}"


def axis_label(units: Scale) -> str:
    """Name the unit and the anchor."""
    return f"Strength in {units.unit} ({anchor(units)})"
