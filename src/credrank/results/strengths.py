"""Draws of the players' strengths, and what every statement about them starts from."""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._notes import Note
from credrank._types import Floats
from credrank.data import Data
from credrank.errors import check_probability
from credrank.inference.identification import Identification, identify
from credrank.results import imported
from credrank.uncertainty import ranks
from credrank.uncertainty.simultaneous import PairTest


class Strengths:
    """The draws, who they are of, and which players the games can compare."""

    def __init__(self, posterior: xr.Dataset, origin: imported.Origin, seed: int = 0) -> None:
        self._posterior, self._origin, self._seed = posterior, origin, seed

    @cached_property
    def players(self) -> tuple[str, ...]:
        """The names, in the data's order."""
        return tuple(self._posterior["player"].values.tolist())

    @property
    def data(self) -> Data | None:
        """The games behind the draws, if they were given."""
        return self._origin.design.data if self._origin.design else None

    @cached_property
    def _strengths(self) -> Floats:
        return self._posterior["strength"].values.reshape(-1, len(self.players))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.players, name="player")

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(-self._strengths.mean(axis=0), kind="stable")

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        return ranks.rank_draws(self._strengths)

    @cached_property
    def _identified(self) -> Identification:
        if self._origin.design:
            return identify(self._origin.design.overall.likelihood)
        return Identification(np.ones(len(self.players), np.int64), False, np.zeros(0, bool))

    @property
    def _groups(self) -> NDArray[np.int64]:
        return self._identified.groups

    @cached_property
    def _data_warnings(self) -> list[Note]:
        return imported.data_warnings(self._origin, self._identified)

    def _warnings_with(self, *outsiders: object) -> list[Note]:
        """Return the warnings about the data, for figures that involve these players too."""
        return self._data_warnings

    @cached_property
    def _pair_test(self) -> PairTest:
        return PairTest(self._strengths, self._groups)

    def _clearly_above(self, prob: float) -> NDArray[np.bool_]:
        """Apply the test of all pairs; the prior alone never makes a difference clear."""
        return self._pair_test.clearly_above(check_probability("prob", prob))
