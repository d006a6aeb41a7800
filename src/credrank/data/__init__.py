"""The three kinds of data: validated, labelled and immutable."""

from credrank.data.matches import Matches
from credrank.data.responses import Responses
from credrank.data.win_table import WinTable

Data = Responses | Matches | WinTable

__all__ = ["Data", "Matches", "Responses", "WinTable", "from_responses"]


def from_responses(data: Data) -> bool:
    """Tell whether the games come from comparing answers to the same questions."""
    return isinstance(data, Responses) or getattr(data, "tied_wrong", None) is not None
