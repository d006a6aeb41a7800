"""The engines, by name. ``engine="auto"`` samples exactly where that is affordable."""

from credrank.errors import InputError, check_choice
from credrank.inference.engines.base import Engine
from credrank.inference.engines.compiled import Compiled
from credrank.inference.engines.graph import Graph
from credrank.inference.engines.normal import NormalApproximation
from credrank.model.design import Design

ENGINES: dict[str, type[Engine]] = {
    "compiled": Compiled,
    "laplace": NormalApproximation,
    "pymc": Graph,
}


def choose_engine(design: Design) -> str:
    """Name the engine that will run, or say why the one asked for cannot."""
    asked = design.spec.engine
    check_choice("engine", asked, ("auto", *ENGINES))
    if asked == "auto":
        able = {name: engine for name, engine in ENGINES.items() if not engine.obstacle(design)}
        # PyMC's exact draws are worth the wait, unless a player has many values.
        many = design.layout.local_terms or design.layout.panel
        exact = [name for name in able if name == "compiled" or not many]
        fallback = "laplace" if "laplace" in able else "pymc"
        asked = next((name for name in exact if able[name].samples), fallback)
    if reason := ENGINES[asked].obstacle(design):
        advice = "Use Normal priors" if design.spec.engine == "auto" else 'Use engine="auto"'
        raise InputError(f"The {asked} engine cannot fit this model: {reason}. {advice}.")
    return asked
