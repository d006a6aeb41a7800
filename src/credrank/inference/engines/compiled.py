"""The engine that samples one cached numba density, and so compiles nothing for a fit."""

from dataclasses import fields
from functools import cached_property
from typing import Any, cast

import numpy as np
import xarray as xr

from credrank._progress import progress_bar
from credrank._quiet import quiet_imports
from credrank._threads import in_threads
from credrank._types import Floats
from credrank.inference import split_hmc
from credrank.inference.engines.base import Engine
from credrank.inference.scales import ScaleSpace
from credrank.model.design import Design
from credrank.model.priors import log_densities
from credrank.model.variables import reported_values

_DRAWS_AT_ONCE = 250


class Compiled(Engine):
    """Covers the terms that learn only a scale, and every family that has a kernel."""

    @staticmethod
    def obstacle(design: Design) -> str:
        """Look for what the density cannot hold."""
        for each in design.layout.learned:
            if each.name != each.term.scale_name:
                return f"it learns only scales, and not {each.name}"
        if names := design.layout.inexact:
            return f"only PyMC has the prior of {names[0]}"
        if design.layout.panel:
            return "it takes all judges as one"
        if not design.family.kernel:
            return f"the family {design.spec.ties!r} has no kernel"
        return Engine.obstacle(design)

    def draw(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
        """Try split HMC, and leave to NUTS what that does not suit."""
        design = self.design
        if design.spec.tune >= split_hmc.MIN_TUNE and (found := self._split(seed, progress)):
            return found
        return super().draw(seed, progress)

    def compile(self) -> Any:
        """Give nutpie the density's address, so that chains run without the GIL."""
        from credrank.inference.engines import callbacks

        with quiet_imports():
            from nutpie.compile_pymc import CompiledPyMCModel

        centre = self._centre
        reach = np.where(np.arange(len(centre)) < self.design.layout.size, 1, 0.5)

        def start(seed: int) -> Floats:
            return centre + np.random.default_rng(seed).uniform(-reach, reach)

        # nutpie's releases differ in fields that sampling never reads.
        known: dict[str, Any] = dict.fromkeys(field.name for field in fields(CompiledPyMCModel))
        known.update(
            compiled_logp_func=callbacks.density_callback,
            compiled_expand_func=callbacks.draw_callback,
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
        vectors, logs = np.split(posterior["draw_values"], [layout.size], axis=-1)
        scales = ScaleSpace(layout).named(np.exp(logs))

        def reshape(rows: Floats) -> None:
            rows[:] = self.approximation.reshaped(rows)

        if self.approximation.steps:  # some at a time, since the work takes several copies
            cuts = range(_DRAWS_AT_ONCE, vectors.shape[1], _DRAWS_AT_ONCE)
            in_threads(reshape, [rows for chain in vectors for rows in np.split(chain, cuts)])
        return reported_values(self.design, vectors) | scales

    @cached_property
    def _words(self) -> Any:
        from credrank.inference.engines import density

        return density.pack(self.design, self.approximation)

    @property
    def _centre(self) -> Floats:
        layout = self.design.layout
        return np.r_[
            np.zeros(layout.size), np.log(ScaleSpace(layout).joined(self.approximation.scales))
        ]

    def _split(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset] | None:
        from credrank.inference.engines import density

        spec, layout = self.design.spec, self.design.layout
        # A log scale is not whitened. This would be its width if the values under it were known.
        priors = ScaleSpace(layout).sampled_priors(self.approximation.scales)
        curvatures = log_densities(priors, self._centre[layout.size :])[2]
        under = np.bincount(layout.scale_numbers(self.approximation.scales))[: len(priors)]
        widths = (curvatures + 2 * under) ** -0.5
        draws, words = cast(int, spec.draws), self._words
        tune = split_hmc.tuning_moves(spec.tune, spec.chains)
        with progress_bar("Sampling", spec.chains * (tune + draws), progress) as bar:
            found = split_hmc.sample(
                density.log_density.address,
                words.view(np.float64),
                self._centre,
                np.r_[np.ones(layout.size), widths],
                draws=draws,
                tune=tune,
                chains=spec.chains,
                seed=seed,
                convert=lambda rows: density.evaluate(words, density.PARAMETERS, rows, rows),
                tick=bar.update,
            )
        if found is None:
            return None
        values, statistics, thinning = found
        about = {"sampler": split_hmc.NAME, "target_accept": split_hmc.TARGET_ACCEPT}
        about |= {"tuning_steps": tune, "thinning": thinning}
        return self.as_datasets({"draw_values": values}, statistics, about, "credrank")
