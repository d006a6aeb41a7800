"""The normal approximation that comes before sampling: the mode, the scales and the correction."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from credrank._progress import progress_bar
from credrank._types import Floats
from credrank.data import Responses
from credrank.data.limits import MAX_DENSE_PLAYERS, MAX_RESHAPED
from credrank.errors import InputError
from credrank.inference.clusters import clusters_of
from credrank.inference.correction import Strata, Weighting
from credrank.inference.laplace import NEAR, Laplace
from credrank.inference.outliers import free_outliers
from credrank.inference.prior_pull import outer_widening
from credrank.inference.reshaping import OuterWidening, Step, apply_steps, undo_steps
from credrank.inference.sandwich import Sandwich
from credrank.inference.scales import ScaleSpace, search
from credrank.model.design import Design
from credrank.model.games import CATEGORY
from credrank.model.grouping import group_rows
from credrank.model.likelihood import Likelihood
from credrank.model.rows import aggregate, finest_clusters

_PLAYERS_FOR_WIDENING = 300


@dataclass(frozen=True, eq=False)
class Approximation:
    """The constants of the model. A saved fit keeps them, so its model never drifts."""

    mode: Floats
    scales: dict[str, Any]  # a typical value of each quantity that is learned, and any outliers
    weights: Floats  # of the likelihood, in each stratum
    likelihood_weight: float = 1.0  # of the data as a whole
    bound: str = ""  # what held that weight, as in `Weighting`
    widening: float = 1.0  # of the median interval, over that of independent games
    steps: list[Step] | None = None  # reshape a sampler's draws; None until they are needed
    outer_widening: OuterWidening | None = None  # follows them
    sandwich: Sandwich | None = field(default=None, repr=False)  # for an engine, and never saved

    def laplace(self, design: Design, **options: Any) -> Laplace:
        """Return the normal approximation again."""
        return Laplace(design.likelihood.weighted(self.weights), self.mode, self.scales, **options)

    def precision(self, likelihood: Likelihood) -> sparse.csr_array:
        """Return the curvature of the log posterior that is sampled, at its mode."""
        prior = likelihood.layout.prior_precision(self.scales)
        return sparse.csr_array(likelihood.weighted(self.weights).information(self.mode) + prior)

    def reshaped(self, parameters: Any, xp: Any = np) -> Any:
        """Correct the shape of a PyTensor vector, or of an array's rows."""
        if self.steps is None:
            return parameters
        offsets = apply_steps(self.steps, (parameters - self.mode).T.copy(), xp).T
        return self.mode + (self.outer_widening.apply(offsets) if self.outer_widening else offsets)

    def unreshaped(self, parameters: Floats) -> Floats:
        """Undo `reshaped`, along the last axis."""
        if self.steps is None:
            return parameters
        offsets = parameters.reshape(-1, len(self.mode)) - self.mode
        offsets = self.outer_widening.undo(offsets) if self.outer_widening else offsets
        return self.mode + undo_steps(self.steps, offsets.T.copy()).T.reshape(parameters.shape)


def approximate(
    design: Design, *, sampled: bool = True, progress: bool | None = False
) -> Approximation:
    """Find the mode, the weights and the scales together, and then the correction about the mode.

    For draws that are `sampled` it needs steps to reshape them, and may otherwise be rough.
    """
    rows, space, clusters = design.likelihood, ScaleSpace(design.layout), clusters_of(design)
    wide = is_wide_and_corrected(design)
    strata = Strata(clusters, design.strata) if clusters and len(rows) else None
    weights, found = np.ones(design.strata), list[Weighting]()

    def reweigh() -> float:
        nonlocal weights
        if strata is None:
            return 0
        found[:] = strata.weigh(laplace, weights)
        before, weights = weights, found[1].weight
        laplace.likelihood = rows.weighted(weights)
        return np.abs(np.log(weights / before)).max()

    with progress_bar("Finding the mode", None, progress) as bar:
        start, rough = np.zeros(design.layout.size), sampled and (wide or not design.corrected)
        laplace = Laplace(rows, start, space.scales(space.start), rough=rough, tick=bar.update)
        search(laplace, reweigh)
        if design.spec.outliers and free_outliers(laplace):
            search(laplace, reweigh)
    plain = Approximation(laplace.mode, dict(laplace.scales), weights)
    if strata is None:
        return plain
    whole, by_stratum = found
    sandwich = Sandwich(strata.clusters, laplace.mode, by_stratum)
    plain = replace(plain, likelihood_weight=float(whole.weight), bound=whole.bound)
    if wide and sampled:
        steps = sandwich.thin_steps(laplace)
        gain = (
            rows.information(laplace.mode) + laplace.prior
        ).diagonal() / laplace.precision().diagonal()
        widening = float(np.median(steps[0].own * np.sqrt(gain)))
        return replace(plain, widening=widening, steps=steps)
    return replace(
        plain,
        widening=_widening(design, laplace, sandwich),
        steps=sandwich.steps(laplace) if sampled else None,
        outer_widening=None if wide else outer_widening(laplace, sandwich),
        sandwich=None if sampled else sandwich,
    )


def is_wide_and_corrected(design: Design) -> bool:
    """Tell whether the games need the correction, in a field too wide for dense matrices."""
    return design.corrected and len(design.data.players) > MAX_DENSE_PLAYERS


def can_reshape(design: Design) -> bool:
    """Tell whether the correction has a map that is small enough to form."""
    layout, data = design.layout, design.data
    if is_wide_and_corrected(design):
        return not layout.local_terms
    if not design.corrected or layout.size <= MAX_RESHAPED:
        return True
    if data.categories is None or layout.labels != (CATEGORY,) or data.crossed_clusters is not None:
        return False
    # Clusters that each lie in one category leave the categories in blocks of their own.
    clusters = finest_clusters(data)
    return len(group_rows([clusters, data.categories.codes])[1]) == clusters.max() + 1


def with_steps(design: Design, found: Approximation) -> Approximation:
    """Add the map that the PyMC model needs, to a fit that was drawn without it."""
    if (
        found.steps is not None
        or not len(design.likelihood)
        or not (clusters := clusters_of(design))
    ):
        return found
    check_reshapable(design)
    laplace = found.laplace(design)
    weighting = Strata(clusters, design.strata).weigh(laplace, found.weights)
    sandwich = Sandwich(clusters, found.mode, weighting[1])
    steps = sandwich.thin_steps if is_wide_and_corrected(design) else sandwich.steps
    return replace(found, steps=steps(laplace))


def check_reshapable(design: Design) -> None:
    """Refuse a PyMC model whose correction would be too large."""
    if not can_reshape(design):
        raise InputError(
            f"The correction ties all {design.layout.size:,} parameters together, and a PyMC model "
            f'or a sampler can take {MAX_RESHAPED:,}. Use engine="laplace", which needs neither, '
            "or keep fewer players, periods or categories."
        )


def _widening(design: Design, laplace: Laplace, sandwich: Sandwich) -> float:
    """Return the median ratio of the centred strengths' widths, with and without the correction."""
    strengths = design.layout.strength_map[design.likelihood.active]
    some = strengths[:: strengths.shape[0] // _PLAYERS_FOR_WIDENING + 1]
    centred = (some.toarray() - strengths.mean(axis=0)).T
    naive = design.likelihood  # clusters change no count, but trials are crossed for the correction
    if isinstance(design.data, Responses) and (
        design.data.trials.max() > 1 or design.data.weights is not None
    ):
        naive = aggregate(design.data, design.layout, design.family, corrected=False)[0]
    plain = Laplace(naive, laplace.mode, laplace.scales)
    narrow = np.sum(centred * plain.factor.solve(centred, NEAR), axis=0)
    wide = sandwich.variances(laplace, laplace.factor.solve(centred, NEAR))
    return float(np.sqrt(np.median(wide / narrow)))
