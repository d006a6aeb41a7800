"""Subsets of any kind of data."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import flag
from credrank.data.labels import as_text, find_label, spelling
from credrank.data.schema import NUMBERED_DAYS
from credrank.errors import InputError

_Mask = NDArray[np.bool_]
_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")
_ROUND = re.compile(r"[0-9]{1,3}")  # a longer number is a year
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*")


class Selectable:
    """Gives a kind of data its `select`."""

    def select(
        self,
        *,
        players: object = None,
        questions: object = None,
        categories: object = None,
        since: object = None,
        until: object = None,
    ) -> Self:
        """Return the part of the data that meets every condition, in the data's order.

        Questions, clusters, categories and unnamed players that are left with no results go. If
        one category is left, the result has none. Its last note records the selection.

        Parameters
        ----------
        players : str or iterable, optional
            Keep these players' answers, or the games among them.
        questions : str or iterable, optional
            Keep these questions of responses.
        categories : str or iterable, optional
            Keep these categories of data that was read with ``category=``.
        since, until : str, date or datetime, optional
            Keep the matches or questions from and up to these dates, both included. "2024-03-15",
            "2024-03" and "2024" stand for the whole day, month and year.

        Returns
        -------
        The same kind of data

        Examples
        --------
        >>> data.select(categories="law", players=["ash", "birch"])  # doctest: +SKIP
        >>> matches.select(since="2020", until="2022-12-18")  # doctest: +SKIP
        """
        names = {"players": players, "questions": questions, "categories": categories}
        dates = {"since": since, "until": until}
        asked = {key: _as_list(each) for key, each in names.items() if each is not None}
        bounds = {key: each for key, each in dates.items() if each is not None}
        return _select(self, asked, bounds) if asked or bounds else self


def _select(data: Any, asked: dict[str, list[object]], bounds: dict[str, object]) -> Any:
    answers = hasattr(data, "questions")
    kept = np.ones(data.row_count, bool)
    if "questions" in asked:
        if not answers:
            raise InputError(f"questions= cannot apply to {_kind(data)}; only responses have them.")
        kept &= _marked(data.questions, asked["questions"], "question")
    if "categories" in asked:
        if data.categories is None:
            raise InputError(f"The data has no categories. Read it with {flag('category')}.")
        known = tuple(data.categories.categories)
        kept &= _marked(known, asked["categories"], "category")[data.categories.codes]
    for option, value in bounds.items():
        if data.dates is None:
            raise InputError(f"{option}= cannot apply to {_kind(data)} without dates.")
        first, last = date_span(option, value, data)
        kept &= data.dates >= first if option == "since" else data.dates <= last
    named = _marked(data.players, asked.get("players", data.players), "player")
    if named.sum() == 1:
        raise InputError("players= names one player; a ranking needs at least two players.")
    kept, active, games = (_answered if answers else _played)(data, kept, named)
    conditions = "; ".join(
        [f"{key} {listed(map(as_text, each), 4) or 'none'}" for key, each in asked.items()]
        + [f"{key} {each}" for key, each in bounds.items()]
    )
    if not games:
        lacking = "question that two players answered" if answers else "game"
        ends = np.array([data.dates.min(), data.dates.max()], "datetime64[D]") if bounds else None
        dated = "" if ends is None else f" The dates run from {ends[0]} to {ends[1]}."
        raise InputError(f"The selection ({conditions}) leaves no {lacking}.{dated}")
    note = f"Selected {conditions}, from {data.describe()}."
    if "players" not in asked and (idle := list(compress(data.players, ~active))):
        note += (
            f" Left out {counted(len(idle), 'player')} with no results there: {listed(idle, 3)}."
        )
    part = data.take(np.flatnonzero(kept))
    labels = None if part.categories is None else part.categories.remove_unused_categories()
    return replace(
        part,
        **_among(part, named if "players" in asked else active),
        categories=labels if labels is not None and len(labels.categories) > 1 else None,
        judges=None if part.judges is None else part.judges.remove_unused_categories(),
        metadata={name: each.remove_unused_categories() for name, each in part.metadata.items()},
        findings=(*part.findings, Note("selection", note)),
    )


def _answered(data: Any, kept: _Mask, named: _Mask) -> tuple[_Mask, _Mask, bool]:
    """Mark the questions and the players that still have answers, and tell if any are shared."""
    cells = (data.trials > 0) & kept & named[:, None]
    return cells.any(axis=0), cells.any(axis=1), cells.sum(axis=0).max() > 1


def _played(data: Any, kept: _Mask, named: _Mask) -> tuple[_Mask, _Mask, bool]:
    """Mark the rows and the players that still have games, and tell if there are any."""
    lineups = np.hstack(data.lineups)
    kept = kept & np.r_[named, True][lineups].all(axis=1)  # an empty place is the last
    if hasattr(data, "wins_a"):
        kept &= data.wins_a + data.wins_b + data.tied > 0
    active = np.zeros(len(named) + 1, bool)
    active[lineups[kept]] = True
    return kept, active[:-1], bool(kept.any())


def _among(data: Any, chosen: _Mask) -> dict[str, Any]:
    """Return the fields that change when only these players stay."""
    if hasattr(data, "questions"):
        arrays = {name: getattr(data, name) for name in ("successes", "trials", "scores", "costs")}
        fields = {name: each[chosen] for name, each in arrays.items() if each is not None}
    else:
        position = np.r_[chosen.cumsum() - 1, -1]
        sides = (data.a, data.b) if data.teams is None else data.lineups
        fields = {"a": position[sides[0]], "b": position[sides[1]]}
    return fields | {"players": tuple(compress(data.players, chosen))}


def _kind(data: Any) -> str:
    if hasattr(data, "questions"):
        return "responses"
    return "a win table" if hasattr(data, "wins_a") else "matches"


def _as_list(names: object) -> list[object]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _marked(known: Sequence[str], names: Iterable[object], kind: str) -> _Mask:
    places, marks = {name: place for place, name in enumerate(known)}, np.zeros(len(known), bool)
    plural = "categories" if kind == "category" else f"{kind}s"
    for name in names:
        text = spelling(name, places)
        marks[places[text] if text in places else find_label(known, name, kind, plural)] = True
    return marks


def day_of(moment: np.datetime64, data: Any) -> str:
    """Write a date as the data gave it: a day, or a round's number."""
    day = moment.astype("M8[D]")
    return f"round {day.astype(int)}" if data.schema.date_format == NUMBERED_DAYS else str(day)


def date_span(option: str, value: object, data: Any) -> tuple[np.datetime64, np.datetime64]:
    """Return the first and the last moment of a date. Only ISO dates leave no doubt of the day."""
    text = as_text(value)
    if data.schema.date_format == NUMBERED_DAYS and _ROUND.fullmatch(text):
        text = str(np.datetime64(int(text), "D"))
    with suppress(ValueError):
        if _PERIOD.fullmatch(text):
            period = np.datetime64(text)
            unit: Any = np.datetime_data(period.dtype)
            following = period + np.timedelta64(1, unit)
            return period, following - np.timedelta64(1, "us")
        if _MOMENT.fullmatch(text):
            moment = pd.to_datetime(text, format="ISO8601", utc=True).tz_localize(None)
            return (moment.to_datetime64().astype("datetime64[us]"),) * 2
    raise InputError(
        f"{option} is {text!r}; give a date such as '2024-03-15', '2024-03', '2024' or "
        "'2024-03-15 18:30'."
    )
