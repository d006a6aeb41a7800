"""The scales on which strengths are given: log-odds, or the points of Elo."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from credrank._options import flag
from credrank.errors import InputError, check_choice, check_number

SCALES = ("log-odds", "elo")
LOG_ODDS_PER_POINT = math.log(10) / 400
_ELO_ORIGIN = 1500.0


@dataclass(frozen=True)
class Scale:
    """Turns log-odds, measured from a reference, into the units that the user chose."""

    name: str = "log-odds"
    reference: object = "mean"
    origin: float | None = None

    def __post_init__(self) -> None:
        check_choice("scale", self.name, SCALES)
        if self.origin is not None:
            check_number("origin", self.origin)
            if not self.in_points:
                raise InputError(
                    f"{flag('origin')} is the reference's rating on the Elo scale. Add "
                    f"{flag('scale', 'elo')}, or leave it out."
                )

    def __call__(self, log_odds: Any) -> Any:
        """Convert strengths."""
        return self.zero + self.gap(log_odds) if self.in_points else log_odds

    def gap(self, log_odds: Any) -> Any:
        """Convert differences or spreads, which have no origin."""
        return log_odds / LOG_ODDS_PER_POINT if self.in_points else log_odds

    @property
    def in_points(self) -> bool:
        """Whether this is the Elo scale."""
        return self.name == "elo"

    @property
    def zero(self) -> float:
        """Where the reference lies."""
        return _ELO_ORIGIN * self.in_points if self.origin is None else float(self.origin)

    @property
    def unit(self) -> str:
        """Name the unit."""
        return "Elo-like points" if self.in_points else "log-odds"

    @property
    def digits(self) -> int:
        """The decimals worth reading: a point is about 0.006 log-odds."""
        return 0 if self.in_points else 2

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that ask a table or a plot for this scale."""
        return {"scale": self.name, "reference": self.reference, "origin": self.origin}

    def attrs(self, reference_name: str) -> dict[str, Any]:
        """Return what a table of strengths records of its scale."""
        return {"scale": self.name, "reference": reference_name, "origin": self.zero}


def scale_of(attrs: Mapping[Any, Any]) -> Scale:
    """Return the unit that a table records."""
    return Scale(attrs.get("scale", "log-odds"))


def measure(attrs: Mapping[Any, Any]) -> str:
    """Name a table's unit and anchor, as in "log-odds from the field's mean"."""
    units = scale_of(attrs)
    if "reference" not in attrs:
        return units.unit
    if units.in_points:
        return f"{units.unit} ({attrs['reference']} = {attrs['origin']:.12g})"
    return f"{units.unit} from {attrs['reference']}"


def players_in(reference: object) -> list[object]:
    """Return the player that a reference names, if it names one."""
    return [] if reference is None or reference == "mean" else [reference]
