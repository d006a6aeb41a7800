"""What every term provides. docs/extending.md has the recipe for a new one."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.data import Data, Matches, WinTable
from credrank.errors import InputError
from credrank.model.games import Games

if TYPE_CHECKING:
    from credrank.model.spec import Spec

Matrix: TypeAlias = Floats | sparse.csr_array
Positions: TypeAlias = NDArray[np.integer]
# Takes players, and the game that each is in, to draws of a change in strength: (players, draws).
Departure: TypeAlias = Callable[[Positions, Positions], Floats]

EFFECT_SD = 2.0
# A learned scale^2 is InverseGamma(shape, rate), whose thin lower tail keeps NUTS out of funnels.
VARIANCE_SHAPE = 2.0
VARIANCE_RATE = 4.5


class Term:
    """A named, labelled block of Normal parameters.

    ``values * units`` has mean 0 and precision ``precision() / scale**2``.

    Attributes
    ----------
    name : str
        The variable in `Fit.idata` and `Fit.model`, and the key in a saved fit.
    title : str
        The same in a sentence, such as "the order effect".
    dim, labels
        The dimension and its labels. A term without them is one number.
    scale : float or None
        The prior's standard deviation; None learns it.
    units : float or ndarray
        The typical size of what each value multiplies, so that one prior suits any unit.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    dim: ClassVar[str | None] = None
    labels: tuple[str, ...] = ()
    scale: float | None = EFFECT_SD
    units: float | Floats = 1.0
    fixed_scale_name: ClassVar[str | None] = None  # makes a fixed scale data that users can set
    scale_dims: ClassVar[tuple[str, ...]] = ()  # the leading dimension, if each row has a scale

    def __init__(self, data: Data, spec: "Spec", features: pd.DataFrame) -> None:
        """Set `labels` and `units`, and refuse data that cannot support the term."""

    @classmethod
    def is_wanted(cls, spec: "Spec") -> bool:
        """Tell whether a spec asks for this term."""
        return cls.name in spec.terms

    @classmethod
    def columns(cls, spec: "Spec") -> tuple[str, ...]:
        """Name the numeric columns of a match log that the term reads."""
        return ()

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the variable."""
        return () if self.dim is None else (len(self.labels),)

    @property
    def dims(self) -> tuple[str, ...]:
        """The dimensions of the variable."""
        return () if self.dim is None else (self.dim,)

    @property
    def coords(self) -> dict[str, list[str]]:
        """The labels of each dimension."""
        return {} if self.dim is None else {self.dim: list(self.labels)}

    @property
    def size(self) -> int:
        """The number of parameters."""
        return math.prod(self.shape)

    @property
    def scale_name(self) -> str:
        """The variable that holds a learned scale."""
        return f"{self.name}_scale"

    @property
    def variance_name(self) -> str:
        """The variable that holds its square."""
        return self.scale_name.removesuffix("scale") + "variance"

    def precision(self) -> sparse.csr_array:
        """Return the prior's precision at a scale of 1; it must be positive definite."""
        return sparse.eye_array(self.size, format="csr")

    def titles(self) -> list[str]:
        """Name each parameter for a sentence."""
        return [f"{self.title} of {label!r}" for label in self.labels] or [self.title]

    def headings(self) -> dict[str, str]:
        """Give rows of `Fit.effects` a heading for the report, where their names are obscure."""
        return {}

    def describe(self) -> str:
        """Write the term and its prior for a paper's methods."""
        return f"The model allowed for {self.title}, with {self._describe_prior()}."

    def _describe_prior(self, mean: str = "mean 0") -> str:
        spread = (
            f"a learned variance, itself InverseGamma({VARIANCE_SHAPE:g}, {VARIANCE_RATE:g})"
            if self.scale is None
            else f"standard deviation {self.scale:g}"
        )
        return f"a Normal prior with {mean} and {spread}"


class PlayerTerm(Term):
    """A term that adds to the players' strengths."""

    def matrix(self) -> Matrix:
        """Return what each value is multiplied by for each player: (players, size)."""
        raise NotImplementedError


class SideTerm(Term):
    """A term with several values for each player, of which each game picks one.

    `overall` and `lead` serve arrays and PyTensor variables alike.
    """

    def overall(self, values: Any) -> Any:
        """Return what the values add to each player's reported strength, along the last axis."""
        raise NotImplementedError

    def inputs(self, games: Games, a: Positions, b: Positions) -> dict[str, Positions]:
        """Return the data that `lead` needs, given each game's players, or rows of them."""
        raise NotImplementedError

    def lead(self, values: Any, data: Mapping[str, Any]) -> Any:
        """Return what the values add to the lead of side a in each game."""
        raise NotImplementedError

    def departure(self, posterior: xr.Dataset, games: Games) -> Departure | None:
        """Return how players differ from their reported strength, if the games say enough."""
        raise NotImplementedError

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Return, for each draw, what the term adds to the variance of an unseen player."""
        raise NotImplementedError


class SlotTerm(SideTerm):
    """A term that splits each player into a slot for each of its labels, with a value for each.

    Attributes
    ----------
    shares : ndarray
        How much each label counts in a player's overall strength.
    """

    players: tuple[str, ...]
    shares: Floats

    @property
    def coords(self) -> dict[str, list[str]]:
        """The term's own labels, and the players."""
        return super().coords | {"player": list(self.players)}

    @property
    def dims(self) -> tuple[str, ...]:
        """The term's own dimension, and then the players."""
        return tuple(self.coords)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the variable."""
        return len(self.labels), len(self.players)

    def overall(self, values: Any) -> Any:
        """Average each player's values by the shares."""
        return self.shares @ values


class GameTerm(Term):
    """A term that adds to the lead of side a in a game."""

    @property
    def input_name(self) -> str:
        """The data variable that holds `matrix` in the PyMC model."""
        return f"{self.name}_input"

    def matrix(self, games: Games) -> Matrix:
        """Return what each value is multiplied by in each game: (games, size), or (games,)."""
        raise NotImplementedError

    def for_part(self, spec: "Spec", part: Matches | WinTable) -> "Spec":
        """Leave out of a spec whatever a part of the log never shows; its prior mean is 0."""
        return spec


def of_side(values: Any, places: Any) -> Any:
    """Look up each side's value, or add up its team's, in which -1 is an empty place."""
    own = values[places]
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
