"""The engines, by name. ``engine="auto"`` takes the first that covers the model."""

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
        return next(name for name, engine in ENGINES.items() if not engine.obstacle(design))
    if reason := ENGINES[asked].obstacle(design):
        raise InputError(f'The {asked} engine cannot fit this model: {reason}. Use engine="auto".')
    return asked
