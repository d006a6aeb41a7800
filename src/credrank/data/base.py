"""What every kind of data has beside its results."""

from collections.abc import Iterable
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from importlib import import_module
from typing import Any, ClassVar, Self, cast

import pandas as pd

from credrank._display import Card
from credrank._notes import Note, warnings_among
from credrank.data.labels import set_fields
from credrank.data.schema import Schema
from credrank.data.selection import Selectable
from credrank.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Results(Card, Selectable):
    """Results, with how they were read and what was found on the way."""

    _layout: ClassVar[str]
    _: KW_ONLY
    schema: Schema = field(default_factory=Schema)
    findings: tuple[Note, ...] = ()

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

    def _with(self, notes: Iterable[Note] = (), **schema: Any) -> Self:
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
