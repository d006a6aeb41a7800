"""What an engine provides: a density for nutpie, and the names of what it drew."""

from typing import Any

import xarray as xr

from credrank._types import Floats
from credrank.inference.approximation import Approximation
from credrank.inference.sampling import sample
from credrank.model.design import Design


class Engine:
    """One way to evaluate the posterior's density."""

    def __init__(self, design: Design, approximation: Approximation) -> None:
        self.design, self.approximation = design, approximation

    @staticmethod
    def obstacle(design: Design) -> str:
        """Say why the engine cannot fit a model, or nothing if it can."""
        return ""

    def draw(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
        """Return the posterior and the sampler's statistics; by default, those of NUTS."""
        return sample(self, seed, progress)

    def compile(self) -> Any:
        """Return a model that `nutpie.sample` takes."""
        raise NotImplementedError

    def reported_values(self, posterior: Any) -> dict[str, Floats]:
        """Take nutpie's draws to those of each variable in `variables.reported_dims`."""
        raise NotImplementedError
