"""The engine that compiles and samples the PyMC model itself."""

from typing import Any

from credrank._quiet import quiet_imports
from credrank._types import Floats
from credrank.inference.engines.base import Engine
from credrank.model.variables import free_values, reported_dims


class Graph(Engine):
    """Covers every model, and spends some seconds compiling each."""

    def compile(self) -> Any:
        """Compile the graph, to start near the mode."""
        from credrank.inference.pymc_model import pymc_model

        with quiet_imports():
            import nutpie

        design, approximation = self.design, self.approximation
        start: dict[Any, Any] = free_values(design, approximation.mode, approximation.scales)
        # A stand-in's mode may lie outside the bounds of the prior that it stands in for.
        stated = design.layout.stated
        for name in design.layout.inexact:
            if name not in stated or stated[name].bounded:
                start.pop(name, None)
                start.pop(f"raw_{name}", None)
        return nutpie.compile_pymc_model(
            pymc_model(design, approximation),
            initial_points=start,
            freeze_model=True,  # so that what depends on the counts alone is computed once
            var_names=list(reported_dims(design.layout)),
        )

    def reported_values(self, posterior: Any) -> dict[str, Floats]:
        """Take the variables as the graph computed them."""
        return {name: posterior[name] for name in reported_dims(self.design.layout)}
