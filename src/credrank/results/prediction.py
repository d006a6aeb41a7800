"""A fit's forecasts for a table of fixtures."""

import os
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._options import Options, flag
from credrank.data import Data, category_sizes, has_teams
from credrank.data.labels import find_label, spelling
from credrank.data.teams import as_teams, membership
from credrank.errors import InputError
from credrank.model.design import Design
from credrank.model.feature_table import newcomers_table
from credrank.model.forecast import outcome_chances, tie_share
from credrank.model.games import CATEGORY, DATE, Games
from credrank.model.terms.form import Form
from credrank.readers.fixtures import Fixtures, read_fixtures
from credrank.readers.side_tables import read_features

_NAMED_NEWCOMERS = 5


class Forecaster(NamedTuple):
    """What a forecast needs of a fit, or of a user's model."""

    design: Design
    posterior: xr.Dataset
    groups: NDArray[np.int64]  # of the players that the games can compare
    warnings: list[str]
    seed: int


def predict(fit: Forecaster, source: object, options: Options) -> pd.DataFrame:
    """Read the fixtures, and average their chances over the draws."""
    table, games = read_games(fit, source, options)
    chances = outcome_chances(fit.design, fit.posterior, games)
    for name, values in zip(("p_a", "p_tie", "p_b"), chances, strict=True):
        table.insert(list(table).index("new_a"), name, values)
    return table


def read_games(fit: Forecaster, source: object, options: Options) -> tuple[pd.DataFrame, Games]:
    """Return the fixtures as a table with their notes and warnings, and as the model's games."""
    design, column, players = fit.design, fit.design.spec.category, fit.design.data.players
    features = (options := dict(options)).pop("features", None)
    category = (
        None
        if design.data.categories is None
        else column
        if isinstance(column, str)
        else "category"
    )
    if "category" in options and category is None:
        raise InputError(f"{flag('category')} cannot apply to a fit that has no categories.")
    fixtures = read_fixtures(source, options, design.data, design.layout.columns, category)
    names, a, b = _lineups(design.data, fixtures)
    games = _games(design, fixtures, names, a, b)
    new = names[len(players) :]
    if features is not None:
        games = replace(games, newcomers=_facts(features, new, design))
    described = [] if games.newcomers is None else list(games.newcomers.dropna(how="all").index)
    # The last place is that of nobody, in a team that is smaller than the others.
    strangers = len(new)
    is_new = np.r_[~design.likelihood.active, np.ones(strangers, bool), False]
    groups = np.r_[fit.groups, np.zeros(strangers + 1, int)]
    both = np.hstack([a, b])
    apart = ((groups[both] != groups[a[:, :1]]) & (both >= 0)).any(axis=1)
    where = {"date": fixtures.dates, "category": fixtures.categories}
    columns = {
        **{name: values for name, values in where.items() if values is not None},
        **{
            side: [" & ".join(filter(None, row)) for row in getattr(fixtures, side)]
            for side in "ab"
        },
        "new_a": is_new[a].any(axis=1),
        "new_b": is_new[b].any(axis=1),
        "prior_only": is_new[both].any(axis=1) | apart,
    }
    table = pd.DataFrame(columns, fixtures.index)
    table.attrs = {
        "notes": [
            *fixtures.notes,
            *_assumptions(design, fixtures),
            *["The chances are those of a typical careful judge."] * bool(design.layout.panel),
            *[f"Placed by their features alone: {listed(described)}."] * bool(described),
        ],
        "warnings": [
            *fit.warnings,
            *_newcomers([name for name in new if name not in described], players),
            *_new_labels(games.newcomers, design.features),
            *_doubts(design, fixtures),
        ],
    }
    return table, games


def _facts(features: object, names: list[str], design: Design) -> pd.DataFrame:
    if isinstance(features, str | os.PathLike):
        features = read_features(features, design.spec.features)
    return newcomers_table(features, names, design.features)


def _lineups(
    data: Data, fixtures: Fixtures
) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
    """Return the fit's players followed by any new ones, and each side's places among them."""
    if not has_teams(data) and max(fixtures.a.shape[1], fixtures.b.shape[1]) > 1:
        raise InputError("The fit is of single players, so each side takes one column.")
    teams = data.teams
    if teams is not None and fixtures.a.shape[1] < (smallest := (teams >= 0).sum(axis=1).min()):
        raise InputError(
            f"The fit is of teams of {smallest} or more. Name a column for each player of each "
            f"side, as in {flag('a', ['a1', 'a2'])}."
        )
    places = {name: place for place, name in enumerate(data.players)}
    known = set(places)
    width = max(fixtures.a.shape[1], fixtures.b.shape[1])
    sides = []
    for side in (fixtures.a, fixtures.b):
        codes, typed = pd.factorize(side.ravel())
        own = [
            places.setdefault(spelling(name, known), len(places)) if name else -1 for name in typed
        ]
        found = np.array(own)[codes].reshape(side.shape)
        sides.append(np.pad(found, [(0, 0), (0, width - side.shape[1])], constant_values=-1))
    return list(places), sides[0], sides[1]


def _games(
    design: Design, fixtures: Fixtures, names: list[str], a: NDArray[np.intp], b: NDArray[np.intp]
) -> Games:
    teams, first, second = as_teams(names, a, b)
    members = membership(np.c_[: len(names)] if teams is None else teams, len(names))
    seated = np.ones(len(a), bool) if fixtures.neutral is None else ~fixtures.neutral
    covariates = {
        name: fixtures.covariates.get(name, np.zeros(len(a))) for name in design.layout.columns
    }
    labels = {}
    if (given := fixtures.categories) is not None:
        known = list(category_sizes(design.data).index)
        places = [find_label(known, name, "category", "categories") for name in given.categories]
        labels[CATEGORY] = np.array(places)[given.codes]
    if (form := design.layout.find(Form)) and fixtures.dates is not None:
        dates = fixtures.dates
        if (early := dates < form.start.astype("M8[D]")).any():
            raise InputError(
                f"Fixture {early.argmax() + 1:,} is on {dates[early][0].astype('M8[D]')}, before "
                f"the fit's first match, on {form.start.astype('M8[D]')}."
            )
    if fixtures.dates is not None and DATE in design.layout.labels:
        labels[DATE] = fixtures.dates
    return Games(members, first, second, seated, covariates, labels)


def _assumptions(design: Design, fixtures: Fixtures) -> Iterator[str]:
    if design.spec.order_effect and fixtures.neutral is None:
        yield "There is no neutral column, so side a is at home or first in every game."
    if not design.spec.order_effect:
        yield "The fit has no order effect, so neither side gains from being at home or first."
    if DATE in design.layout.labels and fixtures.dates is None:
        yield "There is no date column, so every game is as of the fit's last date."
    if CATEGORY in design.layout.labels and fixtures.categories is None:
        yield "There is no category column, so the overall strengths are used."
    if 0.5 not in design.family.points and (share := tie_share(design)):
        yield (
            f'With ties="{design.spec.ties}" the model has no chance of a tie; it is set from the '
            f"{share:.0%} of the data's games that were tied."
        )


def _newcomers(names: list[str], players: tuple[str, ...]) -> Iterator[str]:
    if names:
        folded = {name.casefold(): name for name in players}
        hints = [
            f" Is {name!r} meant to be {folded[close]!r}?"
            for name in names[:_NAMED_NEWCOMERS]
            for close in get_close_matches(name.casefold(), folded, 1, 0.8)
        ]
        yield (
            f"The fit has never seen {listed(names, _NAMED_NEWCOMERS)}: a newcomer gets the prior, "
            f"as if drawn from the players around it.{''.join(hints)}"
        )


def _new_labels(facts: pd.DataFrame | None, known: pd.DataFrame) -> Iterator[str]:
    for name, labels in known.select_dtypes("category").items():
        given = () if facts is None or name not in facts else facts[name].dropna().unique()
        if new := [label for label in given if label not in labels.cat.categories]:
            yield (
                f"The fit has no {name!r} of {listed(new)}, so that counts as a new group; it has "
                f"{listed(labels.cat.categories)}."
            )


def _doubts(design: Design, fixtures: Fixtures) -> Iterator[str]:
    absent = [name for name in design.layout.columns if name not in fixtures.covariates]
    style = design.data.style
    if plain := [name for name in absent if name not in style]:
        yield f"The fixtures have no column {listed(plain)}, so 0 is used in every game."
    if counts := [name for name in absent if name in style]:
        yield (
            f"The fixtures lack a count of {listed(counts)} for one side or both, as in "
            f"{counts[0]}_a and {counts[0]}_b, so the sides are taken to be level."
        )
    had_neutral = np.any(design.data.neutral)
    if design.spec.order_effect and had_neutral and fixtures.neutral is None:
        yield f"The log had neutral games. Mark any such fixtures, with {flag('neutral')}."
    played = design.data.dates
    if played is None or fixtures.dates is None:
        return
    if past := int((fixtures.dates < played.max().astype("M8[D]")).sum()):
        yield (
            f"The fit has seen results from after {counted(past, 'fixture')}, whose chances are "
            "hindsight and no forecast."
        )
