"""How a figure names the scale of its strengths, and marks its dates."""

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from credrank._scale import Scale
from credrank.plots.lettering import label


def anchor(units: Scale) -> str:
    """Say where the reference lies."""
    names: dict[object, str] = {"mean": "field mean", None: "prior mean"}
    return f"{names.get(units.reference, label(str(units.reference)))} = {units.zero:.12g}"


def date_axis(ax: Axes) -> None:
    """Mark dates along the foot."""
    ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=4, maxticks=9))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, usetex=False))


def axis_label(units: Scale) -> str:
    """Name the unit and the anchor."""
    return f"Strength in {units.unit} ({anchor(units)})"
