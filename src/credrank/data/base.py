"""What every kind of data has beside its results."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from importlib import import_module
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import Card
from credrank._notes import Note, warnings_among
from credrank._types import Floats
from credrank.data.labels import ReadOnly, set_fields
from credrank.data.schema import Schema
from credrank.data.selection import Selectable
from credrank.errors import InputError


class _Lacking:
    """What only some kinds of data can hold. The others have none, so callers need not ask."""

    dates: NDArray[np.datetime64] | None = None
    weights: Floats | None = None
    costs: Floats | None = None
    crossed_clusters: NDArray[np.int32] | None = None
    teams: NDArray[np.int32] | None = None
    grades: NDArray[np.int8] | None = None
    shares: Floats | None = None
    neutral: NDArray[np.bool_] | None = None
    covariates: Mapping[str, Floats] = ReadOnly({})
    style: tuple[str, ...] = ()
    better: str | None = None
    tolerance: float | None = None
    tied_wrong: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Results(Card, Selectable, _Lacking):
    """Results, with how they were read and what was found on the way."""

    _layout: ClassVar[str]
    unit: ClassVar[str] = "game"  # what its results are counted in
    _: KW_ONLY
    schema: Schema = field(default_factory=Schema)
    findings: tuple[Note, ...] = ()
    prices: Mapping[str, float] | None = None  # each player's cost, where it is one number

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **keywords: Any) -> Self:
        """Read a frame as this kind of data: one score, match or pair's counts in each row.

        Parameters
        ----------
        frame : DataFrame
            The rows. Of matches, every numeric column with no role is kept as a covariate.
        **keywords
            The options of `credrank.read`, such as the columns to use.

        Returns
        -------
        Responses, Matches or WinTable
        """
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
        return cast(Self, import_module("credrank").read(frame, layout=cls._layout, **keywords))

    def noted(self, notes: Iterable[Note] = (), **schema: Any) -> Self:
        """Add to how the data was read. `replace` would copy every array of a long log."""
        data = copy(self)
        findings = tuple(dict.fromkeys([*self.findings, *notes]))
        set_fields(data, findings=findings, schema=replace(self.schema, **schema))
        return data

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader chose or left out."""
        return tuple(note.text for note in self.findings)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of the notes that could change a conclusion. Every fit repeats them."""
        return tuple(note.text for note in warnings_among(self.findings))
