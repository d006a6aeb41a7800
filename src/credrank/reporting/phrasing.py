"""Sentences that were written for a programmer, made fit for someone who only has the page."""

import re

_LAST_CLAUSE = re.compile(r"(?s)(.*\S)[.;] (.+)")
_CODE = re.compile(r"\w\(\)|\(--\w|\bengine=")
_SEAT = re.compile(
    "home advantage or position bias|the order effect"
    "|the advantage of the side that was first or at home"
)


def without_advice(text: str) -> str:
    """Drop the closing clauses that name a keyword, a flag or a method."""
    while (parts := _LAST_CLAUSE.fullmatch(text)) and _CODE.search(parts[2]):
        text = f"{parts[1]}."
    return text


def at_home(text: str) -> str:
    """Name the first side's advantage as a league's readers do."""
    return _SEAT.sub("home advantage", text).replace("the first side", "the home side")
