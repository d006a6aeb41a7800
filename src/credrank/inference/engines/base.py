"""What an engine provides: a density for nutpie, and the names of what it drew."""

from typing import Any, ClassVar

import xarray as xr

from credrank._types import Floats
from credrank.inference.approximation import Approximation, can_reshape
from credrank.inference.sampling import sample
from credrank.model.design import Design
from credrank.model.variables import DRAWS, labelled, reported_dims

_KEPT_STRENGTHS, _FEWEST_DRAWS = 15_000_000, 300  # in a chain


class Engine:
    """One way to evaluate the posterior's density."""

    samples: ClassVar[bool] = True  # whether it runs Markov chains on the weighted posterior

    def __init__(self, design: Design, approximation: Approximation) -> None:
        self.design, self.approximation = design, approximation

    @staticmethod
    def obstacle(design: Design) -> str:
        """Say why the engine cannot fit a model, or nothing if it can."""
        return "" if can_reshape(design) else "the correction ties too many parameters together"

    @staticmethod
    def default_draws(design: Design) -> int:
        """Among many players, the largest R-hat of 1,000 draws passes 1.01 by chance alone.

        The widest fields get fewer, to save memory.
        """
        usual = 1500 if len(design.data.players) * design.strata > 300 else 1000
        return min(
            usual, max(_KEPT_STRENGTHS // len(design.data.players) // 100 * 100, _FEWEST_DRAWS)
        )

    def draw(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
        """Return the posterior and the sampler's statistics; by default, those of NUTS."""
        found, statistics, about = sample(self.compile(), self.design, seed, progress)
        return self.as_datasets(found, statistics, about, "nutpie")

    def as_datasets(
        self,
        values: dict[str, Any],
        statistics: dict[str, Any],
        about: dict[str, Any],
        library: str,
    ) -> tuple[xr.Dataset, xr.Dataset]:
        """Lay a sampler's draws and statistics out as ArviZ does."""
        layout = self.design.layout
        posterior = labelled(layout, self.reported_values(values), reported_dims(layout))
        stats = xr.Dataset(
            {name: (DRAWS, each) for name, each in statistics.items()},
            {dim: posterior[dim] for dim in DRAWS},
            about,
        )
        return posterior.assign_attrs(inference_library=library), stats

    def compile(self) -> Any:
        """Return a model that `nutpie.sample` takes."""
        raise NotImplementedError

    def reported_values(self, posterior: Any) -> dict[str, Floats]:
        """Take nutpie's draws to those of each variable in `variables.reported_dims`."""
        raise NotImplementedError
