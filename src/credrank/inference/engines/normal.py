"""The engine that draws from a normal approximation, which serves thousands of states."""

from typing import Any, cast

import numpy as np
import scipy
import xarray as xr

from credrank._progress import progress_bar
from credrank._types import Floats
from credrank.inference.engines.base import Engine
from credrank.inference.laplace import Laplace
from credrank.inference.scales import ScaleSpace, evidence_slopes, search
from credrank.inference.variational import Variational
from credrank.model.design import Design
from credrank.model.priors import log_densities
from credrank.model.variables import DRAWS, labelled, reported_dims, reported_values

_FLATTEST = 1.0  # curvature; a flatter posterior is traced in more steps
_REACHES, _FALLEN = np.array([1.5, 3, 4.5, 6]), 3.5  # in standard deviations; in log density
_LOPSIDED_FROM = 0.1  # standard deviation, in logs
_WIDEST = 3  # so many axes are traced and cut in two; each further one would double the work
_NUDGE = 1e-6


class NormalApproximation(Engine):
    """Covers the usual priors. Its draws are independent, and not from the exact posterior."""

    samples = False

    @staticmethod
    def obstacle(design: Design) -> str:
        """Look for a prior that only PyMC has."""
        return "".join(f"only PyMC has the prior of {name}" for name in design.layout.inexact[:1])

    @staticmethod
    def default_draws(design: Design) -> int:
        """Take fewer than a sampler, whose draws depend on each other."""
        return 500

    def draw(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
        """Draw the scales, and then the rest given the typical scales of each orthant."""
        design, found, rng = self.design, self.approximation, np.random.default_rng(seed)
        shape = design.spec.chains, cast(int, design.spec.draws)
        grains = {term.name: term.grain for term in design.layout.terms}
        with progress_bar("Drawing", None, progress) as bar:
            plain = found.laplace(design, tick=bar.update)
            skews = _skews(plain, probes := plain.probes())
            best = Variational(plain, probes, bar.update)
            del plain, probes
            search(best, best.blur)
            scales = _ScalePosterior(best)
            points, orthants = scales.draw(shape[0] * shape[1], rng)
            values = scales.named(points)
            for orthant in np.unique(orthants):
                at = np.flatnonzero(orthants == orthant)
                best.move(scales.named(points[at].mean(axis=0)))
                vectors = self._vectors(best, len(at), rng)
                for name, part in reported_values(design, vectors).items():
                    if grain := grains.get(name):
                        part = (np.round(part / grain) * grain).astype(np.float32)
                    if name not in values:
                        values[name] = np.empty((len(points), *part.shape[1:]), part.dtype)
                    values[name][at] = part
        values = {name: each.reshape(*shape, *each.shape[1:]) for name, each in values.items()}
        posterior = labelled(design.layout, values, reported_dims(design.layout))
        figures = {"diverging": False, **skews}
        stats = {name: (DRAWS, np.full(shape, each)) for name, each in figures.items()}
        about = {"approximation": "variational"}
        return posterior, xr.Dataset(stats, {dim: posterior[dim] for dim in DRAWS}, about)

    def _vectors(self, best: Variational, count: int, rng: np.random.Generator) -> Floats:
        """Return rows of draws, corrected as a sampler's would be."""
        sandwich, widening = self.approximation.sandwich, self.approximation.outer_widening
        if sandwich is None:
            return best.factor.draw(rng.standard_normal((len(best.mode), count))).T + best.mode
        offsets = sandwich.draw(best, count, rng).T
        return best.mode + (widening.apply(offsets) if widening else offsets)


def _skews(laplace: Laplace, probes: Floats) -> dict[str, float]:
    """Measure the step from the mode to the mean in sds: typically, and for any strength."""
    columns, active = np.c_[laplace.skew(probes), probes], laplace.likelihood.active
    strengths = laplace.layout.strength_map @ columns
    # The field's level is as wide as its prior, and would hide how far a player moves.
    columns[: len(active)] -= (level := strengths.mean(axis=0, where=active[:, None]))
    every, own = (
        np.abs(each[:, 0]) / np.linalg.norm(each[:, 1:], axis=1)
        for each in (columns, strengths - level)
    )
    return {"skew": np.sqrt(np.mean(every**2)), "largest_skew": own.max()}


class _ScalePosterior:
    """The posterior of the learned quantities, in the logs that the terms have straightened."""

    def __init__(self, laplace: Laplace) -> None:
        self._laplace, self._space = laplace, ScaleSpace(laplace.layout)
        self._priors = self._space.sampled_priors(laplace.scales)
        logs = np.log(self._space.joined(laplace.scales))
        self._centre = self._changed(logs)
        curvature = evidence_slopes(laplace)[1] + np.diag(log_densities(self._priors, logs)[2])
        nudged = self._centre + _NUDGE * np.eye(len(logs))
        slopes = (self._changed(nudged, undo=True) - logs) / _NUDGE
        self._sizes, self._axes = np.linalg.eigh(slopes @ curvature @ slopes.T)

    def named(self, points: Floats) -> dict[str, Any]:
        """Name the quantities of points along the last axis."""
        return self._space.named(np.exp(self._changed(points, undo=True)))

    def move_to(self, point: Floats) -> float:
        """Move the approximation to a point, and return its relative log posterior."""
        evidence = self._laplace.move(self.named(point)).evidence
        return evidence + log_densities(self._priors, self._changed(point, undo=True))[0].sum()

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw points along the curvature's axes, and label the side of each that they lie on."""
        sds, top = self._sizes.clip(_FLATTEST) ** -0.5, self.move_to(self._centre)
        along = rng.standard_normal((count, len(sds)))
        for place in np.flatnonzero(sds > _LOPSIDED_FROM)[:_WIDEST]:
            along[:, place] = self._traced(top, sds[place] * self._axes[:, place], count, rng)
        widest = (along > np.median(along, axis=0))[:, :_WIDEST]
        return self._centre + (along * sds) @ self._axes.T, widest @ 2.0 ** np.arange(
            widest.shape[1]
        )

    def _traced(self, top: float, step: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Trace the posterior along a line until it has fallen away, and draw from it, in steps."""
        heights = {0.0: top}
        for sign in (-1, 1):
            for reach in sign * _REACHES:
                heights[reach] = self.move_to(self._centre + reach * step)
                if heights[reach] < max(heights.values()) - _FALLEN:
                    break
        places, values = np.transpose(sorted(heights.items()))
        grid = np.linspace(places[0], places[-1], 2000)
        density = np.exp(scipy.interpolate.PchipInterpolator(places, values - values.max())(grid))
        return rng.choice(grid, count, p=density / density.sum())

    def _changed(self, points: Floats, *, undo: bool = False) -> Floats:
        logs, terms = self._space.named(points), self._laplace.layout.terms
        for term in reversed(terms) if undo else terms:
            logs = term.straightened(logs, undo=undo)
        return self._space.joined(logs) if logs else points
