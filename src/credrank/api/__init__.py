"""The top-level functions. They turn paths, frames and arrays into data."""

from credrank.api.auditing import audit
from credrank.api.diffing import diff
from credrank.api.fitting import fit, load
from credrank.api.modelling import build_model, observe
from credrank.api.planning import plan
from credrank.api.reports import export, methods, report
from credrank.api.updaters import compare, elo, glicko, glicko2, trueskill
from credrank.readers.source import read

__all__ = [
    "audit",
    "build_model",
    "compare",
    "diff",
    "elo",
    "export",
    "fit",
    "glicko",
    "glicko2",
    "load",
    "methods",
    "observe",
    "plan",
    "read",
    "report",
    "trueskill",
]
