"""The engine that draws from Laplace's approximation, for models with thousands of states."""

from itertools import combinations
from typing import cast

import numpy as np
import xarray as xr
from scipy.interpolate import PchipInterpolator

from credrank._progress import progress_bar
from credrank._types import Floats
from credrank.inference.engines.base import Engine
from credrank.inference.laplace import Laplace
from credrank.model.design import Design
from credrank.model.variables import DRAWS, labelled, reported_dims, reported_values

_STEP = 0.1  # of the finite differences, in logs
_FLATTEST = 1.0  # curvature; a flatter posterior is traced in more steps
_REACHES, _FALLEN = np.array([1.5, 3, 4.5, 6]), 3.5  # in standard deviations; in log density
_LOPSIDED_FROM = 0.25  # standard deviation, in logs
_DRAWS_FOR_SKEW = 100
# States are kept in such steps of log-odds, which makes a saved fit a fifth of the size.
_GRAIN = 2.0**-9


class NormalApproximation(Engine):
    """Covers the models with form. Its draws are independent, and not from the exact posterior."""

    @staticmethod
    def obstacle(design: Design) -> str:
        """Leave to NUTS what it can do as quickly."""
        return "" if design.layout.form else "it serves only fits with dynamic=True"

    def draw(self, seed: int, progress: bool | None) -> tuple[xr.Dataset, xr.Dataset]:
        """Draw the scales, and then the rest given the typical scales of each orthant."""
        design, found, rng = self.design, self.approximation, np.random.default_rng(seed)
        shape = design.spec.chains, cast(int, design.spec.draws)
        with progress_bar("Drawing", None, progress) as bar:
            laplace = Laplace(design.likelihood, found.mode, bar.update)
            centre = laplace.point(found.variances, cast(float, found.memory))
            points, orthants = _scale_draws(laplace, centre, shape[0] * shape[1], rng)
            values, skews = laplace.scales(points), np.empty(len(points))
            for orthant in np.unique(orthants):
                at = np.flatnonzero(orthants == orthant)
                laplace.visit(points[at].mean(axis=0))
                white = rng.standard_normal((design.layout.size, max(len(at), _DRAWS_FOR_SKEW)))
                offsets = laplace.factor.colour(white)
                step = laplace.skew(offsets[:, :_DRAWS_FOR_SKEW])
                skews[at] = np.sqrt(np.mean(step**2 / offsets.var(axis=1)))
                vectors = offsets[:, : len(at)].T + (laplace.mode + step)
                for name, part in reported_values(design, vectors).items():
                    if name == laplace.form.name:
                        part = (np.round(part / _GRAIN) * _GRAIN).astype(np.float32)
                    if name not in values:
                        values[name] = np.empty((len(points), *part.shape[1:]), part.dtype)
                    values[name][at] = part
        values = {name: each.reshape(*shape, *each.shape[1:]) for name, each in values.items()}
        posterior = labelled(design.layout, values, reported_dims(design.layout))
        stats = {"diverging": (DRAWS, np.zeros(shape, bool)), "skew": (DRAWS, skews.reshape(shape))}
        return posterior, xr.Dataset(stats, {dim: posterior[dim] for dim in DRAWS})


def _scale_draws(
    laplace: Laplace, centre: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw points along the axes of the curvature, and label the side of each that they lie on."""
    top, slope, curvature = _derivatives(laplace, centre)
    sizes, axes = np.linalg.eigh(curvature)
    along = np.empty((count, len(sizes)))
    for place, (sd, axis) in enumerate(zip(sizes.clip(_FLATTEST) ** -0.5, axes.T, strict=True)):
        if sd > _LOPSIDED_FROM:
            along[:, place] = sd * _profile_draws(laplace, centre, top, sd * axis, count, rng)
        else:
            along[:, place] = sd * rng.normal(np.clip(sd * slope @ axis, -2, 2), 1, count)
    widest = (along > np.median(along, axis=0))[:, :3]  # each further axis would double the work
    return centre + along @ axes.T, widest @ 2.0 ** np.arange(widest.shape[1])


def _profile_draws(
    laplace: Laplace, centre: Floats, top: float, step: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Trace the posterior along a line until it has fallen away, and draw from it, in steps."""
    heights = {0.0: top}
    for sign in (-1, 1):
        for reach in sign * _REACHES:
            heights[reach] = laplace.visit(centre + reach * step)
            if heights[reach] < max(heights.values()) - _FALLEN:
                break
    places, values = np.transpose(sorted(heights.items()))
    grid = np.linspace(places[0], places[-1], 2000)
    density = np.exp(PchipInterpolator(places, values - values.max())(grid))
    return rng.choice(grid, count, p=density / density.sum())


def _derivatives(laplace: Laplace, centre: Floats) -> tuple[float, Floats, Floats]:
    """Return the log posterior, its slope, and its curvature with the sign turned."""
    top, steps = laplace.visit(centre), _STEP * np.eye(len(centre))

    def drops(step: Floats) -> list[float]:
        return [top - laplace.visit(centre + sign * step) for sign in (-1, 1)]

    back, forth = np.transpose([drops(step) for step in steps])
    bends = np.diag(back + forth)
    for i, j in combinations(range(len(centre)), 2):
        bends[i, j] = bends[j, i] = (
            sum(drops(steps[i] + steps[j])) - bends[i, i] - bends[j, j]
        ) / 2
    return top, (back - forth) / (2 * _STEP), bends / _STEP**2
