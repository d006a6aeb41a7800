"""The families, by the name that ``ties=`` takes."""

from credrank.model.families.base import Family
from credrank.model.families.binary import DropTies, HalfTies
from credrank.model.families.davidson import Davidson
from credrank.model.families.ordinal import Ordinal

FAMILIES: dict[str, type[Family]] = {
    "davidson": Davidson,
    "half": HalfTies,
    "drop": DropTies,
    "ordinal": Ordinal,
}

__all__ = ["FAMILIES", "Family"]
