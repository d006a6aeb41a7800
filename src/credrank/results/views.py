"""Rankings that restate another's draws: in a category, under other weights, or among fewer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._display import counted
from credrank._notes import Note
from credrank._types import Floats
from credrank.data import Data, Matches
from credrank.data.labels import find_player, find_players
from credrank.data.selection import date_span
from credrank.errors import InputError, check_count
from credrank.inference.identification import Identification
from credrank.model.design import independent_units
from credrank.results.access import root_of
from credrank.results.imported import Origin
from credrank.results.ranking import Ranking


class View(Ranking):
    """Shares its parent's sampler, warnings and provenance."""

    def __init__(
        self,
        parent: Ranking,
        posterior: xr.Dataset,
        origin: Origin,
        selection: Sequence[str],
        *,
        subject: str,
        answers: pd.DataFrame | None,
        cautions: Sequence[Note] = (),
        inherits: Sequence[Note] | None = None,
    ) -> None:
        super().__init__(posterior, origin, parent.seed)
        self._parent, self._selection, self._own_subject = parent, selection, subject
        self._remedies, self._cautions = parent._remedies, cautions
        self._over_time = parent._over_time
        self._inherits = parent._data_warnings if inherits is None else inherits
        vars(self)["_answers"] = answers

    @property
    def notes(self) -> tuple[str, ...]:
        """What was selected, and what the intervals apply to."""
        root = root_of(self)
        general = [note for note in root.notes if note not in root._selection]
        return (*self._selection, self._applies_to, *general[1:])

    @property
    def provenance(self) -> dict[str, Any]:
        """That of the fit."""
        return self._parent.provenance

    def diagnostics(self) -> pd.Series:
        """Return the fit's figures, with the size and the weight of the data behind this view."""
        figures = self._parent.diagnostics()
        if design := self._origin.design:
            figures["units"], figures["unit"] = independent_units(design.data)
            figures["weight"] = self._origin.likelihood_weight
        return figures

    def save(self, path: str | os.PathLike[str]) -> None:
        """Refuse: the fit is what is saved."""
        raise InputError("Save the fit itself, and call at or among again once it is loaded.")

    def _decisive_log_odds(self, lead: Floats) -> Floats:
        return self._parent._decisive_log_odds(lead)

    def _expected_points(self, lead: Floats) -> Floats:
        return self._parent._expected_points(lead)

    @property
    def _subject(self) -> str:
        return self._own_subject

    @cached_property
    def _data_warnings(self) -> list[Note]:
        return list(dict.fromkeys([*self._cautions, *self._inherits]))

    @cached_property
    def _identified(self) -> Identification:
        return self._parent._identified


class Among(View):
    """Some of its parent's players."""

    def __init__(self, parent: Ranking, kept: NDArray[np.intp], reason: str) -> None:
        share = f"{len(kept):,} of {counted(len(parent.players), 'player')}"
        own = f"Ranks are among {share}: {reason}."
        super().__init__(
            parent,
            parent._posterior[["strength", "level"]].isel(player=kept),
            replace(parent._origin, design=None),
            [*parent._selection, own],
            subject=f"{counted(len(kept), 'player')} chosen from {parent._subject}",
            answers=None if parent._answers is None else parent._answers.iloc[kept],
        )
        self._kept = kept

    @property
    def data(self) -> Data | None:
        """The games behind the draws, which are those of the whole field."""
        return self._parent.data

    @property
    def _applies_to(self) -> str:
        return self._parent._applies_to

    @cached_property
    def _identified(self) -> Identification:
        whole = self._parent._identified
        return replace(
            whole, groups=np.unique(whole.groups[self._kept], return_inverse=True)[1] + 1
        )

    @cached_property
    def _about_data(self) -> dict[str, NDArray[Any]]:
        return {name: each[self._kept] for name, each in self._parent._about_data.items()}

    @cached_property
    def _convergence(self) -> dict[str, Floats]:
        return {name: each[self._kept] for name, each in self._parent._convergence.items()}

    @cached_property
    def _barely_measured(self) -> NDArray[np.bool_]:
        return self._parent._barely_measured[self._kept]

    def _share_from_data(self, first: int, second: int, sd: float) -> float:
        return self._parent._share_from_data(self._kept[first], self._kept[second], sd)

    def _relative_to(self, reference: object) -> Floats:
        # The reference need not be among those kept: a board's anchor is often a retired player.
        return self._parent._relative_to(reference)[:, self._kept]

    def _against(self, baseline: object) -> Floats:
        return self._parent._against(baseline)[:, self._kept]

    def _apart_from(self, baseline: object) -> NDArray[np.bool_]:
        return self._parent._apart_from(baseline)[self._kept]

    @cached_property
    def _data_warnings(self) -> list[Note]:
        return list(dict.fromkeys(self._warnings_with()))

    def _warnings_with(self, *outsiders: object) -> list[Note]:
        field = root_of(self).players
        names = {*self.players, *(field[find_player(field, each)] for each in outsiders)}
        return [each for each in self._parent._warnings_with(*outsiders) if each.concerns(names)]

    def _reference_name(self, reference: object) -> str:
        name = self._parent._reference_name(reference)
        return "the whole field's mean" if reference == "mean" else name


def among(
    ranking: Ranking, players: Iterable[object] | None, min_games: int | None, since: object
) -> Ranking:
    """Keep the players that meet every condition."""
    kept, reasons = np.ones(len(ranking.players), bool), []
    if players is not None:
        kept &= np.isin(range(len(kept)), find_players(ranking.players, players))
        reasons.append("were chosen by name")
    if min_games is not None:
        if "games" not in ranking._about_data:
            raise InputError("min_games needs the games: pass from_idata the data.")
        kept &= ranking._about_data["games"] >= check_count("min_games", min_games, at_least=0)
        reasons.append(f"have {counted(min_games, 'game')} or more")
    if since is not None:
        day, active = _active_since(ranking.data, since)
        kept &= np.isin(ranking.players, active)
        reasons.append(f"have played since {day}")
    if not reasons:
        raise InputError("Give among the players, min_games or active_since.")
    if kept.sum() < 2:
        raise InputError(f"That leaves {counted(kept.sum(), 'player')}; a ranking needs two.")
    return Among(ranking, np.flatnonzero(kept), f"those that {' and '.join(reasons)}")


def _active_since(data: Data | None, since: Any) -> tuple[str, list[str]]:
    if not isinstance(data, Matches) or data.dates is None:
        raise InputError("active_since needs a log of matches with dates.")
    moment = date_span("active_since", since)[0]
    recent = data.dates >= moment
    sides = np.flatnonzero(data.per_player(recent, recent))
    return str(moment.astype("M8[D]")), [data.players[side] for side in sides]
