"""What every term provides. docs/extending.md has the recipe for a new one."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.errors import InputError
from credrank.model.games import Games, Sides
from credrank.model.priors import ScalePrior

Matrix: TypeAlias = Floats | sparse.csr_array
# The value of each quantity that the terms learn, by its name.
Scales: TypeAlias = Mapping[str, Any]
# The PyMC model's data: for each name, the dimensions after that of the games, and the values.
Inputs: TypeAlias = dict[str, tuple[tuple[str, ...], NDArray[Any]]]


class Term:
    """A named, labelled block of Normal parameters.

    It adds to each side by `of_sides`, to the lead of side a by `of_games`, or to both. The
    product of `root` and ``values * units`` is independent Normal(0, scale).

    Attributes
    ----------
    name : str
        The variable in `Fit.idata` and `Fit.model`, and the key in a saved fit.
    title : str
        The same in a sentence, such as "the order effect".
    coords : mapping
        The labels of each dimension. A term without any is one number.
    scale : float or prior
        The prior's standard deviation, or the prior under which it is learned.
    units : float or ndarray
        The typical size of what each value multiplies, so that one prior suits any unit.
    columns : tuple of str
        The numeric columns of a match log that the term reads.
    label : {"category", "date"} or None
        The label column that it reads.
    """

    name: str
    title: str
    coords: Mapping[str, Sequence[str]] = {}
    scale: float | ScalePrior = 2.0
    units: float | Floats = 1.0
    columns: tuple[str, ...] = ()
    label: str | None = None
    scale_dims: tuple[str, ...] = ()  # the leading dimension, if each row has a scale
    grain: float = 0  # if above 0, Laplace's engine keeps its draws in such steps
    fixed_scale_name: str | None = None  # makes a fixed scale data that users can set
    has_outliers: bool = False  # whether a value far out for a learned scale gets a wide prior
    in_effects: bool = True  # whether `Fit.effects` lists the values

    def of_sides(self, sides: Sides) -> Matrix:
        """Return what each value is multiplied by in each side: (sides, size)."""
        return sparse.csr_array((sides.members.shape[0], self.size))

    def of_games(self, games: Games) -> Matrix:
        """Return what each value is multiplied by in the lead of side a: (games, size)."""
        return sparse.csr_array((len(games), self.size))

    def groups(self, labels: NDArray[Any]) -> Positions:
        """Give one number from 0 to all the labels under which a player has the same values."""
        return labels

    def root(self, scales: Scales) -> sparse.csr_array:
        """Return the lower triangular root of the prior's precision at a scale of 1."""
        return sparse.eye_array(self.size, format="csr")

    @property
    def learned(self) -> dict[str, ScalePrior]:
        """The prior of each quantity that the term learns."""
        return {self.scale_name: self.scale} if isinstance(self.scale, ScalePrior) else {}

    @property
    def scale_name(self) -> str:
        """The variable that holds a learned scale."""
        return f"{self.name}_scale"

    @property
    def dims(self) -> tuple[str, ...]:
        """The dimensions of the variable."""
        return tuple(self.coords)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the variable."""
        return tuple(map(len, self.coords.values()))

    @property
    def size(self) -> int:
        """The number of parameters."""
        return math.prod(self.shape)

    @property
    def in_sides(self) -> bool:
        """Whether the term adds to the sides."""
        return type(self).of_sides is not Term.of_sides

    @property
    def in_games(self) -> bool:
        """Whether the term adds to the lead."""
        return type(self).of_games is not Term.of_games

    @property
    def is_local(self) -> bool:
        """Whether a player has other values under other labels."""
        return self.in_sides and self.label is not None

    @property
    def is_correlated(self) -> bool:
        """Whether the prior ties the values together."""
        return type(self).root is not Term.root

    def titles(self) -> list[str]:
        """Name each parameter for a sentence."""
        if not self.coords:
            return [self.title]
        places, names = np.ndindex(self.shape), list(self.coords.values())
        cells = (", ".join(repr(n[at]) for n, at in zip(names, p, strict=True)) for p in places)
        return [f"{self.title} of {cell}" for cell in cells]

    def inputs(self, games: Games, a: Positions, b: Positions) -> Inputs:
        """Return the PyMC model's data for `lead`, given each game's players, or rows of them."""
        matrix = as_columns(self.of_games(games), self, len(games))
        if self.is_local:
            matrix = matrix + as_columns(self.of_sides(games.difference), self, len(games))
        return {self.input_name: (self.dims, matrix.toarray().reshape(len(games), *self.shape))}

    @property
    def input_name(self) -> str:
        """The name of that data."""
        return f"{self.name}_input"

    def lead(self, values: Any, data: Mapping[str, Any]) -> Any:
        """Return, in PyTensor, what the values add to each lead beyond the players' strengths."""
        product = data[self.input_name] * values
        return product.sum(axis=tuple(range(1, product.ndim))) if self.coords else product

    def from_shocks(self, shocks: Any, scales: Scales, xp: Any) -> Any:
        """Undo `root` in PyTensor."""
        return np.linalg.inv(sparse.csr_array(self.root(scales)).toarray()) @ shocks

    def to_shocks(self, values: Floats, scales: Scales) -> Floats:
        """Apply `root` to draws that lie along the last axis."""
        return values @ sparse.csr_array(self.root(scales)).toarray().T

    def straightened(self, logs: dict[str, Any], *, undo: bool = False) -> dict[str, Any]:
        """Change the logs of all that is learned, keeping volumes, to make them nearer normal."""
        return logs

    def departure(self, posterior: xr.Dataset) -> Callable[[Sides], Floats]:
        """Return a function of labelled sides to draws of what the labels add: (sides, draws)."""
        draws = posterior[self.name].values.reshape(-1, self.size).T.copy()
        return lambda sides: (self.of_sides(sides) - self.of_sides(Sides(sides.members))) @ draws

    def newcomers(self, posterior: xr.Dataset, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """Return the mean and the variance that the term adds to unseen players, given features."""
        return np.zeros(1), self.newcomer_variance(posterior)

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Return, for each draw, what the term adds to the variance of an unseen player.

        What the term reads of a newcomer is not known, so it varies as the field's does.
        """
        field = Sides(sparse.eye_array(posterior.sizes["player"], format="csr"))
        columns = as_columns(self.of_sides(field), self, posterior.sizes["player"])
        return (columns @ posterior[self.name].values.reshape(-1, self.size).T).var(axis=0)


def parameter_draws(terms: Sequence[Term], posterior: xr.Dataset) -> Floats:
    """Return some terms' part of the vector, as (parameter, draw)."""
    draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    parts = [posterior[term.name].values.reshape(draws, term.size) * term.units for term in terms]
    return np.hstack([np.empty((draws, 0)), *parts]).T


def of_side(values: Any, places: Any, offsets: Any = 0) -> Any:
    """Look up each side's value, or add up its team's, in which -1 is an empty place."""
    own = values[(places.T + offsets).T]
    return own if places.ndim == 1 else (own * (places >= 0)).sum(axis=-1)


def as_columns(matrix: Matrix, term: Term, rows: int) -> sparse.csr_array:
    """Return a term's matrix as a sparse one, with a column for each of its values."""
    columns = sparse.csr_array(matrix[:, None] if np.ndim(matrix) == 1 else matrix, dtype=float)
    if columns.shape != (rows, term.size) or not np.isfinite(columns.data).all():
        raise InputError(
            f"The matrix of the term {term.name!r} must hold finite numbers in the shape "
            f"{(rows, term.size)}; its shape is {columns.shape}."
        )
    return columns
