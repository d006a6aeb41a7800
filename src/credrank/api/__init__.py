"""The top-level functions. They turn paths, frames and arrays into data."""

from credrank.api.fitting import fit, load
from credrank.api.reports import export, report
from credrank.api.updaters import compare, elo, glicko, trueskill
from credrank.readers.source import read

__all__ = ["compare", "elo", "export", "fit", "glicko", "load", "read", "report", "trueskill"]
