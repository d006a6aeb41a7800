"""Finding the rows that are alike."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions


def group_rows(columns: Iterable[NDArray[np.generic]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Label the distinct rows of some columns in sorted order, and pick an example of each."""
    first, *others = columns
    labels, keys = pd.factorize(first, sort=True)
    for column in others:
        codes, values = pd.factorize(column, sort=True)
        labels, keys = pd.factorize(labels * len(values) + codes, sort=True)
    examples = np.zeros(len(keys), dtype=np.intp)
    examples[labels] = np.arange(len(labels))
    return labels, examples


def add_up(counts: Floats, labels: NDArray[np.intp], size: int) -> Floats:
    """Sum each outcome's counts over the rows that share a label."""
    return np.array([np.bincount(labels, count, size) for count in counts], dtype=np.float64)


def rows_by_label(labels: Positions) -> dict[Any, NDArray[np.intp]]:
    """Return the positions that have each label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=False))


def marks(labels: Positions, size: int) -> sparse.csr_array:
    """Return a matrix with a 1 in each row, in the column of its label."""
    count = len(labels)
    return sparse.csr_array((np.ones(count), labels, np.arange(count + 1)), (count, size))


def with_dense_columns(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Floats, Positions]:
    """Take out the columns that many rows have, as a covariate's, which are quicker dense.

    Return the rest, those columns as rows, and their places.
    """
    common = 8 * np.bincount(matrix.indices, minlength=matrix.shape[1]) > max(matrix.shape[0], 64)
    rest = matrix.copy()
    rest.data[common[rest.indices]] = 0
    rest.eliminate_zeros()
    return rest, np.ascontiguousarray(matrix[:, common].toarray().T), np.flatnonzero(common)


def distinct_rows(
    matrix: sparse.csr_array, *first: NDArray[np.integer]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Group the rows of a sparse matrix, after some other columns, as `group_rows` does."""

    def entries() -> Iterator[NDArray[np.generic]]:
        lengths = np.diff(matrix.indptr)
        for nth in range(lengths.max(initial=0)):
            present = lengths > nth
            places = np.where(present, matrix.indptr[:-1] + nth, 0)
            yield np.where(present, matrix.indices[places], -1)
            yield np.where(present, matrix.data[places], 0)

    matrix.sort_indices()
    return group_rows([*first, *entries()] or [np.zeros(matrix.shape[0], np.int8)])
