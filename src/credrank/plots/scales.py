"""The scales on which strengths are drawn."""

import math
from dataclasses import dataclass
from typing import Any

from credrank.errors import check_choice
from credrank.plots.lettering import label

_ELO_CENTRE = 1500
_ELO_POINTS = 400 / math.log(10)


@dataclass(frozen=True)
class Scale:
    """Turns log-odds, measured from a reference, into the units of an axis."""

    name: str
    reference: object = "mean"

    def __post_init__(self) -> None:
        check_choice("scale", self.name, ("log-odds", "elo"))

    def __call__(self, log_odds: Any) -> Any:
        """Convert a number or an array."""
        return _ELO_CENTRE + _ELO_POINTS * log_odds if self.name == "elo" else log_odds

    @property
    def unit(self) -> str:
        """Name the unit."""
        return "Elo-like points" if self.name == "elo" else "log-odds"

    @property
    def label(self) -> str:
        """Name the axis and its origin."""
        origins: dict[object, str] = {"mean": "field mean", None: "prior mean"}
        origin = origins.get(self.reference, label(str(self.reference)))
        return f"Strength in {self.unit} ({origin} = {self(0):g})"
