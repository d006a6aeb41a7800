"""Who is best, and how sure are we? Bayesian Bradley-Terry rankings with honest intervals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from credrank import datasets, plots, rank, simulate
    from credrank.api import (
        audit,
        build_model,
        compare,
        diff,
        elo,
        export,
        fit,
        glicko,
        glicko2,
        load,
        methods,
        observe,
        plan,
        read,
        report,
        trueskill,
    )
    from credrank.auditing.result import Audit
    from credrank.comparison.result import Comparison
    from credrank.data import Matches, Responses, WinTable
    from credrank.decisions.difference import Diff
    from credrank.decisions.placement import Plan
    from credrank.errors import InputError
    from credrank.model.stated import Prior
    from credrank.results.fit import Fit
    from credrank.results.ranking import Ranking
    from credrank.sequential.ratings import Ratings

__version__ = "0.2.0"

__all__ = [
    "Audit",
    "Comparison",
    "Diff",
    "Fit",
    "InputError",
    "Matches",
    "Plan",
    "Prior",
    "Ranking",
    "Ratings",
    "Responses",
    "WinTable",
    "audit",
    "build_model",
    "compare",
    "datasets",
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
    "plots",
    "rank",
    "read",
    "report",
    "simulate",
    "trueskill",
]

# Names load on first use, so that `credrank --help` does not wait for the scientific stack.
_MODULES = ("datasets", "plots", "rank", "simulate")
_CLASSES = {
    "Audit": "auditing.result",
    "Comparison": "comparison.result",
    "Diff": "decisions.difference",
    "Fit": "results.fit",
    "InputError": "errors",
    "Matches": "data",
    "Plan": "decisions.placement",
    "Prior": "model.stated",
    "Ranking": "results.ranking",
    "Ratings": "sequential.ratings",
    "Responses": "data",
    "WinTable": "data",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"credrank.{name}")
    if name in __all__:
        return getattr(import_module(f"credrank.{_CLASSES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'credrank' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
