"""The engine that hands nutpie one cached numba density, and so compiles nothing for a fit."""

from dataclasses import fields
from typing import Any

import numpy as np

from credrank._quiet import quiet_imports
from credrank.inference.engines.base import Engine
from credrank.model.design import Design
from credrank.model.games import Floats
from credrank.model.variables import reported_values


class Compiled(Engine):
    """Covers every term but form, and every family that has a kernel."""

    @staticmethod
    def obstacle(design: Design) -> str:
        """Look for the family's kernel."""
        if design.layout.form:
            return "it cannot learn the memory of form"
        return "" if design.family.kernel else f"the family {design.spec.ties!r} has no kernel"

    def compile(self) -> Any:
        """Give nutpie the density's address, so that chains run without the GIL."""
        from credrank.inference.engines import density

        with quiet_imports():
            from nutpie.compile_pymc import CompiledPyMCModel

        layout = self.design.layout
        centre = np.r_[np.zeros(layout.size), self.approximation.log_variances(layout)]

        def start(seed: int) -> Floats:
            return centre + np.random.default_rng(seed).uniform(-1, 1, len(centre))

        # nutpie's releases differ in fields that sampling never reads.
        known: dict[str, Any] = dict.fromkeys(field.name for field in fields(CompiledPyMCModel))
        known.update(
            compiled_logp_func=density.density_callback,
            compiled_expand_func=density.draw_callback,
            user_data=density.pack(self.design, self.approximation),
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
        # A chain at a time, since the work takes several copies.
        vectors = np.stack([self.approximation.reshaped(layout, chain) for chain in vectors])
        return reported_values(self.design, vectors) | scales
