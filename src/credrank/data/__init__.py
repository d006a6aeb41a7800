"""The three kinds of data: validated, labelled and immutable."""

from credrank.data.matches import Matches
from credrank.data.responses import Responses
from credrank.data.win_table import WinTable

Data = Responses | Matches | WinTable

__all__ = ["Data", "Matches", "Responses", "WinTable"]
