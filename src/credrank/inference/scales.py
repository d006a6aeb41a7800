"""The search for the scales, and for all else that the terms learn, by Laplace's evidence."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular

from credrank._types import Floats
from credrank.inference.laplace import NEAR, Laplace
from credrank.model.grouping import marks
from credrank.model.layout import Layout
from credrank.model.priors import log_densities
from credrank.model.terms.base import Scales

_NUDGE = 1e-6  # for the slope of the prior's root
_LONGEST_STEP = 1.0  # in logs
_ARRIVED = 0.01  # a step's squared length, in standard deviations
_ROUGHLY_WEIGHED, _WEIGHED = 0.2, 0.03
_MOST_STEPS = 60


class ScaleSpace:
    """Points that hold the log of each learned quantity, and then of each common factor.

    A quantity with such a factor is held relative to it, so that all priors are independent.
    """

    def __init__(self, layout: Layout) -> None:
        self.learned = learned = layout.learned
        self._sharing = [each for each in learned if each.prior.common]
        self._ends = [0, *accumulate(each.size for each in learned)]
        self.size = self._ends[-1]
        priors = [each.prior for each in learned for _ in range(each.size)]
        priors += [each.prior.common for each in learned if each.prior.common]
        self.start = np.log([prior.typical for prior in priors])
        self._coefficients = np.reshape([prior.coefficients for prior in priors], (-1, 6))
        self.to_logs = np.eye(self.size, len(priors))
        for place, each in enumerate(self._sharing, self.size):
            self.to_logs[self._places(each.name), place] = 1

    def named(self, logs: Floats) -> dict[str, Any]:
        """Name the quantities that lie along the last axis."""
        found = {each: logs[..., self._places(each.name)] for each in self.learned}
        return {each.name: own if each.dims else own[..., 0] for each, own in found.items()}

    def joined(self, named: Scales) -> Floats:
        """Undo `named`."""
        own = [np.asarray(named[e.name])[..., *(() if e.dims else (None,))] for e in self.learned]
        return np.concatenate(own, axis=-1) if own else np.zeros(0)

    def scales(self, point: Floats) -> dict[str, Any]:
        """Name the quantities and the common factors of a point."""
        factors = zip(self._sharing, np.exp(point[self.size :]), strict=True)
        own = self.named(np.exp(self.to_logs @ point))
        return own | {each.common_name: factor for each, factor in factors}

    def point(self, scales: Scales) -> Floats:
        """Undo `scales`."""
        factors = np.log([scales[each.common_name] for each in self._sharing])
        return np.r_[np.log(self.joined(scales)) - self.to_logs[:, self.size :] @ factors, factors]

    def log_prior(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each coordinate's log density, slope and curvature."""
        return log_densities(self._coefficients, point)

    def sampled_priors(self, scales: Scales) -> Floats:
        """Return the coefficients of each quantity's prior, once the common factors are fixed."""
        priors = [each.prior_at(scales) for each in self.learned for _ in range(each.size)]
        return np.reshape([prior.coefficients for prior in priors], (-1, 6))

    def _places(self, name: str) -> slice:
        at = [each.name for each in self.learned].index(name)
        return slice(self._ends[at], self._ends[at + 1])


def search(laplace: Laplace, reweigh: Callable[[], float] = lambda: 0) -> None:
    """Move to the likeliest scales by Newton's method.

    `reweigh` may change the likelihood's weights, and returns the largest change in their logs.
    """
    space = ScaleSpace(laplace.layout)
    point, last, pace = space.point(laplace.scales), np.zeros(len(space.start)), 1.0
    change, weighed_at = np.inf, point
    for _ in range(_MOST_STEPS):
        laplace.move(space.scales(point))
        slope, curvature = evidence_slopes(laplace)
        _, prior_slope, prior_curvature = space.log_prior(point)
        slope = space.to_logs.T @ slope + prior_slope
        curvature = space.to_logs.T @ curvature @ space.to_logs + np.diag(prior_curvature)
        step = np.linalg.solve(curvature, slope)
        arrived = pace * slope @ step < _ARRIVED
        pace = pace / 2 if slope @ last < -(last @ curvature @ last) / 2 else min(1.5 * pace, 1)
        last = step * min(pace, _LONGEST_STEP / np.abs(step).max(initial=1e-9))
        point = point + last
        # Weighing is slow, and hardly depends on the last steps.
        moved = np.abs(point - weighed_at).max(initial=0) > _ROUGHLY_WEIGHED
        if change > _ROUGHLY_WEIGHED or (arrived and (moved or change > _WEIGHED)):
            change, weighed_at = reweigh(), point - last
        if arrived and change < _WEIGHED:
            break
    laplace.move(space.scales(point))


def evidence_slopes(laplace: Laplace) -> tuple[Floats, Floats]:
    """Return the evidence's slope by the log of each learned quantity, and about its curvature.

    The slope is the posterior mean of the log prior's. The curvature is the average information
    of Gilmour, Thompson and Cullis (1995), which needs no traces.
    """
    layout, root, mode = laplace.layout, laplace.root, laplace.deviation
    if not layout.learned:
        return np.zeros(0), np.zeros((0, 0))
    skew = laplace.implied_skew()
    shocks, moved = root @ mode, root @ skew
    spread = root @ laplace.factor.covariances(sparse.csr_array(abs(root.T) @ abs(root)))
    slopes, pulls = [], []
    for each in layout.learned:
        nudged = {each.name: laplace.scales[each.name] * np.exp(_NUDGE)}
        change = (layout.prior_root({**laplace.scales, **nudged}) - root) / _NUDGE
        changed = change @ mode
        products = (shocks + moved) * changed + shocks * (change @ skew)
        by_value = change.diagonal() / root.diagonal() - products - (spread * change).sum(axis=1)
        own = layout.places[each.term.name]
        under = marks(np.arange(each.term.size) * each.size // each.term.size, each.size)
        slopes.append(by_value[own] @ under)
        pull = root[own].T @ (under * changed[own, None]) + change[own].T @ (
            under * shocks[own, None]
        )
        pulls.append(pull.toarray())
    slope, pull = np.concatenate(slopes), np.hstack(pulls)
    white = spsolve_triangular(sparse.csr_array(root.T), pull, lower=False)
    information = (white.T @ white - pull.T @ laplace.factor.solve(pull, NEAR)) / 2
    # That leaves out a part of the curvature, which the slope bounds.
    return slope, information + np.diag(2 * np.abs(slope))
