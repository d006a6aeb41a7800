"""The sandwich: the covariance that the mode really has, where games depend on each other."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import orth

from credrank._types import Floats
from credrank.data.limits import BLOCK_CELLS, MAX_DENSE_PLAYERS
from credrank.inference.clusters import Clusters
from credrank.inference.correction import Weighting
from credrank.inference.factor import Frontal
from credrank.inference.laplace import Laplace
from credrank.inference.reshaping import Step, low_rank
from credrank.inference.scores import Scores, condensed, root_of, scatter, squares_along
from credrank.inference.whitening import whiten

_SHARED, _POWERS = 6, 12  # directions, and the steps of the power method that finds them
_FINE = 1e-6  # a solve's error; a slow direction is a tiny part of a slope, and much of its draw


class Sandwich:
    """The inverse of the precision on both sides of a filling: the score's spread plus the prior's.

    The spread is S'S, for the clusters' scores S, and a part with the information's own pattern.
    Only `spread` and `steps` form it.
    """

    def __init__(self, clusters: Clusters, mode: Floats, weighting: Weighting) -> None:
        rows, roots = clusters.likelihood, np.sqrt(weighting.of_scatter)
        self._information = rows.information(mode, weighting.games)
        slopes = rows.slopes(mode) * roots[rows.strata]
        totals = sparse.csr_array(rows.gradients(mode, len(roots)) * roots[:, None])
        self._scores = list(_centred(clusters, slopes, totals))
        if clusters.crossing is not None:
            other, cells = (_centred(each, slopes, totals) for each in clusters.crossing)
            self._scores += other
            # The cells' scores stand in both ways. Taking them out once needs the whole matrix,
            # and gains little where parameters are far more than clusters.
            if rows.layout.size <= 1.1 * MAX_DENSE_PLAYERS:
                root = root_of((scatter(self._scores) - scatter(list(cells))).toarray())
                self._scores = [Scores(root, sparse.eye_array(rows.layout.size, format="csr"))]
        if rows.panel and rows.panel.doubt:
            # An error in the judges' common gain would stretch every lead but the seat's.
            stretched = np.where(np.isin(range(len(mode)), rows.order_place), 0, mode)
            stretched[rows.layout.family_places] = 0
            pull = rows.weighted(weighting.weight).information(mode) @ stretched
            identity = sparse.eye_array(len(mode), format="csr")
            self._scores.append(Scores(rows.panel.doubt * pull[None], identity))

    def spread(self) -> sparse.csr_array:
        """Return the covariance of the weighted score."""
        return sparse.csr_array(self._information + scatter(self._scores))

    def thin_steps(self, laplace: Laplace) -> list[Step]:
        """Return a map to about the sandwich that forms no square of the parameters.

        It stretches each parameter by itself. An error that many share, as in the gap between two
        leagues, lies along a slow direction or one in which the scores vary most. Those directions
        then get the sandwich's own covariance.
        """
        local, precision = self._information + laplace.prior, laplace.precision()
        squares = sum((each * each).sum(axis=0) @ (basis * basis) for each, basis in self._scores)
        diagonal = local.diagonal() + squares
        own = np.sqrt(diagonal / precision.diagonal())

        def filled(columns: Floats) -> Floats:
            pulls = (
                basis.T @ (each.T @ (each @ (basis @ columns))) for each, basis in self._scores
            )
            return sum(pulls, local @ columns)

        found = whiten(precision, laplace.prior)
        shared = np.random.default_rng(0).normal(size=(len(own), _SHARED))
        for _ in range(_POWERS):
            shared = np.linalg.qr(filled(shared) / diagonal[:, None])[0]
        slow = orth(np.c_[(found.directions * found.widths)[found.precisions <= 1].T, shared])
        slow = slow @ _power(slow.T @ (precision @ slow), -0.5)
        # These read off how far a draw lies along each: a standard normal, until it is stretched.
        readers = precision @ slow
        stretched = own[:, None] * readers
        present = stretched.T @ laplace.factor.solve(stretched)
        wanted = slow.T @ filled(slow)
        change = _power(wanted, 0.5) @ _power(present, -0.5) - np.eye(len(wanted))
        places = np.arange(len(own))
        return [Step(places, own, places[:0], None), *low_rank(slow, change @ readers.T)]

    def variances(self, laplace: Laplace, responses: Floats) -> Floats:
        """Return the variances of some sums of parameters, given the factor's `solve` of them."""
        local = np.einsum("ij,ij->j", responses, (self._information + laplace.prior) @ responses)
        return local + sum(squares_along(scores, responses) for scores in self._scores)

    def draw(self, laplace: Laplace, count: int, rng: np.random.Generator) -> Floats:
        """Return columns of normal draws about the mode."""
        local = sparse.csr_array(self._information + laplace.prior)
        white = rng.standard_normal((laplace.layout.size, count))
        slopes, step = local @ laplace.plan.factorise(local).draw(white), BLOCK_CELLS // count + 1
        for matrix, basis in self._scores:
            pieces = (matrix[start : start + step] for start in range(0, matrix.shape[0], step))
            noise = (piece.T @ rng.standard_normal((piece.shape[0], count)) for piece in pieces)
            slopes += basis.T @ sum(noise, np.zeros((basis.shape[0], count)))
        return laplace.factor.solve(slopes, _FINE)

    def steps(self, laplace: Laplace) -> list[Step]:
        """Return a linear map from the normal approximation's covariance to the sandwich.

        It takes a draw to independent blocks, and stretches each to the filling's pivot by
        symmetric roots. It joins them as the filling does, and solves by the precision.
        """
        filling = sparse.csr_array(self._information + laplace.prior + scatter(self._scores))
        factors = (Frontal(each, laplace.plan.stages) for each in (laplace.precision(), filling))
        stretch, join, forward, back = [], [], [], []
        for own, wanted in zip(*(factor.pivots() for factor in factors), strict=True):
            matrix = stretching(own.precision, wanted.precision - own.precision)
            if len(own.places) == laplace.layout.size:
                return [Step(own.places, matrix, own.front, None)]
            matrix = own.precision @ matrix
            stretch.append(Step(own.places, matrix, own.front, matrix @ own.regression))
            join.append(Step(wanted.front, None, own.places, wanted.regression.T))
            forward.append(Step(own.front, None, own.places, -own.regression.T))
            back.append(Step(own.places, np.linalg.inv(own.precision), own.front, -own.regression))
        return [step for step in (*stretch, *join[::-1], *forward, *back[::-1]) if len(step.places)]


def _power(square: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(square)
    return (vectors * values**exponent) @ vectors.T


def stretching(precision: Floats, change: Floats) -> Floats:
    """Return the map from the precision's inverse to the sandwich with so much more filling."""
    values, vectors = np.linalg.eigh(precision)
    root, inverse_root = ((vectors * values**power) @ vectors.T for power in (0.5, -0.5))
    values, vectors = np.linalg.eigh(inverse_root @ change @ inverse_root)
    # No direction may vanish in rounding: a fit's model needs the map's inverse.
    stretch = (vectors * np.sqrt(np.maximum(1 + values, 1e-12))) @ vectors.T
    return inverse_root @ stretch @ root


def _centred(clusters: Clusters, slopes: Floats, totals: sparse.csr_array) -> Iterator[Scores]:
    """Take from each cluster's score the mean score of every stratum that it has results in."""
    count = totals.shape[0]
    means = totals / clusters.by_stratum(count).sum(axis=0).clip(1)[:, None]
    for block in clusters.blocks():
        (matrix, basis), strata = block.scores(slopes), block.by_stratum(count)
        used = np.unique(strata.indices)
        if isinstance(matrix, sparse.sparray):
            matrix = sparse.hstack([matrix, strata[:, used]], "csr")
        else:
            matrix = np.hstack([matrix, strata[:, used].toarray()])
        yield condensed(
            Scores(matrix, sparse.vstack([basis, -sparse.csr_array(means)[used]], "csr"))
        )
