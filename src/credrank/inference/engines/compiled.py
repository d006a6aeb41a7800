"""The engine that samples one cached numba density, and so compiles nothing for a fit."""

from dataclasses import fields
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import xarray as xr

from credrank._progress import progress_bar
from credrank._quiet import quiet_imports
from credrank._types import Floats
from credrank.inference import split_hmc
from credrank.inference.engines.base import Engine
from credrank.inference.sampling import as_datasets
from credrank.model.design import Design
from credrank.model.terms.base import VARIANCE_SHAPE
from credrank.model.variables import reported_values

# From so many rows on, a gradient costs far more than the Python that split HMC runs around it.
MANY_ROWS = 10_000


class Compiled(Engine):
    """Covers every term but form, and every family that has a kernel."""

    @staticmethod
    def obstacle(design: Design) -> str:
        """Look for the family's kernel."""
        if design.layout.form:
            return "it cannot learn the memory of form"
        return "" if design.family.kernel else f"the family {design.spec.ties!r} has no kernel"

    def draw(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
        """Try split HMC on large data, and leave to NUTS what that does not suit."""
        design = self.design
        large = len(design.likelihood.a) >= MANY_ROWS and design.layout.slot_term is None
        if (
            large
            and design.spec.tune >= split_hmc.MIN_TUNE
            and (found := self._split(seed, progress))
        ):
            return found
        return super().draw(seed, progress)

    def compile(self) -> Any:
        """Give nutpie the density's address, so that chains run without the GIL."""
        from credrank.inference.engines import density

        with quiet_imports():
            from nutpie.compile_pymc import CompiledPyMCModel

        centre = self._centre

        def start(seed: int) -> Floats:
            return centre + np.random.default_rng(seed).uniform(-1, 1, len(centre))

        # nutpie's releases differ in fields that sampling never reads.
        known: dict[str, Any] = dict.fromkeys(field.name for field in fields(CompiledPyMCModel))
        known.update(
            compiled_logp_func=density.density_callback,
            compiled_expand_func=density.draw_callback,
            user_data=self._words,
            initial_point_func=start,
            _n_dim=len(centre),
            n_expanded=len(centre),
            shape_info=(["draw_values"], None, [centre.shape]),
            dims={},
            _coords={},
        )
        return CompiledPyMCModel(**known)

    def reported_values(self, posterior: Any) -> dict[str, Floats]:
        """Correct the sampled vectors, and name their parts and the scales that follow them."""
        layout = self.design.layout
        vectors, log_variances = np.split(posterior["draw_values"], [layout.size], axis=-1)
        scales = {}
        for term in layout.learned:
            own, log_variances = np.split(log_variances, [len(layout.scale_blocks(term))], axis=-1)
            scales[term.scale_name] = np.exp((own if term.scale_dims else own[..., 0]) / 2)
        for chain in vectors:  # one at a time, since the work takes several copies
            chain[:] = self.approximation.reshaped(layout, chain)
        return reported_values(self.design, vectors) | scales

    @cached_property
    def _words(self) -> Any:
        from credrank.inference.engines import density

        return density.pack(self.design, self.approximation)

    @property
    def _centre(self) -> Floats:
        layout = self.design.layout
        return np.r_[np.zeros(layout.size), self.approximation.log_variances(layout)]

    def _split(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset] | None:
        from credrank.inference.engines import density

        spec, layout = self.design.spec, self.design.layout
        # A log variance is not whitened. This would be its width if the values under it were known.
        blocks = [block for term in layout.learned for block in layout.scale_blocks(term)]
        widths = [(VARIANCE_SHAPE + (stop - start) / 2) ** -0.5 for start, stop in blocks]
        draws = cast(int, spec.draws)
        with progress_bar("Sampling", spec.chains * (spec.tune + draws), progress) as bar:
            found = split_hmc.sample(
                partial(density.log_density, self._words),
                self._centre,
                np.r_[np.ones(layout.size), widths],
                draws=draws,
                tune=spec.tune,
                chains=spec.chains,
                seed=seed,
                tick=bar.update,
            )
        if found is None:
            return None
        values, statistics = found
        for chain in values:
            for point in chain:
                density._unwhiten(self._words, point.copy(), point, np.empty(layout.size))
        if not split_hmc.mixes_well(values):
            return None
        about = {"sampler": split_hmc.NAME, "target_accept": split_hmc.TARGET_ACCEPT}
        return as_datasets(self, {"draw_values": values}, statistics, about, "credrank")
